package mcp

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"image"
	"image/png"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"gander/attach"
	"gander/internal/testenv"
	"gander/providers"
	"gander/session"
	"gander/store"
)

// TestMain makes the test binary an MCP server when it is started as one.
func TestMain(m *testing.M) {
	switch os.Getenv("TEST_MCP_SERVER") {
	case "":
		os.Exit(m.Run())
	case "serve":
		fmt.Fprintln(os.Stderr, "server chatter")
		_ = newServer().Run(context.Background(), &sdk.StdioTransport{})
	case "hang":
		time.Sleep(time.Hour)
	default:
		fmt.Fprintln(os.Stderr, "missing library")
		os.Exit(3)
	}
}

func child(name, behaviour string) Server {
	return Server{Name: name, Command: []string{os.Args[0]}, Env: map[string]string{"TEST_MCP_SERVER": behaviour}}
}

func text(s string) []sdk.Content { return []sdk.Content{&sdk.TextContent{Text: s}} }

func newServer() *sdk.Server {
	server := sdk.NewServer(&sdk.Implementation{Name: "test", Version: "1"}, nil)
	add := func(name string, run func(context.Context, *sdk.CallToolRequest) sdk.CallToolResult) {
		server.AddTool(&sdk.Tool{Name: name, InputSchema: json.RawMessage(`{"type":"object"}`)},
			func(ctx context.Context, req *sdk.CallToolRequest) (*sdk.CallToolResult, error) {
				return new(run(ctx, req)), nil
			})
	}
	say := func(name string, words func(*sdk.CallToolRequest) string) {
		add(name, func(_ context.Context, req *sdk.CallToolRequest) sdk.CallToolResult {
			return sdk.CallToolResult{Content: text(words(req))}
		})
	}
	arguments := func(req *sdk.CallToolRequest) string { return string(req.Params.Arguments) }
	say("say.back", arguments)
	say("env", func(*sdk.CallToolRequest) string { return strings.Join(os.Environ(), "\n") })
	say("pid", func(*sdk.CallToolRequest) string { return fmt.Sprint(os.Getpid()) })
	say("die", func(*sdk.CallToolRequest) string {
		deaths, _ := os.ReadFile(os.Getenv("TEST_MCP_DEATHS"))
		_ = os.WriteFile(os.Getenv("TEST_MCP_DEATHS"), append(deaths, 'x'), 0o600)
		os.Exit(1)
		return ""
	})
	say("grow", func(*sdk.CallToolRequest) string { say("grown", arguments); return "done" })
	add("stall", func(ctx context.Context, _ *sdk.CallToolRequest) sdk.CallToolResult {
		<-ctx.Done()
		return sdk.CallToolResult{}
	})
	add("fail", func(context.Context, *sdk.CallToolRequest) sdk.CallToolResult {
		return sdk.CallToolResult{IsError: true, Content: text("no such page")}
	})
	add("media", func(context.Context, *sdk.CallToolRequest) sdk.CallToolResult {
		var picture bytes.Buffer
		_ = png.Encode(&picture, image.NewGray(image.Rect(0, 0, 40, 30)))
		wav := "RIFF\x64\x1f\x00\x00WAVEfmt \x10\x00\x00\x00\x01\x00\x01\x00\x40\x1f\x00\x00\x40\x1f\x00\x00\x01\x00\x08\x00data\x40\x1f\x00\x00"
		return sdk.CallToolResult{Content: []sdk.Content{
			&sdk.ImageContent{MIMEType: "image/png", Data: picture.Bytes()},
			&sdk.ImageContent{MIMEType: "image/png", Data: picture.Bytes()[:40]},
			&sdk.AudioContent{MIMEType: "audio/wav", Data: append([]byte(wav), make([]byte, 8000)...)},
			&sdk.EmbeddedResource{Resource: &sdk.ResourceContents{URI: "file:///../notes.txt", Text: "a note"}},
			&sdk.ResourceLink{Name: "more", URI: "test://more"},
		}}
	})
	return server
}

// start returns a pool that has settled, and the problems that it reports.
func start(t *testing.T, servers ...Server) (*Pool, <-chan string) {
	t.Helper()
	problems := make(chan string, len(servers))
	pool := Start(servers, Options{Report: func(problem string) { problems <- problem }})
	t.Cleanup(pool.Close)
	pool.Wait(t.Context())
	return pool, problems
}

func find(t *testing.T, pool *Pool, name string) (session.Tool, bool) {
	tools, _ := pool.Tools(t.Context(), nil)
	i := slices.IndexFunc(tools, func(tool session.Tool) bool { return tool.Name == name })
	if i < 0 {
		return session.Tool{}, false
	}
	return tools[i], true
}

