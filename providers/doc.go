// Package providers is the common language of every model service.
//
// A [Request] is a prompt in no service's format. A [Provider] encodes it for
// one wire format and streams the reply back as [Event] values. A [Model] says
// what may go in a request and what it costs, and an [Error] says in the
// user's words why a request failed.
//
// Each wire format has a package below this one. Most programs use them
// through package registry, which turns "ollama/qwen3-vl" into a Provider and
// a Model.
package providers
