package store

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"filippo.io/age"

	"gander/attach"
)

// Encrypt encrypts the history in dir under a passphrase, or under a key in
// the system keyring if that is empty. It fails with [ErrInUse] if the history
// is open anywhere else, and needs room for a second copy of the attachments.
// files is the history's [Options.Files], which is usually nil.
//
// If it is killed, the history is either plain or encrypted, and whole. The
// next [Store.Tidy] or Encrypt removes the copies that are left over.
func Encrypt(ctx context.Context, dir, passphrase string, files attach.Store) error {
	from, old, err := openAlone(ctx, dir, files)
	if err != nil {
		return err
	}
	defer from.Close()
	if old.file != nil {
		return fmt.Errorf("%w. To change its key, decrypt it first", ErrEncrypted)
	}
	key, err := age.GenerateX25519Identity()
	if err != nil {
		return err
	}
	to := newStore(from.db, from.folder, from.rawFiles)
	if err := to.useKey(key); err != nil {
		return err
	}
	locked, err := lockKey(key, passphrase)
	if err != nil {
		return err
	}
	err = convert(ctx, from, to, func(t *tx) {
		t.exec("INSERT INTO encryption VALUES (?, ?)", locked.file, locked.account)
	})
	if now, unknown := from.lockedKey(context.WithoutCancel(ctx)); unknown == nil && now.file == nil {
		locked.discard()
	}
	return err
}

// Decrypt undoes [Encrypt], with the same guarantees. A wrong key or an
// altered document or file is an error that changes nothing. It is no error
// if the history is not encrypted.
func Decrypt(ctx context.Context, dir string, o Options) error {
	from, locked, err := openAlone(ctx, dir, o.Files)
	if err != nil {
		return err
	}
	defer from.Close()
	if locked.file == nil {
		return nil
	}
	if err := from.unlock(o.Passphrase); err != nil {
		return err
	}
	to := newStore(from.db, from.folder, from.rawFiles)
	if err := convert(ctx, from, to, func(t *tx) { t.exec("DELETE FROM encryption") }); err != nil {
		return err
	}
	locked.discard()
	return nil
}

// openAlone opens a history for conversion, and finishes any earlier one.
func openAlone(ctx context.Context, dir string, files attach.Store) (s *Store, k lockedKey, err error) {
	if s, err = openFolder(dir, files, true); err != nil {
		return nil, k, err
	}
	stored, _, err := s.DiskUse(ctx, "")
	if _, missing := os.Stat(filepath.Join(dir, attachmentsFolder)); stored > 0 && files == nil && missing != nil {
		err = fmt.Errorf("the attachments are not in the data folder: %w. Put them back, or erase them first", missing)
	}
	if err == nil {
		err = s.settleLeftovers(ctx)
	}
	if err == nil {
		k, err = s.lockedKey(ctx)
	}
	if err != nil {
		s.Close()
	}
	return s, k, err
}

// convert rewrites a history from one view of it to another. Every file is
// copied under a new id, one transaction switches documents, ids and key, and
// the files that lost are erased with their variants. Nothing else has the
// history open, so no files lock is needed.
func convert(ctx context.Context, from, to *Store, switchKey func(*tx)) error {
	owners := []string{unbegun}
	err := from.read(ctx, func(t *tx) {
		owners = append(owners, column[string](t, "SELECT DISTINCT session FROM files WHERE session != ?", unbegun)...)
	})
	if err != nil {
		return err
	}
	return to.eraseLocked(ctx, owners, func(t *tx) {
		// Emptying the tables frees, and so zeroes, every page of the index.
		t.exec("DELETE FROM search_segments; DELETE FROM search_segdir")
		for _, seq := range column[int64](t, "SELECT seq FROM documents") {
			for _, r := range slices.Collect(t.records("WHERE seq = ?", seq)) {
				t.convertRecord(from, r)
			}
		}
		to.reindex(t)
		switchKey(t)
	})
}

func (t *tx) convertRecord(from *Store, r record) {
	doc, err := from.codec.decodeAny(r)
	t.fail(err)
	switch doc := doc.(type) {
	case *Attachment:
		t.convertFile(from, &doc.Ref, doc.Name)
	case *savedDraft:
		for i := range doc.Files {
			t.convertFile(from, &doc.Files[i].Ref, doc.Files[i].Name)
		}
	}
	t.put(r.session, doc)
}

// convertFile copies a file and points ref at the copy. A missing file stays
// missing.
func (t *tx) convertFile(from *Store, ref *attach.Ref, name string) {
	if ref.ID == "" || !t.ok() {
		return
	}
	data, err := from.files.Load(t.ctx, *ref)
	if errors.Is(err, attach.ErrNotFound) {
		t.fail(from.files.Delete(t.ctx, *ref)) // its variants may be there still
		return
	} else if err != nil {
		t.fail(fmt.Errorf("cannot read %q of conversation %s: %w. Restore or erase it, and try again", name, ref.Session, err))
		return
	}
	t.dropFile(*ref)
	*ref, err = t.store.saveFile(t.ctx, ref.Session, data)
	t.fail(err)
	t.recordFile(*ref, len(data))
}

// reindex deals the conversations into new shards and indexes them. Shards do
// not fill while a history is encrypted, so the old ones may be far too large.
func (s *Store) reindex(t *tx) {
	t.exec(`UPDATE sessions SET shard = 1 + dealt.before / ? FROM (
		SELECT session, sum(count(*)) OVER (ORDER BY min(seq)) - count(*) AS before FROM documents GROUP BY session
	) dealt WHERE dealt.session = sessions.id`, shardEntries)
	t.exec("DELETE FROM shards; INSERT INTO shards SELECT DISTINCT shard, 0, 0, 0, 0 FROM sessions")
	for _, shard := range column[int64](t, "SELECT id FROM shards") {
		s.index.rebuild(t, shard)
	}
}