func call(t *testing.T, pool *Pool, name, arguments string) (session.Input, error) {
	t.Helper()
	tool, ok := find(t, pool, name)
	if !ok {
		t.Fatalf("no tool %s: %+v", name, pool.Wait(t.Context()))
	}
	return tool.Run(t.Context(), &session.Call{Arguments: json.RawMessage(arguments)})
}

// overHTTP serves only requests that carry the right token.
func overHTTP(t *testing.T) Server {
	server := newServer()
	handler := sdk.NewStreamableHTTPHandler(func(*http.Request) *sdk.Server { return server }, nil)
	web := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "Bearer t$ken" {
			http.Error(w, "who are you?", http.StatusUnauthorized)
			return
		}
		handler.ServeHTTP(w, r)
	}))
	t.Cleanup(web.Close)
	t.Setenv("TEST_TOKEN", "t$ken")
	return Server{Name: "web", URL: web.URL, Headers: map[string]string{"Authorization": "Bearer ${TEST_TOKEN}"}}
}

func TestBothTransports(t *testing.T) {
	for _, server := range []Server{child("local", "serve"), overHTTP(t)} {
		t.Run(server.Name, func(t *testing.T) {
			server.Approve = []string{"say.back"}
			pool, _ := start(t, server)
			const arguments = `{"id":9007199254740993}`
			if out, err := call(t, pool, "say_back", arguments); err != nil || out.Text != arguments {
				t.Errorf("say.back gave %q, %v", out.Text, err)
			}
			approved, _ := find(t, pool, "say_back")
			if other, _ := find(t, pool, "media"); approved.Confirm || !other.Confirm {
				t.Error("only the approved tool may run without asking")
			}
			if string(approved.Schema) != `{"properties":{},"type":"object"}` {
				t.Errorf("schema %s", approved.Schema)
			}
			if _, err := call(t, pool, "fail", "{}"); err == nil || err.Error() != "no such page" {
				t.Errorf("fail gave %v", err)
			}

			out, err := call(t, pool, "media", "{}")
			var files []string
			for _, a := range out.Attachments {
				files = append(files, string(a.File.Info().Kind)+": "+a.File.Name())
			}
			if want := []string{"image: image from media", "audio: audio from media", "text: notes.txt"}; err != nil || !slices.Equal(files, want) {
				t.Errorf("media gave %q, %v", files, err)
			}
			if !strings.Contains(out.Text, "[left out: image from media") || !strings.Contains(out.Text, "[link: more] test://more") {
				t.Errorf("media said %q", out.Text)
			}

			if _, err := call(t, pool, "grow", "{}"); err != nil {
				t.Fatal(err)
			}
			eventually(t, "the new tool is offered", func() bool { _, ok := find(t, pool, "grown"); return ok })
		})
	}
}

