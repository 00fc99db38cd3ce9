package ui

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"sync"
	"time"
)

// wake tells the event loop that steps are waiting.
type wake struct{}

// tasks runs work off the event loop. Results come back as steps: functions
// that the loop runs in order. None is lost, even at exit, so a draft that was
// on its way back to the composer is still saved.
type tasks struct {
	ctx     context.Context
	cancel  context.CancelFunc
	running sync.WaitGroup
	ready   chan struct{}
	// previous is closed when the last work given to inOrder has ended.
	previous <-chan struct{}
	// crash is the panics of the work. The screen then closes as it does on
	// quitting, which restores the terminal and saves the drafts.
	crash error

	mu    sync.Mutex
	steps []func()
}

func newTasks(ctx context.Context) *tasks {
	t := &tasks{ready: make(chan struct{}, 1)}
	t.ctx, t.cancel = context.WithCancel(ctx)
	return t
}

// post queues a step. It may be called from any goroutine, and never blocks.
func (t *tasks) post(step func()) {
	t.mu.Lock()
	t.steps = append(t.steps, step)
	t.mu.Unlock()
	select {
	case t.ready <- struct{}{}:
	default:
	}
}

func (t *tasks) after(d time.Duration, step func()) {
	time.AfterFunc(d, func() { t.post(step) })
}

// drain runs the queued steps, on the event loop.
func (t *tasks) drain() {
	t.mu.Lock()
	steps := t.steps
	t.steps = nil
	t.mu.Unlock()
	for _, step := range steps {
		step()
	}
}

// spawn runs work in the background, then the step that it returns, if any.
// It does nothing once the screen is closing.
func (t *tasks) spawn(work func(context.Context) func()) (cancel func()) {
	ctx, cancel := context.WithCancel(t.ctx)
	if ctx.Err() != nil {
		return cancel
	}
	t.running.Go(func() {
		defer cancel()
		defer func() {
			if r := recover(); r != nil {
				report := fmt.Errorf("panic: %v\n\n%s", r, debug.Stack())
				t.post(func() { t.crash = errors.Join(t.crash, report) })
			}
		}()
		if step := work(ctx); step != nil {
			t.post(step)
		}
	})
	return cancel
}

// inOrder is spawn for work that must follow the work given to it before, and
// that runs to its end even if the user quits.
func (t *tasks) inOrder(work func(context.Context) func()) {
	previous, done := t.previous, make(chan struct{})
	t.previous = done
	t.spawn(func(ctx context.Context) func() {
		defer close(done)
		if previous != nil {
			<-previous
		}
		return work(context.WithoutCancel(ctx))
	})
}

// finish cancels the work, waits a little for it to save what it must, and
// runs the last steps.
func (t *tasks) finish() {
	t.cancel()
	idle := make(chan struct{})
	go func() {
		t.running.Wait()
		close(idle)
	}()
	select {
	case <-idle:
	case <-time.After(5 * time.Second):
	}
	t.drain()
}

// fetch runs work in the background, and gives its result to then on the event
// loop. An error is shown instead. After cancel, neither happens.
func fetch[T any](m *model, work func(context.Context) (T, error), then func(T)) (cancel func()) {
	stale := false
	stop := m.tasks.spawn(func(ctx context.Context) func() {
		result, err := work(ctx)
		return func() {
			if !stale && !m.fail(err) {
				then(result)
			}
		}
	})
	return func() {
		stale = true
		stop()
	}
}

// change runs a write in the background, to its end even if the user quits.
// then runs if it worked.
func (m *model) change(work func(context.Context) error, then func()) {
	c := m.chat
	m.tasks.spawn(func(ctx context.Context) func() {
		err := work(context.WithoutCancel(ctx))
		return func() {
			if !m.fail(err) && then != nil {
				then()
			}
			m.replan(c)
		}
	})
}

// latest holds the one job of its kind that still matters.
type latest struct{ cancel func() }

// replace cancels the job before. cancel may be nil.
func (l *latest) replace(cancel func()) {
	if l.cancel != nil {
		l.cancel()
	}
	l.cancel = cancel
}
