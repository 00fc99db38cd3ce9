package session

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"gander/attach"
	"gander/store"
)

// checkpointEvery is how much of a streaming reply a crash can lose.
const checkpointEvery = time.Second

// A turn is one question and the rounds of requests that answer it.
type turn struct {
	*composer
	gate
	schema json.RawMessage
	reply  *reply
	asked  bool // the question is stored already: this is a retry
	shared bool // the user has just agreed to share the conversation
	rounds int

	// saved is closed once the question and the empty reply are stored, or
	// saveErr says why not.
	saved      chan struct{}
	saveErr    error
	cancel     context.CancelCauseFunc
	background sync.WaitGroup
}

// Send asks the model, and returns its reply once that has ended.
//
// Cancelling ctx stops the reply and keeps what has arrived. On any error the
// reply's Status says what is left: empty if nothing was stored, Failed if no
// answer came, so that in should be offered to the user again, and otherwise
// Stopped or CutOff.
func (c *Conversation) Send(ctx context.Context, in Input, w Watcher) (store.Message, error) {
	return c.Extract(ctx, in, nil, w)
}

// Extract is Send, asking the provider for a reply that fits a JSON Schema.
func (c *Conversation) Extract(ctx context.Context, in Input, schema json.RawMessage, w Watcher) (store.Message, error) {
	if in.Empty() {
		return store.Message{}, ErrEmpty
	}
	return c.runTurn(ctx, w, func() (*turn, error) {
		k, err := c.compose(ctx, in)
		return &turn{composer: k, schema: schema}, err
	})
}

// Retry asks again for the answer to the turn that a message belongs to, with
// that turn's attachments. The new reply is an alternative to the old one.
func (c *Conversation) Retry(ctx context.Context, message string, w Watcher) (store.Message, error) {
	return c.runTurn(ctx, w, func() (*turn, error) {
		h := c.History()
		m, _ := h.Message(message)
		question, ok := h.Message(m.Turn)
		if !ok {
			return nil, errors.New("the question was deleted, so there is nothing to retry. Send a new message")
		}
		k, err := c.compose(ctx, h.Redraft(question))
		if err != nil {
			return nil, err
		}
		k.question, k.scene.Branch[len(k.scene.Branch)-1] = question, question
		return &turn{composer: k, asked: true}, nil
	})
}

// exclusively runs work on an up-to-date history, while no turn is running.
func (c *Conversation) exclusively(ctx context.Context, work func() error) error {
	unlock, err := c.engine.opts.Store.Lock(ctx, c.ID())
	if err != nil {
		return err
	}
	defer unlock()
	if err := c.Refresh(ctx); err != nil {
		return err
	}
	return work()
}

func (c *Conversation) runTurn(ctx context.Context, w Watcher, begin func() (*turn, error)) (result store.Message, err error) {
	err = c.exclusively(ctx, func() error {
		t, err := begin()
		if err != nil {
			return err
		}
		model := t.scene.Model
		t.gate = gate{c: c, watcher: w, model: model}
		t.reply = &reply{speaking: make(chan struct{}), message: store.Message{
			ID: store.NewID(), Parent: t.question.ID, Turn: t.question.ID, Role: store.Assistant,
			Status: store.Streaming, Created: time.Now(), Model: model.ID(), Local: model.Local,
		}}
		result, err = t.run(ctx)
		return err
	})
	return result, err
}

func (t *turn) run(parent context.Context) (store.Message, error) {
	ctx, cancel := context.WithCancelCause(parent)
	t.cancel = cancel
	err := t.converse(ctx)
	if err != nil && ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	if t.saved != nil {
		err = cmp.Or(t.awaitSaved(), err)
	}
	cancel(nil)
	t.background.Wait()
	if t.saved == nil || t.saveErr != nil {
		return store.Message{}, err
	}
	return t.finish(context.WithoutCancel(ctx), err, parent.Err() != nil)
}

// begin stores the question while the first request is on its way.
func (t *turn) begin(ctx context.Context) {
	t.saved = make(chan struct{})
	empty := t.reply.snapshot()
	change := store.Change{Messages: []store.Message{empty}, Update: t.updateSession}
	if !t.asked {
		t.question.Created = empty.Created
		change.Messages = []store.Message{t.question, empty}
	}
	added, rendered := t.intake.added, t.uncached
	t.background.Go(func() {
		if t.saveErr = t.intake.commit(context.WithoutCancel(ctx), change); t.saveErr != nil {
			t.cancel(t.saveErr)
			close(t.saved)
			return
		}
		t.conv.live.Store(t.reply)
		t.watcher.emit(Started{})
		close(t.saved)
		t.background.Go(func() { t.fillCaches(context.WithoutCancel(ctx), added, rendered) })
		t.keepSaving(ctx)
	})
}

