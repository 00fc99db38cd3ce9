// Package e2e holds the chat screen's user stories. Each runs the real binary on
// an emulated terminal, in a home of its own, against a scripted server or the
// real Ollama. They need pseudo-terminals, so they do not run on Windows.
package e2e
