package ui

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"gander/providers"
	"gander/session"
	"gander/store"
	"gander/ui/composer"
)

// describeAfter leaves a quick next message time to come first.
const describeAfter = time.Second

// send is what Enter does.
func (m *model) send() {
	c := m.chat
	if m.runTyped() || m.mistyped() || m.attachTyped() || c.composer.Empty() {
		return
	}
	if draft := c.composer.Draft(); len(draft.Items) == 0 && strings.TrimSpace(draft.Text) == "" {
		return
	}
	m.notices, m.focus, m.recall = nil, inComposer, recall{}
	c.queued = append(c.queued, c.composer.Take())
	c.view.Follow()
	m.sendQueued(c)
}

// sendQueued starts the next waiting message, if nothing holds it back.
func (m *model) sendQueued(c *chat) {
	if c.job != nil || len(c.queued) == 0 || c.queued[0].Loading() || m.tasks.ctx.Err() != nil {
		return
	}
	draft := c.queued[0]
	c.queued, c.preloaded = c.queued[1:], false
	in := draft.Input()
	if old, _ := c.conv.History().Message(in.Replaces); old.Role == store.Assistant {
		m.rewrite(c, draft)
		return
	}
	m.runJob(c, "sending", func(ctx context.Context, w session.Watcher) func() {
		reply, err := c.conv.Send(ctx, in, w)
		return func() { m.turnEnded(c, draft, reply, err) }
	})
	c.job.sending = &draft
}

// turnEnded reports how a turn went. If no reply came, draft returns to the composer.
func (m *model) turnEnded(c *chat, draft composer.Draft, reply store.Message, err error) {
	answered := reply.Status != "" && reply.Status != store.Failed
	if err != nil {
		c.returnQueued()
	}
	if answered {
		m.forgetPictures(c, draft)
		m.tasks.after(describeAfter, func() { m.describe(c) })
	} else {
		c.restore(draft)
	}
	if c.model.Name == "" {
		m.connect(c)
	}
	m.announce(c, reply)
	unsupported, isUnsupported := errors.AsType[*session.UnsupportedError](err)
	switch {
	case c != m.chat:
	case isUnsupported && !c.composer.Empty():
		m.offerAlternatives(c, unsupported)
	case errors.Is(err, session.ErrWouldLeave):
		m.fail(err)
	case c.conv.Settings().Model == "" && err != nil && !errors.Is(err, context.Canceled):
		m.offerSetup(c, err)
	case errors.Is(err, providers.ErrNoModel):
		m.fail(err)
		m.offerSetup(c, err)
	case errors.Is(err, session.ErrDeclined):
		m.tell("Nothing was sent")
	case err != nil && reply.Problem != err.Error(): // else the transcript says it
		m.fail(err)
	}
}

// forgetPictures drops the thumbnails of a sent draft, and the pictures of
// don't-store files that the engine has let go of.
func (m *model) forgetPictures(c *chat, draft composer.Draft) {
	for _, item := range draft.Items {
		if item.File != nil && item.Picture.Load != nil {
			m.screen.Forget(item.Picture.Key)
		}
	}
	for _, a := range c.conv.History().Attachments {
		if a.Retention == store.Never && c.conv.Held(a.Number) == nil {
			m.forget(c.conv.ID(), a.Number)
		}
	}
}

// announce tells a user who is looking elsewhere that a reply has ended. The
// desktop's notification holds nothing of the conversation.
func (m *model) announce(c *chat, reply store.Message) {
	if m.liveChat(c.conv.ID()) != c { // it was deleted
		return
	}
	text := "A reply has finished"
	if reply.Status != store.Complete {
		text = "A reply did not finish"
	}
	if c != m.chat {
		m.tell(text + " in “" + title(c.conv.History().Session) + "”")
	}
	if notify := m.opts.Preferences.Notify; m.terminal.blurred && (notify == nil || *notify) {
		m.emit(tea.Raw(ansi.Notify("gander: "+text) + "\a"))
	}
}

// describe has dropped images captioned while the conversation is idle.
func (m *model) describe(c *chat) {
	if c != m.chat || c.job != nil || !c.conv.Undescribed() {
		return
	}
	c.describing.replace(m.tasks.spawn(func(ctx context.Context) func() {
		err := c.conv.Describe(ctx)
		if ctx.Err() != nil {
			return nil
		}
		return func() {
			if err != nil {
				m.tell("An image keeps its file name as its marker: " + err.Error())
			}
			m.replan(c)
		}
	}))
}

// preload has a local model loaded while the user types.
func (m *model) preload(c *chat) {
	if c.preloaded || c.job != nil || !c.model.Local {
		return
	}
	c.preloaded = true
	in := c.composer.Draft().Input()
	m.tasks.spawn(func(ctx context.Context) func() {
		_ = c.conv.Preload(ctx, in) // sending reports any trouble
		return nil
	})
}

// stop is what Esc does: the first of these that applies.
func (m *model) stop() {
	c := m.chat
	switch loading := slices.IndexFunc(c.composer.Items, func(item *composer.Item) bool { return item.Cancel != nil || item.Progress > 0 }); {
	case m.focus != inComposer:
		m.focus = inComposer
	case c.job != nil:
		c.job.cancel()
	case len(c.queued) > 0:
		c.returnQueued()
	case loading >= 0:
		m.tell("Stopped reading " + c.composer.Items[loading].Name)
		m.detach(c, c.composer.Items[loading])
	case len(m.notices) > 0:
		m.notices = m.notices[min(len(m.notices), mostNotices):]
	case c.composer.Replaces != "":
		c.composer.Replaces = ""
		m.tell("No longer editing. What is typed will be a new message")
	default:
		c.view.Follow()
	}
}

func (m *model) compact() {
	c := m.chat
	m.runJob(c, "summarising", func(ctx context.Context, w session.Watcher) func() {
		err := c.conv.Compact(ctx, w)
		return func() { m.fail(err) }
	})
}
