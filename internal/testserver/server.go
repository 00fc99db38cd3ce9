// Package testserver is a scripted model service on loopback. One server speaks
// every wire format, so a test is written once and run for each of [Wires]:
//
//	s := testserver.New(t)
//	s.Script(testserver.Say("Hello", " there"))
//	r, err := registry.New(s.Config(wire))
//	provider, model, err := r.Resolve(ctx, "test/vision")
//	...
//	got := s.Requests()[0].Images()
//
// It shares no code with the encoders that it checks.
package testserver

import (
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"gander/providers"
	"gander/providers/registry"
)

// Wires names every wire format, as an endpoint's type does.
var Wires = []string{"ollama", "openai", "responses", "azure", "anthropic", "gemini", "bedrock"}

const (
	// Key is the fake key that [Server.Endpoint] expects in the variable KeyEnv.
	Key    = "fake-key-0123456789"
	KeyEnv = "GANDER_TEST_KEY"
	// Provider is the provider's name in [Server.Config].
	Provider = "test"
)

// Model is a model that the server has. It starts with three, of 32,768 tokens
// each: "vision" (images, tools), "text" (tools) and "omni" (everything that
// the wire format can carry, tools, thinking).
type Model struct {
	Name            string
	Input           []providers.Modality
	Tools, Thinking bool
	Context         int
	Cloud           bool   // for Ollama
	Base            string // for Azure: the model that is deployed under Name
}

// Server is a running test server.
type Server struct {
	URL string

	http   *httptest.Server
	closed chan struct{}
	close  func()

	mu       sync.Mutex
	models   []Model
	script   []Reply
	handler  func(Request) Reply
	requests []Request
	loads    []Request
	paths    []string
	window   int
	loaded   map[string]int
}

// New starts a server that stops with the test.
func New(tb testing.TB) *Server {
	s := Start()
	tb.Cleanup(s.Close)
	return s
}

// Start starts a server that the caller must close.
func Start() *Server {
	everything := []providers.Modality{providers.Image, providers.PDF, providers.Audio, providers.File}
	s := &Server{closed: make(chan struct{}), window: 4096, loaded: map[string]int{}, models: []Model{
		{Name: "vision", Input: everything[:1], Tools: true, Context: 32768},
		{Name: "text", Tools: true, Context: 32768},
		{Name: "omni", Input: everything, Tools: true, Thinking: true, Context: 32768},
	}}
	mux := http.NewServeMux()
	s.routeOllama(mux)
	s.routeOpenAI(mux)
	s.routeAnthropic(mux)
	s.routeGemini(mux)
	s.routeBedrock(mux)
	s.http = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.locked(func() { s.paths = append(s.paths, r.Method+" "+r.URL.Path) })
		mux.ServeHTTP(w, r)
	}))
	s.URL = s.http.URL
	s.close = sync.OnceFunc(func() {
		close(s.closed)
		s.http.Close()
	})
	return s
}

// ServeHTTP answers as the server does, for a test's own server that handles
// some requests itself.
func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	s.http.Config.Handler.ServeHTTP(w, r)
}

// Close stops the server, and ends any reply that is being held.
func (s *Server) Close() { s.close() }

func (s *Server) locked(f func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	f()
}

// Endpoint is this server as a provider of one wire format.
func (s *Server) Endpoint(wire string) registry.Endpoint {
	e := registry.Endpoint{Type: wire, BaseURL: s.URL, APIKeyEnv: KeyEnv}
	if wire == "openai" || wire == "responses" {
		e.BaseURL += "/v1"
	}
	return e
}

// Getenv is an environment that holds only the key and Ollama's address, so
// that nothing reaches a real Ollama.
func (s *Server) Getenv(name string) string {
	return map[string]string{KeyEnv: Key, "OLLAMA_HOST": s.URL}[name]
}

