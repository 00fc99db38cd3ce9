//go:build !cgo

package main

// Without cgo, SQLite is a stub that compiles and then fails when it is used.
// This stops the build instead, and the compiler prints the reason.
var _ = int("gander needs a C compiler: install gcc or clang (build-essential, xcode-select --install or MinGW-w64), and build with CGO_ENABLED=1")
