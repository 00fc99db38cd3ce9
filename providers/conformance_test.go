package providers_test

import (
	"bytes"
	"context"
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	"gander/internal/testserver"
	"gander/providers"
)

func TestTextAndSettings(t *testing.T) {
	eachWire(t, func(t *testing.T, wire string, s *testserver.Server) {
		usage := providers.Usage{Input: 100, Output: 7, CacheRead: 60}
		s.Script(testserver.Reply{Chunks: []string{"Hé", "llo\n\n", "世界"}, Usage: usage}, testserver.Reply{Chunks: []string{"cut"}, Length: true})
		g := resolve(t, s.Config(wire), "test/text")
		const schema = `{"additionalProperties":false,"properties":{"a":{"type":"string"}},"type":"object"}`
		req := prompt(providers.Text("<a> & \"b\"\n"))
		req.System, req.Temperature, req.MaxOutput, req.Schema = "Be brief.", new(0.0), 300, []byte(schema)

		a := g.send(req)
		equal(t, "text", a.text, "Héllo\n\n世界")
		equal(t, "result", a.Result, providers.Result{Stop: providers.StopDone, Usage: usage})
		got := s.Requests()[0]
		equal(t, "request", []any{got.Wire, got.Model, got.System, got.Text(), got.Temperature, got.MaxOutput, string(got.Schema)},
			[]any{wire, "text", "Be brief.", "<a> & \"b\"\n", new(0.0), 300, schema})
		if !strings.Contains(fmt.Sprint(got.Header), testserver.Key) {
			t.Errorf("no key in %v", got.Header)
		}
		if (wire == "responses" || wire == "azure") && !bytes.Contains(got.Body, []byte(`"store":false`)) {
			t.Errorf("the service may store %s", got.Body)
		}
		if paths := s.Paths(); len(paths) > 3 {
			t.Errorf("one question took %q", paths)
		}
		equal(t, "stop", g.send(hello()).Stop, providers.StopLength)
	})
}

func TestEachInputArrivesOrIsRefused(t *testing.T) {
	inputs := []providers.Media{
		red,
		{Modality: providers.PDF, MediaType: "application/pdf", Name: "Q3 réport.v2.pdf", Data: []byte("%PDF-1.4 body")},
		{Modality: providers.Audio, MediaType: "audio/wav", Data: []byte("RIFF\x24\x00\x00\x00WAVEfmt ")},
		{Modality: providers.File, MediaType: "text/csv", Name: "a.csv", Data: []byte("a,b\n")},
	}
	carried := map[string]string{
		"ollama": "image audio", "openai": "image pdf audio", "responses": "image pdf file", "azure": "image pdf file",
		"anthropic": "image pdf", "gemini": "image pdf audio file", "bedrock": "image pdf audio file",
	}
	eachWire(t, func(t *testing.T, wire string, s *testserver.Server) {
		g := resolve(t, s.Config(wire), "test/omni")
		for _, in := range inputs {
			before := len(s.Requests())
			a := g.stream(t.Context(), prompt(providers.Text(" "), in))
			equal(t, "takes "+string(in.Modality), g.model.Takes(in.Modality), strings.Contains(carried[wire], string(in.Modality)))
			if !g.model.Takes(in.Modality) {
				failsWith(t, a.err, providers.ErrRefused, string(in.Modality))
				equal(t, "requests", len(s.Requests()), before)
				continue
			}
			if a.err != nil {
				t.Fatal(a.err)
			}
			got := s.Requests()[before].Last().Media[0]
			equal(t, "media", []any{got.Modality, got.Data}, []any{in.Modality, in.Data})
		}
		failsWith(t, resolve(t, s.Config(wire), "test/text").stream(t.Context(), prompt(red)).err, providers.ErrRefused, "test/text", "image")
	})
}

