package session

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"gander/attach"
	"gander/providers"
	"gander/store"
)

// maxReply bounds what a runaway server can make gander hold, in bytes.
const maxReply = 16 << 20

// converse runs rounds until the model has no more to ask of its tools.
func (t *turn) converse(ctx context.Context) error {
	history := slices.Clip(t.scene.Branch)
	for t.rounds = 1; ; t.rounds++ {
		began := time.Now()
		calls, err := t.ask(ctx)
		again := false
		if err == nil && len(calls) > 0 {
			again, err = t.runCalls(ctx, calls)
		}
		t.conv.engine.trace.write(traceLine{Event: "round", Turn: t.question.ID, Round: t.rounds, Calls: len(calls)}, began, err)
		switch {
		case err != nil:
			return err
		case len(calls) == 0 && !answers(t.reply.snapshot().Parts):
			return fmt.Errorf("%s. Send it again, or choose another model", cmp.Or(t.reply.snapshot().Problem, "the model gave an empty reply"))
		case !again:
			return nil
		case t.rounds == t.conv.engine.opts.MaxRounds:
			t.flag(fmt.Sprintf("the model was stopped after %d rounds of tool calls", t.rounds))
			return nil
		}
		t.scene.Branch = append(history, t.reply.snapshot())
	}
}

// flag records why a reply that ended in good order is not whole.
func (t *turn) flag(problem string) {
	t.reply.edit(func(m *store.Message) { m.Problem = problem })
	t.gate.watcher.emit(Notice(problem))
}

// ask makes one round's request, and returns the tool calls in the answer. If
// the provider finds the prompt too long, it compacts and tries once more.
func (t *turn) ask(ctx context.Context) ([]store.Part, error) {
	plan, req, err := t.prepare(ctx)
	if err != nil {
		return nil, err
	}
	_, before := t.reply.versioned()
	calls, err := t.stream(ctx, plan, req)
	if _, after := t.reply.versioned(); !errors.Is(err, providers.ErrOverflow) || after != before {
		return calls, err
	}
	t.scene.Ceiling = max(1, plan.estimate*2/3)
	smaller, req, retryErr := t.prepare(ctx)
	if retryErr != nil || smaller.estimate >= plan.estimate {
		return nil, cmp.Or(retryErr, err)
	}
	t.conv.mu.Lock()
	t.conv.ceilings[t.scene.Model.ID()] = t.scene.Ceiling
	t.conv.mu.Unlock()
	return t.stream(ctx, smaller, req)
}

// prepare plans, compacts, renders and guards the next request.
func (t *turn) prepare(ctx context.Context) (*Plan, providers.Request, error) {
	plan, err := t.settle(ctx)
	if err != nil {
		return nil, providers.Request{}, err
	}
	req := t.bareRequest(plan)
	req.System, req.Messages, req.Tools, req.Schema = plan.System, plan.messages(), plan.Tools, t.schema
	if err := t.gate.screen(ctx, &req); err != nil {
		return nil, req, err
	}
	for _, notice := range plan.Notices {
		t.gate.tellOnce(notice)
	}
	return plan, req, nil
}

// settle plans again until the plan fits and every file in it is in hand.
func (t *turn) settle(ctx context.Context) (*Plan, error) {
	for {
		plan, err := t.plan()
		if err == nil && !t.shared {
			t.shared, err = t.gate.confirmSharing(ctx, t.sharedHistory(), plan)
		}
		if err != nil {
			return nil, err
		}
		if plan.Summarize != "" {
			if err := t.gate.summarize(ctx, t.provider, plan, plan.Summarize); err != nil {
				return nil, err
			}
			t.scene.Summaries = t.conv.History().Summaries
			continue
		}
		if holds, err := t.render(ctx, plan, (*Decision).Sent); holds || err != nil {
			return plan, err
		}
	}
}

func (t *turn) stream(ctx context.Context, plan *Plan, req providers.Request) ([]store.Part, error) {
	if t.saved == nil {
		t.begin(ctx)
	}
	var (
		calls []store.Part
		size  int
	)
	result, err := t.conv.engine.trace.stream(ctx, t.provider, req, traceLine{Turn: t.question.ID, Round: t.rounds}, func(event providers.Event) {
		if t.awaitSaved() != nil || size > maxReply {
			return
		}
		if call, ok := event.(providers.ToolCall); ok {
			calls = append(calls, t.receiveCall(call))
			size += len(call.Arguments) + 1<<10
		} else {
			size += t.receive(ctx, event)
		}
		if size > maxReply {
			t.cancel(fmt.Errorf("the reply passed %s, so it was cut off. Ask for less, or set an output limit", byteCount(maxReply)))
		}
	})
	if err := cmp.Or(t.awaitSaved(), t.explain(err, plan), ctx.Err()); err != nil {
		return nil, err
	}
	t.account(plan, result)
	return calls, nil
}

