package ollama

import (
	"cmp"
	"context"
	"math"
	"strings"
	"time"

	"github.com/ollama/ollama/api"

	"gander/providers"
	"gander/providers/internal/catalog"
)

// window is what is known of the context that one model runs with. Each change
// of it reloads the model, so it changes seldom and only upwards.
type window struct {
	own    int // the server's own setting, once seen
	raised int // the most that gander has asked for
}

// step is the size to raise the context to for need tokens. It is one short of
// a round number, which tells a later run that gander loaded the model, and so
// that the size is above the server's own setting. Finding that out from the
// server would load the model twice on every run.
func step(need, ceiling int) int {
	size := 2 * catalog.DefaultWindow
	for size <= need {
		size *= 2
	}
	return min(size, ceiling) - 1
}

func isStep(size, ceiling int) bool { return size == step(size, math.MaxInt) || size == ceiling-1 }

// choose returns the num_ctx for need tokens, where zero leaves it to the
// server. loaded is the size that the model is running with, if it is.
func (w window) choose(need, loaded, ceiling int) int {
	size := max(w.own, w.raised)
	if size > 0 { // otherwise another client may have loaded it below the server's setting
		size = max(size, loaded)
	}
	if have := cmp.Or(size, catalog.DefaultWindow); need > have && ceiling > have {
		size = step(need, ceiling)
	}
	if size == w.own {
		return 0
	}
	return size
}

// needed is the prompt and room for a reply, which cannot slide the window.
func needed(req providers.Request) int {
	reply := 1024
	if req.Model.Thinking && req.Effort != providers.EffortOff {
		reply *= 2
	}
	return req.Tokens + cmp.Or(req.MaxOutput, reply)
}

// size returns the num_ctx to send for need tokens, and the context that the
// model will then have.
func (p *Provider) size(ctx context.Context, req providers.Request, f facts, need int) (numCtx, have int, err error) {
	if f.Cloud {
		return 0, req.Model.Context, nil
	}
	name, ceiling := req.Model.Name, min(req.Model.Context, cmp.Or(f.MaxContext, req.Model.Context))
	p.mu.Lock()
	w := p.windows[name]
	p.mu.Unlock()
	w.own = cmp.Or(w.own, min(f.Window, cmp.Or(f.MaxContext, f.Window)))
	long, loaded := window{}.choose(need, 0, ceiling) > 0, 0
	if long || w != (window{}) {
		loaded = p.loadedSize(ctx, name)
	}
	switch {
	case w.own > 0 || w.raised > 0:
	case isStep(loaded, ceiling):
		w.raised = loaded
	case long:
		// The server's own setting may be larger than what is about to be asked
		// for, and it shows only in a model that was loaded with it.
		if err := p.load(ctx, name, 0); err != nil {
			return 0, 0, err
		}
		w.own = p.loadedSize(ctx, name)
		loaded = w.own
	}
	numCtx = w.choose(need, loaded, ceiling)
	if numCtx != loaded { // a size that was only found there need not outlive the model
		w.raised = numCtx
	}
	p.remember(name, w)
	return numCtx, cmp.Or(numCtx, w.own), nil
}

// remember adds to what is known, which another request may have done meanwhile.
func (p *Provider) remember(name string, w window) {
	p.mu.Lock()
	defer p.mu.Unlock()
	old := p.windows[name]
	p.windows[name] = window{own: cmp.Or(w.own, old.own), raised: max(w.raised, old.raised)}
}

// Preload implements [providers.Preloader].
func (p *Provider) Preload(ctx context.Context, req providers.Request) error {
	f, err := p.known(ctx, req.Model.Name)
	if err != nil || f.Cloud {
		return err
	}
	numCtx, _, err := p.size(ctx, req, f, needed(req))
	if err != nil {
		return err
	}
	return p.load(ctx, req.Model.Name, numCtx)
}

func (p *Provider) load(ctx context.Context, name string, numCtx int) error {
	return p.explain(ctx, name, p.api.Chat(ctx, bare(name, numCtx), func(api.ChatResponse) error { return nil }))
}

// loadedSize is the context that a model is running with. It is zero if the
// model is not loaded, or the server will not say.
func (p *Provider) loadedSize(ctx context.Context, name string) int {
	ctx, cancel := context.WithTimeout(ctx, 3*time.Second)
	defer cancel()
	list, err := p.api.ListRunning(ctx)
	if err != nil {
		return 0
	}
	for _, m := range list.Models {
		if strings.EqualFold(m.Name, name) || strings.EqualFold(m.Name, name+":latest") {
			return m.ContextLength
		}
	}
	return 0
}
