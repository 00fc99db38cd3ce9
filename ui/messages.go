package ui

import (
	"context"
	"errors"
	"slices"

	"gander/session"
	"gander/store"
	"gander/ui/composer"
	"gander/ui/draw"
	"gander/ui/transcript"
)

// target is the message that a command acts on: the selected one, or else the
// last from a speaker, or else the last.
func (c *chat) target(role store.Role) store.Message {
	if selected, ok := c.view.Selected(); ok {
		return selected
	}
	if last, ok := c.last(role); ok {
		return last
	}
	branch := c.conv.History().Branch
	return branch[len(branch)-1]
}

func (m *model) stepMessage(by int) {
	m.focus = inMessages
	m.chat.view.Step(by)
}

func (m *model) fold() { m.chat.view.Fold(m.chat.target(store.Assistant).ID) }

func (m *model) stepAlternative(by int) {
	c := m.chat
	message := c.target(store.Assistant)
	others := c.conv.History().Alternatives(message)
	i := slices.Index(others, message.ID) + by
	if i < 0 || i >= len(others) {
		m.tell("There is no other version that way")
		return
	}
	m.change(func(ctx context.Context) error { return c.conv.Choose(ctx, others[i]) }, func() { m.reveal(c, others[i], "") })
}

// reveal selects a message, if the user has not moved on.
func (m *model) reveal(c *chat, id, query string) {
	if c == m.chat {
		m.focus = inMessages
		c.view.Reveal(id, query)
	}
}

func (m *model) edit() { m.editMessage(m.chat, m.chat.target(store.User)) }

func (m *model) editMessage(c *chat, message store.Message) {
	if !c.composer.Empty() {
		m.tell("Send or clear the draft first")
		return
	}
	draft := composer.Draft{Text: session.TextOf(message), Replaces: message.ID}
	if message.Role == store.Assistant && !composer.Fits(draft.Text) {
		if why := onDisk(m); why != "" {
			m.tell("This reply is too long for the composer, and " + why)
			return
		}
		m.editOutside(draft.Text, func(text string) { m.rewrite(c, composer.Draft{Text: text, Replaces: message.ID}) })
		return
	}
	if message.Role == store.User {
		for _, a := range c.conv.History().Redraft(message).Attachments {
			draft.Items = append(draft.Items, c.newItem(a))
		}
	}
	c.restore(draft)
	m.focus = inComposer
	m.attachmentsChanged(c)
}

// rewrite stores the user's own version of a reply.
func (m *model) rewrite(c *chat, draft composer.Draft) {
	m.runJob(c, "saving", func(ctx context.Context, _ session.Watcher) func() {
		err := c.conv.Rewrite(ctx, draft.Replaces, draft.Text)
		return func() {
			if !m.fail(err) {
				draft.Text, draft.Replaces = "", ""
			}
			c.restore(draft) // a reply takes no attachments, so they stay
		}
	})
}

func (m *model) retry() { m.retryTurn(m.chat, m.chat.target(store.Assistant)) }

func (m *model) retryWith() {
	c, message := m.chat, m.chat.target(store.Assistant)
	m.pickModel("Retry with", func(id string) { m.useModel(c, id, func() { m.retryTurn(c, message) }) })
}

func (m *model) retryTurn(c *chat, message store.Message) {
	if c.job != nil {
		return
	}
	question, _ := c.conv.History().Message(message.Turn)
	// A failed turn's draft is back in the composer. The retry takes its place,
	// unless the user has changed it.
	var draft composer.Draft
	if message.Status == store.Failed && c.holds(question) {
		draft = c.composer.Take()
	}
	m.notices, m.focus = nil, inComposer
	c.view.Follow()
	m.runJob(c, "sending", func(ctx context.Context, w session.Watcher) func() {
		reply, err := c.conv.Retry(ctx, message.ID, w)
		return func() {
			m.turnEnded(c, draft, reply, err)
			if errors.Is(err, session.ErrGone) && c == m.chat && c.composer.Empty() {
				m.editMessage(c, question) // where the file can be dropped again
			}
		}
	})
}

// holds reports whether the composer holds just what a message does.
func (c *chat) holds(message store.Message) bool {
	h, draft := c.conv.History(), c.composer.Draft()
	sent := h.Redraft(message)
	return draft.Text == sent.Text && slices.EqualFunc(draft.Items, sent.Attachments, func(item *composer.Item, a session.Attachment) bool {
		sameFile := item.Number == a.Number || item.Name == h.Attachment(a.Number).Name || item.File == c.conv.Held(a.Number)
		return item.Cancel == nil && sameFile && item.Retention == a.Retention && item.Description == a.Description
	})
}

func (m *model) fork() {
	c, message := m.chat, m.chat.target(store.Assistant)
	fetch(m, func(ctx context.Context) (*session.Conversation, error) { return c.conv.Fork(ctx, message.ID) }, func(fork *session.Conversation) {
		m.show(m.newChat(fork))
		m.tell("This is a fork, with its own copies of the files")
	})
}

func (m *model) deleteMessage() {
	c, message := m.chat, m.chat.target(store.Assistant)
	what := "This reply is erased for good."
	if message.Role == store.User {
		what = "This message, its replies and its attachments are erased for good."
	}
	m.confirm("Delete the message?", "“"+draw.Label(session.TextOf(message), 120)+"”\n\n"+what, "Delete", func() {
		m.change(func(ctx context.Context) error { return c.conv.DeleteMessage(ctx, message.ID) }, func() {
			m.screen.Forget(c.conv.ID() + "/")
			m.recall = recall{}
			m.tell("Deleted")
		})
	})
}

// forget drops an attachment's pictures from memory and from the terminal.
func (m *model) forget(conversation string, number int) {
	m.screen.Forget(transcript.PictureKey(conversation, number))
}

// confirmErase erases an attachment of any conversation, then runs then.
func (m *model) confirmErase(engine *session.Engine, conversation string, a store.Attachment, then func()) {
	text := "The file, its previews and its description are erased for good. What was said about it stays."
	m.confirm("Erase "+a.Name+"?", text, "Erase", func() {
		erase := func(ctx context.Context) error { return engine.Store().EraseAttachment(ctx, conversation, a.Number) }
		if c := m.liveChat(conversation); c != nil {
			c.describing.replace(nil)
			c.composer.Items = slices.DeleteFunc(c.composer.Items, func(item *composer.Item) bool { return item.Number == a.Number })
			erase = func(ctx context.Context) error { return c.conv.Erase(ctx, a.Number) }
		}
		m.change(erase, func() {
			m.forget(conversation, a.Number)
			then()
		})
	})
}
