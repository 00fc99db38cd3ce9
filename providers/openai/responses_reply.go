package openai

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"io"

	"gander/providers"
	"gander/providers/internal/wire"
)

type responsesEvent struct {
	Type         string
	Delta        string
	SummaryIndex int `json:"summary_index"`
	Error        json.RawMessage
	Item         responsesItem
	Response     struct {
		Error      json.RawMessage
		Incomplete struct{ Reason string } `json:"incomplete_details"`
		Usage      struct {
			Input   int `json:"input_tokens"`
			Output  int `json:"output_tokens"`
			Details struct {
				Cached  int `json:"cached_tokens"`
				Written int `json:"cache_write_tokens"`
			} `json:"input_tokens_details"`
		}
	}
}

type responsesItem struct {
	Type, Status, Name, Arguments, Result string

	CallID    string `json:"call_id"`
	Encrypted string `json:"encrypted_content"`
	Format    string `json:"output_format"`
}

type responsesReply struct {
	client *wire.Client
	emit   func(providers.Event)
	limit  int // on output

	called, refused bool
	stop            providers.Stop
	usage           providers.Usage
}

func (r *responsesReply) read(body io.Reader) (providers.Result, error) {
	if _, err := wire.Events(body, r.add); err != nil {
		return providers.Result{}, err
	}
	return wire.Finish(r.stop, r.called, r.usage)
}

func (r *responsesReply) add(e *responsesEvent, raw []byte) error {
	if e.Type == "error" || wire.IsSet(e.Error) {
		return r.client.Rejection(0, nil, raw)
	}
	switch e.Type {
	case "response.output_text.delta", "response.refusal.delta":
		r.refused = r.refused || e.Type == "response.refusal.delta"
		if e.Delta != "" {
			r.emit(providers.Text(e.Delta))
		}
	case "response.reasoning_summary_text.delta", "response.reasoning_text.delta":
		r.emit(providers.Thinking{Text: e.Delta})
	case "response.reasoning_summary_part.added":
		if e.SummaryIndex > 0 {
			r.emit(providers.Thinking{Text: "\n\n"})
		}
	case "response.output_item.done":
		return r.addItem(e.Item)
	case "response.failed":
		return r.client.Rejection(0, nil, e.Response.Error)
	case "response.completed", "response.incomplete":
		u := e.Response.Usage
		r.usage = providers.Usage{Input: u.Input, Output: u.Output, CacheRead: u.Details.Cached, CacheWrite: u.Details.Written}
		switch {
		case r.refused || e.Response.Incomplete.Reason == "content_filter":
			r.stop = providers.StopFiltered
		case e.Type == "response.incomplete" || r.limit > 0 && u.Output >= r.limit && !r.called:
			r.stop = providers.StopLength // which Ollama and llama.cpp report as completed
		default:
			r.stop = providers.StopDone
		}
		return wire.ErrDone
	}
	return nil
}

func (r *responsesReply) addItem(item responsesItem) error {
	switch {
	case item.Status == "incomplete":
	case item.Type == "reasoning" && item.Encrypted != "":
		r.emit(providers.Thinking{Signature: item.Encrypted})
	case item.Type == "function_call":
		r.called = true
		r.emit(providers.ToolCall{ID: wire.CallID(item.CallID), Name: item.Name, Arguments: wire.Arguments(item.Arguments)})
	case item.Type == "image_generation_call" && item.Result != "":
		data, err := base64.StdEncoding.DecodeString(item.Result)
		if err != nil {
			return err
		}
		r.emit(providers.Media{Modality: providers.Image, MediaType: "image/" + cmp.Or(item.Format, "png"), Data: data})
	}
	return nil
}
