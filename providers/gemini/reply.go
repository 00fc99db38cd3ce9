package gemini

import (
	"encoding/json"
	"io"

	"gander/providers"
	"gander/providers/internal/wire"
)

type chunk struct {
	Error      json.RawMessage
	Candidates []struct {
		Content      content
		FinishReason string
	}
	PromptFeedback struct{ BlockReason string }
	UsageMetadata  *struct {
		PromptTokenCount, CachedContentTokenCount int
		CandidatesTokenCount, ThoughtsTokenCount  int
	}
}

type reply struct {
	client *wire.Client
	emit   func(providers.Event)

	called bool
	stop   providers.Stop
	usage  providers.Usage
}

func (r *reply) read(body io.Reader) (providers.Result, error) {
	if _, err := wire.Events(body, r.add); err != nil {
		return providers.Result{}, err
	}
	return wire.Finish(r.stop, r.called, r.usage)
}

func (r *reply) add(c *chunk, raw []byte) error {
	if wire.IsSet(c.Error) {
		return r.client.Rejection(0, nil, raw)
	}
	if u := c.UsageMetadata; u != nil {
		r.usage = providers.Usage{Input: u.PromptTokenCount, CacheRead: u.CachedContentTokenCount, Output: u.CandidatesTokenCount + u.ThoughtsTokenCount}
	}
	if c.PromptFeedback.BlockReason != "" {
		r.stop = providers.StopFiltered
	}
	if len(c.Candidates) == 0 {
		return nil
	}
	for _, p := range c.Candidates[0].Content.Parts {
		r.addPart(p)
	}
	switch reason := c.Candidates[0].FinishReason; reason {
	case "", "FINISH_REASON_UNSPECIFIED":
	case "STOP":
		r.stop = providers.StopDone
	case "MAX_TOKENS":
		r.stop = providers.StopLength
	case "SAFETY", "RECITATION", "LANGUAGE", "BLOCKLIST", "PROHIBITED_CONTENT", "SPII", "IMAGE_SAFETY", "IMAGE_PROHIBITED_CONTENT", "IMAGE_RECITATION":
		r.stop = providers.StopFiltered
	default:
		return r.client.Rejection(0, nil, []byte(reason))
	}
	return nil
}

func (r *reply) addPart(p part) {
	switch {
	case p.Call != nil:
		r.called = true
		r.emit(providers.ToolCall{ID: wire.CallID(p.Call.ID), Name: p.Call.Name, Arguments: wire.Arguments(string(p.Call.Args)), Signature: p.Signature})
	case p.Data != nil && !p.Thought: // the others are drafts
		r.emit(providers.Media{Modality: providers.Image, MediaType: p.Data.MediaType, Data: p.Data.Data})
	case p.Text == "":
	case p.Thought:
		r.emit(providers.Thinking{Text: p.Text})
	default:
		r.emit(providers.Text(p.Text))
	}
}