func TestToolsAndThinkingGoRoundTrip(t *testing.T) {
	eachWire(t, func(t *testing.T, wire string, s *testserver.Server) {
		s.Script(testserver.Reply{Thinking: "Hmm.", Signature: "c2ln", Chunks: []string{"Looking."}, Calls: []providers.ToolCall{
			{ID: "a", Name: "look", Arguments: []byte(`{"n":1}`)}, {ID: "b", Name: "look", Arguments: []byte(`{"n":2}`)},
		}})
		g := resolve(t, s.Config(wire), "test/omni")
		req := prompt(providers.Text("What is it?"), red)
		req.Tools, req.Effort = look, providers.EffortLow
		a := g.send(req)
		equal(t, "stop", a.Stop, providers.StopTools)
		equal(t, "thinking", partsOf[providers.Thinking](a.parts)[0].Text, "Hmm.")
		equal(t, "tools", s.Requests()[0].Tools, look)
		equal(t, "images in tool results", g.model.ToolImages, wire != "openai")

		withImage := toolResult("b", providers.Text("two"), blue)
		req.Messages = append(req.Messages, assistant(a.parts...), toolResult("a", providers.Text("one")), withImage)
		if !g.model.ToolImages {
			failsWith(t, g.stream(t.Context(), req).err, providers.ErrRefused, "from a tool")
			req.Messages[3] = toolResult("b", providers.Text("two"))
		}
		g.send(req)
		got := s.Requests()[1].Messages
		equal(t, "calls", fmt.Sprintf("%s", got[1].Calls), `[{a look {"n":1} } {b look {"n":2} }]`)
		equal(t, "results", []string{got[1].Text, got[2].CallID, got[2].Text, got[3].CallID, got[3].Text}, []string{"Looking.", "a", "one", "b", "two"})
		if g.model.ToolImages {
			equal(t, "tool's image", got[3].Images(), [][]byte{blue.Data})
		}
		if wire != "ollama" {
			equal(t, "signature", got[1].Signature, "c2ln")
		}
		if wire != "gemini" {
			equal(t, "thinking sent back", got[1].Thinking, "Hmm.")
		}
	})
}

func TestClaudeLosesThinkingWhenHistoryChanges(t *testing.T) {
	for _, wire := range []string{"anthropic", "bedrock"} {
		s := testserver.New(t)
		s.Script(testserver.Reply{Thinking: "Hmm.", Chunks: []string{"Red."}})
		g := resolve(t, s.Config(wire), "test/omni")
		reply := assistant(g.send(prompt(red)).parts...)
		history := func(first providers.Part) []providers.Message {
			return []providers.Message{user(first), reply, user(providers.Text("Sure?"))}
		}
		for name, req := range map[string]providers.Request{
			"nothing": {Messages: history(red)},
			"marker":  {Messages: history(providers.Text("[image: red]"))},
			"image":   {Messages: history(blue)},
			"system":  {Messages: history(red), System: "New."},
			"tools":   {Messages: history(red), Tools: look},
		} {
			g.send(req)
			got := s.Requests()[len(s.Requests())-1].Messages[1]
			equal(t, wire+" keeps thinking after a change of "+name, got.Signature != "", name == "nothing")
			equal(t, "text", got.Text, "Red.")
		}
	}
}

func TestGeneratedImages(t *testing.T) {
	eachWire(t, func(t *testing.T, wire string, s *testserver.Server) {
		g := resolve(t, s.Config(wire), "test/vision")
		if wire != "ollama" && wire != "anthropic" {
			s.Script(testserver.Reply{Images: [][]byte{blue.Data}})
			equal(t, "parts", g.send(hello()).parts, []providers.Part{blue})
		}
		g.send(providers.Request{Messages: []providers.Message{user(providers.Text("Draw")), assistant(providers.Text("Here."), blue), user(providers.Text("Again"))}})
		equal(t, "sent back", s.Requests()[len(s.Requests())-1].Images(), [][]byte{blue.Data})
	})
}

func TestCancelling(t *testing.T) {
	eachWire(t, func(t *testing.T, wire string, s *testserver.Server) {
		done := make(chan struct{})
		s.Script(testserver.Reply{Chunks: []string{"one", "two"}, Gate: make(chan struct{}), GateAfter: 1, Done: done})
		g := resolve(t, s.Config(wire), "test/text")
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		req := hello()
		req.Model = g.model
		_, err := g.provider.Stream(ctx, req, func(providers.Event) { cancel() })
		equal(t, "error", err, context.Canceled)
		<-done // the server saw the client leave
	})
}

