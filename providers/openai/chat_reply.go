package openai

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"io"
	"slices"
	"strings"

	"gander/providers"
	"gander/providers/internal/wire"
)

// chatChunk is read in place of the SDK's type, which is slow to decode
// and lacks the fields that other servers add.
type chatChunk struct {
	Error   json.RawMessage
	Choices []struct {
		Delta, Message *chatDelta
		FinishReason   string `json:"finish_reason"`
	}
	Usage *struct {
		Prompt     int `json:"prompt_tokens"`
		Completion int `json:"completion_tokens"`
		Details    struct {
			Cached  int `json:"cached_tokens"`
			Written int `json:"cache_write_tokens"`
		} `json:"prompt_tokens_details"`
	}
}

type chatDelta struct {
	Content            content
	Refusal, Reasoning string
	ReasoningContent   string `json:"reasoning_content"`
	reasoning
	ToolCalls []callDelta `json:"tool_calls"`
	Images    []struct {
		Image struct{ URL string } `json:"image_url"`
	}
}

type callDelta struct {
	Index    int
	ID       string
	Function struct {
		Name      string
		Arguments arguments
	}
}

// content is text, which some servers send as a list of parts.
type content string

func (c *content) UnmarshalJSON(data []byte) error {
	if data[0] != '[' {
		return wire.Unmarshal(data, (*string)(c))
	}
	var parts []struct{ Type, Text string }
	err := json.Unmarshal(data, &parts)
	var text strings.Builder
	for _, part := range parts {
		if part.Type == "text" || part.Type == "" {
			text.WriteString(part.Text)
		}
	}
	*c = content(text.String())
	return err
}

// arguments is JSON in a string, which some servers send bare.
type arguments string

func (a *arguments) UnmarshalJSON(data []byte) error {
	if json.Unmarshal(data, (*string)(a)) != nil {
		*a = arguments(data)
	}
	return nil
}

// reasoning is what a gateway wants back with a message's tool calls. As JSON,
// it is the Signature of the first call.
type reasoning struct {
	Details []thought `json:"reasoning_details,omitempty"` // OpenRouter
	Blocks  []thought `json:"thinking_blocks,omitempty"`   // LiteLLM
}

type thought struct {
	Type      string `json:"type"`
	ID        string `json:"id,omitempty"`
	Format    string `json:"format,omitempty"`
	Index     *int   `json:"index,omitempty"`
	Text      string `json:"text,omitempty"`
	Thinking  string `json:"thinking,omitempty"`
	Summary   string `json:"summary,omitempty"`
	Data      string `json:"data,omitempty"`
	Signature string `json:"signature,omitempty"`
}

// joinThoughts puts streamed pieces together. A signature or data ends a block.
func joinThoughts(pieces []thought) []thought {
	var out []thought
	var text, thinking, summary strings.Builder
	for i, t := range pieces {
		text.WriteString(t.Text)
		thinking.WriteString(t.Thinking)
		summary.WriteString(t.Summary)
		if i+1 < len(pieces) && pieces[i+1].Type == t.Type && t.Signature == "" && t.Data == "" {
			continue
		}
		t.Text, t.Thinking, t.Summary = text.String(), thinking.String(), summary.String()
		text, thinking, summary = strings.Builder{}, strings.Builder{}, strings.Builder{}
		out = append(out, t)
	}
	return out
}

type pendingCall struct {
	index     int
	id, name  string
	arguments strings.Builder
}

type chatReply struct {
	client *wire.Client
	emit   func(providers.Event)

	calls          []*pendingCall
	reasoning      reasoning
	began, refused bool
	streams        bool // text or calls have come as deltas
	stop           providers.Stop
	usage          providers.Usage
}

func (r *chatReply) read(body io.Reader) (providers.Result, error) {
	marked, err := wire.Events(body, r.add)
	if err != nil {
		return providers.Result{}, err
	}
	if marked && r.began { // some servers never give a reason
		r.stop = cmp.Or(r.stop, providers.StopDone)
	}
	if r.stop == providers.StopDone { // calls that were cut short must not run
		r.emitCalls()
		if r.refused {
			r.stop = providers.StopFiltered
		}
	}
	return wire.Finish(r.stop, len(r.calls) > 0, r.usage)
}

func (r *chatReply) add(chunk *chatChunk, raw []byte) error {
	if wire.IsSet(chunk.Error) {
		return r.client.Rejection(0, nil, raw)
	}
	if u := chunk.Usage; u != nil {
		r.usage = providers.Usage{Input: u.Prompt, Output: u.Completion, CacheRead: u.Details.Cached, CacheWrite: u.Details.Written}
	}
	if len(chunk.Choices) == 0 {
		return nil
	}
	choice := chunk.Choices[0]
	delta := choice.Delta
	r.streams = r.streams || delta != nil && (delta.Content != "" || len(delta.ToolCalls) > 0)
	if choice.Message != nil && !r.streams { // in a stream, it would repeat the deltas
		delta = choice.Message
		for i := range delta.ToolCalls {
			delta.ToolCalls[i].Index = i
		}
	}
	if delta != nil {
		r.addDelta(delta)
	}
	switch choice.FinishReason {
	case "":
	case "length":
		r.stop = providers.StopLength
	case "content_filter":
		r.stop = providers.StopFiltered
	case "error", "abort":
		return io.ErrUnexpectedEOF
	default:
		r.stop = providers.StopDone
	}
	return nil
}

func (r *chatReply) addDelta(d *chatDelta) {
	r.began = true
	if text := cmp.Or(d.ReasoningContent, d.Reasoning); text != "" {
		r.emit(providers.Thinking{Text: text})
	}
	if text := string(d.Content) + d.Refusal; text != "" {
		r.refused = r.refused || d.Refusal != ""
		r.emit(providers.Text(text))
	}
	r.reasoning.Details = append(r.reasoning.Details, d.Details...)
	r.reasoning.Blocks = append(r.reasoning.Blocks, d.Blocks...)
	for _, delta := range d.ToolCalls {
		call := r.callFor(delta)
		call.name = cmp.Or(call.name, delta.Function.Name)
		call.arguments.WriteString(string(delta.Function.Arguments))
	}
	for _, image := range d.Images {
		// A link that a model wrote is shown, and never fetched.
		header, text, _ := strings.Cut(image.Image.URL, ";base64,")
		mediaType, inline := strings.CutPrefix(header, "data:")
		if data, err := base64.StdEncoding.DecodeString(text); inline && err == nil {
			r.emit(providers.Media{Modality: providers.Image, MediaType: mediaType, Data: data})
		} else {
			r.emit(providers.Text("\n" + header + "\n"))
		}
	}
}

// callFor finds the call that a delta continues. Some servers give every call
// the same index, and tell them apart by ID.
func (r *chatReply) callFor(d callDelta) *pendingCall {
	for _, call := range slices.Backward(r.calls) {
		if call.index == d.Index && (d.ID == "" || d.ID == call.id) {
			return call
		}
	}
	r.calls = append(r.calls, &pendingCall{index: d.Index, id: d.ID})
	return r.calls[len(r.calls)-1]
}

func (r *chatReply) emitCalls() {
	var signature []byte
	if len(r.reasoning.Details)+len(r.reasoning.Blocks) > 0 {
		signature, _ = json.Marshal(reasoning{joinThoughts(r.reasoning.Details), joinThoughts(r.reasoning.Blocks)})
	}
	for _, call := range r.calls {
		r.emit(providers.ToolCall{ID: wire.CallID(call.id), Name: call.name, Arguments: wire.Arguments(call.arguments.String()), Signature: string(signature)})
		signature = nil
	}
}
