// Package startup puts off the first garbage collection. Importing it is enough.
//
// Libraries allocate some 8 MB as they initialise, which sets off three
// collections that free almost nothing and take a fifth of a short command's
// time. Go initialises packages in order of import path once their own imports
// are ready, so this one, which imports only the runtime, comes before them.
package startup

import (
	"runtime"
	"runtime/debug"
)

// usual is Go's default GOGC. patient starts the first collection at 32 MB.
const usual, patient = 100, 800

func init() {
	swap(usual, patient)
	runtime.AddCleanup(new([32]byte), func(struct{}) { swap(patient, usual) }, struct{}{})
}

// swap changes the setting, unless the user or another package has chosen one.
func swap(from, to int) {
	if was := debug.SetGCPercent(to); was != from {
		debug.SetGCPercent(was)
	}
}
