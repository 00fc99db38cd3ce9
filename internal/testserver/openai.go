package testserver

import (
	"cmp"
	"encoding/base64"
	"errors"
	"net/http"
	"strings"

	"gander/providers"
)

func (s *Server) routeOpenAI(mux *http.ServeMux) {
	responses := func(out *stream) format { return &responsesFormat{chatFormat{stream: out}} }
	mux.Handle("POST /v1/chat/completions", s.chat("openai", func(out *stream) format { return &chatFormat{stream: out} }))
	mux.Handle("POST /v1/responses", s.chat("responses", responses))
	mux.Handle("POST /openai/v1/responses", s.chat("azure", responses))
	mux.HandleFunc("GET /v1/models", s.listModels)
	mux.HandleFunc("GET /openai/deployments", func(w http.ResponseWriter, r *http.Request) {
		if r.FormValue("api-version") == "" {
			http.NotFound(w, r)
			return
		}
		list := arr{}
		for _, m := range s.Models() {
			list = append(list, obj{"id": m.Name, "object": "deployment", "model": cmp.Or(m.Base, m.Name), "status": "succeeded"})
		}
		writeJSON(w, http.StatusOK, obj{"object": "list", "data": list})
	})
}

// listModels describes models as OpenRouter does, unless Anthropic's list is meant.
func (s *Server) listModels(w http.ResponseWriter, r *http.Request) {
	if r.Header.Get("Anthropic-Version") != "" {
		s.listAnthropic(w, r)
		return
	}
	list := arr{}
	for _, m := range s.Models() {
		input := those(map[string]bool{"text": true, "image": m.takes(providers.Image), "audio": m.takes(providers.Audio), "file": m.takes(providers.PDF)})
		list = append(list, obj{
			"id": m.Name, "object": "model", "context_length": m.Context, "architecture": obj{"input_modalities": input},
			"supported_parameters": those(map[string]bool{"tools": m.Tools, "reasoning": m.Thinking}),
		})
	}
	writeJSON(w, http.StatusOK, obj{"object": "list", "data": list})
}

func (r *Request) addFunctions(body node) {
	for _, tool := range body.at("tools").list() {
		if tool.at("function").set() {
			tool = tool.at("function")
		}
		r.addTool(tool.at("name"), tool.at("description"), tool.at("parameters"))
	}
}

// addOpenAIContent reads a string or the parts of either of OpenAI's formats.
func (m *Message) addOpenAIContent(content node) {
	m.addText(content.str())
	for _, part := range content.list() {
		switch part.at("type").str() {
		case "text", "input_text", "output_text":
			m.addText(part.at("text").str())
		case "image_url":
			m.addURL(part.at("image_url", "url").str(), "", part.at("image_url", "detail").str())
		case "input_image":
			m.addURL(part.at("image_url").str(), "", part.at("detail").str())
		case "input_audio":
			m.addMedia("audio/"+part.at("input_audio", "format").str(), part.at("input_audio", "data").str(), "")
		case "file":
			m.addURL(part.at("file", "file_data").str(), part.at("file", "filename").str(), "")
		case "input_file":
			m.addURL(part.at("file_data").str(), part.at("filename").str(), "")
		}
	}
}

type chatFormat struct {
	*stream
	whole bool // the client asked for no stream
}

func (f *chatFormat) decode(body node, r *Request) error {
	f.whole = body.at("stream").v != true
	r.Model, r.Temperature, r.Schema = body.at("model").str(), body.at("temperature").float(), body.at("response_format", "json_schema", "schema").raw()
	r.MaxOutput = cmp.Or(body.at("max_completion_tokens").int(), body.at("max_tokens").int())
	r.addFunctions(body)
	for _, n := range body.at("messages").list() {
		m := Message{Role: providers.Role(n.at("role").str()), CallID: n.at("tool_call_id").str()}
		m.addOpenAIContent(n.at("content"))
		if m.Role != providers.RoleUser && len(m.Media) > 0 {
			return errors.New("only a user message may hold media")
		}
		for _, call := range n.at("tool_calls").list() {
			m.addCall(call.at("id"), call.at("function", "name"), []byte(call.at("function", "arguments").str()))
		}
		for _, detail := range n.at("reasoning_details").list() {
			m.Thinking, m.Signature = detail.at("text").str(), detail.at("signature").str()
		}
		r.add(m)
	}
	return nil
}

func (f *chatFormat) refuse(status int, message string) {
	problem := obj{"message": message, "type": "invalid_request_error"}
	if message == f.overflow() {
		problem["code"] = "context_length_exceeded"
	}
	writeJSON(f.w, status, obj{"error": problem})
}

func (f *chatFormat) overflow() string { return "Your input exceeds the context window of this model." }

func (f *chatFormat) chunk(choices arr, usage any) {
	if !f.whole {
		f.data(obj{"id": "chatcmpl-1", "object": "chat.completion.chunk", "created": 1, "model": "test", "choices": choices, "usage": usage})
	}
}

func (f *chatFormat) delta(delta obj) {
	f.chunk(arr{obj{"index": 0, "delta": delta, "finish_reason": nil}}, nil)
}
func (f *chatFormat) text(text string) { f.delta(obj{"content": text}) }
func (f *chatFormat) fail(message string) {
	f.data(obj{"error": obj{"message": message, "type": "server_error"}})
}

