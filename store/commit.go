package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"gander/attach"
)

// Change is one write to a conversation.
type Change struct {
	Session string
	// Create makes the conversation if it is missing. Without it that is
	// ErrNotFound, so that a late reply cannot bring back a deleted one.
	Create bool
	// Update edits the current document inside the transaction, and must not
	// call the Store. It may be nil. A title whose source is gone is dropped.
	Update func(*Session)
	// Messages are inserted or replaced by ID, parents first. A missing parent
	// or attachment record is ErrNotFound.
	Messages []Message
	Files    []NewFile
	// Summary replaces any other with the same Through.
	Summary *Summary
}

// NewFile is a new attachment record with its bytes. The store fills in Ref
// and SHA256, and Number and Created if they are zero. With Retention Never it
// saves no bytes and keeps only the fields that [Attachment] allows.
type NewFile struct {
	Attachment
	Data []byte
}

// Committed is the outcome of a [Change].
type Committed struct {
	Session Session
	// Attachments are the new records, in the order of Change.Files.
	Attachments []Attachment
	Revision    int64
}

// Commit applies a change whole or not at all. Session.Updated is left to the
// change, except that a new conversation starts with the time now.
func (s *Store) Commit(ctx context.Context, c Change) (done Committed, err error) {
	if err := checkID(c.Session); err != nil {
		return Committed{}, err
	}
	commit := func() error {
		files := make([]savedFile, len(c.Files))
		for i, f := range c.Files {
			if f.Created.IsZero() {
				f.Created = now()
			}
			if files[i], err = s.saveAttachment(ctx, c.Session, f); err != nil {
				return err
			}
		}
		return s.write(ctx, func(t *tx) { done = t.apply(c, files) })
	}
	if slices.ContainsFunc(c.Files, func(f NewFile) bool { return f.storable() }) {
		err = s.withFiles(ctx, c.Session, commit)
	} else {
		err = commit()
	}
	if err != nil {
		return Committed{}, err
	}
	return done, nil
}

// now is the time as it reads back from a document.
func now() time.Time { return time.Now().UTC() }

// savedFile is an attachment whose bytes, if it has any, are saved.
type savedFile struct {
	Attachment
	size int
}

func (a Attachment) storable() bool { return !a.Erased && a.Retention != Never }

// bare returns what may be kept of an attachment that is not storable.
func (a Attachment) bare() Attachment {
	kept := Attachment{Number: a.Number, Info: attach.Info{Kind: a.Info.Kind}, Erased: a.Erased}
	if !a.Erased {
		kept.Created, kept.Choices = a.Created, Choices{Retention: Never, Description: a.Description}
	}
	return kept
}

// withoutFile returns the record for a copy of an attachment whose file is
// lost. It is not marked as erased, which would take its marker and any title
// made from it too.
func (a Attachment) withoutFile() Attachment {
	a.Retention, a.Description = Never, cmp.Or(a.Description, a.Caption, a.Name)
	return a.bare()
}

func (s *Store) saveAttachment(ctx context.Context, session string, f NewFile) (_ savedFile, err error) {
	if !f.storable() {
		return savedFile{Attachment: f.bare()}, nil
	}
	sum := make(chan string, 1)
	go func() { sum <- hash(f.Data) }()
	f.Ref, err = s.saveFile(ctx, session, f.Data)
	f.SHA256 = <-sum
	return savedFile{f.Attachment, len(f.Data)}, err
}

func (t *tx) apply(c Change, files []savedFile) (done Committed) {
	var before Session
	if !t.get(sessionAt(c.Session), &before) {
		if !c.Create {
			t.fail(noSession(c.Session))
		}
		before = t.begin(c.Session)
	}
	if t.err != nil {
		return done
	}
	session := before
	if c.Update != nil {
		c.Update(&session)
	}
	session.ID, session.Numbered = c.Session, max(session.Numbered, before.Numbered)

	var entries []entry
	for _, f := range files {
		if f.Number <= 0 {
			f.Number = session.Numbered + 1
		}
		session.Numbered = max(session.Numbered, f.Number)
		entries = append(entries, t.addAttachment(c.Session, f))
		done.Attachments = append(done.Attachments, f.Attachment)
	}
	for _, m := range c.Messages {
		entries = append(entries, t.putMessage(c.Session, m))
	}
	if c.Summary != nil {
		t.putSummary(c.Session, *c.Summary)
	}
	if session.Head != "" && !t.has(messageAt(c.Session, session.Head)) {
		t.fail(noMessage(session.Head))
	}
	if !t.titleHasSource(session) {
		session.dropTitle()
	}
	if title := t.put(c.Session, session); session.Title != before.Title {
		entries = append(entries, title)
	}
	t.store.index.add(t, c.Session, entries...)
	done.Session, done.Revision = session, t.touch(c.Session)
	return done
}