func eventually(t *testing.T, what string, done func() bool) {
	t.Helper()
	giveUp := time.After(20 * time.Second)
	for poll := time.Tick(5 * time.Millisecond); !done(); {
		select {
		case <-poll:
		case <-giveUp:
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}

func TestAServerGetsNoKeys(t *testing.T) {
	for _, name := range []string{"OPENAI_API_KEY", "AWS_SECRET_ACCESS_KEY", "WORK_KEY", "GANDER_PASSPHRASE"} {
		t.Setenv(name, "fake-secret")
	}
	t.Setenv("ITS_OWN", "wanted")
	server := child("local", "serve")
	server.Env["PASSED"] = "${ITS_OWN}"
	pool, _ := start(t, server)
	out, err := call(t, pool, "env", "{}")
	if err != nil || strings.Contains(out.Text, "fake-secret") || !strings.Contains(out.Text, "PASSED=wanted") || !strings.Contains(out.Text, "PATH=") {
		t.Errorf("got %q, %v", out.Text, err)
	}
}

func TestABrokenServerIsReportedAndTheOthersWork(t *testing.T) {
	hanging, unset, refused, moved := child("hanging", "hang"), child("unset", "serve"), overHTTP(t), overHTTP(t)
	hanging.Timeout, unset.Env["KEY"], refused.Headers = 100*time.Millisecond, "${TEST_NOT_SET}", nil
	redirect := httptest.NewServer(http.RedirectHandler(moved.URL, http.StatusTemporaryRedirect))
	defer redirect.Close()
	moved.Name, moved.URL = "moved", redirect.URL+"?token=fake-secret"
	pool, problems := start(t, child("dead", "crash"), hanging, unset, refused, moved,
		Server{Name: "absent", Command: []string{"gander-no-such-server"}}, child("good", "serve"))

	var lines []string
	for len(problems) > 0 {
		lines = append(lines, <-problems)
	}
	reported := strings.Join(lines, "\n")
	for _, want := range []string{"dead could not start", "hanging did not answer within 100ms", "TEST_NOT_SET, which is not set",
		"web could not start", "redirects to another server", "absent could not start"} {
		if !strings.Contains(reported, want) {
			t.Errorf("%q is not in\n%s", want, reported)
		}
	}
	if log := pool.Wait(t.Context())[0].Log; log != "missing library" || strings.Contains(reported, log) || strings.Contains(reported, "fake-secret") {
		t.Errorf("log %q, reports:\n%s", log, reported)
	}
	if _, err := call(t, pool, "pid", "{}"); err != nil {
		t.Error(err)
	}
}

func TestToolsDoesNotWaitForAServer(t *testing.T) {
	pool := Start([]Server{child("hanging", "hang")}, Options{Report: func(p string) { t.Errorf("closing is no problem: %s", p) }})
	defer pool.Close()
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	if tools, err := pool.Tools(t.Context(), nil); len(tools) > 0 || err != nil || !pool.Wait(ended)[0].Starting {
		t.Errorf("got %v, %v", tools, err)
	}
}

func TestAServerThatDiesIsStartedAgainByTheNextCall(t *testing.T) {
	server, deaths := child("frail", "serve"), filepath.Join(t.TempDir(), "deaths")
	server.Env["TEST_MCP_DEATHS"] = deaths
	pool, problems := start(t, server)
	pids := map[string]bool{}
	for round := 1; round <= 3; round++ {
		if _, err := call(t, pool, "die", "{}"); err == nil || !strings.Contains(err.Error(), "may have had its effect") {
			t.Fatalf("the fatal call gave %v", err)
		}
		out, err := call(t, pool, "pid", "{}")
		if pids[out.Text] = true; err != nil || len(pids) != round {
			t.Fatalf("the next call gave %q, %v", out.Text, err)
		}
		if problem := <-problems; !strings.Contains(problem, "frail stopped") {
			t.Error(problem)
		}
		if noted, _ := os.ReadFile(deaths); len(noted) != round {
			t.Fatalf("%d fatal calls ran %d times", round, len(noted))
		}
	}
}

// restartable serves sessions that forget ends, and refuses everything while down.
func restartable(t *testing.T) (server Server, down *atomic.Bool, forget func()) {
	var handler atomic.Pointer[sdk.StreamableHTTPHandler]
	forget = func() {
		fresh := newServer()
		handler.Store(sdk.NewStreamableHTTPHandler(func(*http.Request) *sdk.Server { return fresh }, nil))
	}
	forget()
	down = new(atomic.Bool)
	web := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if down.Load() {
			http.Error(w, "closed", http.StatusForbidden)
			return
		}
		handler.Load().ServeHTTP(w, r)
	}))
	t.Cleanup(web.Close)
	return Server{Name: "web", URL: web.URL}, down, forget
}

func TestASessionThatTheServerForgotIsMadeAgain(t *testing.T) {
	server, _, forget := restartable(t)
	pool, _ := start(t, server)
	forget()
	_, _ = call(t, pool, "pid", "{}") // which may be how the client finds out
	if _, err := call(t, pool, "pid", "{}"); err != nil {
		t.Error(err)
	}
}

func TestAServerThatCouldNotStartIsTriedAgainAfterARest(t *testing.T) {
	server, down, _ := restartable(t)
	down.Store(true)
	pool, problems := start(t, server)
	<-problems
	l := pool.links[0]
	retry := func(after time.Duration) (tried bool) {
		before := l.current()
		l.mu.Lock()
		l.retryAt = time.Now().Add(rest - after)
		l.mu.Unlock()
		find(t, pool, "pid")
		pool.Wait(t.Context())
		return l.current() != before
	}
	if retry(0) || !retry(2*rest) || len(problems) > 0 {
		t.Errorf("want one more try, after the rest, and no new report; got %d", len(problems))
	}
	down.Store(false)
	retry(2 * rest)
	if _, err := call(t, pool, "pid", "{}"); err != nil {
		t.Error(err)
	}
}

func TestErrorsLeaveOutTheSecretsInAURL(t *testing.T) {
	web := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		http.Redirect(w, r, "http://"+r.Host+r.URL.String(), http.StatusTemporaryRedirect)
	}))
	defer web.Close()
	host := strings.TrimPrefix(web.URL, "http://")
	_, problems := start(t, Server{Name: "web", URL: "http://secret-user@" + host + "/s/secret-path/mcp?key=secret-query"})
	if problem := <-problems; strings.Contains(problem, "secret") || !strings.Contains(problem, host) {
		t.Error(problem)
	}
}

