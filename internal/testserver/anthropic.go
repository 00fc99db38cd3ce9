package testserver

import (
	"errors"
	"net/http"

	"gander/providers"
)

func (s *Server) routeAnthropic(mux *http.ServeMux) {
	mux.Handle("POST /v1/messages", s.chat("anthropic", func(out *stream) format { return &anthropicFormat{stream: out} }))
}

func (s *Server) listAnthropic(w http.ResponseWriter, r *http.Request) {
	models, next := page(s.Models(), r.FormValue("after_id"))
	list := arr{}
	for _, m := range models {
		list = append(list, obj{"type": "model", "id": m.Name, "max_input_tokens": m.Context, "max_tokens": 8192, "capabilities": obj{
			"image_input": obj{"supported": m.takes(providers.Image)}, "pdf_input": obj{"supported": m.takes(providers.PDF)}, "thinking": obj{"supported": m.Thinking},
		}})
	}
	writeJSON(w, http.StatusOK, obj{"data": list, "has_more": next != "", "last_id": next})
}

type anthropicFormat struct {
	*stream
	index  int
	inText bool
}

func (f *anthropicFormat) decode(body node, r *Request) error {
	r.Model, r.Schema = body.at("model").str(), body.at("output_config", "format", "schema").raw()
	r.Temperature, r.MaxOutput = body.at("temperature").float(), body.at("max_tokens").int()
	if r.MaxOutput <= body.at("thinking", "budget_tokens").int() {
		return errors.New("max_tokens must be given, and be greater than thinking.budget_tokens")
	}
	r.add(anthropicMessage("system", body.at("system"), r))
	for _, tool := range body.at("tools").list() {
		r.addTool(tool.at("name"), tool.at("description"), tool.at("input_schema"))
	}
	for _, n := range body.at("messages").list() {
		r.add(anthropicMessage(n.at("role").str(), n.at("content"), r))
	}
	return alternates(body.at("messages").list(), "content")
}

func anthropicMessage(role string, content node, r *Request) Message {
	m := Message{Role: providers.Role(role), Text: content.str()}
	for _, block := range content.list() {
		switch source := block.at("source"); block.at("type").str() {
		case "text":
			m.addText(block.at("text").str())
		case "image", "document":
			if source.at("type").str() == "url" {
				m.addURL(source.at("url").str(), "", "")
			} else {
				m.addMedia(source.at("media_type").str(), source.at("data").str(), block.at("title").str())
			}
		case "thinking":
			m.Thinking, m.Signature = block.at("thinking").str(), block.at("signature").str()
		case "tool_use":
			m.addCall(block.at("id"), block.at("name"), block.at("input").raw())
		case "tool_result":
			result := anthropicMessage("tool", block.at("content"), r)
			result.CallID = block.at("tool_use_id").str()
			r.add(result)
		}
	}
	return m
}

func (f *anthropicFormat) refuse(status int, message string) {
	writeJSON(f.w, status, obj{"type": "error", "error": obj{"type": "invalid_request_error", "message": message}})
}

func (f *anthropicFormat) overflow() string {
	return "prompt is too long: 40000 tokens > 32768 maximum"
}

func (f *anthropicFormat) fail(message string) {
	f.event("error", obj{"error": obj{"type": "api_error", "message": message}})
}

func (f *anthropicFormat) start(block obj) {
	f.event("content_block_start", obj{"index": f.index, "content_block": block})
}

func (f *anthropicFormat) delta(kind, field, value string) {
	f.event("content_block_delta", obj{"index": f.index, "delta": obj{"type": kind, field: value}})
}

func (f *anthropicFormat) stop() {
	f.event("content_block_stop", obj{"index": f.index})
	f.index++
}

func (f *anthropicFormat) begin(r Reply) {
	f.open("text/event-stream")
	u := r.Usage
	f.event("message_start", obj{"message": obj{"id": "msg_1", "type": "message", "role": "assistant", "content": arr{}, "usage": obj{
		"input_tokens": u.Input - u.CacheRead - u.CacheWrite, "cache_read_input_tokens": u.CacheRead, "cache_creation_input_tokens": u.CacheWrite, "output_tokens": 0,
	}}})
	f.event("ping", obj{})
	if r.Thinking != "" {
		f.start(obj{"type": "thinking", "thinking": ""})
		f.delta("thinking_delta", "thinking", r.Thinking)
		f.delta("signature_delta", "signature", r.Signature)
		f.stop()
	}
}

func (f *anthropicFormat) text(text string) {
	if !f.inText {
		f.inText = true
		f.start(obj{"type": "text", "text": ""})
	}
	f.delta("text_delta", "text", text)
}

func (f *anthropicFormat) end(r Reply) {
	if f.inText {
		f.stop()
	}
	for _, c := range r.Calls {
		f.start(obj{"type": "tool_use", "id": c.ID, "name": c.Name, "input": obj{}})
		for _, piece := range halves(c.Arguments) {
			f.delta("input_json_delta", "partial_json", piece)
		}
		f.stop()
	}
	f.event("message_delta", obj{"delta": obj{"stop_reason": r.stop("end_turn", "tool_use", "max_tokens")}, "usage": obj{"output_tokens": r.Usage.Output}})
	f.event("message_stop", obj{})
}
