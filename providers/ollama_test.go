package providers_test

import (
	"bytes"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"gander/internal/testserver"
	"gander/providers"
	"gander/providers/ollama"
	"gander/providers/registry"
)

func sized(tokens int) providers.Request {
	req := hello()
	req.Tokens = tokens
	return req
}

func numCtxs(requests []testserver.Request) (sizes []int) {
	for _, r := range requests {
		sizes = append(sizes, r.NumCtx)
	}
	return sizes
}

func TestOllamaContextLadder(t *testing.T) {
	tests := []struct {
		name                     string
		own, maximum, configured int
		prompts, want            []int // a num_ctx of zero is none
		ceiling                  int
	}{
		{"small prompts leave it alone", 4096, 131072, 0, []int{100}, []int{0}, 32768},
		{"it rises and stays", 4096, 131072, 0, []int{100, 3500, 100, 20000, 100}, []int{0, 8192, 8192, 32768, 32768}, 32768},
		{"not past 32k", 4096, 131072, 0, []int{32500}, []int{32768}, 32768},
		{"unless configured", 4096, 131072, 100000, []int{40000, 90000}, []int{65536, 100000}, 100000},
		{"nor past the model's maximum", 4096, 6000, 100000, []int{5000}, []int{6000}, 6000},
		{"never below the server's own", 65536, 131072, 0, []int{5000, 30000}, []int{0, 0}, 32768},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			s := testserver.New(t)
			s.SetWindow(tt.own)
			s.SetContext(tt.maximum)
			c := s.Config("ollama")
			c.Models["test/"] = registry.Override{Context: tt.configured}
			g := resolve(t, c, "test/text")
			equal(t, "context", g.model.Context, tt.ceiling)
			for _, tokens := range tt.prompts {
				g.send(sized(tokens))
			}
			equal(t, "num_ctx", numCtxs(s.Requests()), tt.want)
			for _, r := range append(s.Requests(), s.Loads()...) {
				if !bytes.Contains(r.Body, []byte(`"truncate":false,"shift":false`)) {
					t.Errorf("Ollama may cut %s", r.Body)
				}
			}
		})
	}
}

func TestOllamaKeepsWhatIsLoaded(t *testing.T) {
	s := testserver.New(t)
	s.SetContext(131072)
	first := s.Config("ollama")
	first.Models["test/"] = registry.Override{Context: 65536}
	resolve(t, first, "test/text").send(sized(50000))

	second := resolve(t, s.Config("ollama"), "test/text")
	loads := len(s.Loads())
	second.send(sized(50000))
	second.send(hello())
	equal(t, "context", second.model.Context, 65536)
	equal(t, "num_ctx", numCtxs(s.Requests()), []int{65536, 65536, 65536})
	equal(t, "loads", len(s.Loads()), loads)
}

func TestOllamaAfterAClientWithLessContext(t *testing.T) {
	for name, tt := range map[string]struct{ prompts, want []int }{
		"short":          {[]int{100, 5000}, []int{65536, 65536}},
		"longer than it": {[]int{10000, 100}, []int{65536, 65536}},
		"until outgrown": {[]int{5000, 10000, 100}, []int{8192, 65536, 65536}},
	} {
		s := testserver.New(t)
		s.SetContext(131072)
		resolve(t, s.Config("ollama"), "test/text").send(sized(5000)) // which loads it with 8,192
		s.SetWindow(65536)
		g := resolve(t, s.Config("ollama"), "test/text")
		var got []int
		for i, tokens := range tt.prompts {
			g.send(sized(tokens))
			got = append(got, s.Requests()[i+1].Window)
		}
		equal(t, name, got, tt.want)
	}
}

func TestOllamaReturnsToItsOwnSetting(t *testing.T) {
	s := testserver.New(t)
	s.SetContext(131072)
	s.SetWindow(65536)
	g := resolve(t, s.Config("ollama"), "test/text")
	g.send(hello())
	g.send(hello())
	s.Unload()
	g.send(hello())
	for _, r := range s.Requests() {
		equal(t, "context", r.Window, 65536)
	}
}

