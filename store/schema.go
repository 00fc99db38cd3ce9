package store

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
)

// applicationID marks a database as gander's. It spells "gndr".
const applicationID = 0x676e6472

// migrations returns the steps from each schema version to the next. Add to
// the end, and never change a step that was released.
func migrations() []string {
	return []string{`
CREATE TABLE slots (id INTEGER PRIMARY KEY, body BLOB NOT NULL) STRICT;
CREATE TABLE spare_slots (size INT, id INT, PRIMARY KEY (size, id)) STRICT, WITHOUT ROWID;
CREATE TABLE documents (
	seq INTEGER PRIMARY KEY,
	session TEXT NOT NULL, kind TEXT NOT NULL, key TEXT NOT NULL,
	slot INT NOT NULL, created INT NOT NULL, listed INT, streaming INT NOT NULL, message TEXT,
	UNIQUE (session, kind, key)
) STRICT;
CREATE INDEX lists ON documents (kind, listed, seq, session, key, slot) WHERE listed IS NOT NULL;
CREATE INDEX streams ON documents (session) WHERE streaming;
CREATE TABLE sessions (id TEXT PRIMARY KEY, shard INT NOT NULL, revision INT NOT NULL) STRICT, WITHOUT ROWID;
CREATE INDEX members ON sessions (shard);
CREATE TABLE files (session TEXT, id TEXT, size INT NOT NULL, PRIMARY KEY (session, id)) STRICT, WITHOUT ROWID;
CREATE TABLE shards (id INTEGER PRIMARY KEY, salt INT NOT NULL, entries INT NOT NULL, writes INT NOT NULL, newest INT NOT NULL) STRICT;
CREATE VIRTUAL TABLE search USING fts4 (words, content="", languageid="shard", matchinfo=fts3);
CREATE TABLE encryption (key BLOB NOT NULL, keyring TEXT NOT NULL) STRICT;
`}
}

// schemaVersion refuses a database that is newer than this program or is not
// gander's. An empty one has version 0.
func schemaVersion(t *tx) (version int) {
	var id, tables int
	t.row("PRAGMA user_version").scan(&version)
	t.row("PRAGMA application_id").scan(&id)
	if id != applicationID {
		t.row("SELECT count(*) FROM sqlite_schema").scan(&tables)
	}
	switch {
	case tables > 0 || version < 0:
		t.fail(errors.New("it is not gander's database. Move it away, or choose another data folder"))
	case version > len(migrations()):
		t.fail(fmt.Errorf("it was %w. Update gander to read it", ErrNewer))
	}
	return version
}

func migrate(t *tx) {
	version := schemaVersion(t)
	if t.err != nil {
		return
	}
	for _, step := range migrations()[version:] {
		t.exec(step)
	}
	t.exec(fmt.Sprintf("PRAGMA application_id = %d; PRAGMA user_version = %d", applicationID, len(migrations())))
}

// prepareFile brings the database at path to the current schema.
func (s *Store) prepareFile(path string) error {
	ctx := context.Background()
	current := func() (ok bool, err error) {
		if info, err := os.Stat(path); err != nil || info.Size() == 0 {
			return false, nil
		}
		err = s.read(ctx, func(t *tx) { ok = schemaVersion(t) == len(migrations()) })
		return ok, err
	}
	if ok, err := current(); ok || err != nil {
		return err
	}
	// SQLite does not wait for its turn to switch to WAL.
	release, err := s.waitForLock(ctx, "schema")
	if err != nil {
		return err
	}
	defer release()
	if ok, err := current(); ok || err != nil {
		return err
	}
	// SQLite gives its other files the mode of this one.
	f, err := os.OpenFile(path, os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o600)
	if err == nil {
		err = f.Close()
	}
	if err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	err = retry(ctx, func() (bool, error) {
		_, err := s.db.Exec("PRAGMA journal_mode = WAL")
		if mentions(err, "database is locked") {
			return false, nil // another process is reading the version
		}
		return true, err
	})
	if err != nil {
		return err
	}
	return s.write(ctx, migrate)
}
