package providers_test

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	neturl "net/url"
	"path"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/ollama/ollama/api"

	"gander/internal/realserver"
	"gander/providers"
	"gander/providers/registry"
)

func realConfig(url, wire string) registry.Config {
	return only(registry.Endpoint{Type: wire, BaseURL: url + "/v1"})
}

// seesImages is what must hold of a real vision model on any wire.
func seesImages(t *testing.T, g target) {
	equal(t, "input", g.model.Input, []providers.Modality{providers.Image})
	equal(t, "local", g.model.Local, true)
	req := prompt(providers.Text("What is this?"), red)
	req.System = "Be brief."
	a := g.send(req)
	equal(t, "reply", a.text, "I see red.")
	if a.Stop != providers.StopDone || a.Usage.Input == 0 || a.Usage.Output == 0 {
		t.Errorf("result = %+v", a.Result)
	}
	req.Messages = append(req.Messages, assistant(providers.Text(a.text)), user(blue))
	equal(t, "second reply", g.send(req).text, "I see red and blue.")

	req = hello()
	req.MaxOutput = 1
	if a := g.send(req); a.text != "I see no image." {
		equal(t, "stop", a.Stop, providers.StopLength)
	}

	// A tool's image goes where the model says that it will arrive.
	req = hello()
	req.Tools = look
	req.Messages = append(req.Messages, assistant(providers.ToolCall{ID: "a", Name: "look", Arguments: []byte(`{"n":1}`)}))
	if g.model.ToolImages {
		req.Messages = append(req.Messages, toolResult("a", blue))
	} else {
		req.Messages = append(req.Messages, toolResult("a", providers.Text("See below.")), user(blue))
	}
	equal(t, "reply to a tool's image", g.send(req).text, "I see blue.")
}

func TestRealLlama(t *testing.T) {
	url := realserver.Llama(t)
	for _, wire := range []string{"openai", "responses", "anthropic", "llamacpp"} {
		t.Run(wire, func(t *testing.T) {
			g := resolve(t, realConfig(url, wire), "test/any-name")
			equal(t, "context and tool images", []any{g.model.Context, g.model.ToolImages}, []any{4096, false})
			seesImages(t, g)
			failsWith(t, g.stream(t.Context(), prompt(providers.Text(strings.Repeat("x", 5000)))).err, providers.ErrOverflow)
		})
	}
}

func TestRealOllama(t *testing.T) {
	url := realserver.Ollama(t)
	for _, wire := range []string{"ollama", "openai", "responses", "anthropic"} {
		t.Run(wire, func(t *testing.T) {
			g := resolve(t, realConfig(url, wire), "test/tiny-native")
			equal(t, "tool images", g.model.ToolImages, wire != "openai")
			seesImages(t, g)
			equal(t, "a text model's input", resolve(t, realConfig(url, wire), "test/tiny-text").model.Input, nil)
		})
	}
	c := realConfig(url, "ollama")

	t.Run("image tags stay text", func(t *testing.T) {
		g := resolve(t, c, "test/tiny-native")
		equal(t, "reply", g.send(prompt(providers.Text("[img-0] [img]"))).text, "I see no image.")
		equal(t, "reply", g.send(prompt(providers.Text("[img-7] [img] [img]"), red)).text, "I see red.")
	})
	t.Run("context grows", func(t *testing.T) {
		long := func(n int) providers.Request {
			return providers.Request{Messages: []providers.Message{user(red), assistant(providers.Text("Red.")), user(providers.Text(strings.Repeat("x", n)))}}
		}
		limited := realConfig(url, "ollama")
		limited.Models = map[string]registry.Override{"test/": {Context: 6000}}
		g := resolve(t, limited, "test/tiny-native")
		a := g.send(long(4200)) // with no estimate, so that the server must object
		if a.text != "I see red." || a.Usage.Input < 4200 {
			t.Errorf("reply = %q after %d tokens", a.text, a.Usage.Input)
		}
		failsWith(t, g.stream(t.Context(), long(6100)).err, providers.ErrOverflow)

		// A later run relies on this not being rounded.
		running, err := api.NewClient(&neturl.URL{Scheme: "http", Host: strings.TrimPrefix(url, "http://")}, http.DefaultClient).ListRunning(t.Context())
		if err != nil || !slices.ContainsFunc(running.Models, func(m api.ProcessModelResponse) bool { return m.ContextLength == 5999 }) {
			t.Errorf("running = %+v, %v", running, err)
		}
	})
	t.Run("cancel", func(t *testing.T) {
		g := resolve(t, c, "test/tiny-endless")
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		req := prompt(red)
		req.Model = g.model
		equal(t, "preload", g.provider.(providers.Preloader).Preload(ctx, req), nil)
		short := req
		short.MaxOutput = 20
		equal(t, "stop", g.send(short).Stop, providers.StopLength)
		// This comes last: Ollama 0.24 may never answer for this model again, if a
		// client leaves while it has a chunk waiting to be written.
		_, err := g.provider.Stream(ctx, req, func(providers.Event) { cancel() })
		equal(t, "error", err, context.Canceled)
	})
	t.Run("missing model", func(t *testing.T) {
		_, _, err := open(t, c).Resolve(t.Context(), "test/absent")
		failsWith(t, err, providers.ErrNoModel, "models pull test/absent")
	})
	t.Run("pull", func(t *testing.T) {
		name := "test/" + stubRegistry(t) + "/library/"
		var last providers.Progress
		equal(t, "error", open(t, c).Pull(t.Context(), name+"stub", func(p providers.Progress) { last = p }), nil)
		if last.Status != "success" || last.Total == 0 || last.Done != last.Total {
			t.Errorf("last progress = %+v", last)
		}
		failsWith(t, open(t, c).Pull(t.Context(), name+"absent", func(providers.Progress) {}), providers.ErrNoModel)
	})
}

// stubRegistry serves the model library/stub, and returns its host and port.
func stubRegistry(t *testing.T) string {
	blobs := map[string]string{}
	layer := func(mediaType, data string) map[string]any {
		digest := fmt.Sprintf("sha256:%x", sha256.Sum256([]byte(data)))
		blobs[digest] = data
		return map[string]any{"mediaType": mediaType, "digest": digest, "size": len(data)}
	}
	manifest := map[string]any{
		"schemaVersion": 2,
		"config":        layer("application/vnd.docker.container.image.v1+json", "{}"),
		"layers":        []any{layer("application/vnd.ollama.image.license", strings.Repeat("free ", 1000))},
	}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if blob, ok := blobs[path.Base(r.URL.Path)]; ok {
			w.Header().Set("Location", "http://"+r.Host+r.URL.Path)
			http.ServeContent(w, r, "", time.Time{}, strings.NewReader(blob))
		} else if r.URL.Path == "/v2/library/stub/manifests/latest" {
			_ = json.NewEncoder(w).Encode(manifest)
		} else {
			http.NotFound(w, r)
		}
	}))
	t.Cleanup(server.Close)
	return server.Listener.Addr().String()
}