func (f *chatFormat) begin(r Reply) {
	f.open("text/event-stream")
	f.delta(obj{"role": "assistant", "content": ""})
	if r.Thinking != "" {
		f.delta(obj{"reasoning": r.Thinking, "reasoning_details": arr{obj{"type": "reasoning.text", "text": r.Thinking}}})
		f.delta(obj{"reasoning_details": arr{obj{"type": "reasoning.text", "signature": r.Signature}}})
	}
}

func (f *chatFormat) end(r Reply) {
	stop := r.stop("stop", "tool_calls", "length")
	usage := obj{
		"prompt_tokens": r.Usage.Input, "completion_tokens": r.Usage.Output, "total_tokens": r.Usage.Input + r.Usage.Output,
		"prompt_tokens_details": obj{"cached_tokens": r.Usage.CacheRead},
	}
	if f.whole {
		choice := obj{"index": 0, "finish_reason": stop, "message": obj{"role": "assistant", "content": strings.Join(r.Chunks, "")}}
		writeJSON(f.w, http.StatusOK, obj{"id": "chatcmpl-1", "object": "chat.completion", "choices": arr{choice}, "usage": usage})
		return
	}
	for _, image := range r.Images {
		f.delta(obj{"images": arr{obj{"type": "image_url", "image_url": obj{"url": "data:image/png;base64," + base64.StdEncoding.EncodeToString(image)}}}})
	}
	for i, c := range r.Calls {
		f.delta(obj{"tool_calls": arr{obj{"index": i, "id": c.ID, "type": "function", "function": obj{"name": c.Name, "arguments": ""}}}})
		for _, piece := range halves(c.Arguments) {
			f.delta(obj{"tool_calls": arr{obj{"index": i, "function": obj{"arguments": piece}}}})
		}
	}
	f.chunk(arr{obj{"index": 0, "delta": obj{}, "finish_reason": stop}}, nil)
	f.chunk(arr{}, usage)
	f.write([]byte("data: [DONE]\n\n"))
}

type responsesFormat struct{ chatFormat }

func (f *responsesFormat) decode(body node, r *Request) error {
	r.Model, r.System, r.Schema = body.at("model").str(), body.at("instructions").str(), body.at("text", "format", "schema").raw()
	r.Temperature, r.MaxOutput = body.at("temperature").float(), body.at("max_output_tokens").int()
	r.addFunctions(body)
	assistant := Message{Role: providers.RoleAssistant} // which comes as several items
	for _, item := range body.at("input").list() {
		switch kind, role := item.at("type").str(), item.at("role").str(); {
		case kind == "reasoning":
			assistant.Signature = item.at("encrypted_content").str()
			for _, summary := range item.at("summary").list() {
				assistant.Thinking += summary.at("text").str()
			}
		case kind == "function_call":
			assistant.addCall(item.at("call_id"), item.at("name"), []byte(item.at("arguments").str()))
		case role == "assistant":
			assistant.addOpenAIContent(item.at("content"))
		default:
			r.add(assistant)
			assistant = Message{Role: providers.RoleAssistant}
			m := Message{Role: providers.Role(cmp.Or(role, "tool")), CallID: item.at("call_id").str()}
			m.addOpenAIContent(item.at("content"))
			m.addOpenAIContent(item.at("output"))
			r.add(m)
		}
	}
	r.add(assistant)
	return nil
}

func (f *responsesFormat) item(item obj) { f.event("response.output_item.done", obj{"item": item}) }
func (f *responsesFormat) text(text string) {
	f.event("response.output_text.delta", obj{"item_id": "msg_1", "delta": text})
}

func (f *responsesFormat) fail(message string) {
	f.event("response.failed", obj{"response": obj{"status": "failed", "error": obj{"code": "server_error", "message": message}}})
}

func (f *responsesFormat) begin(r Reply) {
	f.open("text/event-stream")
	f.event("response.created", obj{"response": obj{"id": "resp_1", "status": "in_progress", "error": nil}})
	if r.Thinking != "" {
		f.event("response.reasoning_summary_text.delta", obj{"item_id": "rs_1", "delta": r.Thinking})
		f.item(obj{"type": "reasoning", "id": "rs_1", "encrypted_content": r.Signature, "summary": arr{obj{"type": "summary_text", "text": r.Thinking}}})
	}
}

func (f *responsesFormat) end(r Reply) {
	for _, image := range r.Images {
		f.item(obj{"type": "image_generation_call", "id": "ig_1", "status": "completed", "result": image})
	}
	for _, c := range r.Calls {
		f.item(obj{"type": "function_call", "id": "fc_1", "call_id": c.ID, "name": c.Name, "arguments": string(c.Arguments), "status": "completed"})
	}
	status := r.stop("completed", "completed", "incomplete")
	response := obj{"status": status, "error": nil, "usage": obj{
		"input_tokens": r.Usage.Input, "output_tokens": r.Usage.Output, "input_tokens_details": obj{"cached_tokens": r.Usage.CacheRead},
	}}
	if r.Length {
		response["incomplete_details"] = obj{"reason": "max_output_tokens"}
	}
	f.event("response."+status, obj{"response": response})
}