func TestACallThatHangsEnds(t *testing.T) {
	server := overHTTP(t)
	server.Timeout = time.Second
	pool, _ := start(t, server)
	if _, err := call(t, pool, "stall", "{}"); err == nil || !strings.Contains(err.Error(), "did not answer within 1s") {
		t.Errorf("got %v", err)
	}
	if _, err := call(t, pool, "pid", "{}"); err != nil {
		t.Errorf("the next call: %v", err)
	}
}

func TestNamesAreValidDistinctAndStable(t *testing.T) {
	valid := regexp.MustCompile(`^[a-zA-Z][\w-]{0,63}$`)
	pieces := []string{"a", "a_b", ".", "/", "é", "9", "-", "", "look_again", "camera", strings.Repeat("x", 70)}
	random := rand.New(rand.NewPCG(1, 2))
	word := func() string { return pieces[random.IntN(len(pieces))] + pieces[random.IntN(len(pieces))] }
	for range 50 {
		n, owners := newNames([]string{"camera"}), map[string]toolID{"camera": {server: "gander"}, "look_again": {server: "gander"}}
		var tools []toolID
		for range 40 {
			tools = slices.Insert(tools, random.IntN(len(tools)+1), toolID{word(), word()})
			for i, name := range n.assign(tools) {
				if owner, known := owners[name]; !valid.MatchString(name) || known && owner != tools[i] {
					t.Fatalf("%+v is called %q, as %+v was", tools[i], name, owner)
				}
				owners[name] = tools[i]
			}
		}
	}
	got := newNames(nil).assign([]toolID{{"a", "x.y"}, {"a", "find"}, {"b", "find"}, {"b", "x_y"}})
	if want := []string{"a_x_y", "find", "b_find", "x_y"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

// caller is a model that calls one tool, and keeps the prompt that follows.
type caller struct {
	providers.Provider
	tool   string
	prompt []providers.Message
}

func (c *caller) Default(context.Context) (string, error) { return "test/caller", nil }

func (*caller) SelfHosted(string) bool { return false }

func (c *caller) Resolve(context.Context, string) (providers.Provider, providers.Model, error) {
	return c, providers.Model{Provider: "test", Name: "caller", Tools: true, Context: 100_000, Input: []providers.Modality{providers.Image}}, nil
}

func (c *caller) Stream(_ context.Context, req providers.Request, emit func(providers.Event)) (providers.Result, error) {
	if c.prompt = req.Messages; len(req.Messages) == 1 {
		emit(providers.ToolCall{ID: "1", Name: c.tool, Arguments: json.RawMessage("{}")})
		return providers.Result{Stop: providers.StopTools}, nil
	}
	emit(providers.Text("Seen."))
	return providers.Result{Stop: providers.StopDone}, nil
}

// imagesSeen runs a turn in which the model calls tool, and counts the images
// in its next prompt.
func imagesSeen(t *testing.T, pool *Pool, tool string) (images int) {
	t.Helper()
	db, err := store.OpenMemory()
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	model := &caller{tool: tool}
	c := session.New(session.Options{Store: db, Models: model, BeforeTurn: pool.Tools}).Start(store.Settings{})
	if _, err := c.Send(t.Context(), session.Input{Text: "Go"}, session.Watcher{}); err != nil {
		t.Fatal(err)
	}
	for _, m := range model.prompt {
		for _, part := range m.Parts {
			if media, ok := part.(providers.Media); ok && attach.Sniff(media.Data) == attach.KindImage {
				images++
			}
		}
	}
	return images
}

func TestAnImageReachesAModelThatCannotTakeTheRest(t *testing.T) {
	server := child("local", "serve")
	server.Approve = []string{"*"}
	pool, _ := start(t, server)
	if images := imagesSeen(t, pool, "media"); images != 1 {
		t.Errorf("the model saw %d images", images)
	}
}

func TestTheReferenceServer(t *testing.T) {
	pool, _ := start(t, Server{Name: "everything", Command: []string{testenv.Program(t, "mcp-server-everything")}, Approve: []string{"get-tiny-image"}})
	if out, err := call(t, pool, "get-sum", `{"a":2,"b":40}`); err != nil || !strings.Contains(out.Text, "42") {
		t.Errorf("get-sum gave %q, %v", out.Text, err)
	}
	if out, err := call(t, pool, "get-resource-reference", `{}`); err != nil || len(out.Attachments) != 1 {
		t.Errorf("get-resource-reference gave %+v, %v", out, err)
	}
	if out, err := call(t, pool, "get-resource-links", `{"count":2}`); err != nil || len(out.Attachments) > 0 || strings.Count(out.Text, "[link: ") != 2 {
		t.Errorf("get-resource-links gave %+v, %v", out, err)
	}
	if images := imagesSeen(t, pool, "get-tiny-image"); images != 1 {
		t.Errorf("the model saw %d images", images)
	}
}
