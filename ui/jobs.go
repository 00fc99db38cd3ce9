package ui

import (
	"context"
	"runtime/debug"
	"sync/atomic"
	"time"

	"gander/session"
	"gander/store"
	"gander/ui/composer"
	"gander/ui/dialog"
)

const (
	// redrawEvery paces a streaming reply; keys are drawn at once. It is under
	// the providers' batching period, so that a batch needs no second wake-up.
	redrawEvery = 40 * time.Millisecond
	spinEvery   = 120 * time.Millisecond
	// restAfter is the pause after a job in which its garbage is given back. Go
	// would keep that memory for as long as the screen is open.
	restAfter = 10 * time.Second
)

// A job is a request that the user waits for.
type job struct {
	cancel func()
	// activity is shown with a spinner, and is empty while text streams.
	activity string
	// sending is the message, until it is in the transcript.
	sending  *composer.Draft
	spins    int
	spinning bool
	// question holds the job up until the user answers it.
	question *dialog.List
}

// runJob gives a conversation to one request. The step that work returns runs
// once the conversation is free again.
func (m *model) runJob(c *chat, activity string, work func(context.Context, session.Watcher) func()) {
	c.describing.replace(nil)
	m.resting.replace(nil)
	j := &job{}
	c.job = j
	m.setActivity(c, activity)
	watcher := m.watch(c, j)
	j.cancel = m.tasks.spawn(func(ctx context.Context) func() {
		step := work(ctx, watcher)
		return func() {
			c.job = nil
			rest := time.AfterFunc(restAfter, debug.FreeOSMemory)
			m.resting.replace(func() { rest.Stop() })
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
			m.tasks.post(func() { j.sending = nil })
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
