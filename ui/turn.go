package ui

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"gander/providers"
	"gander/session"
	"gander/store"
	"gander/ui/composer"
	"gander/ui/dialog"
)

const (
	// redrawEvery paces a streaming reply; keys are drawn at once. It is under
	// the providers' batching period, so that a batch needs no second wake-up.
	redrawEvery = 34 * time.Millisecond
	spinEvery   = 120 * time.Millisecond
	// describeAfter leaves a quick next message time to come first.
	describeAfter = time.Second
)

// A job is a request that the user waits for.
type job struct {
	cancel func()
	// activity is shown with a spinner, and is empty while text streams.
	activity string
	// sending is the message, until it is in the transcript.
	sending  string
	spins    int
	spinning bool
	// question holds the job up until the user answers it.
	question *dialog.List
}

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
	m.runTurn(c, draft, func(ctx context.Context, w session.Watcher) (store.Message, error) { return c.conv.Send(ctx, in, w) })
}

// runTurn streams a reply. If none comes, draft returns to the composer.
func (m *model) runTurn(c *chat, draft composer.Draft, turn func(context.Context, session.Watcher) (store.Message, error)) {
	m.runJob(c, "sending", func(ctx context.Context, w session.Watcher) func() {
		reply, err := turn(ctx, w)
		return func() { m.turnEnded(c, draft, reply, err) }
	})
	c.job.sending = draft.Text
}

// runJob gives a conversation to one request. The step that work returns runs
// once the conversation is free again.
func (m *model) runJob(c *chat, activity string, work func(context.Context, session.Watcher) func()) {
	c.describing.replace(nil)
	j := &job{}
	c.job = j
	m.setActivity(c, activity)
	watcher := m.watch(c, j)
	j.cancel = m.tasks.spawn(func(ctx context.Context) func() {
		step := work(ctx, watcher)
		return func() {
			c.job = nil
			step()
			m.sendQueued(c)
			m.replan(c)
			m.retire(c)
		}
	})
}

func (m *model) setActivity(c *chat, activity string) {
	j := c.job
	if j.activity = activity; activity == "" || j.spinning {
		return
	}
	j.spinning = true
	var spin func()
	spin = func() {
		if j.spinning = c.job == j && j.activity != ""; j.spinning {
			j.spins++
			m.tasks.after(spinEvery, spin)
		}
	}
	m.tasks.after(spinEvery, spin)
}

// watch passes a job's events to the event loop. Text is not passed, as the
// transcript reads the live reply; it only asks for a redraw now and then.
func (m *model) watch(c *chat, j *job) session.Watcher {
	var (
		due       atomic.Bool
		drawn     time.Time
		streaming bool
	)
	activity := func(text string) {
		streaming = text == ""
		m.tasks.post(func() { m.setActivity(c, text) })
	}
	event := func(e session.Event) {
		switch e := e.(type) {
		case session.Text, session.Thinking:
			if !streaming {
				activity("")
			} else if !due.Swap(true) {
				wait := max(time.Millisecond/2, redrawEvery-time.Since(drawn)) // time for the rest of a batch
				drawn = time.Now().Add(wait)
				m.tasks.after(wait, func() { due.Store(false) })
			}
		case session.Started:
			m.tasks.post(func() { j.sending = "" })
			activity("waiting for the model")
		case session.ToolCalled:
			activity("running " + e.Name)
		case session.ToolDone:
			activity("waiting for the model")
		case session.Activity:
			activity(string(e))
		case session.Notice:
			m.tasks.post(func() { m.warnOnce(c, string(e)) })
		}
	}
	return session.Watcher{Event: event, Ask: func(ctx context.Context, q session.Question) session.Answer { return m.ask(ctx, c, j, q) }}
}

// warnOnce leaves out a notice that the transcript shows under the reply.
func (m *model) warnOnce(c *chat, text string) {
	live, _ := c.conv.Live()
	if last, _ := c.last(store.Assistant); text != live.Problem && text != last.Problem {
		m.warn(text)
	}
}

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
	case errors.Is(err, session.ErrOllamaGone):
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
