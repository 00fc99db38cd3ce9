package ollama

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"net/url"
	"os"
	"os/exec"
	"strings"
	"time"

	"gander/providers"
)

// ParseHost reads an address as Ollama reads OLLAMA_HOST. The port is 11434
// unless a scheme is written, and an address to listen on everywhere means
// this machine.
func ParseHost(text string) (*url.URL, error) {
	text = strings.Trim(strings.TrimSpace(text), `"'`)
	if text == "ollama.com" {
		text = "https://" + text
	}
	port := ""
	if !strings.Contains(text, "://") {
		if addr, err := netip.ParseAddr(text); err == nil && addr.Is6() {
			text = "[" + text + "]"
		}
		text, port = "http://"+text, "11434"
	}
	u, err := url.Parse(text)
	if err != nil {
		return nil, errors.New("not an address")
	}
	host := cmp.Or(u.Hostname(), "127.0.0.1")
	switch host {
	case "0.0.0.0":
		host = "127.0.0.1"
	case "::":
		host = "::1"
	}
	u.Host = strings.TrimSuffix(net.JoinHostPort(host, cmp.Or(u.Port(), port)), ":")
	// People paste the address of an endpoint for that of the server.
	u.Path = strings.TrimSuffix(strings.TrimSuffix(strings.TrimSuffix(u.Path, "/"), "/v1"), "/api")
	return u, nil
}

// Installed reports whether the ollama program is on PATH.
func Installed() bool {
	_, err := exec.LookPath("ollama")
	return err == nil
}

// Start runs `ollama serve` at OLLAMA_HOST and returns once it answers. The
// server outlives this process.
func Start(ctx context.Context) error {
	fail := func(format string, args ...any) error {
		return &providers.Error{Cause: providers.ErrUnreachable, Message: fmt.Sprintf(format, args...), Hint: "Run `ollama serve` in another terminal to see why"}
	}
	host, err := ParseHost(os.Getenv("OLLAMA_HOST"))
	if err != nil {
		return fail("OLLAMA_HOST is %v", err)
	}
	p := New(providers.Service{Name: "ollama", URL: host})
	if !p.client.Loopback() {
		return &providers.Error{Cause: providers.ErrUnreachable, Message: "OLLAMA_HOST names another machine", Hint: "Start Ollama there"}
	}
	limited, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	if p.api.Heartbeat(limited) == nil {
		return nil
	}
	server := exec.Command("ollama", "serve")
	server.SysProcAttr = detached()
	if err := server.Start(); err != nil {
		return fail("cannot start Ollama: %v", err)
	}
	exited := make(chan error, 1)
	go func() { exited <- server.Wait() }()
	for p.api.Heartbeat(limited) != nil {
		select {
		case <-exited:
			return fail("Ollama stopped as soon as it started (%v)", server.ProcessState)
		case <-limited.Done():
			return cmp.Or(ctx.Err(), fail("Ollama started but does not answer"))
		case <-time.After(50 * time.Millisecond):
		}
	}
	return nil
}
