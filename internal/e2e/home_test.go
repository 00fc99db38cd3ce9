//go:build unix

package e2e

import (
	"flag"
	"fmt"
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
	"sync"
	"syscall"
	"testing"
	"time"

	"gander/internal/termtest"
	"gander/internal/testenv"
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
	binary = filepath.Join(dir, "gander")
	if out, err := exec.Command("go", "build", "-o", binary, "gander").CombinedOutput(); err != nil {
		log.Printf("%v\n%s", err, out)
		return 1
	}
	return m.Run()
}

// watchSources reads the project's folders. That is how go test learns that a
// cached result depends on the code of the binary, which it did not build.
var watchSources = sync.OnceValue(func() error {
	return filepath.WalkDir(testenv.Root(), func(_ string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() && entry.Name() == ".git" {
			return fs.SkipDir
		}
		return err
	})
})

// A home is one user's machine. It inherits nothing, and its PATH holds only
// what the test puts there.
type home struct {
	t    *testing.T
	root string
	// server plays Ollama, and the remote provider "cloud" for tests that add it.
	server *testserver.Server
	// term is the terminal of the next start. Its Env overrides the home's.
	term  termtest.Options
	stdin io.Reader
}

func newHome(t *testing.T) *home {
	t.Parallel()
	check(t, watchSources())
	// Not t.TempDir, whose long name would wrap on the screen.
	root, err := os.MkdirTemp("", "e2e")
	check(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(root) })
	h := &home{t: t, root: root, server: testserver.New(t)}
	h.term.Timeout = 40 * time.Second
	for _, dir := range []string{"work", "bin", "tmp"} {
		check(t, os.Mkdir(filepath.Join(root, dir), 0o700))
	}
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
	h.write("../config.toml", []byte(config))
}

// cloud is config for the server as a remote provider.
func (h *home) cloud() string {
	return fmt.Sprintf(`
[providers.cloud]
type = "openai"
base_url = "%s/v1"
api_key_env = %q
local = false
[models."cloud/vision"]
input = ["image"]
`, h.server.URL, testserver.KeyEnv)
}

func (h *home) setenv(pairs ...string) { h.term.Env = append(h.term.Env, pairs...) }

// path is a file in the folder that gander runs in.
func (h *home) path(name string) string { return filepath.Join(h.root, "work", name) }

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
	cmd := exec.Command(program, args...)
	cmd.Dir, cmd.Stdin = h.path(""), h.stdin
	cmd.Env = []string{
		"HOME=" + h.root, "PATH=" + h.path("../bin"), "TMPDIR=" + h.path("../tmp"), "XDG_CACHE_HOME=" + h.path("../cache"),
		"GANDER_DATA_DIR=" + h.path("../data"), "GANDER_CONFIG=" + h.path("../config.toml"), "LANG=C.UTF-8",
		"OLLAMA_HOST=" + h.server.URL, testserver.KeyEnv + "=" + testserver.Key,
		"SSH_TTY=none", // keeps a Mac's own clipboard and viewer out of reach
	}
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
	check(h.t, filepath.WalkDir(h.root, func(path string, entry fs.DirEntry, err error) error {
		if path == h.path("") {
			return fs.SkipDir
		}
		if err != nil || !entry.Type().IsRegular() {
			return nil // it may have just been erased
		}
		data, _ := os.ReadFile(path)
		if slices.ContainsFunc(needles, func(needle string) bool { return strings.Contains(path+string(data), needle) }) {
			found = append(found, strings.TrimPrefix(path, h.root))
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
