package session

import (
	"context"
	"errors"
	"slices"
	"time"

	"gander/store"
)

// Rename gives a stored conversation a title of the user's own.
func (e *Engine) Rename(ctx context.Context, id, title string) error {
	if blank(title) {
		return errors.New("the title is empty. Type a few words")
	}
	_, err := e.opts.Store.Commit(ctx, store.Change{Session: id, Update: func(s *store.Session) {
		s.Title, s.TitleFrom, s.TitleFromAttachment = clip(title, 200), "", 0
	}})
	return err
}

// Choose makes the branch through a message the current one, following the
// newest replies after it.
func (c *Conversation) Choose(ctx context.Context, message string) error {
	return c.exclusively(ctx, func() error {
		h := c.History()
		if _, ok := h.Message(message); !ok {
			return ErrDeleted
		}
		return c.commit(ctx, store.Change{Update: func(s *store.Session) { s.Head = h.leaf(message) }})
	})
}

// Rewrite adds an alternative to a reply, in the user's words, and makes it
// the head.
func (c *Conversation) Rewrite(ctx context.Context, reply, text string) error {
	if blank(text) {
		return ErrEmpty
	}
	return c.exclusively(ctx, func() error {
		old, ok := c.History().Message(reply)
		if !ok {
			return ErrDeleted
		}
		m := store.Message{
			ID: store.NewID(), Parent: old.Parent, Turn: old.Turn, Role: store.Assistant,
			Status: store.Complete, Created: time.Now(), Parts: textParts(text), Local: old.Local,
		}
		return c.commit(ctx, store.Change{Messages: []store.Message{m}, Update: func(s *store.Session) { s.Head, s.Updated = m.ID, m.Created }})
	})
}

// Fork copies the branch up to a message, and its files, into a new conversation.
func (c *Conversation) Fork(ctx context.Context, message string) (*Conversation, error) {
	fork, err := c.engine.opts.Store.Fork(ctx, c.ID(), message)
	if err != nil {
		return nil, err
	}
	return c.engine.Open(ctx, fork.ID)
}

// DeleteMessage erases a reply, or a question with all its replies, and the
// attachments that only they used. Later turns stay.
func (c *Conversation) DeleteMessage(ctx context.Context, id string) error {
	return c.exclusively(ctx, func() error {
		var (
			ids      []string
			released []int
		)
		used := map[int]bool{}
		for _, m := range c.History().Messages {
			doomed := m.ID == id || m.Turn == id
			if doomed {
				ids = append(ids, m.ID)
			}
			// A model's later look at a picture is no reason to keep it.
			for ref := range References(m.Parts) {
				if doomed {
					released = append(released, ref.Attachment)
				} else if !IsLook(ref) {
					used[ref.Attachment] = true
				}
			}
		}
		err := errors.Join(c.engine.opts.Store.DeleteMessages(ctx, c.ID(), ids...), c.Refresh(ctx))
		for _, number := range slices.DeleteFunc(released, func(n int) bool { return used[n] }) {
			c.files.forget(number)
			if !c.History().Attachment(number).Erased {
				err = errors.Join(err, c.Erase(ctx, number))
			}
		}
		return err
	})
}

// Erase removes an attachment's bytes, name and description, and whatever was
// made from them. Prompts then say that it was erased.
func (c *Conversation) Erase(ctx context.Context, number int) error {
	c.files.forget(number)
	return errors.Join(c.engine.opts.Store.EraseAttachment(ctx, c.ID(), number), c.Refresh(ctx))
}

// Retain changes a stored attachment's retention to Drop or Keep. To stop
// storing it, use [Conversation.Erase].
func (c *Conversation) Retain(ctx context.Context, number int, mode store.Retention) error {
	if a := c.History().Attachment(number); !a.Stored() {
		return goneError(a)
	}
	if mode != Drop && mode != Keep {
		return errors.New("a stored attachment is either dropped or kept. Erase it to stop storing it")
	}
	return c.updateAttachment(ctx, number, func(a *store.Attachment) { a.Retention = mode })
}

// SetDescription replaces what a stored attachment's marker says.
func (c *Conversation) SetDescription(ctx context.Context, number int, text string) error {
	return c.updateAttachment(ctx, number, func(a *store.Attachment) { a.Description = text })
}

func (c *Conversation) updateAttachment(ctx context.Context, number int, edit func(*store.Attachment)) error {
	if _, err := c.engine.opts.Store.UpdateAttachment(ctx, c.ID(), number, edit); err != nil {
		return err
	}
	return c.Refresh(ctx)
}