// Config has this server as the provider "test". Where a wire format cannot
// describe its models, overrides do, so call it after changing the models.
func (s *Server) Config(wire string) registry.Config {
	c := registry.Config{Providers: map[string]registry.Endpoint{Provider: s.Endpoint(wire)}, Models: map[string]registry.Override{}, Getenv: s.Getenv}
	carries, mute := map[string][]providers.Modality{
		"responses": {providers.Image, providers.PDF, providers.File},
		"azure":     {providers.Image, providers.PDF, providers.File},
		"gemini":    {providers.Image, providers.PDF, providers.Audio, providers.File},
		"bedrock":   {providers.Image, providers.PDF, providers.Audio, providers.File},
	}[wire]
	for _, m := range s.Models() {
		if mute {
			input := slices.DeleteFunc(append([]providers.Modality{}, m.Input...), func(k providers.Modality) bool { return !slices.Contains(carries, k) })
			c.Models[Provider+"/"+m.Name] = registry.Override{Input: input, Tools: &m.Tools, Thinking: &m.Thinking, ToolImages: new(true), Context: m.Context}
		}
	}
	return c
}

// Models returns the server's models.
func (s *Server) Models() (models []Model) {
	s.locked(func() { models = slices.Clone(s.models) })
	return models
}

// SetModels replaces the server's models.
func (s *Server) SetModels(models ...Model) { s.locked(func() { s.models = slices.Clone(models) }) }

// SetContext sets the context size of every model.
func (s *Server) SetContext(tokens int) {
	s.locked(func() {
		for i := range s.models {
			s.models[i].Context = tokens
		}
	})
}

// SetWindow sets the context that Ollama allocates unasked. It starts at 4,096.
func (s *Server) SetWindow(tokens int) { s.locked(func() { s.window = tokens }) }

// Load has Ollama hold a model with some context, as another client would.
func (s *Server) Load(name string, window int) { s.locked(func() { s.loaded[name] = window }) }

// Unload makes Ollama let go of its models, as it does when they are idle.
func (s *Server) Unload() { s.locked(func() { clear(s.loaded) }) }

func (s *Server) model(name string) (Model, bool) {
	for _, m := range s.Models() {
		if m.Name == strings.TrimSuffix(name, ":latest") {
			return m, true
		}
	}
	return Model{}, false
}

// Script queues replies, one for each chat request. When none is left, the
// function given to Handle answers, and without one the reply is "OK.".
func (s *Server) Script(replies ...Reply) {
	s.locked(func() { s.script = append(s.script, replies...) })
}

// Handle sets the function that answers once the script has run out. It may be
// called from several goroutines at once.
func (s *Server) Handle(f func(Request) Reply) { s.locked(func() { s.handler = f }) }

// Requests returns the chat requests so far. Each is recorded before its reply begins.
func (s *Server) Requests() (requests []Request) {
	s.locked(func() { requests = slices.Clone(s.requests) })
	return requests
}

// Loads returns the requests with no messages, which make Ollama load a model.
func (s *Server) Loads() (loads []Request) {
	s.locked(func() { loads = slices.Clone(s.loads) })
	return loads
}

// Paths returns the method and path of every HTTP request so far.
func (s *Server) Paths() (paths []string) {
	s.locked(func() { paths = slices.Clone(s.paths) })
	return paths
}

// chat serves one wire format's chat endpoint.
func (s *Server) chat(wire string, newFormat func(*stream) format) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		req := Request{Wire: wire, Body: body, Header: r.Header, At: time.Now()}
		req.Model, _, _ = strings.Cut(r.PathValue("model"), ":stream")
		out := &stream{w: w, gone: r.Context().Done(), closed: s.closed}
		f := newFormat(out)
		if err := req.decode(f); err != nil {
			f.refuse(http.StatusBadRequest, err.Error())
			return
		}
		m, ok := s.model(req.Model)
		if !ok {
			f.refuse(http.StatusNotFound, "model '"+req.Model+"' not found")
			return
		}
		if wire == "ollama" && s.load(m, &req) {
			f.begin(Reply{})
			f.end(Reply{})
			return
		}
		out.play(f, s.next(req))
	}
}

func (s *Server) next(req Request) Reply {
	answer := func(Request) Reply { return Say("OK.") }
	s.locked(func() {
		s.requests = append(s.requests, req)
		if len(s.script) > 0 {
			reply := s.script[0]
			s.script, answer = s.script[1:], func(Request) Reply { return reply }
		} else if s.handler != nil {
			answer = s.handler
		}
	})
	return answer(req)
}