func TestOllamaClimbsOnOverflow(t *testing.T) {
	s := testserver.New(t)
	s.SetContext(131072)
	s.Handle(func(r testserver.Request) testserver.Reply {
		return testserver.Reply{Overflow: len(r.Text()) > r.Window}
	})
	g := resolve(t, s.Config("ollama"), "test/text")
	g.send(prompt(providers.Text(strings.Repeat("x", 10000))))
	failsWith(t, g.stream(t.Context(), prompt(providers.Text(strings.Repeat("x", 40000)))).err, providers.ErrOverflow)
	equal(t, "num_ctx", numCtxs(s.Requests()), []int{0, 16384, 16384, 32768})
}

func TestOllamaPreloadsAsItWillAsk(t *testing.T) {
	s := testserver.New(t)
	g := resolve(t, s.Config("ollama"), "test/vision")
	req := sized(9000)
	req.Model, req.System = g.model, "private"
	equal(t, "error", g.provider.(providers.Preloader).Preload(t.Context(), req), nil)
	g.send(req)
	last := s.Loads()[len(s.Loads())-1]
	equal(t, "load", []any{last.NumCtx, last.System}, []any{s.Requests()[0].NumCtx, ""})
}

func TestOllamaCloudModelsAreRemote(t *testing.T) {
	s := testserver.New(t)
	s.SetModels(testserver.Model{Name: "alias", Cloud: true, Context: 262144}, testserver.Model{Name: "big:120b-cloud", Context: 262144})
	for _, id := range []string{"test/alias", "test/big:120b-cloud"} {
		g := resolve(t, s.Config("ollama"), id)
		g.send(sized(100000))
		equal(t, id, []any{g.model.Local, g.model.Context}, []any{false, 262144})
	}
	equal(t, "num_ctx", numCtxs(s.Requests()), []int{0, 0})
}

func TestOllamaIsNotSentImagesThatItWouldDrop(t *testing.T) {
	s := testserver.New(t)
	c := s.Config("ollama")
	c.Models["test/"] = registry.Override{Input: []providers.Modality{providers.Image}}
	failsWith(t, resolve(t, c, "test/text").stream(t.Context(), prompt(red)).err, providers.ErrRefused, "image")
	equal(t, "requests", len(s.Requests()), 0)
}

func TestOllamaDefaultIsStable(t *testing.T) {
	s := testserver.New(t)
	const early, late = "2026-01-01T00:00:00.1Z", "2026-01-01T00:00:00.2Z"
	for _, tt := range [][]any{{"vision", early, "omni", early}, {"omni", early, "vision", early}, {"vision", early, "omni", late}} {
		address := front(t, s, func(w http.ResponseWriter, r *http.Request) bool {
			if r.URL.Path == "/api/tags" {
				fmt.Fprintf(w, `{"models":[{"name":%q,"modified_at":%q},{"name":%q,"modified_at":%q}]}`, tt...)
			}
			return r.URL.Path == "/api/tags"
		})
		got, err := open(t, registry.Config{Getenv: env("OLLAMA_HOST", address)}).Default(t.Context())
		equal(t, "default", fmt.Sprint(got, " ", err), "ollama/omni <nil>")
	}
}

func TestOllamaPull(t *testing.T) {
	s := testserver.New(t)
	r := open(t, registry.Config{Getenv: s.Getenv})
	_, _, err := r.Resolve(t.Context(), "ollama/someone/new")
	failsWith(t, err, providers.ErrNoModel, "pull")
	var last providers.Progress
	equal(t, "error", r.Pull(t.Context(), "someone/new", func(p providers.Progress) { last = p }), nil)
	equal(t, "progress", last, providers.Progress{Status: "success", Done: 2000, Total: 2000})
	_, _, err = r.Resolve(t.Context(), "ollama/someone/new")
	equal(t, "error", err, nil)
	failsWith(t, r.Pull(t.Context(), "ollama/missing", func(providers.Progress) {}), providers.ErrNoModel)
	failsWith(t, r.Pull(t.Context(), "echo/x", func(providers.Progress) {}), providers.ErrRefused)
}

func TestOllamaHost(t *testing.T) {
	for text, want := range map[string]string{
		"":                      "http://127.0.0.1:11434",
		"0.0.0.0":               "http://127.0.0.1:11434",
		":8000":                 "http://127.0.0.1:8000",
		"::":                    "http://[::1]:11434",
		"[::1]":                 "http://[::1]:11434",
		` "box.test:1" `:        "http://box.test:1",
		"http://box.test":       "http://box.test",
		"https://box.test/a/v1": "https://box.test/a",
	} {
		got, err := ollama.ParseHost(text)
		equal(t, text, fmt.Sprint(got, err), want+" <nil>")
	}
}