func TestFailures(t *testing.T) {
	partial := []string{"so ", "far"}
	busy := testserver.Reply{Status: 429, RetryAfter: "0"}
	tests := []struct {
		name    string
		replies []testserver.Reply
		cause   error
		word    string
	}{
		{"401", []testserver.Reply{{Status: 401, Error: "Incorrect key " + testserver.Key + "\n\x1b[2J"}}, providers.ErrAuth, testserver.KeyEnv},
		{"400", []testserver.Reply{{Status: 400, Error: "odd field"}}, providers.ErrRefused, "odd field"},
		{"500", []testserver.Reply{{Status: 500, Error: strings.Repeat("long ", 1000)}}, providers.ErrRefused, "500"},
		{"429 for ever", []testserver.Reply{busy, busy, busy, busy}, providers.ErrBusy, "busy"},
		{"429 for an hour", []testserver.Reply{{Status: 429, RetryAfter: "3600"}}, providers.ErrBusy, "1h"},
		{"no credit", []testserver.Reply{{Status: 429, Error: "insufficient_quota"}}, providers.ErrRefused, "credit"},
		{"error in mid-stream", []testserver.Reply{{Chunks: partial, Error: "on fire " + testserver.Key}}, providers.ErrBroken, "on fire"},
		{"busy after output", []testserver.Reply{{Chunks: partial, Error: "Overloaded"}}, providers.ErrBusy, "Overloaded"},
		{"cut", []testserver.Reply{{Chunks: partial, Cut: true}}, providers.ErrBroken, ""},
		{"reset", []testserver.Reply{{Chunks: partial, Reset: true}}, providers.ErrBroken, ""},
		{"garbage", []testserver.Reply{{Chunks: partial, Garbage: true}}, providers.ErrBroken, ""},
		{"endless line", []testserver.Reply{{Chunks: partial, Endless: true}}, providers.ErrBroken, ""},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			eachWire(t, func(t *testing.T, wire string, s *testserver.Server) {
				s.Script(tt.replies...)
				a := resolve(t, s.Config(wire), "test/text").stream(t.Context(), hello())
				failsWith(t, a.err, tt.cause, tt.word)
				equal(t, "text", a.text, strings.Join(tt.replies[0].Chunks, ""))
				equal(t, "requests", len(s.Requests()), len(tt.replies))
			})
		})
	}
}

func TestOverflow(t *testing.T) {
	eachWire(t, func(t *testing.T, wire string, s *testserver.Server) {
		s.Handle(func(testserver.Request) testserver.Reply { return testserver.Reply{Overflow: true} })
		failsWith(t, resolve(t, s.Config(wire), "test/text").stream(t.Context(), hello()).err, providers.ErrOverflow)
	})
}

func TestStall(t *testing.T) {
	eachWire(t, func(t *testing.T, wire string, s *testserver.Server) {
		t.Parallel()
		s.Handle(func(testserver.Request) testserver.Reply {
			return testserver.Reply{Chunks: []string{"so far"}, Stall: true}
		})
		c, e := s.Config(wire), s.Endpoint(wire)
		e.Timeout = 1
		c.Providers["test"] = e
		failsWith(t, resolve(t, c, "test/text").stream(t.Context(), hello()).err, providers.ErrBroken, "stopped answering")
	})
}

func TestRateLimitIsRetriedVisibly(t *testing.T) {
	eachWire(t, func(t *testing.T, wire string, s *testserver.Server) {
		s.Script(testserver.Reply{Status: 429, RetryAfter: "0.02"}, testserver.Reply{Status: 503, RetryAfter: "0"}, testserver.Say("Done."))
		a := resolve(t, s.Config(wire), "test/text").send(hello())
		equal(t, "text", a.text, "Done.")
		equal(t, "retries", []any{len(a.retries), a.retries[0].Wait, a.retries[1].Attempt}, []any{2, 20 * time.Millisecond, 2})
	})
}

