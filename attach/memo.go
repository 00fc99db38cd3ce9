package attach

import (
	"context"
	"fmt"
	"sync"
)

// memo remembers results by key. Concurrent callers share one job, which is
// cancelled only when all of them have given up. Errors are not remembered.
type memo[K comparable, V any] struct {
	mu   sync.Mutex
	jobs map[K]*job[V]
}

type job[V any] struct {
	done    chan struct{}
	cancel  context.CancelFunc
	waiting int
	value   V
	err     error
}

func (m *memo[K, V]) get(ctx context.Context, key K, work func(context.Context) (V, error)) (V, error) {
	var none V
	if err := ctx.Err(); err != nil {
		return none, err
	}
	m.mu.Lock()
	j := m.jobs[key]
	if j == nil {
		j = m.start(ctx, key, work)
	}
	j.waiting++
	m.mu.Unlock()

	select {
	case <-j.done:
		return j.value, j.err
	case <-ctx.Done():
		m.mu.Lock()
		defer m.mu.Unlock()
		if j.waiting--; j.waiting == 0 {
			j.cancel()
			m.remove(key, j)
		}
		return none, ctx.Err()
	}
}

func (m *memo[K, V]) start(ctx context.Context, key K, work func(context.Context) (V, error)) *job[V] {
	ctx, cancel := context.WithCancel(context.WithoutCancel(ctx))
	j := &job[V]{done: make(chan struct{}), cancel: cancel}
	m.add(key, j)
	go func() {
		defer close(j.done)
		defer cancel()
		if j.value, j.err = guarded(ctx, work); j.err != nil {
			m.mu.Lock()
			defer m.mu.Unlock()
			m.remove(key, j)
		}
	}()
	return j
}

// guarded keeps a decoder that trips over a damaged file from ending the program.
func guarded[V any](ctx context.Context, work func(context.Context) (V, error)) (value V, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("the file is damaged (%v). Save or export it again", cause)
		}
	}()
	return work(ctx)
}

func (m *memo[K, V]) remove(key K, j *job[V]) {
	if m.jobs[key] == j {
		delete(m.jobs, key)
	}
}

// put remembers a result that came about some other way.
func (m *memo[K, V]) put(key K, value V) {
	j := &job[V]{done: make(chan struct{}), cancel: func() {}, value: value}
	close(j.done)
	m.mu.Lock()
	defer m.mu.Unlock()
	m.add(key, j)
}

func (m *memo[K, V]) add(key K, j *job[V]) {
	if m.jobs == nil {
		m.jobs = map[K]*job[V]{}
	}
	m.jobs[key] = j
}

// forget drops every result. Jobs under way still answer their callers.
func (m *memo[K, V]) forget() {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.jobs = nil
}
