package store_test

import (
	"bytes"
	"context"
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"gander/internal/testenv"
	"gander/store"
)

func init() {
	roles["full"], roles["read-only"], roles["private"] = writeToFullDisk, writeToReadOnly, usePrivately
}

// writeToFullDisk stands in for a full disk with a limit on the size of files.
func writeToFullDisk(dir string) error {
	ctx, s := context.Background(), childStore(dir)
	must(0, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: 40_000, Max: 40_000}))
	large := strings.Repeat("overflow ", 50_000)
	return errors.Join(
		failure(s.Commit(ctx, store.Change{Session: "s", Files: []store.NewFile{{Data: []byte(large)}}})),
		failure(s.Commit(ctx, store.Change{Session: "s", Files: []store.NewFile{picture(4, "fits")}, Messages: []store.Message{message("m", "", large)}})),
		s.SaveDraft(ctx, "", store.Draft{Text: large}))
}

func writeToReadOnly(dir string) error {
	if os.Getuid() == 0 { // root ignores permissions
		must(0, syscall.Setuid(65534))
	}
	s, err := store.Open(dir, store.Options{})
	if err != nil {
		return err
	}
	return failure(s.Commit(context.Background(), sample("t", "w")))
}

func TestAFullDisk(t *testing.T) {
	dir, want := closedSample(t, "w")
	out, _ := child("full", dir).CombinedOutput()
	noTrace(t, dir, "overflow")
	if bytes.Count(out, []byte("Free some space")) != 3 {
		t.Errorf("want three errors that say what to do, got:\n%s", out)
	}
	s := open(t, dir)
	same(t, "history", everything(t, s), want)
	sound(t, s)
	noTrace(t, dir, "fitspixels")
}

func TestAReadOnlyFolder(t *testing.T) {
	dir, want := closedSample(t, "w")
	chmod := func(mode fs.FileMode) {
		check(t, filepath.WalkDir(dir, func(path string, _ fs.DirEntry, _ error) error { return os.Chmod(path, mode) }))
	}
	check(t, os.Chmod(filepath.Dir(dir), 0o755))
	chmod(0o555)
	out, _ := child("read-only", dir).CombinedOutput()
	chmod(0o700)
	if !bytes.Contains(out, []byte("Make the data folder writable")) {
		t.Errorf("want an error that says what to do, got: %s", out)
	}
	same(t, "history", everything(t, open(t, dir)), want)
}

// usePrivately handles far more than SQLite's cache holds, which is when it
// would turn to temporary files.
func usePrivately(string) error {
	ctx, s, change := context.Background(), must(store.OpenMemory()), sample("s", "w")
	for range 60 {
		change.Messages = append(change.Messages, message(store.NewID(), "", strings.Repeat("private", 15_000)))
	}
	defer must(s.Lock(ctx, "s"))()
	must(s.Commit(ctx, change))
	var archive bytes.Buffer
	return errors.Join(s.SaveDraft(ctx, "s", draft("w")), failure(s.TakeDraft(ctx, "s")), failure(s.Fork(ctx, "s", "a2")),
		failure(s.Export(ctx, "s", &archive)), failure(importBytes(s, archive.Bytes())), failure(s.Verify(ctx)),
		s.EraseAttachment(ctx, "s", 1), s.Delete(ctx, "s"), s.Tidy(ctx), s.Close())
}

func TestAPrivateHistoryOpensNoFileForWriting(t *testing.T) {
	t.Parallel()
	trace, private := filepath.Join(t.TempDir(), "trace"), child("private", "")
	cmd := exec.Command(testenv.Program(t, "strace"), append([]string{"-f", "-e", "trace=%file", "-o", trace}, private.Args...)...)
	cmd.Env = private.Env
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	calls := string(must(os.ReadFile(trace)))
	same(t, "the trace has calls", strings.Contains(calls, "execve("), true)
	for call := range strings.Lines(calls) {
		for _, sign := range []string{"O_WRONLY", "O_RDWR", "O_CREAT", "mkdir", "rename", "unlink"} {
			if strings.Contains(call, sign) && !strings.Contains(call, "gocoverdir") { // go test -cover writes there
				t.Error(call)
			}
		}
	}
}
