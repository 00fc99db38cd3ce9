package store

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"gander/attach"
)

// Files and rows cannot change in one transaction. So whoever changes a
// conversation's files holds its files lock, notes their ids first, and
// afterwards settles the note by removing each noted file that has no row.
// That is right whether the transaction committed, failed or was killed, so a
// note whose lock is free can be settled by anyone.

// withFiles runs save, which may call saveFile, and leaves no file behind that
// save did not record.
func (s *Store) withFiles(ctx context.Context, session string, save func() error) error {
	release, err := s.waitForLock(ctx, filesLock(session))
	if err != nil {
		return err
	}
	defer release()
	_, inherited, _ := s.folder.readNote(session)
	// If this fails the note stays for Tidy, and save's result still stands.
	defer s.settle(ctx, inherited, session) //nolint:errcheck // see above
	return explain(save())
}

// saveFile saves bytes under a new Ref, which the caller must then record.
func (s *Store) saveFile(ctx context.Context, session string, data []byte) (attach.Ref, error) {
	ref := attach.Ref{Session: session, ID: NewID() + NewID()}
	err := s.folder.note(session, []string{ref.ID})
	if err == nil { // a file that outlived its note would never be found again
		err = s.folder.flushNotes([]string{session})
	}
	if err == nil {
		err = s.files.Save(ctx, ref, data)
	}
	if err != nil {
		return ref, fmt.Errorf("cannot store the attachment: %w", err)
	}
	return ref, nil
}

func (t *tx) recordFile(ref attach.Ref, size int) {
	t.exec("INSERT INTO files VALUES (?, ?, ?)", ref.Session, ref.ID, size)
}

// dropFile has a file removed once the transaction, an erasure, commits.
func (t *tx) dropFile(ref attach.Ref) {
	if t.exec("DELETE FROM files WHERE session = ? AND id = ?", ref.Session, ref.ID) {
		t.fail(t.store.folder.note(ref.Session, []string{ref.ID}))
	}
}

// erase runs a transaction that removes things from these conversations, and
// then removes every trace of them. The sessions must be sorted.
func (s *Store) erase(ctx context.Context, sessions []string, remove func(*tx)) error {
	for _, session := range sessions {
		release, err := s.waitForLock(ctx, filesLock(session))
		if err != nil {
			return err
		}
		defer release()
	}
	return s.eraseLocked(ctx, sessions, remove)
}

func (s *Store) eraseLocked(ctx context.Context, sessions []string, remove func(*tx)) error {
	err := s.write(ctx, func(t *tx) {
		remove(t)
		for _, session := range sessions {
			if t.ok() {
				t.fail(s.folder.note(session, nil))
			}
		}
		t.fail(s.folder.flushNotes(sessions))
	})
	unsettled := s.settle(ctx, true, sessions...)
	if err == nil && unsettled != nil {
		return fmt.Errorf("%w: %w", ErrErasurePending, unsettled)
	}
	return err
}

// settle finishes the notes of conversations whose files locks are held. After
// an erasure the log must be purged too. It carries on if ctx is cancelled.
func (s *Store) settle(ctx context.Context, purge bool, sessions ...string) (err error) {
	ctx = context.WithoutCancel(ctx)
	var swept []string
	for _, session := range sessions {
		found, failure := s.sweep(ctx, session)
		if found && failure == nil {
			swept = append(swept, session)
		}
		err = errors.Join(err, failure)
	}
	if purge && len(swept) > 0 {
		if failure := s.purgeLog(ctx); failure != nil {
			return errors.Join(err, failure)
		}
	}
	for _, session := range swept {
		err = errors.Join(err, s.folder.dropNote(session))
	}
	return explain(err)
}

// sweep removes a conversation's noted files that have no row.
func (s *Store) sweep(ctx context.Context, session string) (found bool, err error) {
	noted, found, err := s.folder.readNote(session)
	if !found || err != nil {
		return found, err
	}
	var live []string
	if err := s.connected(ctx, func(t *tx) { live = t.fileIDs(session) }); err != nil {
		return true, err
	}
	if len(live) == 0 {
		return true, s.files.DeleteForSession(ctx, session)
	}
	for _, id := range noted {
		if _, kept := slices.BinarySearch(live, id); !kept && attach.ValidName(id) {
			err = errors.Join(err, s.files.Delete(ctx, attach.Ref{Session: session, ID: id}))
		}
	}
	return true, err
}

func (t *tx) fileIDs(session string) []string {
	return column[string](t, "SELECT id FROM files WHERE session = ? ORDER BY id", session)
}

// purgePatience is how long purgeLog waits for readers of old snapshots.
const purgePatience = 2 * time.Second

// purgeLog moves the write-ahead log, which holds earlier versions of pages,
// into the database and empties it.
func (s *Store) purgeLog(ctx context.Context) error {
	patience, cancel := context.WithTimeout(ctx, purgePatience)
	defer cancel()
	err := retry(patience, func() (bool, error) {
		var busy, frames, moved int
		err := s.connected(ctx, func(t *tx) {
			// Writers wait while a checkpoint does, so each try is short.
			t.exec("PRAGMA busy_timeout = 100")
			t.row("PRAGMA wal_checkpoint(TRUNCATE)").scan(&busy, &frames, &moved)
			_, err := t.conn.ExecContext(context.Background(), busyTimeout)
			t.fail(err)
		})
		return busy == 0, err
	})
	if errors.Is(err, context.DeadlineExceeded) {
		return errors.New("another program is reading the history")
	}
	return err
}

// purgeFailedWrite empties the log of the pages that a failed transaction left
// in it: no row names them, so nobody could ask to erase them. If there is no
// room even for that, a note has Tidy do it.
func (s *Store) purgeFailedWrite(ctx context.Context) {
	if s.purgeLog(context.WithoutCancel(ctx)) != nil {
		_ = s.folder.note(unbegun, nil) // the write's own error says what is wrong
	}
}

// Tidy finishes what crashes and faults left undone: erasures, files that no
// row names, and replies that were cut off. It leaves alone whatever a running
// gander is working on, and costs almost nothing when all is in order. Once in
// some hundred messages it also compacts one shard of the search index.
func (s *Store) Tidy(ctx context.Context) error {
	var streaming []string
	err := s.connected(ctx, func(t *tx) {
		streaming = column[string](t, "SELECT DISTINCT session FROM documents INDEXED BY streams WHERE streaming")
	})
	// Load takes a held turn lock for a running reply. So replies are marked
	// without it, and before the locks that crashes left are swept.
	for _, session := range streaming {
		err = errors.Join(err, s.markCutOff(ctx, session, func() bool { return !s.folder.held(turnLock(session)) }))
	}
	return errors.Join(err, s.settleLeftovers(ctx), s.index.compact(ctx, s))
}

func (s *Store) settleLeftovers(ctx context.Context) error {
	notes, locks := s.folder.leftovers()
	for _, session := range notes {
		if err := ctx.Err(); err != nil {
			return err
		}
		if err := s.ifFree(filesLock(session), func() error { return s.settle(ctx, true, session) }); err != nil {
			return fmt.Errorf("%w: %w", ErrErasurePending, err)
		}
	}
	for _, name := range locks {
		if err := s.sweepLock(name); err != nil {
			return err
		}
	}
	return nil
}
