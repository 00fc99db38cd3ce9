package providers_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"

	"gander/internal/testenv"
	"gander/internal/testserver"
	"gander/providers"
	"gander/providers/registry"
)

func env(pairs ...string) func(string) string {
	return func(name string) string {
		for i := 0; i < len(pairs); i += 2 {
			if pairs[i] == name {
				return pairs[i+1]
			}
		}
		return ""
	}
}

func TestBadConfig(t *testing.T) {
	for want, c := range map[string]registry.Config{
		"no known type":   only(registry.Endpoint{Type: "opnai"}),
		"base_url is not": only(registry.Endpoint{Type: "openai", BaseURL: "localhost:8000"}),
		"Keep one":        only(registry.Endpoint{Type: "openai", APIKeyEnv: "A", APIKeyCommand: []string{"b"}}),
		"not the name":    only(registry.Endpoint{Type: "openai", APIKeyEnv: testserver.Key}),
		"slashes":         {Providers: map[string]registry.Endpoint{"a/b": {Type: "openai"}}},
		`"video"`:         {Models: map[string]registry.Override{"a": {Input: []providers.Modality{"video"}}}},
		"negative":        {Models: map[string]registry.Override{"a": {Images: -1}}},
	} {
		if _, err := registry.New(c); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), testserver.Key) {
			t.Errorf("error = %v, want %q", err, want)
		}
	}
}

func TestBadNames(t *testing.T) {
	r := open(t, registry.Config{Getenv: env("OLLAMA_HOST", "host:port")})
	for id, want := range map[string]struct {
		cause error
		word  string
	}{
		"llava":       {providers.ErrNoModel, "ollama/llava"},
		"":            {providers.ErrNoModel, "gander models"},
		"openai/":     {providers.ErrNoModel, "openai/NAME"},
		"opnai/x":     {providers.ErrNoModel, "openai"},
		"openai/x":    {providers.ErrAuth, "OPENAI_API_KEY"},
		"anthropic/x": {providers.ErrAuth, "ANTHROPIC_API_KEY"},
		"azure/x":     {providers.ErrUnreachable, "AZURE_OPENAI_ENDPOINT"},
		"ollama/x":    {providers.ErrUnreachable, "OLLAMA_HOST"},
	} {
		_, _, err := r.Resolve(t.Context(), id)
		failsWith(t, err, want.cause, want.word)
	}
}

func TestNamesAndAddresses(t *testing.T) {
	r := open(t, registry.Config{
		Providers: map[string]registry.Endpoint{"work": {Type: "vllm", BaseURL: "https://me:secret@llm.test?key=secret"}, "lmstudio": {}},
		Getenv:    env("GEMINI_API_KEY", "k", "OPENAI_BASE_URL", "http://gw.test/v1/chat/completions", "AWS_REGION", "eu-west-3"),
	})
	equal(t, "names", r.Names(), []string{"ollama", "lmstudio", "work", "openai", "gemini", "echo"})
	for name, want := range map[string]string{
		"work": "https://llm.test/v1", "openai": "http://gw.test/v1", "ollama": "http://127.0.0.1:11434",
		"bedrock": "https://bedrock-runtime.eu-west-3.amazonaws.com", "echo": "", "absent": "",
	} {
		equal(t, name, r.Address(name), want)
	}
}

func TestKeyGoesOnlyToItsProvider(t *testing.T) {
	var pairs []string
	for _, name := range []string{"OPENAI_API_KEY", "OPENAI_ORG_ID", "ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "GEMINI_API_KEY", "OLLAMA_API_KEY", "AZURE_OPENAI_API_KEY", "AWS_BEARER_TOKEN_BEDROCK"} {
		t.Setenv(name, "not-yours")
		pairs = append(pairs, name, "not-yours")
	}
	eachWire(t, func(t *testing.T, wire string, s *testserver.Server) {
		e := s.Endpoint(wire)
		e.APIKeyEnv = ""
		c := only(e)
		c.Getenv = env(append(pairs, "AWS_ACCESS_KEY_ID", "AKIDFAKE", "AWS_SECRET_ACCESS_KEY", "fake")...)
		resolve(t, c, "test/text").send(hello())
		if header := fmt.Sprint(s.Requests()[0].Header); strings.Contains(header, "not-yours") {
			t.Errorf("header = %s", header)
		}
	})
}

