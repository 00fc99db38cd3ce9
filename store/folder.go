package store

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"time"

	"github.com/gofrs/flock"

	"gander/attach"
)

// What a data folder holds.
const (
	databaseFile      = "gander.db"
	useLockFile       = "gander.lock"
	attachmentsFolder = "attachments"
	locksFolder       = "locks"
	notesFolder       = "pending"
)

// folder is what the users of a history share outside the database: locks
// that a crash releases, and notes of unfinished work that a crash does not.
type folder interface {
	// tryLock returns nil if the lock is taken.
	tryLock(name string) (release func(), err error)
	held(name string) bool
	// note adds to the ids of a conversation's files that may have no row.
	note(session string, files []string) error
	// flushNotes makes notes survive a loss of power, not only a crash.
	flushNotes(sessions []string) error
	readNote(session string) (files []string, found bool, err error)
	dropNote(session string) error
	// leftovers lists the notes and locks that exist.
	leftovers() (notes, locks []string)
	close() error
}

type diskFolder struct {
	dir string
	use *flock.Flock
}

func openDisk(dir string, alone bool) (*diskFolder, error) {
	for _, sub := range []string{locksFolder, notesFolder} {
		if err := os.MkdirAll(filepath.Join(dir, sub), 0o700); err != nil {
			return nil, fmt.Errorf("cannot make the data folder: %w", err)
		}
	}
	use := flock.New(filepath.Join(dir, useLockFile))
	try, refusal := use.TryRLock, "it is being encrypted or decrypted. Try again when that has finished"
	if alone {
		try, refusal = use.TryLock, "another gander has it open. Quit that one and try again"
	}
	// The short wait lets a process that is on its way out finish leaving.
	ctx, cancel := context.WithTimeout(context.Background(), 200*time.Millisecond)
	defer cancel()
	switch err := retry(ctx, try); {
	case errors.Is(err, context.DeadlineExceeded):
		return nil, fmt.Errorf("%w: %s", ErrInUse, refusal)
	case err != nil:
		return nil, fmt.Errorf("cannot open the data folder: %w", err)
	}
	return &diskFolder{dir, use}, nil
}

func (d *diskFolder) close() error { return d.use.Close() }

// tryLock locks a file that exists only while it is held, or after a crash.
func (d *diskFolder) tryLock(name string) (func(), error) {
	path := filepath.Join(d.dir, locksFolder, name)
	lock := flock.New(path)
	if ok, err := lock.TryLock(); !ok {
		return nil, err
	}
	locked, err := lock.Stat()
	if named, gone := os.Stat(path); err != nil || gone != nil || !os.SameFile(locked, named) {
		lock.Close() // its last holder removed this file after we opened it
		return nil, err
	}
	return sync.OnceFunc(func() {
		if runtime.GOOS == "windows" {
			lock.Close() // there, a file that anyone has open cannot be removed
		}
		os.Remove(path)
		lock.Close()
	}), nil
}

func (d *diskFolder) held(name string) bool {
	probe := flock.New(filepath.Join(d.dir, locksFolder, name), flock.SetFlag(os.O_RDONLY))
	defer probe.Close()
	free, err := probe.TryRLock()
	return !free && err == nil
}

func (d *diskFolder) notePath(session string) string {
	return filepath.Join(d.dir, notesFolder, session)
}

func (d *diskFolder) note(session string, files []string) error {
	f, err := os.OpenFile(d.notePath(session), os.O_CREATE|os.O_APPEND|os.O_WRONLY, 0o600)
	if err != nil {
		return err
	}
	if len(files) > 0 {
		_, err = f.WriteString("\n" + strings.Join(files, "\n"))
	}
	return errors.Join(err, f.Close())
}

func (d *diskFolder) flushNotes(sessions []string) error {
	for _, session := range sessions {
		if info, err := os.Stat(d.notePath(session)); err != nil || info.Size() == 0 {
			continue
		}
		f, err := os.OpenFile(d.notePath(session), os.O_WRONLY, 0)
		if err != nil {
			return err
		}
		if err := errors.Join(f.Sync(), f.Close()); err != nil {
			return err
		}
	}
	return attach.SyncFolder(filepath.Join(d.dir, notesFolder))
}

func (d *diskFolder) readNote(session string) ([]string, bool, error) {
	text, err := os.ReadFile(d.notePath(session))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, false, nil
	}
	return strings.Fields(string(text)), true, err
}

func (d *diskFolder) dropNote(session string) error { return os.RemoveAll(d.notePath(session)) }

func (d *diskFolder) leftovers() (notes, locks []string) {
	list := func(sub string) (names []string) {
		entries, _ := os.ReadDir(filepath.Join(d.dir, sub))
		for _, e := range entries {
			if attach.ValidName(e.Name()) {
				names = append(names, e.Name())
			}
		}
		return names
	}
	return list(notesFolder), list(locksFolder)
}

// memoryFolder serves a private history.
type memoryFolder struct{ locks, notes sync.Map }

func (m *memoryFolder) tryLock(name string) (func(), error) {
	if _, taken := m.locks.LoadOrStore(name, true); taken {
		return nil, nil
	}
	return sync.OnceFunc(func() { m.locks.Delete(name) }), nil
}

func (m *memoryFolder) held(name string) bool {
	_, taken := m.locks.Load(name)
	return taken
}

func (m *memoryFolder) note(session string, files []string) error {
	earlier, _, err := m.readNote(session)
	m.notes.Store(session, append(earlier, files...))
	return err
}

func (m *memoryFolder) readNote(session string) ([]string, bool, error) {
	note, found := m.notes.Load(session)
	files, _ := note.([]string)
	return files, found, nil
}

func (m *memoryFolder) dropNote(session string) error {
	m.notes.Delete(session)
	return nil
}

func (*memoryFolder) flushNotes([]string) error          { return nil }
func (*memoryFolder) leftovers() (notes, locks []string) { return nil, nil }
func (*memoryFolder) close() error                       { return nil }
