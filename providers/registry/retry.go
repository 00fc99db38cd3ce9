package registry

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"gander/providers"
	"gander/providers/internal/wire"
)

const (
	maxRetries = 3
	// maxWait is the longest that someone would rather wait than be told.
	maxWait = 2 * time.Minute
)

// retrying asks again when a provider is busy or has no use for tools, but
// never once its reply has begun.
type retrying struct {
	providers.Provider
	entry *entry
}

// manager is a provider that keeps its own models.
type manager interface {
	providers.Preloader
	providers.Puller
}

func withRetries(p providers.Provider, e *entry) providers.Provider {
	if m, ok := p.(manager); ok {
		return struct {
			retrying
			manager
		}{retrying{p, e}, m}
	}
	return retrying{p, e}
}

func (r retrying) Stream(ctx context.Context, req providers.Request, emit func(providers.Event)) (providers.Result, error) {
	_, toolless := r.entry.toolless.Load(req.Model.Name)
	for attempt := 1; ; attempt++ {
		if toolless {
			req = withoutTools(req)
		}
		began := false
		result, err := r.Provider.Stream(ctx, req, func(e providers.Event) {
			began = true
			emit(e)
		})
		if toolless && (began || err == nil) { // only an answer shows that tools were the cause
			r.entry.toolless.Store(req.Model.Name, true)
		}
		failure, ok := errors.AsType[*providers.Error](err)
		if !ok || began {
			return result, err
		}
		if errors.Is(err, wire.ErrTools) && len(req.Tools) > 0 {
			if toolless = req.Model.ToolsAssumed; toolless {
				continue
			}
			failure.Hint = fmt.Sprintf("Turn tools on at the server, or set `tools = false` under [models.%q] in the config", req.Model.ID())
		}
		if errors.Is(err, providers.ErrAuth) && attempt == 1 && r.entry.key.expire() {
			continue
		}
		if !errors.Is(err, providers.ErrBusy) || attempt > maxRetries {
			return result, err
		}
		wait := cmp.Or(failure.RetryAfter, time.Second<<(attempt-1))
		if wait > maxWait {
			failure.Hint = fmt.Sprintf("Try again in %v, or choose another model", wait.Round(time.Second))
			return result, failure
		}
		emit(providers.Retry{Wait: wait, Attempt: attempt, Reason: failure.Message})
		select {
		case <-ctx.Done():
			return providers.Result{}, ctx.Err()
		case <-time.After(wait):
		}
	}
}

func withoutTools(req providers.Request) providers.Request {
	req.Tools, req.Messages = nil, slices.Clone(req.Messages)
	for i, m := range req.Messages {
		req.Messages[i].Parts = wire.WithoutTools(m.Parts)
		if m.Role == providers.RoleTool {
			req.Messages[i].Role = providers.RoleUser
		}
	}
	return req
}
