package ollama

import (
	"cmp"
	"context"
	"errors"

	"github.com/ollama/ollama/api"

	"gander/providers"
	"gander/providers/internal/catalog"
	"gander/providers/internal/wire"
)

// Stream implements [providers.Provider]. When the server finds the prompt too
// long, it asks again with more context, up to the model's Context.
func (p *Provider) Stream(ctx context.Context, req providers.Request, emit func(providers.Event)) (providers.Result, error) {
	f, err := p.known(ctx, req.Model.Name)
	if err == nil {
		err = wire.Check(req, f.Input...) // the server's word counts, whatever the config says
	}
	if err != nil {
		return providers.Result{}, err
	}
	tags := wire.ThinkTags{To: emit}
	defer tags.Flush()
	var overflow error
	for need, tried := needed(req), 0; ; {
		numCtx, have, err := p.size(ctx, req, f, need)
		if err != nil {
			return providers.Result{}, err
		}
		if overflow != nil && numCtx <= tried {
			return providers.Result{}, overflow
		}
		body, err := encode(req, numCtx, f.levels)
		if err != nil {
			return providers.Result{}, p.explain(ctx, "", err)
		}
		r := reply{emit: tags.Emit}
		result, err := r.finish(p.api.Chat(ctx, body, r.add))
		if err = p.explain(ctx, req.Model.Name, err); r.began || !errors.Is(err, providers.ErrOverflow) {
			return result, err
		}
		if have == 0 { // the server chose, and the model is loaded now
			have = p.loadedSize(ctx, req.Model.Name)
		}
		// The estimate was wrong by an unknown amount, and each try is a reload,
		// so this skips a step.
		overflow, tried = err, cmp.Or(have, catalog.DefaultWindow)
		need = 3 * tried
	}
}

type reply struct {
	emit          func(providers.Event)
	began, called bool
	stop          providers.Stop
	usage         providers.Usage
}

func (r *reply) add(chunk api.ChatResponse) error {
	r.began = true
	if text := chunk.Message.Thinking; text != "" {
		r.emit(providers.Thinking{Text: text})
	}
	if text := chunk.Message.Content; text != "" {
		r.emit(providers.Text(text))
	}
	for _, call := range chunk.Message.ToolCalls {
		r.called = true
		r.emit(providers.ToolCall{ID: wire.CallID(call.ID), Name: call.Function.Name, Arguments: wire.Arguments(call.Function.Arguments.String())})
	}
	if !chunk.Done {
		return nil
	}
	r.stop, r.usage = providers.StopDone, providers.Usage{Input: chunk.PromptEvalCount, Output: chunk.EvalCount}
	if cached := chunk.PromptEvalCachedCount; cached != nil {
		r.usage.CacheRead = min(*cached, r.usage.Input)
	}
	if chunk.DoneReason == "length" {
		r.stop = providers.StopLength
	}
	return wire.ErrDone
}

func (r *reply) finish(err error) (providers.Result, error) {
	if err != nil && !errors.Is(err, wire.ErrDone) {
		return providers.Result{}, err
	}
	return wire.Finish(r.stop, r.called, r.usage)
}
