package trust

import (
	"context"
	"flag"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"gander/internal/termtest"
	"gander/internal/testhome"
	"gander/internal/testserver"
	"gander/store"
)

var (
	gander = flag.String("gander", "", "the program to test, in place of a fresh build")
	// pdfCache is shared, so that the PDF engine is compiled once.
	pdfCache  string
	compiling sync.Once
)

const (
	passphrase = "correct horse battery"
	// patience ends a program that hangs. It is no measure of speed.
	patience = 5 * time.Minute
)

func TestMain(m *testing.M) {
	if where := os.Getenv(panicVariable); where != "" {
		os.Exit(runPanicking(where))
	}
	flag.Parse()
	dir := must(os.MkdirTemp("", "trust-"))
	defer os.RemoveAll(dir)
	pdfCache = filepath.Join(dir, "cache")
	if *gander == "" {
		*gander = must(testhome.Build(dir))
	}
	m.Run()
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// A home is a user's folders and model server. The server is both the local
// Ollama and the remote provider "cloud", whose model takes every kind of file.
type home struct {
	*testserver.Server
	// Root and cache hold all that gander may write to, and inputs the user's
	// own files.
	*testhome.Home
	cache, inputs string
	t             *testing.T
	// under is a program to run gander under, with its arguments.
	under []string
}

func newHome(t *testing.T) *home {
	server := testserver.New(t)
	h := &home{Server: server, Home: testhome.ForTest(t, server.URL), t: t, cache: t.TempDir(), inputs: t.TempDir()}
	h.configure(server, "gemini")
	return h
}

// configure makes a server the provider "cloud", with any more settings.
func (h *home) configure(cloud *testserver.Server, wire string, settings ...string) {
	check(h.t, h.Configure(`model = "ollama/vision"`+testhome.Provider("cloud", cloud, wire)+strings.Join(settings, "\n")+`
[models."cloud/omni"]
input = ["image", "audio", "pdf", "file"]
context = 500000
`))
}

// withPDFEngine gives the home a cache that any earlier PDF would have left.
func (h *home) withPDFEngine() {
	h.cache = pdfCache
	compiling.Do(func() { h.run("inspect", h.input("blank.pdf", makePDF(1, ""))) })
}

// input writes a file of the user's, and returns its path.
func (h *home) input(name string, data []byte) string {
	path := filepath.Join(h.inputs, name)
	check(h.t, os.WriteFile(path, data, 0o600))
	return path
}

func (h *home) command(args ...string) *exec.Cmd {
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	h.t.Cleanup(cancel)
	line := slices.Concat(h.under, []string{*gander}, args)
	cmd := h.Adopt(exec.CommandContext(ctx, line[0], line[1:]...))
	cmd.Env = append(cmd.Env, "XDG_CACHE_HOME="+h.cache, "PATH=/usr/bin:/bin")
	return cmd
}

// run returns the output of a command that must succeed.
func (h *home) run(args ...string) string {
	h.t.Helper()
	out, err := testhome.Output(h.command(args...))
	check(h.t, err)
	return out
}

// refused runs a command that must fail with status 1 and say want.
func (h *home) refused(want string, args ...string) {
	h.t.Helper()
	expectRefusal(h.t, h.command(args...), want)
}

func expectRefusal(t *testing.T, cmd *exec.Cmd, want string) {
	t.Helper()
	out, _ := cmd.CombinedOutput()
	if cmd.ProcessState.ExitCode() != 1 || !strings.Contains(string(out), want) {
		t.Errorf("%q: %v, want a failure that says %q:\n%.1000s", cmd.Args, cmd.ProcessState, want, out)
	}
}

// A screen is the chat screen, on a terminal with kitty graphics.
type screen struct {
	*termtest.Term
	t *testing.T
}

func (h *home) terminal(cmd *exec.Cmd) screen {
	return screen{termtest.Start(h.t, cmd, termtest.Options{Cols: 160, Rows: 60, Kitty: true, Timeout: time.Minute}), h.t}
}

func (h *home) screen(args ...string) screen {
	h.t.Helper()
	s := h.terminal(h.command(args...))
	s.WaitFor("% of ") // the meter shows once the model is known
	return s
}

// enter types text, and presses Enter once that can no longer be taken for a
// part of a paste.
func (s screen) enter(text string) {
	s.t.Helper()
	s.Type(text)
	s.WaitFor(text)
	s.Settle()
	s.Press("enter")
}

// says reports whether the screen holds text, wherever its lines break.
func (s screen) says(text string) bool {
	squeeze := strings.NewReplacer(" ", "", "\n", "").Replace
	return strings.Contains(squeeze(s.Screen()), squeeze(text))
}

func (s screen) waitToSay(text string) {
	s.t.Helper()
	s.WaitUntil(func(string) bool { return s.says(text) })
}

// send sends what is in the composer with some more text, and waits until a
// reply has ended.
func (s screen) send(text, reply string) {
	s.t.Helper()
	s.enter(text)
	s.WaitFor(reply)
	s.WaitGone("queue a message")
}

// drop attaches a file as a terminal does when it is dropped.
func (s screen) drop(path string) {
	s.t.Helper()
	s.Paste(path)
	s.WaitFor("describe, remove")
}

func (s screen) waitForPicture() {
	s.t.Helper()
	s.WaitUntil(func(string) bool { return s.KittyImages() > 0 })
}

func (s screen) agree(question string) {
	s.t.Helper()
	s.WaitFor(question)
	s.Settle()
	s.Press("y")
	s.WaitGone(question)
}

func (s screen) quit() {
	s.t.Helper()
	s.Press("ctrl+q")
	if status := s.Wait(); status != 0 {
		s.t.Fatalf("exit status %d\n%s", status, s.Screen())
	}
}

// files lists the regular files under a folder.
func files(dir string) (paths []string) {
	_ = filepath.WalkDir(dir, func(path string, d fs.DirEntry, err error) error {
		if err == nil && d.Type().IsRegular() {
			paths = append(paths, path)
		}
		return nil // a running gander may have removed it
	})
	return paths
}

// open opens the history in this process, which tidies nothing.
func (h *home) open() *store.Store {
	h.t.Helper()
	db, err := store.Open(h.Data(), store.Options{Passphrase: func() (string, error) { return passphrase, nil }})
	check(h.t, err)
	return db
}

// history returns every conversation, the latest first.
func (h *home) history() []store.Conversation {
	db := h.open()
	defer db.Close()
	return conversations(db)
}

func conversations(db *store.Store) (all []store.Conversation) {
	for _, s := range must(db.Sessions(context.Background(), 0)) {
		all = append(all, must(db.Load(context.Background(), s.ID)))
	}
	return all
}

// sound is history, once it has checked the database, every reference and
// hash, and that no file is on disk without a row.
func (h *home) sound() []store.Conversation {
	h.t.Helper()
	db := h.open()
	defer db.Close()
	if problems := must(db.Verify(context.Background())); len(problems) > 0 {
		h.t.Fatal(problems)
	}
	recorded, _, err := db.DiskUse(context.Background(), "")
	check(h.t, err)
	originals := map[string]bool{}
	for _, path := range files(h.Data("attachments")) {
		id, _, _ := strings.Cut(filepath.Base(path), ".") // what follows goes with its original
		originals[id] = true
	}
	if pending := files(h.Data("pending")); len(originals) != recorded || len(pending) > 0 {
		h.t.Fatalf("%d files are recorded, but there are %v, and the notes %q", recorded, originals, pending)
	}
	return conversations(db)
}

// original is the file of a conversation's first attachment.
func (h *home) original(c store.Conversation) string {
	return h.Data("attachments", c.Session.ID, c.Attachments[0].Ref.ID)
}

func (h *home) previews() []string {
	return slices.DeleteFunc(files(h.Data("attachments")), func(path string) bool { return filepath.Ext(path) == "" || filepath.Ext(path) == ".tmp" })
}
