// Package trust holds the tests that prove docs/privacy.md on the built
// program: traces of its system calls, byte scans after erasure, kills at
// random moments, full disks, oversized input and signals. They run on Linux.
//
//	go test ./internal/trust
//	go test ./internal/trust -v -run Killed -kills 1000 -seed 7
//	go test ./internal/trust -v -run "Largest|Paste" -largest
//	go test ./internal/trust -gander ~/go/bin/gander
package trust
