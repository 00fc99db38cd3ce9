package providers

import (
	"context"
	"time"
)

// Provider is one service that runs models. It is safe for concurrent use.
type Provider interface {
	// Stream sends a request and calls emit, from the calling goroutine, as
	// the reply arrives. It returns nil only if the service marked the reply
	// as finished; otherwise ctx's error or an [*Error].
	Stream(ctx context.Context, req Request, emit func(Event)) (Result, error)
	// Model describes one model. A name that nothing is known about gets
	// cautious defaults, unless the service says that it has no such model.
	Model(ctx context.Context, name string) (Model, error)
	// Models lists the models that can chat.
	Models(ctx context.Context) ([]Model, error)
}

// Event is a step of a reply. A [Text] continues the reply's text. A
// [Thinking] continues its reasoning, and closes that block of reasoning if
// it has a Signature. A [ToolCall] or [Media] is whole. A [Retry] announces a
// wait.
type Event interface{ event() }

// Retry says that the service was busy and will be asked again after Wait.
type Retry struct {
	Wait    time.Duration
	Attempt int
	Reason  string
}

func (Text) event()     {}
func (Thinking) event() {}
func (ToolCall) event() {}
func (Media) event()    {}
func (Retry) event()    {}

// Stop is why a reply ended.
type Stop string

// The reasons to stop.
const (
	StopDone     Stop = "done"
	StopTools    Stop = "tools"
	StopLength   Stop = "length"
	StopFiltered Stop = "filtered" // refused or cut by the service's policy
)

// Usage is what a service reported for one request, in tokens. Input includes
// CacheRead and CacheWrite, and Output includes reasoning.
type Usage struct {
	Input, Output         int
	CacheRead, CacheWrite int
}

// Result closes a reply.
type Result struct {
	Stop  Stop
	Usage Usage
}

// Preloader is a Provider that can load a model ahead of a request.
type Preloader interface {
	// Preload loads req.Model with the options that Stream would use for a
	// prompt of req.Tokens. It sends none of req's content.
	Preload(ctx context.Context, req Request) error
}

// Puller is a Provider that can download models.
type Puller interface {
	// Pull downloads a model, resuming an earlier attempt.
	Pull(ctx context.Context, name string, report func(Progress)) error
}

// Progress is the state of a download, summed over its layers.
type Progress struct {
	Status      string
	Done, Total int64
}
