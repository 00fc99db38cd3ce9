package providers_test

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"gander/internal/testserver"
	"gander/providers"
	"gander/providers/registry"
)

func TestOddChatReplies(t *testing.T) {
	delta := func(d string) string { return `data: {"choices":[{"delta":` + d + "}]}\n" }
	const (
		done  = "\ndata: [DONE]\n\n"
		calls = `{"tool_calls":[{"function":{"name":"a","arguments":{"n":1}}},{"function":{"name":"b","arguments":"{\"n\":2}"}}]}`
	)
	hi := delta(`{"content":"hi"}`)
	for name, tt := range map[string]struct{ body, want string }{
		"no reason":      {hi + done, "hi done 0"},
		"no end":         {hi + "\n", "hi broken"},
		"only an end":    {done, " broken"},
		"one newline":    {hi + hi + done[1:], "hihi done 0"},
		"split data":     {"data: {\"choices\":\ndata: [{\"delta\":{\"content\":\"hi\"}}]}\n" + done, "hi done 0"},
		"parts":          {delta(`{"content":[{"type":"text","text":"h"},{"type":"other","text":"x"},{"type":"text","text":"i"}]}`) + done, "hi done 0"},
		"null":           {delta(`{"content":null}`) + hi + done, "hi done 0"},
		"object":         {delta(`{"tool_calls":[{"function":{"name":"a","arguments":{"n":1}}}]}`) + done, `a{"n":1} tools 0`},
		"repeated":       {hi + `data: {"choices":[{"message":{"content":"hi"}}]}` + done, "hi done 0"},
		"plain":          {"\n{\n\n \"choices\": [{\"message\": {\"content\": \"hi\"}}],\n \"usage\": {\"prompt_tokens\": 7}\n}\n", "hi done 7"},
		"plain, length":  {`{"choices":[{"delta":{},"message":{"content":"hi"},"finish_reason":"length"}]}`, "hi length 0"},
		"plain, calls":   {`{"choices":[{"message":` + calls + `}]}`, `a{"n":1}b{"n":2} tools 0`},
		"plain, cut":     {`{"choices":[{"message":{"content":"hi"}}`, " broken"},
		"deep":           {hi + "data: " + strings.Repeat("[", 20<<20) + done, "hi broken"},
		"plain, error":   {`{"error":{"message":"boom"}}`, " broken"},
		"plain, no chat": {`{"status":"ok"}`, " broken"},
	} {
		t.Run(name, func(t *testing.T) {
			server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, tt.body) }))
			defer server.Close()
			a := resolve(t, only(registry.Endpoint{Type: "openai", BaseURL: server.URL}), "test/m").stream(t.Context(), hello())
			got, end := a.text, fmt.Sprint(a.Stop, " ", a.Usage.Input)
			for _, call := range partsOf[providers.ToolCall](a.parts) {
				got += call.Name + string(call.Arguments)
			}
			if a.err != nil {
				failsWith(t, a.err, providers.ErrBroken)
				end = "broken"
			}
			equal(t, "reply", got+" "+end, tt.want)
		})
	}
}

func TestLeadingThinkTags(t *testing.T) {
	for _, wire := range []string{"openai", "ollama"} {
		s := testserver.New(t)
		s.Script(testserver.Say("<th", "ink>hmm</", "think>\n\nanswer"), testserver.Say("<"))
		g := resolve(t, s.Config(wire), "test/text")
		equal(t, wire, g.send(hello()).parts, []providers.Part{providers.Thinking{Text: "hmm"}, providers.Text("answer")})
		equal(t, wire, g.send(hello()).text, "<")
	}
}

// refusal is the answer to any request that holds a word.
type refusal struct {
	word   string
	status int
	body   string
}

// picky is a chat server that lists no models, and counts what it refuses.
func picky(t *testing.T, s *testserver.Server, refusals ...refusal) (registry.Config, *atomic.Int32) {
	count := new(atomic.Int32)
	return only(registry.Endpoint{Type: "openai", BaseURL: front(t, s, func(w http.ResponseWriter, r *http.Request) bool {
		body, _ := io.ReadAll(r.Body)
		r.Body = io.NopCloser(bytes.NewReader(body))
		for _, no := range refusals {
			if strings.Contains(string(body), no.word) {
				count.Add(1)
				http.Error(w, no.body, no.status)
				return true
			}
		}
		return !isChat(r)
	}) + "/v1"}), count
}

