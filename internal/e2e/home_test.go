//go:build unix

package e2e

import (
	"flag"
	"io"
	"io/fs"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"gander/internal/termtest"
	"gander/internal/testhome"
	"gander/internal/testserver"
)

var binary string

func TestMain(m *testing.M) {
	// The stories mostly wait, so more of them than there are cores can run.
	_ = flag.Set("test.parallel", strconv.Itoa(2*runtime.GOMAXPROCS(0)))
	os.Exit(buildAndRun(m))
}

func buildAndRun(m *testing.M) int {
	dir, err := os.MkdirTemp("", "gander-e2e-")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(dir)
	if binary, err = testhome.Build(dir); err != nil {
		log.Print(err)
		return 1
	}
	return m.Run()
}

// A home is one user's machine. It inherits nothing, and its PATH holds only
// what the test puts there.
type home struct {
	*testhome.Home
	t *testing.T
	// server plays Ollama, and the remote provider "cloud" for tests that add it.
	server *testserver.Server
	// term is the terminal of the next start. Its Env overrides the home's.
	term  termtest.Options
	stdin io.Reader
}

func newHome(t *testing.T) *home {
	t.Parallel()
	server := testserver.New(t)
	h := &home{Home: testhome.ForTest(t, server.URL), t: t, server: server}
	h.term.Timeout = 40 * time.Second
	h.Env = []string{
		"PATH=" + h.path("../bin"),
		"SSH_TTY=none", // keeps a Mac's own clipboard and viewer out of reach
	}
	check(t, os.Mkdir(h.path("../bin"), 0o700))
	h.configure("")
	return h
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// configure writes the config. Descriptions are off unless it says otherwise,
// since they would take replies from the server's script.
func (h *home) configure(config string) {
	if !strings.Contains(config, "describe_model") {
		config = "describe_model = \"off\"\n" + config
	}
	check(h.t, h.Configure(config))
}

// cloud is config for the server as a remote provider.
func (h *home) cloud() string {
	return testhome.Provider("cloud", h.server, "openai") + `local = false
[models."cloud/vision"]
input = ["image"]
`
}

func (h *home) setenv(pairs ...string) { h.term.Env = append(h.term.Env, pairs...) }

// path is a file in the folder that gander runs in.
func (h *home) path(name string) string { return filepath.Join(h.Work, name) }

func (h *home) write(name string, data []byte) string {
	path := h.path(name)
	check(h.t, os.MkdirAll(filepath.Dir(path), 0o700))
	check(h.t, os.WriteFile(path, data, 0o600))
	return path
}

// read is a file's contents, or empty if it is not there yet.
func (h *home) read(name string) string {
	data, _ := os.ReadFile(h.path(name))
	return string(data)
}

// install puts a shell script on the PATH, to stand in for a program.
func (h *home) install(name, script string) {
	// A child forked while the file is open would keep it from being run.
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	check(h.t, os.WriteFile(h.path("../bin/"+name), []byte("#!/bin/sh\nPATH=/usr/bin:/bin\n"+script+"\n"), 0o700))
}

func (h *home) command(program string, args ...string) *exec.Cmd {
	cmd := h.Adopt(exec.Command(program, args...))
	cmd.Stdin = h.stdin
	return cmd
}

// launch runs gander on a terminal.
func (h *home) launch(args ...string) *gander {
	return &gander{termtest.Start(h.t, h.command(binary, args...), h.term), h}
}

// start runs gander, and waits until it has a model.
func (h *home) start(args ...string) *gander {
	h.t.Helper()
	g := h.launch(args...)
	g.WaitFor("% of ")
	return g
}

// chat starts gander on the server's vision model, which gives these replies.
func (h *home) chat(replies ...string) *gander {
	h.t.Helper()
	for _, reply := range replies {
		h.server.Script(testserver.Say(reply))
	}
	return h.start("-m", "ollama/vision")
}

// request is the last that the server has had.
func (h *home) request() testserver.Request {
	h.t.Helper()
	requests := h.server.Requests()
	if len(requests) == 0 {
		h.t.Fatal("the server has had no request")
	}
	return requests[len(requests)-1]
}

// traces lists the files that gander wrote whose names or bytes hold a needle.
func (h *home) traces(needles ...string) (found []string) {
	check(h.t, filepath.WalkDir(h.Root, func(path string, entry fs.DirEntry, err error) error {
		if path == h.Work {
			return fs.SkipDir
		}
		if err != nil || !entry.Type().IsRegular() {
			return nil // it may have just been erased
		}
		data, _ := os.ReadFile(path)
		if slices.ContainsFunc(needles, func(needle string) bool { return strings.Contains(path+string(data), needle) }) {
			found = append(found, strings.TrimPrefix(path, h.Root))
		}
		return nil
	}))
	return found
}

func (h *home) wantNoTrace(needles ...string) {
	h.t.Helper()
	if found := h.traces(needles...); len(found) > 0 {
		h.t.Errorf("traces are left in %v", found)
	}
}

func equal[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %#v, want %#v", what, got, want)
	}
}

func contains(t *testing.T, what, got, want string) {
	t.Helper()
	if !strings.Contains(got, want) {
		t.Errorf("%s lacks %q: %.2000q", what, want, got)
	}
}