func TestListingFollowsPages(t *testing.T) {
	eachWire(t, func(t *testing.T, wire string, s *testserver.Server) {
		models, err := open(t, s.Config(wire)).Models(t.Context(), "test")
		var got []string
		for _, m := range models {
			got = append(got, fmt.Sprint(m.ID(), " ", m.Takes(providers.Image), " ", m.Context, " ", m.Local))
		}
		local := fmt.Sprint(wire == "ollama")
		equal(t, "error", err, nil)
		equal(t, "models", got, []string{"test/vision true 32768 " + local, "test/text false 32768 " + local, "test/omni true 32768 " + local})
	})
}

func TestServerDown(t *testing.T) {
	eachWire(t, func(t *testing.T, wire string, s *testserver.Server) {
		g, r := resolve(t, s.Config(wire), "test/text"), open(t, s.Config(wire))
		s.Close()
		failsWith(t, g.stream(t.Context(), hello()).err, providers.ErrUnreachable, s.URL)
		_, err := r.Models(t.Context(), "test")
		failsWith(t, err, providers.ErrUnreachable)
	})
}

// front puts a server before s, which passes on what handle does not answer.
func front(t *testing.T, s *testserver.Server, handle func(http.ResponseWriter, *http.Request) bool) string {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !handle(w, r) {
			s.ServeHTTP(w, r)
		}
	}))
	t.Cleanup(server.Close)
	return server.URL
}

func isChat(r *http.Request) bool { return r.Method == http.MethodPost && r.URL.Path != "/api/show" }

func TestServerWithOnlyTheChatEndpoint(t *testing.T) {
	for name, other := range map[string]http.HandlerFunc{
		"404":  http.NotFound,
		"junk": func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "<html>hello") },
		"odd":  func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, `{"data":[7,{"id":[]}],"models":3}`) },
	} {
		t.Run(name, func(t *testing.T) {
			eachWire(t, func(t *testing.T, wire string, s *testserver.Server) {
				e := s.Endpoint(wire)
				e.BaseURL = strings.Replace(e.BaseURL, s.URL, front(t, s, func(w http.ResponseWriter, r *http.Request) bool {
					if !isChat(r) {
						other(w, r)
					}
					return !isChat(r)
				}), 1)
				c := only(e)
				c.Getenv = s.Getenv
				g := resolve(t, c, "test/vision")
				equal(t, "input", g.model.Input, []providers.Modality{providers.Image})
				equal(t, "text", g.send(prompt(red)).text, "OK.")
			})
		})
	}
}

func TestRedirectGoesNowhereElse(t *testing.T) {
	eachWire(t, func(t *testing.T, wire string, s *testserver.Server) {
		elsewhere := testserver.New(t)
		c, e := s.Config(wire), s.Endpoint(wire)
		e.BaseURL = strings.Replace(e.BaseURL, s.URL, front(t, s, func(w http.ResponseWriter, r *http.Request) bool {
			if isChat(r) {
				http.Redirect(w, r, elsewhere.URL+r.URL.Path, http.StatusTemporaryRedirect)
			}
			return isChat(r)
		}), 1)
		c.Providers["test"] = e
		if a := resolve(t, c, "test/vision").stream(t.Context(), prompt(red)); a.err == nil {
			t.Error("no error")
		}
		equal(t, "requests elsewhere", elsewhere.Paths(), nil)
	})
}