// begin registers a new conversation. Its revision starts from the clock, so
// that one imported under an old id is not taken for the one that was deleted.
func (t *tx) begin(id string) Session {
	created := now()
	t.exec("INSERT INTO sessions VALUES (?, ?, ?)", id, t.openShard(), created.UnixMicro())
	return Session{ID: id, Created: created, Updated: created}
}

func (t *tx) addAttachment(session string, f savedFile) entry {
	if t.has(attachmentAt(session, f.Number)) {
		t.fail(fmt.Errorf("the conversation already has an attachment %d", f.Number))
	}
	if f.Stored() {
		t.recordFile(f.Ref, f.size)
	}
	return t.put(session, f.Attachment)
}

func (t *tx) putMessage(session string, m Message) entry {
	if m.ID == "" {
		t.fail(errors.New("a message needs an id"))
	}
	e := t.put(session, m)
	// A parent that was saved first cannot close a cycle.
	if parent, _ := t.find(messageAt(session, m.Parent)); m.Parent != "" && (parent == 0 || parent >= e.seq) {
		t.fail(noMessage(m.Parent))
	}
	t.claimAttachments(session, m)
	return e
}

// claimAttachments makes m the message that search and the gallery lead to,
// for each attachment that it is the first to refer to.
func (t *tx) claimAttachments(session string, m Message) {
	for _, number := range m.attachments() {
		at := attachmentAt(session, number)
		if !t.exec("UPDATE documents SET message = coalesce(message, ?)"+atAddress, m.ID, at.session, at.kind, at.key) {
			t.fail(noAttachment(number))
		}
	}
}

func (t *tx) putSummary(session string, s Summary) {
	if !t.has(messageAt(session, s.Through)) {
		t.fail(noMessage(s.Through))
	}
	t.put(session, s)
}

func (t *tx) titleHasSource(s Session) bool {
	if s.TitleFrom != "" && !t.has(messageAt(s.ID, s.TitleFrom)) {
		return false
	}
	var a Attachment
	return s.TitleFromAttachment == 0 || t.get(attachmentAt(s.ID, s.TitleFromAttachment), &a) && !a.Erased
}

func (s *Session) dropTitle() { s.Title, s.TitleFrom, s.TitleFromAttachment = "", "", 0 }

// UpdateAttachment changes an attachment's Choices, Caption and CaptionBy,
// and ignores other edits. An erased attachment is ErrNotFound. A change of
// retention to Never erases the bytes and all that came from them, and cannot
// be undone. edit may be called twice, and must not call the Store.
func (s *Store) UpdateAttachment(ctx context.Context, session string, number int, edit func(*Attachment)) (Attachment, error) {
	var a Attachment
	edited := func(t *tx) {
		if a = (Attachment{}); !t.get(attachmentAt(session, number), &a) || a.Erased {
			t.fail(noAttachment(number))
			return
		}
		e := a
		edit(&e)
		if a.Retention == Never && e.Retention != Never {
			t.fail(fmt.Errorf("attachment %d was never stored. Attach the file again to keep it", number))
		}
		a.Choices, a.Caption, a.CaptionBy = e.Choices, e.Caption, e.CaptionBy
	}
	forget := false
	err := s.write(ctx, func(t *tx) {
		edited(t)
		if forget = a.Stored() && !a.storable(); forget {
			return
		}
		if !a.storable() {
			a = a.bare()
		}
		s.index.add(t, session, t.put(session, a))
		t.touch(session)
	})
	if err == nil && forget {
		err = s.eraseWithin(ctx, session, func(t *tx, c *Conversation) {
			edited(t)
			a.Retention = Never
			t.strip(c, a)
			a = a.bare()
		})
	}
	return a, err
}
