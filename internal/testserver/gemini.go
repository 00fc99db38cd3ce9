package testserver

import (
	"net/http"

	"gander/providers"
)

func (s *Server) routeGemini(mux *http.ServeMux) {
	describe := func(m Model) obj {
		return obj{
			"name": "models/" + m.Name, "inputTokenLimit": m.Context, "outputTokenLimit": 8192,
			"thinking": m.Thinking, "supportedGenerationMethods": arr{"generateContent"},
		}
	}
	mux.Handle("POST /v1beta/models/{model}", s.chat("gemini", func(out *stream) format { return geminiFormat{out} }))
	mux.HandleFunc("GET /v1beta/models/{model}", func(w http.ResponseWriter, r *http.Request) {
		if m, ok := s.model(r.PathValue("model")); ok {
			writeJSON(w, http.StatusOK, describe(m))
		} else {
			geminiFormat{&stream{w: w}}.refuse(http.StatusNotFound, "Model is not found: models/"+r.PathValue("model"))
		}
	})
	mux.HandleFunc("GET /v1beta/models", func(w http.ResponseWriter, r *http.Request) {
		models, next := page(s.Models(), r.FormValue("pageToken"))
		list := arr{}
		for _, m := range models {
			list = append(list, describe(m))
		}
		writeJSON(w, http.StatusOK, obj{"models": list, "nextPageToken": next})
	})
}

type geminiFormat struct{ *stream }

func (f geminiFormat) decode(body node, r *Request) error {
	config := body.at("generationConfig")
	r.Temperature, r.MaxOutput, r.Schema = config.at("temperature").float(), config.at("maxOutputTokens").int(), config.at("responseJsonSchema").raw()
	r.add(geminiMessage("system", body.at("systemInstruction"), r))
	for _, tool := range body.at("tools").list() {
		for _, d := range tool.at("functionDeclarations").list() {
			r.addTool(d.at("name"), d.at("description"), d.at("parametersJsonSchema"))
		}
	}
	for _, n := range body.at("contents").list() {
		r.add(geminiMessage(map[string]providers.Role{"user": providers.RoleUser, "model": providers.RoleAssistant}[n.at("role").str()], n, r))
	}
	return alternates(body.at("contents").list(), "parts")
}

func geminiMessage(role providers.Role, content node, r *Request) Message {
	m := Message{Role: role}
	for _, part := range content.at("parts").list() {
		m.addText(part.at("text").str())
		if m.Signature == "" {
			m.Signature = part.at("thoughtSignature").str()
		}
		if data := part.at("inlineData"); data.set() {
			m.addMedia(data.at("mimeType").str(), data.at("data").str(), "")
		}
		if call := part.at("functionCall"); call.set() {
			m.addCall(call.at("id"), call.at("name"), call.at("args").raw())
		}
		if answer := part.at("functionResponse"); answer.set() {
			result := geminiMessage(providers.RoleTool, answer, r)
			result.CallID, result.Text = answer.at("id").str(), answer.at("response", "output").str()+answer.at("response", "error").str()
			r.add(result)
		}
	}
	return m
}

func (f geminiFormat) refuse(status int, message string) {
	writeJSON(f.w, status, obj{"error": obj{"code": status, "message": message}})
}

func (f geminiFormat) overflow() string {
	return "The input token count (40000) exceeds the maximum number of tokens allowed (32768)."
}

func (f geminiFormat) part(part obj) {
	f.data(obj{"candidates": arr{obj{"content": obj{"role": "model", "parts": arr{part}}}}})
}

func (f geminiFormat) text(text string) { f.part(obj{"text": text}) }
func (f geminiFormat) fail(message string) {
	f.data(obj{"error": obj{"code": 500, "message": message, "status": "INTERNAL"}})
}

func (f geminiFormat) begin(r Reply) {
	f.open("text/event-stream")
	if r.Thinking != "" {
		f.part(obj{"text": r.Thinking, "thought": true})
	}
}

func (f geminiFormat) end(r Reply) {
	for _, image := range r.Images {
		f.part(obj{"inlineData": obj{"mimeType": "image/png", "data": image}})
	}
	for i, c := range r.Calls {
		part := obj{"functionCall": obj{"id": c.ID, "name": c.Name, "args": c.Arguments}}
		if i == 0 && r.Thinking != "" {
			part["thoughtSignature"] = r.Signature
		}
		f.part(part)
	}
	thoughts := r.Usage.Output / 2
	f.data(obj{"candidates": arr{obj{"finishReason": r.stop("STOP", "STOP", "MAX_TOKENS")}}, "usageMetadata": obj{
		"promptTokenCount": r.Usage.Input, "cachedContentTokenCount": r.Usage.CacheRead,
		"candidatesTokenCount": r.Usage.Output - thoughts, "thoughtsTokenCount": thoughts,
	}})
}
