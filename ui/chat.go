package ui

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"gander/providers"
	"gander/session"
	"gander/store"
	"gander/ui/composer"
	"gander/ui/transcript"
)

// A chat is an open conversation, and the screen's state for it.
type chat struct {
	conv     *session.Conversation
	private  bool
	view     *transcript.Model
	composer *composer.Model

	// model is zero until it has been looked up, and plan nil.
	model providers.Model
	plan  *session.Plan
	// lookedUp is set once the first search for a model has ended, well or not.
	lookedUp bool
	// job is the turn or other request in progress.
	job    *job
	queued []composer.Draft
	// refusal is the notice of why the draft could not be sent as it is.
	refusal   *notice
	preloaded bool

	connecting, planning, preparing, describing latest
}

func (m *model) newChat(conv *session.Conversation) *chat {
	return &chat{
		conv: conv, private: conv.Engine() == m.opts.Private,
		view: transcript.New(conv, &m.theme, m.screen), composer: composer.New(),
	}
}

func (m *model) awayChats() []*chat { return slices.Collect(maps.Values(m.away)) }

// engines are those in use: the stored history, then the private one.
func (m *model) engines() []*session.Engine {
	return slices.DeleteFunc([]*session.Engine{m.opts.Engine, m.opts.Private}, func(e *session.Engine) bool { return e == nil })
}

// show switches to a conversation. The one before goes on streaming.
func (m *model) show(c *chat) {
	old := m.chat
	if c == old {
		return
	}
	_, wasAway := m.away[c.conv.ID()]
	delete(m.away, c.conv.ID())
	m.chat, m.away[old.conv.ID()] = c, old
	m.notices, m.focus, m.recall = nil, inComposer, recall{}
	m.completion.close()
	m.retire(old)
	if !wasAway {
		m.restoreDraft(c)
	}
	m.connect(c)
	m.askPending(c)
}

// retire saves and lets go of a conversation that is not on screen, once it
// has nothing left to do.
func (m *model) retire(c *chat) {
	id := c.conv.ID()
	if m.away[id] != c || c.job != nil || len(c.queued) > 0 || c.composer.Draft().Loading() || m.tasks.ctx.Err() != nil {
		return
	}
	delete(m.away, id)
	c.stopBackground()
	c.conv.Leave()
	m.screen.Forget(id + "/")
	draft := c.composer.Take()
	for _, item := range draft.Items {
		m.screen.Forget(item.Picture.Key)
		if item.Retention == store.Never {
			m.warn(item.Name + " was not kept with the draft, as it is set to don't store")
		}
	}
	m.tasks.inOrder(func(ctx context.Context) func() {
		err := c.saveDraft(ctx, draft)
		return func() { m.fail(err) }
	})
}

func (c *chat) stopBackground() {
	for _, l := range []*latest{&c.connecting, &c.planning, &c.preparing, &c.describing} {
		l.replace(nil)
	}
}

// open shows a stored conversation, then runs then, which may be nil.
func (m *model) open(engine *session.Engine, id string, then func(*chat)) {
	arrive := func(c *chat) {
		if m.show(c); then != nil {
			then(c)
		}
	}
	m.opening.replace(nil)
	if c := m.liveChat(id); c != nil {
		arrive(c)
		return
	}
	m.opening.replace(fetch(m, func(ctx context.Context) (*session.Conversation, error) { return engine.Open(ctx, id) },
		func(conv *session.Conversation) { arrive(m.newChat(conv)) }))
}

func (m *model) liveChat(id string) *chat {
	if m.chat.conv.ID() == id {
		return m.chat
	}
	return m.away[id]
}

// start begins a conversation with the current model.
func (m *model) start(engine *session.Engine) {
	if m.chat.conv.Engine() == engine && !m.chat.conv.History().Saved() && m.chat.job == nil {
		return
	}
	settings := m.opts.Defaults
	settings.Model = cmp.Or(m.chat.conv.Settings().Model, settings.Model)
	m.show(m.newChat(engine.Start(settings)))
}

func (m *model) startStored() { m.start(m.engines()[0]) }

func (m *model) startPrivate() {
	if m.opts.Private != nil {
		m.startPrivateWithDraft()
		return
	}
	fetch(m, func(context.Context) (*session.Engine, error) { return m.opts.Engine.Private() }, func(e *session.Engine) {
		m.opts.Private = cmp.Or(m.opts.Private, e)
		m.startPrivateWithDraft()
	})
}

// startPrivateWithDraft takes the draft along, since leaving it behind would
// write it to disk just as the user asks for privacy.
func (m *model) startPrivateWithDraft() {
	old := m.chat
	draft := old.composer.Take()
	m.start(m.opts.Private)
	draft.Replaces = ""
	draft.Items = slices.DeleteFunc(draft.Items, func(item *composer.Item) bool { return item.Number != 0 })
	m.chat.restore(draft)
	m.attachmentsChanged(m.chat)
}

// replan works out what the next prompt holds, for the meter and the captions.
func (m *model) replan(c *chat) {
	if c != m.chat || c.model.Name == "" || c.job != nil {
		return
	}
	in := c.composer.Draft().Input()
	// The captions describe the history alone, and the meter the draft too.
	type plans struct{ history, withDraft *session.Plan }
	c.planning.replace(fetch(m, func(ctx context.Context) (p plans, _ error) {
		// Failures are reported when the draft is prepared or sent.
		p.history, _ = c.conv.Plan(ctx, session.Input{})
		if !in.Empty() {
			p.withDraft, _ = c.conv.Plan(ctx, in)
		}
		return p, nil
	}, func(p plans) {
		if c.plan = cmp.Or(p.withDraft, p.history); p.history != nil {
			c.view.SetPlan(p.history)
		}
	}))
}

// last is the branch's last message from one speaker.
func (c *chat) last(role store.Role) (store.Message, bool) {
	for _, message := range slices.Backward(c.conv.History().Branch) {
		if message.Role == role {
			return message, true
		}
	}
	return store.Message{}, false
}
