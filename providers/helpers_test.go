package providers_test

import (
	"bytes"
	"context"
	"errors"
	"image"
	"image/color"
	"image/draw"
	"image/png"
	"reflect"
	"strings"
	"testing"

	"gander/internal/testserver"
	"gander/providers"
	"gander/providers/registry"
)

// target is a resolved model.
type target struct {
	t        testing.TB
	provider providers.Provider
	model    providers.Model
}

func resolve(tb testing.TB, c registry.Config, id string) target {
	tb.Helper()
	provider, model, err := open(tb, c).Resolve(tb.Context(), id)
	if err != nil {
		tb.Fatal(err)
	}
	return target{tb, provider, model}
}

func open(tb testing.TB, c registry.Config) *registry.Registry {
	tb.Helper()
	r, err := registry.New(c)
	if err != nil {
		tb.Fatal(err)
	}
	return r
}

// only is a config with one provider, "test", and an empty environment.
func only(e registry.Endpoint) registry.Config {
	return registry.Config{Providers: map[string]registry.Endpoint{"test": e}, Getenv: func(string) string { return "" }}
}

// eachWire runs test against a new server for each wire format.
func eachWire(t *testing.T, test func(t *testing.T, wire string, s *testserver.Server)) {
	for _, wire := range testserver.Wires {
		t.Run(wire, func(t *testing.T) { test(t, wire, testserver.New(t)) })
	}
}

// answer is a reply, gathered as a caller would store it.
type answer struct {
	providers.Result
	parts   []providers.Part
	text    string
	retries []providers.Retry
	err     error
}

func (a *answer) add(e providers.Event) {
	var last providers.Part
	if len(a.parts) > 0 {
		last = a.parts[len(a.parts)-1]
	}
	switch e := e.(type) {
	case providers.Retry:
		a.retries = append(a.retries, e)
		return
	case providers.Text:
		a.text += string(e)
	case providers.Thinking:
		if open, ok := last.(providers.Thinking); ok && open.Signature == "" {
			a.parts[len(a.parts)-1] = providers.Thinking{Text: open.Text + e.Text, Signature: e.Signature}
			return
		}
	}
	a.parts = append(a.parts, e.(providers.Part))
}

func (g target) stream(ctx context.Context, req providers.Request) (a answer) {
	req.Model = g.model
	a.Result, a.err = g.provider.Stream(ctx, req, a.add)
	return a
}

// send is stream for a request that must succeed.
func (g target) send(req providers.Request) answer {
	g.t.Helper()
	a := g.stream(g.t.Context(), req)
	if a.err != nil {
		g.t.Fatal(a.err)
	}
	return a
}

func prompt(parts ...providers.Part) providers.Request {
	return providers.Request{Messages: []providers.Message{user(parts...)}}
}

func hello() providers.Request { return prompt(providers.Text("Hello")) }

func user(parts ...providers.Part) providers.Message {
	return providers.Message{Role: providers.RoleUser, Parts: parts}
}

func assistant(parts ...providers.Part) providers.Message {
	return providers.Message{Role: providers.RoleAssistant, Parts: parts}
}

func toolResult(id string, parts ...providers.Part) providers.Message {
	return providers.Message{Role: providers.RoleTool, Parts: []providers.Part{providers.ToolResult{CallID: id, Name: "look", Parts: parts}}}
}

var (
	red  = picture(color.RGBA{R: 255, A: 255})
	blue = picture(color.RGBA{B: 255, A: 255})
	look = []providers.Tool{{Name: "look", Description: "Looks.", Schema: []byte(`{"properties":{"n":{"type":"integer"}},"required":["n"],"type":"object"}`)}}
)

func picture(c color.Color) providers.Media {
	img := image.NewRGBA(image.Rect(0, 0, 64, 48))
	draw.Draw(img, img.Bounds(), image.NewUniform(c), image.Point{}, draw.Src)
	var b bytes.Buffer
	if err := png.Encode(&b, img); err != nil {
		panic(err)
	}
	return providers.Media{Modality: providers.Image, MediaType: "image/png", Data: b.Bytes()}
}

func partsOf[T providers.Part](parts []providers.Part) (out []T) {
	for _, p := range parts {
		if t, ok := p.(T); ok {
			out = append(out, t)
		}
	}
	return out
}

func equal[T any](tb testing.TB, what string, got, want T) {
	tb.Helper()
	if !reflect.DeepEqual(got, want) {
		tb.Errorf("%s = %+v, want %+v", what, got, want)
	}
}

// failsWith checks that err has the cause and the words, and is fit to show.
func failsWith(tb testing.TB, err, cause error, words ...string) {
	tb.Helper()
	failure, ok := errors.AsType[*providers.Error](err)
	if !ok || !errors.Is(err, cause) {
		tb.Fatalf("error = %v, want one caused by %q", err, cause)
	}
	text := err.Error()
	if failure.Hint == "" || len(text) > 600 || strings.ContainsAny(text, "\x1b\n") || strings.Contains(text, testserver.Key) {
		tb.Errorf("error is not fit to show: %q", text)
	}
	for _, word := range words {
		if !strings.Contains(text, word) {
			tb.Errorf("error %q lacks %q", text, word)
		}
	}
}
