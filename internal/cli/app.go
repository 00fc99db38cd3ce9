package cli

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"gander/internal/config"
	"gander/providers/registry"
	"gander/store"
)

// tidyGrace is how long a command that has finished waits for [store.Store.Tidy].
const tidyGrace = 2 * time.Second

// An app is what one run of gander has opened.
type app struct {
	out *output
	console
	running bool // the command line was understood

	config   *config.Config
	registry *registry.Registry
	// background takes the problems of work that no one is waiting for.
	background func(problem string)

	closing sync.Mutex
	closers []func()
}

func (a *app) configure() (err error) {
	a.background = func(problem string) { a.notice("%s", problem) }
	if a.config, err = config.Load(); err != nil {
		return err
	}
	a.registry, err = a.config.Registry()
	return err
}

func (a *app) onClose(f func()) {
	a.closing.Lock()
	defer a.closing.Unlock()
	a.closers = append(a.closers, f)
}

func (a *app) close() {
	a.status("")
	a.closing.Lock()
	defer a.closing.Unlock()
	for _, f := range slices.Backward(a.closers) {
		f()
	}
}

// hasHistory reports whether anything was ever stored in the data folder.
func hasHistory(dir string) bool {
	_, err := os.Stat(filepath.Join(dir, "gander.db"))
	return !errors.Is(err, fs.ErrNotExist)
}

// openHistory opens the data folder, and tidies it in the background. A command
// that only reads gets an empty history, and no folder, if there is none.
func (a *app) openHistory(ctx context.Context, create bool) (*store.Store, error) {
	dir, err := config.DataDir()
	if err != nil {
		return nil, err
	}
	if !create && !hasHistory(dir) {
		return a.openMemory()
	}
	db, err := store.Open(dir, a.unlocking(ctx))
	if err != nil {
		return nil, err
	}
	tidying, cancel := context.WithCancel(context.WithoutCancel(ctx))
	done := make(chan struct{})
	go func() {
		defer close(done)
		if err := db.Tidy(tidying); err != nil && tidying.Err() == nil {
			a.background("clearing up after an earlier run did not finish: " + err.Error())
		}
	}()
	a.onClose(func() {
		time.AfterFunc(tidyGrace, cancel)
		<-done
		db.Close()
	})
	return db, nil
}

func (a *app) openMemory() (*store.Store, error) {
	db, err := store.OpenMemory()
	if err == nil {
		a.onClose(func() { db.Close() })
	}
	return db, err
}

const passphraseVariable = "GANDER_PASSPHRASE"

func (a *app) unlocking(ctx context.Context) store.Options {
	return store.Options{Passphrase: func() (string, error) {
		if passphrase := os.Getenv(passphraseVariable); passphrase != "" {
			return passphrase, nil
		}
		if !interactive() {
			return "", errors.New("there is no terminal to ask for its passphrase on. Run gander on one, or set " + passphraseVariable)
		}
		return a.secret(ctx, "Passphrase for the history: ")
	}}
}

// find looks up a conversation by its id, or the start of it.
func find(ctx context.Context, db *store.Store, id string) (store.Session, error) {
	s, err := db.Session(ctx, id)
	if errors.Is(err, store.ErrNotFound) {
		err = fmt.Errorf("%w. See `gander sessions list` for the ids", err)
	}
	return s, err
}
