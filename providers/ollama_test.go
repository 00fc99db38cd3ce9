package providers_test

import (
	"bytes"
	"cmp"
	"fmt"
	"math/rand/v2"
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
		{"it rises and stays", 4096, 131072, 0, []int{100, 3500, 100, 20000, 100}, []int{0, 8191, 8191, 32767, 32767}, 32768},
		{"not past 32k", 4096, 131072, 0, []int{32500}, []int{32767}, 32768},
		{"unless configured", 4096, 131072, 100000, []int{40000, 90000}, []int{65535, 99999}, 100000},
		{"nor past the model's maximum", 4096, 6000, 100000, []int{5000}, []int{5999}, 6000},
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
	equal(t, "context", second.model.Context, 65535)
	equal(t, "num_ctx", numCtxs(s.Requests()), []int{65535, 65535, 65535})
	equal(t, "loads", len(s.Loads()), loads)
}

func TestOllamaLoadsOnceAtMostForEachLaterRun(t *testing.T) {
	for _, configured := range []int{0, 20000} {
		s := testserver.New(t)
		s.SetContext(131072)
		c := s.Config("ollama")
		c.Models["test/"] = registry.Override{Context: configured}
		for _, tokens := range []int{5000, 5000, 18000, 18000, 5000} {
			resolve(t, c, "test/text").send(sized(tokens))
		}
		top := cmp.Or(configured, 32768) - 1
		equal(t, "num_ctx", numCtxs(s.Requests()), []int{8191, 8191, top, top, top})
		equal(t, "loads to see the server's setting", len(s.Loads()), 1)
	}
}

// Whatever other clients and earlier runs left loaded.
func TestOllamaNeverRunsBelowItsOwnSetting(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, own := range []int{4096, 10000, 32768, 65536} {
		s := testserver.New(t)
		s.SetContext(131072)
		s.SetWindow(own)
		g := resolve(t, s.Config("ollama"), "test/text")
		for range 150 {
			switch random.IntN(5) {
			case 0:
				s.Load("text", 2048<<random.IntN(5))
			case 1:
				s.Unload()
			case 2:
				g = resolve(t, s.Config("ollama"), "test/text")
			default:
				tokens := random.IntN(30000) >> random.IntN(6)
				g.send(sized(tokens))
				requests := s.Requests()
				if got := requests[len(requests)-1].Window; got < max(own, tokens) || got > max(own, 32768) {
					t.Fatalf("%d tokens ran with %d, where the server's setting is %d", tokens, got, own)
				}
			}
		}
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
	equal(t, "num_ctx", numCtxs(s.Requests()), []int{0, 16383, 16383, 32767})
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