// explain names the new attachments when a provider refuses a request, since
// they are the likeliest cause.
func (t *turn) explain(err error, plan *Plan) error {
	var names []string
	for _, d := range plan.Decisions {
		if d.Sent() && d.Form.Modality != "" {
			names = append(names, fmt.Sprintf("#%d %s", d.Attachment.Number, noun(d.Attachment.Info.Kind)))
		}
	}
	if !errors.Is(err, providers.ErrRefused) || len(names) == 0 {
		return err
	}
	// Numbers, not names: this is stored, and must not outlive an erased file.
	return fmt.Errorf("%w. If an attachment is the cause (%s), remove it or set it to drop, and send again", err, someOf(names))
}

func (t *turn) receive(ctx context.Context, event providers.Event) (size int) {
	switch e := event.(type) {
	case providers.Text:
		if e == "" {
			return 0
		}
		if t.reply.extend(store.PartText, string(e), "") {
			t.gate.watcher.emit(Text("\n\n"))
		}
		t.gate.watcher.emit(Text(e))
		return len(e)
	case providers.Thinking:
		t.reply.extend(store.PartThinking, e.Text, e.Signature)
		t.gate.watcher.emit(Thinking(e.Text))
		return len(e.Text) + len(e.Signature)
	case providers.Media:
		if err := t.receiveMedia(ctx, e); err != nil {
			t.gate.watcher.emit(Notice("the model sent a file that cannot be kept: " + err.Error()))
		}
		return 1 << 16 // stored, not held, but there must be an end to them too
	case providers.Retry:
		t.gate.watcher.emit(Activity(fmt.Sprintf("%s; trying again in %s", e.Reason, e.Wait.Round(100*time.Millisecond))))
	}
	return 0
}

func (t *turn) receiveCall(call providers.ToolCall) store.Part {
	part := store.Part{Type: store.PartToolCall, CallID: call.ID, Tool: call.Name, Arguments: call.Arguments, Signature: call.Signature}
	if !json.Valid(part.Arguments) {
		// Only JSON can be stored and sent back. runCall tells the model.
		part.Arguments, part.Failed = json.RawMessage("{}"), !blank(string(call.Arguments))
	}
	t.reply.add(part)
	return part
}

func (t *turn) receiveMedia(ctx context.Context, media providers.Media) error {
	file, err := attach.New(ctx, cmp.Or(media.Name, "generated "+string(media.Modality)), media.Data, "")
	if err != nil {
		return err
	}
	parts, err := t.intake.parts(ctx, Input{Attachments: []Attachment{{File: file}}})
	if err != nil {
		return err
	}
	return t.addWithFiles(ctx, parts...)
}

// addWithFiles adds parts to the reply, storing the files they refer to first.
func (t *turn) addWithFiles(ctx context.Context, parts ...store.Part) error {
	if len(t.intake.added) > 0 {
		m := t.reply.snapshot()
		m.Parts = append(m.Parts, parts...)
		if err := t.intake.commit(context.WithoutCancel(ctx), store.Change{Messages: []store.Message{m}}); err != nil {
			return err
		}
	}
	t.reply.add(parts...)
	return nil
}

func (t *turn) account(plan *Plan, result providers.Result) {
	t.reply.edit(func(m *store.Message) {
		if t.rounds == 1 {
			m.Usage.Prompt, m.Usage.Estimate = result.Usage.Input, plan.estimate
		}
		m.Usage.Input += result.Usage.Input
		m.Usage.Output += result.Usage.Output
		m.Usage.Cached += result.Usage.CacheRead
		m.Usage.Cost += t.scene.Model.Price.Cost(result.Usage)
	})
	switch result.Stop {
	case providers.StopLength:
		t.flag("the reply was cut short: it reached the length limit")
	case providers.StopFiltered:
		t.flag("the provider's content filter ended the reply")
	case providers.StopDone, providers.StopTools:
	}
}
