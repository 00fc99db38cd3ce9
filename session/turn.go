package session

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"sync"
	"time"

	"gander/store"
)

// A turn is one question and the rounds of requests that answer it.
type turn struct {
	*prompter
	gate   gate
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
		return &turn{prompter: k, schema: schema}, err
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
		return &turn{prompter: k, asked: true}, nil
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
		t.gate = gate{conv: c, watcher: w, model: model}
		t.reply = &reply{speaking: make(chan struct{}), message: store.Message{
			ID: store.NewID(), Parent: t.question.ID, Turn: t.question.ID, Role: store.Assistant,
			Status: store.Streaming, Created: time.Now(), Model: model.ID(), Local: model.Local,
		}}
		result, err = t.run(ctx)
		return err
	})
	return result, err
}

var errCrashed = errors.New("the program crashed")

// run ends the turn in good order even if a provider or tool panics.
func (t *turn) run(parent context.Context) (reply store.Message, err error) {
	ctx, cancel := context.WithCancelCause(parent)
	t.cancel = cancel
	err = errCrashed // unless converse returns
	defer func() { reply, err = t.end(ctx, err, parent.Err() != nil) }()
	return reply, t.converse(ctx)
}

// end waits for the turn's writes, and stores what there is of the reply.
func (t *turn) end(ctx context.Context, err error, stopped bool) (store.Message, error) {
	if err != nil && ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	if t.saved != nil {
		err = cmp.Or(t.awaitSaved(), err)
	}
	t.cancel(nil)
	t.background.Wait()
	if t.saved == nil || t.saveErr != nil {
		return store.Message{}, err
	}
	return t.finish(context.WithoutCancel(ctx), err, stopped)
}
