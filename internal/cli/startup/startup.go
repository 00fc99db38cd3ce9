// Package startup keeps the garbage collector quiet while the heap is small.
//
// Libraries allocate some 10 MB as they initialise, which would set off three
// collections that free almost nothing, and a streaming reply several a second.
// Go initialises packages in order of import path once their own imports are
// ready, so this one must import nothing to come before them. That rules out
// runtime/debug.
package startup

// ballast counts as live memory, so that much more garbage can gather between
// collections. Its pages are never touched, and so take up no real memory.
var ballast []byte //nolint:unused // only the collector reads it

func init() { ballast = make([]byte, 14<<20) }
