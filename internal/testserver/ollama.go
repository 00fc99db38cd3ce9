package testserver

import (
	"cmp"
	"encoding/json"
	"net/http"
	"slices"
	"strings"
	"time"

	"gander/providers"
)

func (s *Server) routeOllama(mux *http.ServeMux) {
	mux.Handle("POST /api/chat", s.chat("ollama", func(out *stream) format { return &ollamaFormat{stream: out} }))
	mux.Handle("POST /api/generate", s.chat("ollama", func(out *stream) format { return &ollamaFormat{stream: out, generate: true} }))
	mux.HandleFunc("GET /{$}", func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write([]byte("Ollama is running")) })
	mux.HandleFunc("GET /api/version", func(w http.ResponseWriter, _ *http.Request) { writeJSON(w, http.StatusOK, obj{"version": "0.24.0"}) })
	mux.HandleFunc("POST /api/show", s.ollamaShow)
	mux.HandleFunc("POST /api/pull", s.ollamaPull)
	mux.HandleFunc("GET /api/tags", func(w http.ResponseWriter, _ *http.Request) {
		list := arr{}
		for i, m := range s.Models() { // the newest comes first
			list = append(list, obj{"name": tagged(m.Name), "model": tagged(m.Name), "modified_at": time.Unix(int64(1e9-i), 0)})
		}
		writeJSON(w, http.StatusOK, obj{"models": list})
	})
	mux.HandleFunc("GET /api/ps", func(w http.ResponseWriter, _ *http.Request) {
		list := arr{}
		s.locked(func() {
			for name, window := range s.loaded {
				list = append(list, obj{"name": tagged(name), "model": tagged(name), "context_length": window})
			}
		})
		writeJSON(w, http.StatusOK, obj{"models": list})
	})
}

func tagged(name string) string {
	if strings.Contains(name, ":") {
		return name
	}
	return name + ":latest"
}

func askedModel(r *http.Request) string {
	var body struct{ Model, Name string }
	_ = json.NewDecoder(r.Body).Decode(&body)
	return cmp.Or(body.Model, body.Name)
}

func (s *Server) ollamaShow(w http.ResponseWriter, r *http.Request) {
	name := askedModel(r)
	m, ok := s.model(name)
	if !ok {
		writeJSON(w, http.StatusNotFound, obj{"error": "model '" + name + "' not found"})
		return
	}
	show := obj{
		"capabilities": those(map[string]bool{
			"completion": true, "vision": m.takes(providers.Image), "audio": m.takes(providers.Audio), "tools": m.Tools, "thinking": m.Thinking,
		}),
		"model_info": obj{"general.architecture": "llama", "llama.context_length": m.Context},
	}
	if m.Cloud {
		show["remote_host"] = "https://cloud.invalid"
	}
	writeJSON(w, http.StatusOK, show)
}

func (m Model) takes(kind providers.Modality) bool { return slices.Contains(m.Input, kind) }

func those(flags map[string]bool) []string {
	names := []string{}
	for name, on := range flags {
		if on {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

// ollamaPull installs any model but "missing" as a vision model of two layers.
func (s *Server) ollamaPull(w http.ResponseWriter, r *http.Request) {
	name, f := askedModel(r), ollamaFormat{stream: &stream{w: w}}
	f.line(obj{"status": "pulling manifest"})
	if name == "missing" {
		f.fail("pull model manifest: file does not exist")
		return
	}
	for _, digest := range []string{"sha256:aa", "sha256:bb"} {
		for _, done := range []int{0, 500, 1000} {
			f.line(obj{"status": "pulling " + digest[7:], "digest": digest, "total": 1000, "completed": done})
		}
	}
	if _, ok := s.model(name); !ok {
		s.SetModels(append(s.Models(), Model{Name: name, Input: []providers.Modality{providers.Image}, Tools: true, Context: 32768})...)
	}
	f.line(obj{"status": "success"})
}

// load gives m its context, and reports whether that is all that req asks for.
func (s *Server) load(m Model, req *Request) bool {
	s.locked(func() {
		req.Window = min(cmp.Or(req.NumCtx, s.window), m.Context)
		s.loaded[m.Name] = req.Window
		if len(req.Messages) == 0 {
			s.loads = append(s.loads, *req)
		}
	})
	return len(req.Messages) == 0
}

type ollamaFormat struct {
	*stream
	generate bool // the older endpoint, which `ollama run` uses for one question
	model    string
}

func (f *ollamaFormat) decode(body node, r *Request) error {
	r.Model, r.Schema = body.at("model").str(), body.at("format").raw()
	f.model = r.Model
	options := body.at("options")
	r.NumCtx, r.MaxOutput, r.Temperature = options.at("num_ctx").int(), options.at("num_predict").int(), options.at("temperature").float()
	r.addFunctions(body)
	messages := body.at("messages").list()
	if f.generate {
		messages = []node{{obj{"role": "user", "content": body.at("prompt").v, "images": body.at("images").v}}}
	}
	for _, n := range messages {
		m := Message{Role: providers.Role(n.at("role").str()), Text: n.at("content").str(), Thinking: n.at("thinking").str(), CallID: n.at("tool_call_id").str()}
		for _, image := range n.at("images").list() {
			m.addMedia("", image.str(), "")
		}
		for _, call := range n.at("tool_calls").list() {
			m.addCall(call.at("id"), call.at("function", "name"), call.at("function", "arguments").raw())
		}
		r.add(m)
	}
	return nil
}

func (f *ollamaFormat) line(v obj) { f.write(append(marshal(v), '\n')) }

func (f *ollamaFormat) chunk(field string, value any) obj {
	message := obj{"role": "assistant", "content": "", field: value}
	chunk := obj{"model": f.model, "created_at": "2025-01-01T00:00:00Z", "done": false, "message": message}
	if f.generate {
		chunk["response"] = message["content"]
		delete(chunk, "message")
	}
	return chunk
}

func (f *ollamaFormat) refuse(status int, message string) {
	writeJSON(f.w, status, obj{"error": message})
}
func (f *ollamaFormat) overflow() string    { return "the input length exceeds the context length" }
func (f *ollamaFormat) text(text string)    { f.line(f.chunk("content", text)) }
func (f *ollamaFormat) fail(message string) { f.line(obj{"error": message}) }

func (f *ollamaFormat) begin(r Reply) {
	f.open("application/x-ndjson")
	if r.Thinking != "" {
		f.line(f.chunk("thinking", r.Thinking))
	}
}

func (f *ollamaFormat) end(r Reply) {
	for _, c := range r.Calls {
		f.line(f.chunk("tool_calls", arr{obj{"id": c.ID, "function": obj{"name": c.Name, "arguments": c.Arguments}}}))
	}
	last := f.chunk("content", "")
	last["done"], last["done_reason"] = true, r.stop("stop", "stop", "length")
	last["prompt_eval_count"], last["prompt_eval_cached_count"], last["eval_count"] = r.Usage.Input, r.Usage.CacheRead, r.Usage.Output
	f.line(last)
}
