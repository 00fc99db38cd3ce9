package session

import (
	"cmp"
	"context"
	"fmt"
	"runtime"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"gander/attach"
	"gander/providers"
	"gander/store"
)

// A prompter turns a conversation and its next message into a prompt.
type prompter struct {
	conv     *Conversation
	provider providers.Provider
	settings store.Settings
	intake   *intake
	scene    Scene
	question store.Message
	tools    []Tool
	progress func(name string, done, total int)

	mu       sync.Mutex
	payloads map[string][]providers.Part
	uncached []*Decision // rendered here, so not in the store's cache
}

// compose prepares to ask in after parent, or after the head if in is new.
func (c *Conversation) compose(ctx context.Context, in Input) (*prompter, error) {
	provider, model, err := c.resolve(ctx)
	if err != nil {
		return nil, err
	}
	h, settings := c.History(), c.Settings()
	question := store.Message{ID: store.NewID(), Parent: h.base(), Role: store.User, Status: store.Complete}
	question.Turn = question.ID
	if in.Replaces != "" {
		old, ok := h.Message(in.Replaces)
		if !ok {
			return nil, ErrDeleted
		}
		question.Parent = old.Parent
	}
	k := &prompter{conv: c, provider: provider, settings: settings, intake: c.intake(h), payloads: map[string][]providers.Part{}}
	if question.Parts, err = k.intake.parts(ctx, in); err != nil {
		return nil, err
	}
	c.mu.Lock()
	ceiling := c.ceilings[model.ID()]
	c.mu.Unlock()
	k.question = question
	k.scene = Scene{
		Branch: slices.Concat(h.path(question.Parent), []store.Message{question}), Summaries: h.Summaries,
		Model: model, Policy: c.engine.opts.Policy, System: settings.System, MaxOutput: settings.MaxOutput,
		Ceiling: ceiling, Measured: c.files.sizes(), Unreadable: map[int]string{},
	}
	if k.scene.Measured == nil {
		k.scene.Measured = map[string]int{}
	}
	k.tools, err = c.gatherTools(ctx, model)
	return k, err
}

func (k *prompter) plan() (*Plan, error) {
	for _, a := range k.conv.History().Attachments { // the user may erase one between rounds
		if i, ok := attachmentIndex(k.intake.records, a.Number); ok && a.Erased {
			k.intake.records[i] = a
		}
	}
	k.scene.Attachments, k.scene.Tools = k.intake.records, nil
	for _, t := range k.offered() {
		k.scene.Tools = append(k.scene.Tools, providers.Tool{Name: t.Name, Description: t.Description, Schema: t.schema()})
	}
	return k.scene.Plan()
}

// offered adds look_again once there is something for it to show.
func (k *prompter) offered() []Tool {
	model := k.scene.Model
	if model.Tools && model.Takes(providers.Image) && slices.ContainsFunc(k.intake.records, viewable) {
		return append([]Tool{lookAgain()}, k.tools...)
	}
	return k.tools
}

// Plan shows what sending in would do, without rendering or sending anything.
// in may be empty.
func (c *Conversation) Plan(ctx context.Context, in Input) (*Plan, error) {
	k, err := c.compose(ctx, in)
	if err != nil {
		return nil, err
	}
	c.mu.Lock()
	k.scene.Unreadable = c.unreadable // a turn tries them again
	c.mu.Unlock()
	return k.plan()
}

// Prepare is Plan, and renders in's attachments in memory. The Files remember
// the work, so a later Send of them starts at once. progress, if not nil,
// follows the pages of PDFs, from any goroutine.
func (c *Conversation) Prepare(ctx context.Context, in Input, progress func(name string, done, total int)) (*Plan, error) {
	k, err := c.compose(ctx, in)
	if err != nil {
		return nil, err
	}
	k.progress = progress
	plan, err := k.plan()
	if err != nil {
		return nil, err
	}
	_, err = k.render(ctx, plan, func(d *Decision) bool { return d.Reason == ThisTurn })
	return plan, err
}

