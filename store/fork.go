package store

import (
	"context"
	"slices"
	"strings"
)

// Fork copies the branch that ends at message into a new conversation, with
// its own copies of the files under the same numbers. A file that is missing
// or damaged is [Never] in the copy, as in [Store.Export].
func (s *Store) Fork(ctx context.Context, session, message string) (Session, error) {
	c, err := s.Load(ctx, session)
	if err != nil {
		return Session{}, err
	}
	onBranch, used := map[string]bool{}, map[int]bool{}
	next := message
	for _, m := range slices.Backward(c.Messages) {
		if m.ID == next {
			onBranch[m.ID], next = true, m.Parent
			for _, number := range m.attachments() {
				used[number] = true
			}
		}
	}
	if !onBranch[message] {
		return Session{}, noMessage(message)
	}
	c.Messages = slices.DeleteFunc(c.Messages, func(m Message) bool { return !onBranch[m.ID] })
	c.Attachments = slices.DeleteFunc(c.Attachments, func(a Attachment) bool { return !used[a.Number] })
	c.Summaries = slices.DeleteFunc(c.Summaries, func(s Summary) bool { return !onBranch[s.Through] })
	c.Session.ID, c.Session.Head, c.Session.Created, c.Session.Updated = NewID(), message, now(), now()
	c.Session.Title = strings.TrimSpace(strings.TrimSuffix(c.Session.Title, " (fork)") + " (fork)")
	return s.create(ctx, c, func(a Attachment) (NewFile, error) {
		data, err := s.Bytes(ctx, a)
		if isLost(err) {
			a, err = a.withoutFile(), nil
		}
		return NewFile{a, data}, err
	})
}

// create saves c as a new conversation, under another id if its own is taken.
// It asks for one stored file at a time.
func (s *Store) create(ctx context.Context, c Conversation, file func(Attachment) (NewFile, error)) (Session, error) {
	c.cutOff()
	var done Committed
	id, taken := c.Session.ID, false
	err := s.withFiles(ctx, id, func() (err error) {
		if err := s.read(ctx, func(t *tx) { taken = t.has(sessionAt(id)) }); err != nil || taken {
			return err
		}
		files := make([]savedFile, len(c.Attachments))
		for i, a := range c.Attachments {
			f := NewFile{Attachment: a}
			if a.storable() {
				if f, err = file(a); err != nil {
					return err
				}
			}
			if files[i], err = s.saveAttachment(ctx, id, f); err != nil {
				return err
			}
		}
		return s.write(ctx, func(t *tx) {
			if taken = t.has(sessionAt(id)); taken {
				return
			}
			done = t.apply(Change{Session: id, Create: true, Messages: c.Messages, Update: func(s *Session) { *s = c.Session }}, files)
			for _, summary := range c.Summaries {
				t.putSummary(id, summary)
			}
		})
	})
	if err != nil {
		return Session{}, err
	}
	if taken {
		c.Session.ID = NewID()
		return s.create(ctx, c, file)
	}
	return done.Session, nil
}