func TestRefusedExtrasAreLeftOut(t *testing.T) {
	vllm := refusal{`"tool`, 400, `{"message":"\"auto\" tool choice requires --enable-auto-tool-choice and --tool-call-parser to be set"}`}
	strict := refusal{"stream_options", 400, `{"error":{"message":"Unrecognized request argument: stream_options"}}`}
	for name, refusals := range map[string][]refusal{
		"vLLM":          {vllm},
		"llama.cpp":     {{`"tool`, 500, `{"error":{"code":500,"message":"tools param requires --jinja flag"}}`}},
		"old llama.cpp": {{`"tool`, 500, `{"error":{"code":500,"message":"Unsupported param: tools"}}`}},
		"OpenRouter":    {{`"tool`, 404, `{"error":{"message":"No endpoints found that support tool use","code":404}}`}},
		"LiteLLM":       {{`"tool`, 400, `{"error":{"message":"x does not support parameters: ['tools'], for model=m"}}`}},
		"strict":        {strict},
		"validator":     {{"stream_options", 422, `{"detail":[{"loc":["body","stream_options"],"msg":"Extra inputs are not permitted"}]}`}},
		"both":          {strict, vllm},
	} {
		t.Run(name, func(t *testing.T) {
			s := testserver.New(t)
			c, refused := picky(t, s, refusals...)
			g := resolve(t, c, "test/vision")
			req := providers.Request{Tools: look, Messages: []providers.Message{
				user(red), assistant(providers.ToolCall{ID: "c", Name: "look", Arguments: []byte("{}")}), toolResult("c", providers.Text("a barn")),
			}}
			equal(t, "text", g.send(req).text, "OK.")
			equal(t, "refused at first", refused.Swap(0) > 0, true)
			equal(t, "text", g.send(req).text, "OK.")
			equal(t, "refused again", refused.Load(), 0)
			sent := s.Requests()[1]
			equal(t, "images", len(sent.Images()), 1)
			equal(t, "result kept", bytes.Contains(sent.Body, []byte("a barn")), true)
			equal(t, "caller's history", req.Messages[2].Role, providers.RoleTool)
		})
	}
}

func TestToolsAreKeptUnlessTheyWereAGuess(t *testing.T) {
	s := testserver.New(t)
	req := hello()
	req.Tools = look
	c, _ := picky(t, s, refusal{`"tools"`, 400, "m does not support tools"})
	c.Models = map[string]registry.Override{"test/vision": {Tools: new(true)}}
	for _, id := range []string{"test/vision", "test/gpt-4o"} {
		failsWith(t, resolve(t, c, id).stream(t.Context(), req).err, providers.ErrRefused, "`tools = false`", id)
	}
	s.Script(testserver.Reply{Status: 400, Error: "m does not support tools"})
	failsWith(t, resolve(t, s.Config("openai"), "test/vision").stream(t.Context(), req).err, providers.ErrRefused, "`tools = false`")

	// Neither a fault in one tool nor a refusal that outlasts the tools turns them off.
	c, _ = picky(t, s, refusal{"One", 400, "unsupported keyword in tools[0]"}, refusal{"Two", 400, "toolbox-7b does not support this"})
	g := resolve(t, c, "test/vision")
	for _, req.System = range []string{"One", "Two"} {
		failsWith(t, g.stream(t.Context(), req).err, providers.ErrRefused, "Change the message")
	}
	req.System = ""
	g.send(req)
	equal(t, "tools", len(s.Requests()[1].Tools), 1)
}

func BenchmarkChatStream(b *testing.B) {
	const chunk = `data: {"id":"chatcmpl-1","object":"chat.completion.chunk","created":1,"model":"m","choices":[{"index":0,"delta":{"content":"word"},"finish_reason":null}],"usage":null}` + "\n\n"
	body := []byte(strings.Repeat(chunk, 10000) + "data: [DONE]\n\n")
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(body) }))
	defer server.Close()
	g := resolve(b, only(registry.Endpoint{Type: "openai", BaseURL: server.URL}), "test/m")
	req := hello()
	req.Model = g.model
	for b.Loop() {
		if _, err := g.provider.Stream(b.Context(), req, func(providers.Event) {}); err != nil {
			b.Fatal(err)
		}
	}
}
