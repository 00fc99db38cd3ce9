package registry

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"gander/providers"
)

const (
	maxRetries = 3
	// maxWait is the longest that someone would rather wait than be told.
	maxWait = 2 * time.Minute
)

// retrying asks a busy provider again, but never once its reply has begun.
type retrying struct {
	providers.Provider
	key *key
}

// manager is a provider that keeps its own models.
type manager interface {
	providers.Preloader
	providers.Puller
}

func withRetries(p providers.Provider, k *key) providers.Provider {
	if m, ok := p.(manager); ok {
		return struct {
			retrying
			manager
		}{retrying{p, k}, m}
	}
	return retrying{p, k}
}

func (r retrying) Stream(ctx context.Context, req providers.Request, emit func(providers.Event)) (providers.Result, error) {
	for attempt := 1; ; attempt++ {
		began := false
		result, err := r.Provider.Stream(ctx, req, func(e providers.Event) {
			began = true
			emit(e)
		})
		failure, ok := errors.AsType[*providers.Error](err)
		if !ok || began {
			return result, err
		}
		if errors.Is(err, providers.ErrAuth) && attempt == 1 && r.key.expire() {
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
