package store

import (
	"context"
	"errors"
	"slices"
)

// deleteBatch bounds the locks held and the time that other writers wait.
const deleteBatch = 50

// Delete erases conversations with their files and drafts. If one is missing,
// none is deleted. After a fault, each is either whole or gone.
func (s *Store) Delete(ctx context.Context, sessions ...string) error {
	sessions = slices.Compact(slices.Sorted(slices.Values(sessions)))
	shards := map[string]int64{}
	err := s.read(ctx, func(t *tx) {
		for _, id := range sessions {
			shards[id] = t.shardOf(id)
		}
	})
	if err != nil {
		return err
	}
	// Neighbours in the index go together, so that it is rebuilt less often.
	slices.SortStableFunc(sessions, func(a, b string) int { return int(shards[a] - shards[b]) })
	var pending error
	for batch := range slices.Chunk(sessions, deleteBatch) {
		slices.Sort(batch)
		switch err := s.erase(ctx, batch, func(t *tx) { t.deleteSessions(batch) }); {
		case errors.Is(err, ErrErasurePending):
			pending = err
		case err != nil:
			return err
		}
		for _, id := range batch {
			_ = s.sweepLock(turnLock(id)) // Tidy would get it otherwise
		}
	}
	return pending
}

// deleteSessions reads no document, so a damaged conversation can be deleted.
func (t *tx) deleteSessions(ids []string) {
	var shards []int64
	for _, id := range ids {
		shards = append(shards, column[int64](t, "SELECT shard FROM sessions WHERE id = ?", id)...)
		for _, slot := range column[int64](t, "SELECT slot FROM documents WHERE session = ?", id) {
			t.freeSlot(slot)
		}
		t.fail(t.store.folder.note(id, t.fileIDs(id)))
		t.exec("DELETE FROM files WHERE session = ?", id)
		t.exec("DELETE FROM documents WHERE session = ?", id)
		t.exec("DELETE FROM sessions WHERE id = ?", id)
	}
	slices.Sort(shards)
	for _, shard := range slices.Compact(shards) {
		t.store.index.rebuild(t, shard)
	}
}

// eraseWithin erases part of a conversation. It saves c.Session afterwards.
func (s *Store) eraseWithin(ctx context.Context, session string, remove func(t *tx, c *Conversation)) error {
	if err := checkID(session); err != nil {
		return err
	}
	return s.erase(ctx, []string{session}, func(t *tx) {
		c := t.conversation(session)
		if t.err != nil {
			return
		}
		remove(t, &c)
		t.put(session, c.Session)
		t.touch(session)
		s.index.rebuild(t, t.shardOf(session))
	})
}

// DeleteMessages erases messages. Their children, and Head, move to the
// nearest ancestor that is left. An attachment goes with its last reference,
// and titles and summaries with their sources. To keep a running turn from
// saving its reply again, hold [Store.Lock].
func (s *Store) DeleteMessages(ctx context.Context, session string, ids ...string) error {
	return s.eraseWithin(ctx, session, func(t *tx, c *Conversation) {
		doomed := map[string]bool{}
		for _, id := range ids {
			if doomed[id] = true; !t.has(messageAt(session, id)) {
				t.fail(noMessage(id))
			}
		}
		t.dropSummaries(c, func(m Message) bool { return doomed[m.ID] })
		if doomed[c.Session.TitleFrom] {
			c.Session.dropTitle()
		}
		orphans := t.unlink(c, doomed)
		for _, a := range c.Attachments {
			if orphans[a.Number] {
				t.strip(c, a)
				t.remove(attachmentAt(session, a.Number))
			}
		}
	})
}

// unlink takes messages out of the tree, and returns the attachments that
// only they referred to.
func (t *tx) unlink(c *Conversation, doomed map[string]bool) (orphans map[int]bool) {
	session := c.Session.ID
	t.exec("UPDATE documents SET message = NULL WHERE session = ? AND kind = ?", session, kindAttachment)
	orphans = map[int]bool{}
	heir := map[string]string{} // the nearest survivor at or above each message
	var survivors []Message
	for _, m := range c.Messages {
		parent := heir[m.Parent]
		if doomed[m.ID] {
			heir[m.ID] = parent
			t.remove(messageAt(session, m.ID))
			for _, number := range m.attachments() {
				orphans[number] = true
			}
			continue
		}
		heir[m.ID] = m.ID
		if parent != m.Parent {
			m.Parent = parent
			t.put(session, m)
		}
		survivors = append(survivors, m)
	}
	for _, m := range survivors {
		t.claimAttachments(session, m)
		for _, number := range m.attachments() {
			delete(orphans, number)
		}
	}
	c.Messages, c.Session.Head = survivors, heir[c.Session.Head]
	return orphans
}

// dropSummaries removes each summary that covers a message that is a source.
func (t *tx) dropSummaries(c *Conversation, source func(Message) bool) {
	if len(c.Summaries) == 0 {
		return
	}
	covers := map[string]bool{}
	for _, m := range c.Messages {
		covers[m.ID] = covers[m.Parent] || source(m)
	}
	c.Summaries = slices.DeleteFunc(c.Summaries, func(s Summary) bool {
		if covers[s.Through] {
			t.remove(address{c.Session.ID, kindSummary, s.Through})
		}
		return covers[s.Through]
	})
}

// EraseAttachment erases an attachment's bytes, name, description and caption,
// its variants, and any title or summary made from it. Messages keep a record
// that says only that it was erased.
func (s *Store) EraseAttachment(ctx context.Context, session string, number int) error {
	return s.eraseWithin(ctx, session, func(t *tx, c *Conversation) {
		var a Attachment
		if !t.get(attachmentAt(session, number), &a) {
			t.fail(noAttachment(number))
		}
		a.Erased = true
		t.strip(c, a)
	})
}

// strip reduces an attachment to its bare record, and removes its bytes and
// what was made from it.
func (t *tx) strip(c *Conversation, a Attachment) {
	session := c.Session.ID
	t.dropFile(a.Ref)
	t.put(session, a.bare())
	t.dropSummaries(c, func(m Message) bool { return slices.Contains(m.attachments(), a.Number) })
	if c.Session.TitleFromAttachment == a.Number {
		c.Session.dropTitle()
	}
	for _, d := range decodeAll[savedDraft](t, t.recordsOf(session, kindDraft)) {
		d.Files = slices.DeleteFunc(d.Files, func(f savedDraftFile) bool { return f.Number == a.Number })
		t.put(session, d)
	}
}
