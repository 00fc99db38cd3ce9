package session

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"sync"
	"time"

	"gander/attach"
	"gander/providers"
	"gander/store"
)

// A tracer writes timings and sizes. It writes no text, name or error message,
// so a trace holds nothing that erasing or don't store would have to reach.
type tracer struct {
	mu  sync.Mutex
	out io.Writer
}

type traceLine struct {
	Time        time.Time    `json:"time"`
	Event       string       `json:"event"`
	Turn        string       `json:"turn,omitempty"`
	Round       int          `json:"round,omitempty"`
	Purpose     string       `json:"purpose,omitempty"`
	Model       string       `json:"model,omitempty"`
	Tool        string       `json:"tool,omitempty"`
	Messages    int          `json:"messages,omitempty"`
	Calls       int          `json:"tool_calls,omitempty"`
	Attachments []traceMedia `json:"attachments,omitempty"`
	FirstMillis float64      `json:"first_event_ms,omitempty"`
	Millis      float64      `json:"ms"`
	Usage       *store.Usage `json:"usage,omitempty"`
	Outcome     string       `json:"outcome"`
}

type traceMedia struct {
	Kind attach.Kind `json:"kind"`
	Type string      `json:"type"`
	Size int64       `json:"size"`
}

func (l *traceLine) attach(info attach.Info) {
	l.Attachments = append(l.Attachments, traceMedia{info.Kind, info.MediaType, info.Size})
}

func (l *traceLine) attachAll(parts []providers.Part) {
	for _, part := range parts {
		switch p := part.(type) {
		case providers.Media:
			l.attach(mediaInfo(p))
		case providers.ToolResult:
			l.attachAll(p.Parts)
		}
	}
}

func millisSince(t time.Time) float64 { return float64(time.Since(t).Microseconds()) / 1000 }

func (t *tracer) write(line traceLine, began time.Time, err error) {
	if t.out == nil {
		return
	}
	line.Time, line.Millis, line.Outcome = began, millisSince(began), "ok"
	if failure, ok := errors.AsType[*providers.Error](err); ok && failure.Cause != nil {
		line.Outcome = failure.Cause.Error()
	} else if errors.Is(err, context.Canceled) {
		line.Outcome = "cancelled"
	} else if err != nil {
		line.Outcome = "failed"
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	_ = json.NewEncoder(t.out).Encode(line) // a broken trace must not break the chat
}

// stream is provider.Stream, traced.
func (t *tracer) stream(ctx context.Context, provider providers.Provider, req providers.Request, line traceLine, emit func(providers.Event)) (providers.Result, error) {
	began := time.Now()
	result, err := provider.Stream(ctx, req, func(e providers.Event) {
		if line.FirstMillis == 0 {
			line.FirstMillis = millisSince(began)
		}
		emit(e)
	})
	line.Event, line.Model, line.Messages = "request", req.Model.ID(), len(req.Messages)
	for _, m := range req.Messages {
		line.attachAll(m.Parts)
	}
	u := result.Usage
	line.Usage = &store.Usage{Input: u.Input, Output: u.Output, Cached: u.CacheRead, Cost: req.Model.Price.Cost(u), Estimate: req.Tokens}
	t.write(line, began, err)
	return result, err
}

func (t *tracer) tool(in *turn, result store.Part, began time.Time, err error) {
	line := traceLine{Event: "tool", Turn: in.question.ID, Round: in.rounds, Tool: result.Tool}
	for ref := range References(result.Parts) {
		line.attach(findAttachment(in.intake.records, ref.Attachment).Info)
	}
	t.write(line, began, err)
}