func TestBedrockSignsWithStaticKeys(t *testing.T) {
	s := testserver.New(t)
	t.Setenv("AWS_BEARER_TOKEN_BEDROCK", "meant-for-the-built-in-provider")
	var signatures []string
	e := s.Endpoint("bedrock")
	e.APIKeyEnv, e.Region = "", "eu-west-3"
	e.BaseURL = front(t, s, func(_ http.ResponseWriter, r *http.Request) bool {
		signatures = append(signatures, r.Header.Get("Authorization"))
		return false
	})
	c := only(e)
	c.Getenv = func(name string) string {
		return map[string]string{"AWS_ACCESS_KEY_ID": "AKIDFAKE", "AWS_SECRET_ACCESS_KEY": testserver.Key}[name]
	}
	resolve(t, c, "test/text").send(hello())
	if _, err := open(t, c).Models(t.Context(), "test"); err != nil {
		t.Fatal(err)
	}
	equal(t, "requests", len(signatures), 4)
	for _, got := range signatures {
		if !strings.HasPrefix(got, "AWS4-HMAC-SHA256 Credential=AKIDFAKE/") || !strings.Contains(got, "/eu-west-3/bedrock/") {
			t.Errorf("signature = %q", got)
		}
	}
}

// For any history, the server (which enforces its service's rules) gets every
// word and image in order, in the same bytes each time.
func TestEncodersLoseNothing(t *testing.T) {
	eachWire(t, func(t *testing.T, wire string, s *testserver.Server) {
		g := resolve(t, s.Config(wire), "test/omni")
		g.send(hello()) // which loads the model
		for seed := range uint64(40) {
			req, words, images := randomPrompt(rand.New(rand.NewPCG(seed, 1)), g.model)
			untouched := fmt.Sprint(req)
			g.send(req)
			g.send(req)
			sent := s.Requests()[2*seed+1:]
			got := slices.DeleteFunc(strings.Fields(sent[0].Text()), func(w string) bool { return !strings.HasPrefix(w, "word") })
			equal(t, "words", got, words)
			equal(t, "images", sent[0].Images(), images)
			equal(t, "second body", string(sent[1].Body), string(sent[0].Body))
			equal(t, "the caller's request", fmt.Sprint(req), untouched)
			if t.Failed() {
				t.Fatal("seed", seed)
			}
		}
	})
}

func randomPrompt(r *rand.Rand, m providers.Model) (req providers.Request, words []string, images [][]byte) {
	word := func() providers.Part {
		words = append(words, fmt.Sprint("word", len(words)))
		return providers.Text(words[len(words)-1])
	}
	some := func(media bool) (parts []providers.Part) {
		for range r.IntN(4) {
			switch r.IntN(3) {
			case 0:
				parts = append(parts, providers.Text(" \n"[:r.IntN(3)]))
			case 1:
				parts = append(parts, word())
			default:
				if image := []providers.Media{red, blue}[r.IntN(2)]; media {
					parts, images = append(parts, image), append(images, image.Data)
				}
			}
		}
		return parts
	}
	if r.IntN(2) == 0 {
		req.Tools = look
	}
	for i := range r.IntN(8) {
		switch id := fmt.Sprint("functions.look:", i); r.IntN(4) {
		case 0:
			req.Messages = append(req.Messages, assistant(append([]providers.Part{providers.Thinking{Text: "unsigned"}}, some(false)...)...))
		case 1:
			arguments := []string{`{"z":1,"a":{"y":2,"b":3}}`, `"not an object"`, ""}[r.IntN(3)]
			req.Messages = append(req.Messages, assistant(providers.ToolCall{ID: id, Name: "look", Arguments: []byte(arguments)}), toolResult(id, some(m.ToolImages)...))
		default:
			req.Messages = append(req.Messages, user(some(true)...))
		}
	}
	req.Messages = append(req.Messages, user(word()))
	return req, words, images
}

func BenchmarkImageRequest(b *testing.B) {
	image := providers.Media{Modality: providers.Image, MediaType: "image/jpeg", Data: make([]byte, 500_000)}
	for _, wire := range testserver.Wires {
		b.Run(wire, func(b *testing.B) {
			s := testserver.New(b)
			g := resolve(b, s.Config(wire), "test/vision")
			best := time.Hour
			for b.Loop() {
				start := time.Now()
				g.send(prompt(providers.Text("What is this?"), image))
				best = min(best, s.Requests()[len(s.Requests())-1].At.Sub(start))
			}
			b.ReportMetric(float64(best.Microseconds()), "µs-to-server")
		})
	}
}
