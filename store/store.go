// Package store keeps conversations: JSON documents in SQLite, and the bytes
// of attachments in an [attach.Store]. Any number of goroutines and processes
// can use one data folder at once.
//
// A conversation is read whole with [Store.Load] and written with
// [Store.Commit], one transaction at a time. A turn holds [Store.Lock] from
// the user's message to the end of the reply.
//
// Three rules make it safe to kill at any moment, and make erasure real:
//
//   - Bytes are saved before the rows that name them, and removed after. A
//     note in the folder says which files are in doubt meanwhile, and
//     [Store.Tidy] finishes what a crash left.
//   - A document is never moved within the database, only overwritten, so no
//     stray copy of it outlives it.
//   - The search index is cut into small shards, and erasing rebuilds one.
//
// docs/formats.md describes the folder, the database and the archive.
package store

import (
	"context"
	"crypto/rand"
	"database/sql"
	"errors"
	"fmt"
	"path/filepath"
	"sync"

	"gander/attach"
)

var (
	// ErrNotFound means that a conversation, message or attachment record is
	// not there.
	ErrNotFound = errors.New("not found")
	// ErrLocked means that the history is encrypted and no key was given.
	ErrLocked = errors.New("the history is encrypted")
	// ErrWrongKey means that the passphrase or keyring entry does not fit.
	ErrWrongKey = errors.New("the key does not unlock this history")
	// ErrErasurePending means that what was deleted is gone from the history,
	// but traces remain on disk until [Store.Tidy] succeeds.
	ErrErasurePending = errors.New("deleted, but traces remain on disk until gander next starts")
	// ErrDamaged means that the database is not as gander left it.
	ErrDamaged = errors.New("the history is damaged or was altered")
	// ErrNewer means that a later version of gander wrote the data.
	ErrNewer = errors.New("written by a newer gander")
	// ErrInUse means that encrypting or decrypting met another running gander.
	ErrInUse = errors.New("the history is in use")
	// ErrEncrypted is returned by [Encrypt] when there is nothing left to do.
	ErrEncrypted = errors.New("the history is already encrypted")
)

const (
	idLength   = 10
	idAlphabet = "0123456789abcdefghjkmnpqrstvwxyz"
)

// NewID returns a random id of 50 bits, without the letters that are easily
// misread. It is valid in an [attach.Ref].
func NewID() string {
	var id [idLength]byte
	rand.Read(id[:])
	for i, b := range id {
		id[i] = idAlphabet[b%32]
	}
	return string(id[:])
}

// Options are the optional settings of [Open].
type Options struct {
	// Files keeps the bytes of attachments. Nil means files under
	// dir/attachments.
	Files attach.Store
	// Passphrase is called only if the history is encrypted with one.
	Passphrase func() (string, error)
}

// Store is a history of conversations. It is safe for concurrent use.
type Store struct {
	db     *sql.DB
	folder folder
	// rawFiles is the store as it was given, and files is that behind the
	// encryption, if any.
	rawFiles, files attach.Store
	codec           codec
	index           index
	// writing queues this process's writers, which SQLite would make poll.
	writing sync.Mutex
}

// Open opens the history in dir, and makes it if it is not there. A damaged
// or newer database is reported and left as it is.
func Open(dir string, o Options) (*Store, error) {
	s, err := openFolder(dir, o.Files, false)
	if err != nil {
		return nil, err
	}
	if err := s.unlock(o.Passphrase); err != nil {
		s.Close()
		return nil, err
	}
	return s, nil
}

// openFolder opens a history without its key. If alone is set, no other Store
// can have it open at the same time.
func openFolder(dir string, files attach.Store, alone bool) (*Store, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	folder, err := openDisk(dir, alone)
	if err != nil {
		return nil, explain(err)
	}
	if files == nil {
		files = attach.NewFileStore(filepath.Join(dir, attachmentsFolder))
	}
	path := filepath.Join(dir, databaseFile)
	s := newStore(connect(fileURI(path)), folder, files)
	if err := s.prepareFile(path); err != nil {
		s.Close()
		return nil, fmt.Errorf("cannot open %s: %w", path, explain(err))
	}
	return s, nil
}

// OpenMemory returns an empty history that never touches a file.
func OpenMemory() (*Store, error) {
	s := newStore(connect("file::memory:"), new(memoryFolder), attach.NewMemoryStore())
	s.db.SetMaxOpenConns(1) // each connection would be a database of its own
	if err := s.write(context.Background(), migrate); err != nil {
		s.Close()
		return nil, err
	}
	return s, nil
}

func newStore(db *sql.DB, f folder, files attach.Store) *Store {
	return &Store{db: db, folder: f, rawFiles: files, files: files, index: shardedIndex{}}
}

// Close releases the database.
func (s *Store) Close() error { return errors.Join(s.db.Close(), s.folder.close()) }

// Files is where to cache what is made from an attachment, as variants of its
// Ref. It is encrypted when the history is.
func (s *Store) Files() attach.Store { return s.files }

// Encrypted reports whether the history is encrypted at rest.
func (s *Store) Encrypted() bool { return s.codec.aead != nil }

func noSession(id string) error { return fmt.Errorf("conversation %q %w", id, ErrNotFound) }

func noMessage(id string) error { return fmt.Errorf("message %q %w", id, ErrNotFound) }

func noAttachment(number int) error { return fmt.Errorf("attachment %d %w", number, ErrNotFound) }

// checkID keeps anything but a plain name out of paths.
func checkID(session string) error {
	if !attach.ValidName(session) || session == unbegun {
		return noSession(session)
	}
	return nil
}
