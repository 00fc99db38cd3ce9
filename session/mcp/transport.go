package mcp

import (
	"errors"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

// grace is how long a server gets to leave by itself, and again after SIGTERM.
const grace = 500 * time.Millisecond

// inherited matches the variables that a server gets: those that programs need
// in order to run. Keys go by so many names that listing them would miss some.
const inherited = "PATH HOME USER LOGNAME SHELL TERM LANG LANGUAGE LC_* TZ TMPDIR XDG_* " +
	"DISPLAY WAYLAND_DISPLAY XAUTHORITY HTTP_PROXY HTTPS_PROXY NO_PROXY SSL_CERT_* NODE_EXTRA_CA_CERTS " +
	"APPDATA LOCALAPPDATA COMSPEC HOMEDRIVE HOMEPATH PATHEXT PROGRAMFILES* PROGRAMDATA PROCESSOR_ARCHITECTURE " +
	"SYSTEMDRIVE SYSTEMROOT WINDIR TEMP TMP USERNAME USERPROFILE"

// transport returns the way to the server, and what to call after it is closed.
func (l *link) transport() (t sdk.Transport, cleanUp func(), err error) {
	if len(l.server.Command) == 0 {
		headers, err := expand(l.server.Headers)
		client := &http.Client{Transport: withHeaders(headers), CheckRedirect: sameOrigin}
		return &sdk.StreamableClientTransport{Endpoint: l.server.URL, HTTPClient: client}, func() {}, err
	}
	own, err := expand(l.server.Env)
	cmd := exec.Command(l.server.Command[0], l.server.Command[1:]...)
	cmd.Env = append([]string{}, slices.DeleteFunc(os.Environ(), withheld)...)
	for name, value := range own {
		cmd.Env = append(cmd.Env, name+"="+value)
	}
	cmd.Stderr, cmd.WaitDelay = &l.log, grace/2
	return &sdk.CommandTransport{Command: cmd, TerminateDuration: grace}, isolate(cmd), err
}

func withheld(variable string) bool {
	name, _, _ := strings.Cut(variable, "=")
	for pattern := range strings.FieldsSeq(inherited) {
		if matched, _ := path.Match(pattern, strings.ToUpper(name)); matched {
			return false
		}
	}
	return true
}

// expand replaces each ${NAME} in the values. Any other dollar sign stays.
func expand(values map[string]string) (expanded map[string]string, err error) {
	variable := regexp.MustCompile(`\$\{\w+\}`)
	expanded = make(map[string]string, len(values))
	for key, value := range values {
		expanded[key] = variable.ReplaceAllStringFunc(value, func(match string) string {
			name := strings.Trim(match, "${}")
			text, ok := os.LookupEnv(name)
			if !ok {
				err = fmt.Errorf("%s needs the variable %s, which is not set", key, name)
			}
			return text
		})
	}
	return expanded, err
}

type withHeaders map[string]string

func (h withHeaders) RoundTrip(req *http.Request) (*http.Response, error) {
	req = req.Clone(req.Context())
	for name, value := range h {
		req.Header.Set(name, value)
	}
	return http.DefaultTransport.RoundTrip(req)
}

// sameOrigin keeps the headers and the arguments with the server they are for.
func sameOrigin(req *http.Request, via []*http.Request) error {
	if first := via[0].URL; req.URL.Host != first.Host || req.URL.Scheme != first.Scheme {
		return fmt.Errorf("it redirects to another server, %s", req.URL.Host)
	}
	if len(via) >= 10 {
		return errors.New("it redirects without end")
	}
	return nil
}

// tail keeps the end of what is written to it.
type tail struct {
	mu   sync.Mutex
	last []byte
}

func (t *tail) Write(p []byte) (int, error) {
	const keep = 600
	t.mu.Lock()
	defer t.mu.Unlock()
	t.last = append(t.last, p...)
	t.last = t.last[max(0, len(t.last)-keep):]
	return len(p), nil
}

func (t *tail) String() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return strings.TrimSpace(string(t.last))
}
