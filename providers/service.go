package providers

import (
	"context"
	"net/netip"
	"net/url"
	"strings"
	"time"
)

// Service says where a Provider finds its server.
type Service struct {
	Name string // as in [Model.Provider]
	URL  *url.URL
	// Key returns the secret for this server, or "" if there is none. It is
	// called for every request, and may be nil.
	Key func(context.Context) (string, error)
	// KeySource names where the key comes from, for hints.
	KeySource string
	// Software is what the server is known to run, if anything.
	Software Software
	// Timeout is how long the server may stay silent. Zero means ten minutes
	// before a reply begins and five within it.
	Timeout time.Duration
}

// Software is a server that speaks another vendor's wire format.
type Software string

// The servers whose habits are known.
const (
	LlamaCpp   Software = "llamacpp"
	LMStudio   Software = "lmstudio"
	VLLM       Software = "vllm"
	LiteLLM    Software = "litellm"
	OpenRouter Software = "openrouter"
)

// Address is the server's URL without credentials, for display.
func (s Service) Address() string {
	return s.URL.Scheme + "://" + s.URL.Host + strings.TrimSuffix(s.URL.Path, "/")
}

// Loopback reports whether the server's address is on this machine.
func (s Service) Loopback() bool {
	host := s.URL.Hostname()
	addr, err := netip.ParseAddr(host)
	return strings.EqualFold(host, "localhost") || err == nil && addr.IsLoopback()
}