func TestUsualVariables(t *testing.T) {
	for _, tt := range []struct{ name, address, path, key, header, want string }{
		{"ollama", "OLLAMA_HOST", "", "OLLAMA_API_KEY", "Authorization", "Bearer key"},
		{"openai", "OPENAI_BASE_URL", "/v1/", "OPENAI_API_KEY", "Authorization", "Bearer key"},
		{"anthropic", "ANTHROPIC_BASE_URL", "", "ANTHROPIC_API_KEY", "X-Api-Key", "key"},
		{"anthropic", "ANTHROPIC_BASE_URL", "/v1", "ANTHROPIC_AUTH_TOKEN", "Authorization", "Bearer key"},
		{"gemini", "GOOGLE_GEMINI_BASE_URL", "/v1beta", "GEMINI_API_KEY", "X-Goog-Api-Key", "key"},
		{"azure", "AZURE_OPENAI_ENDPOINT", "/openai/deployments/x?api-version=1", "AZURE_OPENAI_API_KEY", "Api-Key", "key"},
		{"bedrock", "AWS_ENDPOINT_URL_BEDROCK_RUNTIME", "", "AWS_BEARER_TOKEN_BEDROCK", "Authorization", "Bearer key"},
	} {
		s := testserver.New(t)
		resolve(t, registry.Config{Getenv: env(tt.address, s.URL+tt.path, tt.key, "key\r\n")}, tt.name+"/text").send(hello())
		got := s.Requests()[0]
		equal(t, tt.key, []string{got.Wire, got.Header.Get(tt.header)}, []string{tt.name, tt.want})
	}
}

func TestKeyCommand(t *testing.T) {
	sh, s := testenv.Program(t, "sh"), testserver.New(t)
	e := s.Endpoint("openai")
	// Each run prints a longer key, and then a note.
	e.APIKeyEnv, e.APIKeyCommand = "", []string{sh, "-c", `printf x >> "$0"; printf 'key-%s\r\nnote\n' "$(cat "$0")"`, t.TempDir() + "/runs"}
	s.Script(testserver.Say("one"), testserver.Reply{Status: 401})
	g := resolve(t, only(e), "test/text")
	g.send(hello())
	g.send(hello())
	var keys []string
	for _, r := range s.Requests() {
		keys = append(keys, r.Header.Get("Authorization"))
	}
	equal(t, "keys", keys, []string{"Bearer key-x", "Bearer key-x", "Bearer key-xx"})

	e.APIKeyCommand = []string{sh, "-c", "echo " + testserver.Key + "; exit 3"}
	_, _, err := open(t, only(e)).Resolve(t.Context(), "test/text")
	failsWith(t, err, providers.ErrAuth, "api_key_command", "3")
}

func TestOverrides(t *testing.T) {
	s := testserver.New(t)
	c, e := s.Config("openai"), s.Endpoint("openai")
	e.Local = new(true)
	c.Providers["test"] = e
	c.Models = map[string]registry.Override{
		"test/":     {Context: 1000, ImageTokens: 5, InputPrice: new(2.0), Input: []providers.Modality{"Text", "PDF"}},
		"Test/Vis":  {Context: 2000, Tools: new(false)},
		"test/text": {Input: []providers.Modality{}},
	}
	m := resolve(t, c, "test/vision").model
	equal(t, "model", []any{m.Context, m.Tools, m.Tokens.Image, m.Price.CacheRead, m.Input, m.Local}, []any{2000, false, 5, 2.0, []providers.Modality{providers.PDF}, true})
	equal(t, "input", resolve(t, c, "test/text").model.Input, nil)
}

func TestServerIsAskedOnce(t *testing.T) {
	s := testserver.New(t)
	r := open(t, s.Config("ollama"))
	var group sync.WaitGroup
	for range 16 {
		group.Go(func() {
			_, _, err := r.Resolve(t.Context(), "test/vision")
			equal(t, "error", err, nil)
		})
	}
	group.Wait()
	equal(t, "requests", s.Paths(), []string{"POST /api/show"})
}

func TestDefault(t *testing.T) {
	s, gateway := testserver.New(t), testserver.New(t)
	choose := func(pairs ...string) (string, error) {
		return open(t, registry.Config{Getenv: env(append(pairs, "OLLAMA_HOST", s.URL)...)}).Default(t.Context())
	}
	chooses := func(want string, pairs ...string) {
		t.Helper()
		got, err := choose(pairs...)
		equal(t, "default", fmt.Sprint(got, " ", err), want+" <nil>")
	}
	sees := []providers.Modality{providers.Image}
	cloud, text := testserver.Model{Name: "cloud", Input: sees, Cloud: true}, testserver.Model{Name: "text"}
	s.SetModels(cloud, text, testserver.Model{Name: "eyes:2b", Input: sees})
	chooses("ollama/eyes:2b", "OPENAI_API_KEY", "k", "OPENAI_BASE_URL", gateway.URL+"/v1")
	s.SetModels(cloud, text)
	chooses("ollama/text")
	s.SetModels()
	chooses("openai/vision", "OPENAI_BASE_URL", gateway.URL+"/v1")
	_, err := choose()
	failsWith(t, err, providers.ErrNoModel, "pull")
	s.Close()
	_, err = choose()
	failsWith(t, err, providers.ErrUnreachable, "ollama serve")
}