// awaitSaved holds back the reply until the question is safe.
func (t *turn) awaitSaved() error {
	<-t.saved
	return t.saveErr
}

func (t *turn) updateSession(s *store.Session) {
	reply := t.reply.snapshot()
	s.Created, s.Updated = cmp.Or(s.Created, reply.Created), reply.Created
	s.Head, s.Settings = reply.ID, t.conv.Settings()
	if t.shared {
		s.SharedWith = append(s.SharedWith, t.model.Provider)
	}
	if s.Title != "" && (s.TitleFrom == "" || t.question.Parent != "") {
		return
	}
	s.Title, s.TitleFrom, s.TitleFromAttachment = clip(TextOf(t.question), titleLength), t.question.ID, 0
	for ref := range References(t.question.Parts) {
		if a := findAttachment(t.intake.records, ref.Attachment); s.Title == "" && a.Retention != Never {
			s.Title, s.TitleFromAttachment = clip(a.Name, titleLength), a.Number
		}
	}
}

const titleLength = 60

func (t *turn) keepSaving(ctx context.Context) {
	ticker := time.NewTicker(checkpointEvery)
	defer ticker.Stop()
	for saved, speaking := 0, t.reply.speaking; ; {
		select {
		case <-ctx.Done():
			return
		case <-speaking: // or a crash now would turn a reply that was seen into a failed turn
			speaking = nil
		case <-ticker.C:
		}
		m, version := t.reply.versioned()
		if version == saved {
			continue
		}
		if err := t.conv.checkpoint(context.WithoutCancel(ctx), m); err != nil {
			t.cancel(err)
		}
		saved = version
	}
}

// fillCaches saves what would be slow to make again, while it is at hand.
func (t *turn) fillCaches(ctx context.Context, added []store.NewFile, rendered []*Decision) {
	h := t.conv.History()
	for _, d := range rendered {
		t.conv.engine.savePayload(ctx, h.Attachment(d.Attachment.Number), d.Form, d.Payload)
	}
	for _, f := range added {
		if a := h.Attachment(f.Number); a.Stored() && a.Info.Kind == attach.KindImage {
			_, _ = t.conv.Preview(ctx, store.Part{Attachment: a.Number}, thumbnailEdge) // made on demand otherwise
		}
	}
}

// finish stores how the reply ended.
func (t *turn) finish(ctx context.Context, err error, stopped bool) (store.Message, error) {
	t.reply.edit(func(m *store.Message) {
		switch {
		case err == nil:
			m.Status = store.Complete
		case !answers(m.Parts) && stopped:
			m.Status, m.Problem = store.Failed, "stopped before the reply began"
		case !answers(m.Parts):
			m.Status, m.Problem = store.Failed, err.Error()
		case stopped:
			m.Status = store.Stopped
		default:
			m.Status, m.Problem = store.CutOff, err.Error()
		}
	})
	c, m := t.conv, t.reply.snapshot()
	change := store.Change{Messages: []store.Message{m}}
	if saveErr := c.commit(ctx, change); saveErr != nil {
		// What arrived stays readable until the history is next loaded.
		h := c.History()
		c.history.Store(h.with(change, store.Committed{Session: h.Session}))
		err = fmt.Errorf("the reply could not be saved: %w", saveErr)
	}
	c.live.Store(nil)
	c.mu.Lock()
	c.unreadable = t.scene.Unreadable
	c.mu.Unlock()

	if _, now, err := c.engine.opts.Models.Resolve(ctx, t.settings.Model); err == nil && !now.Tools && len(t.tools) > 0 {
		t.tellOnce(t.model.ID() + " refused tools, so it answers without them")
	}

	own := map[int]bool{}
	for ref := range References(slices.Concat(t.question.Parts, m.Parts)) {
		own[ref.Attachment] = true
		if m.Status != store.Failed && !IsLook(ref) {
			c.queueDescription(ref.Attachment)
		}
	}
	h := c.History()
	c.files.retain(func(number int, f *attach.File) bool {
		return own[number] || f.Info().Locked && h.Attachment(number).Stored()
	}, t.payloads)
	return m, err
}
