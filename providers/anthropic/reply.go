package anthropic

import (
	"cmp"
	"encoding/json"
	"io"

	"gander/providers"
	"gander/providers/internal/claude"
	"gander/providers/internal/wire"
)

type event struct {
	Type    string
	Index   int
	Error   json.RawMessage
	Message struct{ Usage usage }
	Usage   usage
	Block   struct{ Type, ID, Name, Text, Data string } `json:"content_block"`
	Delta   struct {
		Text, Thinking, Signature string

		JSON       string `json:"partial_json"`
		StopReason string `json:"stop_reason"`
	}
}

type usage struct {
	Fresh   int `json:"input_tokens"`
	Output  int `json:"output_tokens"`
	Read    int `json:"cache_read_input_tokens"`
	Written int `json:"cache_creation_input_tokens"`
}

// update takes the counts of a later event, which are totals where it has them.
func (u *usage) update(v usage) {
	*u = usage{cmp.Or(v.Fresh, u.Fresh), cmp.Or(v.Output, u.Output), cmp.Or(v.Read, u.Read), cmp.Or(v.Written, u.Written)}
}

type reply struct {
	client *wire.Client
	emit   func(providers.Event)
	stamp  claude.Stamp

	calls     claude.Calls
	signature string
	reason    string
	stop      providers.Stop
	usage     usage
}

func (r *reply) read(body io.Reader) (providers.Result, error) {
	if _, err := wire.Events(body, r.add); err != nil {
		return providers.Result{}, err
	}
	u := r.usage
	return r.calls.Finish(r.stop, providers.Usage{Input: u.Fresh + u.Read + u.Written, Output: u.Output, CacheRead: u.Read, CacheWrite: u.Written}, r.emit)
}

func (r *reply) add(e *event, raw []byte) error {
	if wire.IsSet(e.Error) {
		return r.client.Rejection(0, nil, raw)
	}
	if text := e.Block.Text + e.Delta.Text; text != "" {
		r.emit(providers.Text(text))
	}
	switch e.Type {
	case "message_start":
		r.usage.update(e.Message.Usage)
	case "content_block_start":
		switch e.Block.Type {
		case "tool_use":
			r.calls.Start(e.Index, e.Block.ID, e.Block.Name)
		case "redacted_thinking":
			r.signature = claude.Redacted + e.Block.Data
		}
	case "content_block_delta":
		if e.Delta.Thinking != "" {
			r.emit(providers.Thinking{Text: e.Delta.Thinking})
		}
		r.signature += e.Delta.Signature
		r.calls.Add(e.Index, e.Delta.JSON)
	case "content_block_stop":
		if r.signature != "" {
			r.emit(r.stamp.Sign(r.signature))
			r.signature = ""
		}
	case "message_delta":
		r.reason = cmp.Or(e.Delta.StopReason, r.reason)
		r.usage.update(e.Usage)
	case "message_stop":
		r.stop = claude.Stop(cmp.Or(r.reason, "end_turn"))
		return wire.ErrDone
	}
	return nil
}