func TestCompatibleServers(t *testing.T) {
	for _, tt := range []struct {
		kind, name string
		answers    map[string]string
		want       string // input, context, local, input price
	}{
		{"openai", "new", nil, "[image] 32768 false 0"},
		{"openai", "gpt-4", nil, "[] 8192 false 0"},
		{"openai", "gpt-4o", nil, "[image pdf] 128000 false 0"},
		{"llamacpp", "gpt-4o", map[string]string{"/props": `{"modalities":{"audio":true},"default_generation_settings":{"n_ctx":512}}`}, "[audio] 512 true 0"},
		{"openai", "m", map[string]string{"/v1/models": `{"data":[{"id":"m","owned_by":"vllm","max_model_len":9000}]}`}, "[image] 9000 false 0"},
		{"openai", "m", map[string]string{
			"/v1/models":     `{"data":[{"id":"m","owned_by":"organization_owner"}]}`,
			"/api/v1/models": `{"models":[{"key":"m","capabilities":{"vision":false},"loaded_instances":[{"config":{"context_length":7000}}]}]}`,
		}, "[] 7000 true 0"},
		{"litellm", "m", map[string]string{
			"/model/info": `{"data":[{"model_name":"m","model_info":{"max_input_tokens":200,"supports_vision":true,"supports_pdf_input":true,"input_cost_per_token":2e-6}}]}`,
		}, "[image pdf] 200 false 2"},
		{"lmstudio", "m:2", map[string]string{
			"/api/v1/models": `{"models":[{"key":"m","loaded_instances":[{"id":"m","config":{"context_length":7000}},{"id":"m:2","config":{"context_length":900}}]}]}`,
		}, "[] 900 true 0"},
		{"openrouter", "a/b:free", map[string]string{
			"/v1/models": `{"data":[{"id":"a/b:free","context_length":300,"architecture":{"input_modalities":["text","audio"]},"pricing":{"prompt":"0.000004"}}]}`,
		}, "[audio] 300 false 4"},
	} {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { fmt.Fprint(w, tt.answers[r.URL.Path]) }))
		m := resolve(t, only(registry.Endpoint{Type: tt.kind, BaseURL: server.URL + "/v1"}), "test/"+tt.name).model
		server.Close()
		equal(t, tt.kind+" "+tt.name, fmt.Sprint(m.Input, m.Context, m.Local, m.Price.Input), tt.want)
	}
}

func TestLiteLLMSaysWhetherAModelTakesTools(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, `{"data":[{"model_name":"no","model_info":{"supports_function_calling":false}},{"model_name":"unsaid","model_info":{"supports_function_calling":null}}]}`)
	}))
	defer server.Close()
	for name, want := range map[string]bool{"no": false, "unsaid": true} {
		m := resolve(t, only(registry.Endpoint{Type: "litellm", BaseURL: server.URL}), "test/"+name).model
		equal(t, name, []bool{m.Tools, m.ToolsAssumed}, []bool{want, want})
	}
}

func TestDescribingNeedsNoKey(t *testing.T) {
	s := testserver.New(t)
	for wire, name := range map[string]string{"responses": "gpt-4o", "azure": "gpt-4o", "anthropic": "claude-sonnet-5", "gemini": "gemini-2.5-pro"} {
		r := open(t, only(s.Endpoint(wire)))
		m, err := r.Describe(t.Context(), "test/"+name)
		equal(t, wire, []any{m.Takes(providers.PDF), err}, []any{true, nil})
		_, _, err = r.Resolve(t.Context(), "test/"+name)
		failsWith(t, err, providers.ErrAuth, testserver.KeyEnv)
	}
	equal(t, "requests", s.Paths(), nil)
}

func TestSelfHosted(t *testing.T) {
	r := open(t, registry.Config{Getenv: env(), Providers: map[string]registry.Endpoint{
		"box": {Type: "ollama", BaseURL: "box.test"}, "mine": {Type: "vllm", Local: new(true)},
	}})
	for id, want := range map[string]bool{"ollama/a": true, "box/a": true, "llamacpp/a": true, "mine/a": true, "litellm/a": false, "openai/a": false, "echo": false, "": false} {
		equal(t, id, r.SelfHosted(id), want)
	}
}

func TestEcho(t *testing.T) {
	g := resolve(t, registry.Config{Getenv: env()}, "echo")
	a := g.send(providers.Request{Messages: []providers.Message{user(blue), assistant(providers.Text("…")), user(providers.Text("What is this?"), red)}})
	for _, want := range []string{"not a model", "What is this?", fmt.Sprintf("image, image/png, %d B, 64×48", len(red.Data)), "Attachments still in them: 1"} {
		if !strings.Contains(a.text, want) {
			t.Errorf("%q lacks %q", a.text, want)
		}
	}
	equal(t, "local", g.model.Local, true)
}
