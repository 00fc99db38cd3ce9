// Bench measures the real gander binary on a 120×40 pseudo-terminal, and prints
// Markdown tables of medians:
//
//	go run ./internal/bench                    beside aichat, crush and ollama run, if on PATH
//	go run ./internal/bench -suites wide       each feature, at a usual size and ten times it
//	go run ./internal/bench -suites ollama     one whole job against the real Ollama
//	go run ./internal/bench -rows 'echo|Start' -runs 9 -only gander -gander ./gander
//
// It needs Linux. Everything runs in a network namespace that has only loopback,
// with fake keys and temporary home folders.
//
// Output is stamped with the time as it is read from the terminal, and emulated
// later, so a figure is when the program wrote the frame that showed something.
// Workloads wait for their own words or for the process to fall quiet, and never
// for the wording of a screen.
package main
