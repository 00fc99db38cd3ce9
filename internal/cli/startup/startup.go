// Package startup keeps the garbage collector quiet while gander starts.
//
// Libraries allocate some 8 MB as they initialise, which would set off three
// collections that free almost nothing. Go initialises packages in order of
// import path once their own imports are ready, so this one must import nothing
// to come before them. That rules out runtime/debug.
package startup

// ballast counts as live memory, so the next collection is due at twice its
// size. Its pages are never touched, and so take up no real memory.
var ballast []byte //nolint:unused // only the collector reads it

func init() { ballast = make([]byte, 20<<20) }

// Done lets the next collection free the ballast.
func Done() { ballast = nil }