// Preload has a local server load the model as sending in would. It sends
// none of the conversation.
func (c *Conversation) Preload(ctx context.Context, in Input) error {
	k, err := c.compose(ctx, in)
	if err != nil {
		return err
	}
	loader, ok := k.provider.(providers.Preloader)
	if !ok || !k.scene.Model.Local {
		return nil
	}
	plan, err := k.plan()
	if err != nil {
		return err
	}
	return loader.Preload(ctx, k.bareRequest(plan))
}

func (k *prompter) bareRequest(plan *Plan) providers.Request {
	return providers.Request{
		Model: plan.Model, Tokens: plan.Tokens,
		Temperature: k.settings.Temperature, MaxOutput: k.settings.MaxOutput, Effort: providers.Effort(k.settings.Effort),
	}
}

// render fills in the payloads of the chosen decisions. It reports whether
// the plan still holds: an old file may prove unreadable, or a payload larger
// than was guessed.
func (k *prompter) render(ctx context.Context, plan *Plan, chosen func(*Decision) bool) (holds bool, err error) {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(runtime.NumCPU())
	bytes, unreadable := plan.Bytes, len(k.scene.Unreadable)
	for _, it := range plan.Items {
		d := it.Decision
		if d == nil || !chosen(d) {
			continue
		}
		group.Go(func() error {
			key := payloadKey(d.Attachment.Number, d.Form)
			err := k.fill(ctx, plan, d, key)
			k.mu.Lock()
			defer k.mu.Unlock()
			switch {
			case err == nil:
				k.payloads[key], k.scene.Measured[key] = d.Payload, payloadBytes(d.Payload)
				bytes += k.scene.Measured[key] - it.cost.bytes
			case ctx.Err() != nil:
				return ctx.Err()
			case d.Message == k.question.ID:
				return fmt.Errorf("cannot send %s: %w", label(d.Attachment), err)
			default:
				k.scene.Unreadable[d.Attachment.Number] = err.Error()
			}
			return nil
		})
	}
	err = group.Wait()
	return len(k.scene.Unreadable) == unreadable && bytes <= cmp.Or(plan.Model.Limits.RequestBytes, unlimited), err
}

func (k *prompter) fill(ctx context.Context, plan *Plan, d *Decision, key string) error {
	k.mu.Lock()
	d.Payload = k.payloads[key]
	k.mu.Unlock()
	file := k.intake.files[d.Attachment.Number]
	if d.Payload == nil && file == nil {
		if d.Payload = k.conv.files.payload(key); d.Payload == nil {
			d.Payload = k.conv.engine.loadPayload(ctx, d.Attachment, d.Form)
		}
	}
	if d.Payload != nil {
		return nil
	}
	file, err := k.open(ctx, d.Attachment)
	if err != nil {
		return err
	}
	r := rendering{file: file, record: d.Attachment, form: d.Form, progress: func(done, total int) {
		if k.progress != nil {
			k.progress(label(d.Attachment), done, total)
		}
	}}
	if err := r.run(ctx); err != nil {
		return err
	}
	d.Payload = r.parts
	k.mu.Lock()
	defer k.mu.Unlock()
	k.uncached = append(k.uncached, d)
	if r.reduced {
		note := "made smaller to fit the provider's limit of " + byteCount(d.Form.Spec.MaxBytes) + " an image"
		d.Notes, plan.Notices = append(d.Notes, note), append(plan.Notices, label(d.Attachment)+": "+note)
	}
	return nil
}

// open finds an attachment's original, and holds it for the rest of the turn.
func (k *prompter) open(ctx context.Context, a store.Attachment) (*attach.File, error) {
	if file := k.intake.files[a.Number]; file != nil {
		return file, nil
	}
	file, err := k.conv.file(ctx, a)
	if err == nil {
		k.conv.files.hold(a.Number, file)
	}
	return file, err
}
