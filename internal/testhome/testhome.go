// Package testhome builds gander and gives it a scratch home, for the tests, the
// benchmark and the screenshots. A program run there inherits nothing of the
// user's: no keys, no config and no history.
package testhome

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"gander/internal/testenv"
	"gander/internal/testserver"
)

// Build compiles gander into a folder, and returns the program's path.
func Build(dir string) (string, error) {
	path := filepath.Join(dir, "gander")
	build := exec.Command("go", "build", "-o", path, ".")
	build.Dir = testenv.Root()
	_, err := Output(build)
	return path, err
}

// Output runs a command that must succeed, and returns what it printed, trimmed.
func Output(cmd *exec.Cmd) (string, error) {
	out, err := cmd.Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		err = fmt.Errorf("%.200s: %w\n%.2000s%s", cmd, err, out, exit.Stderr)
	}
	return strings.TrimSpace(string(out)), err
}

// A Home is one user's folders and environment.
type Home struct {
	// Root is $HOME. It holds the config, the history, the cache and $TMPDIR.
	Root string
	// Work is the folder that commands run in: "work" in Root, unless changed.
	Work string
	// Ollama is the URL of the only provider that needs no config.
	Ollama string
	// Env has NAME=value pairs that win over the home's own.
	Env []string
}

// New furnishes a folder as a home. Its config is empty, unless it has one.
func New(root, ollama string) (*Home, error) {
	h := &Home{Root: root, Work: filepath.Join(root, "work"), Ollama: ollama}
	config, err := os.OpenFile(h.Config(), os.O_CREATE, 0o600)
	if err != nil {
		return nil, err
	}
	return h, errors.Join(config.Close(), os.Mkdir(h.Work, 0o700), os.Mkdir(filepath.Join(root, "tmp"), 0o700))
}

// ForTest is New, in a folder that goes when the test ends.
func ForTest(tb testing.TB, ollama string) *Home {
	tb.Helper()
	// Not tb.TempDir, whose long name would wrap on a screen.
	root, err := os.MkdirTemp("", "home")
	if err != nil {
		tb.Fatal(err)
	}
	tb.Cleanup(func() { _ = os.RemoveAll(root) })
	h, err := New(root, ollama)
	if err = errors.Join(err, watchSources()); err != nil {
		tb.Fatal(err)
	}
	return h
}

// watchSources reads the project's folders. That is how go test learns that a
// cached result depends on the code of a binary that it did not build.
var watchSources = sync.OnceValue(func() error {
	return filepath.WalkDir(testenv.Root(), func(_ string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() && entry.Name() == ".git" {
			return fs.SkipDir
		}
		return err
	})
})

// Config is the path of the settings file.
func (h *Home) Config() string { return filepath.Join(h.Root, "config.toml") }

// Configure replaces the settings.
func (h *Home) Configure(text string) error { return os.WriteFile(h.Config(), []byte(text), 0o600) }

// Data is the data folder, or a path in it.
func (h *Home) Data(names ...string) string {
	return filepath.Join(h.Root, "data", filepath.Join(names...))
}

// Environ is the whole environment of a command.
func (h *Home) Environ() []string {
	return append([]string{
		"HOME=" + h.Root, "TMPDIR=" + filepath.Join(h.Root, "tmp"), "PATH=" + os.Getenv("PATH"), "LANG=C.UTF-8",
		"GANDER_CONFIG=" + h.Config(), "GANDER_DATA_DIR=" + h.Data(),
		"OLLAMA_HOST=" + h.Ollama, testserver.KeyEnv + "=" + testserver.Key,
	}, h.Env...)
}

// Adopt makes a command run in the home, and returns it.
func (h *Home) Adopt(cmd *exec.Cmd) *exec.Cmd {
	cmd.Dir, cmd.Env = h.Work, h.Environ()
	return cmd
}

// Provider is the table that makes a server a provider, in one of its wire
// formats. More of the table's settings may follow it.
func Provider(name string, server *testserver.Server, wire string) string {
	return fmt.Sprintf("\n[providers.%s]\ntype = %q\nbase_url = %q\napi_key_env = %q\n", name, wire, server.Endpoint(wire).BaseURL, testserver.KeyEnv)
}
