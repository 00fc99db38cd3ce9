package session_test

import (
	"context"
	"fmt"
	"image/color"
	"slices"
	"strings"
	"testing"

	"gander/internal/realserver"
	"gander/providers"
	"gander/providers/registry"
	"gander/session"
	"gander/store"
)

// prompted passes requests to real models, and can answer one itself first:
// the tiny models never call tools.
type prompted struct {
	session.Models
	call *providers.ToolCall
	last providers.Request
}

func (p *prompted) Resolve(ctx context.Context, id string) (providers.Provider, providers.Model, error) {
	provider, model, err := p.Models.Resolve(ctx, id)
	return stream{provider, p}, model, err
}

type stream struct {
	providers.Provider
	script *prompted
}

func (s stream) Stream(ctx context.Context, req providers.Request, emit func(providers.Event)) (providers.Result, error) {
	if call := s.script.call; call != nil {
		s.script.call = nil
		emit(*call)
		return providers.Result{Stop: providers.StopTools}, nil
	}
	s.script.last = req
	return s.Provider.Stream(ctx, req, emit)
}

func TestRealOllama(t *testing.T) {
	url := realserver.Ollama(t)
	start := func(t *testing.T, context int) (*rig, *prompted) {
		r := newRig(t, "ollama", func(r *rig) {
			r.config.Providers["test"] = registry.Endpoint{Type: "ollama", BaseURL: url}
			r.config.Models = map[string]registry.Override{"test/": {Context: context}}
		})
		models := &prompted{Models: r.opts.Models}
		r.opts.Models = models
		r.conv = session.New(r.opts).Start(store.Settings{Model: "test/tiny-native"})
		return r, models
	}

	t.Run("sees what tools return", func(t *testing.T) {
		r, models := start(t, 0)
		r.conv.AddTool(r.snap())
		models.call = &providers.ToolCall{ID: "1", Name: "snap", Arguments: []byte("{}")}
		equal(t, "the reply", session.TextOf(r.say("take one")), "I see blue.")
		equal(t, "the reply", session.TextOf(r.say("and now?")), "I see no image.")
		models.call = &providers.ToolCall{ID: "2", Name: "look_again", Arguments: []byte(`{"attachment":1}`)}
		equal(t, "the reply", session.TextOf(r.say("look again")), "I see blue.")
	})

	// The model names the colours that reach it, and counts a token a byte, so
	// any cut that gander did not plan would show in one or the other.
	t.Run("200 turns with 50 images", func(t *testing.T) {
		r, models := start(t, 8192)
		colours := []color.RGBA{red, green, blue}
		for turn := range 200 {
			in := session.Input{Text: fmt.Sprintf("turn %d: %s", turn, strings.Repeat("talk ", 10))}
			if turn%4 == 0 {
				in.Attachments = append(in.Attachments, r.picture(fmt.Sprint(turn, ".png"), colours[turn/24%3], session.Keep))
			}
			reply := r.say(in.Text, in.Attachments...)
			seen, bytes := r.contents(models.last)
			equal(t, fmt.Sprint("reply ", turn), session.TextOf(reply), "I see "+seen+".")
			if reply.Usage.Input < bytes {
				t.Fatalf("turn %d: the server read %d tokens of %d", turn, reply.Usage.Input, bytes)
			}
		}
		h := r.conv.History()
		equal(t, "messages and attachments", fmt.Sprint(len(h.Branch), len(h.Attachments)), "400 50")
		r.told("To make room", "summarised")
	})
}

// contents words a request's images as the tiny models do, and counts its text.
func (r *rig) contents(req providers.Request) (colours string, bytes int) {
	var seen []string
	for _, m := range req.Messages {
		for _, part := range m.Parts {
			if media, ok := part.(providers.Media); ok {
				seen = append(seen, colourName(r.decode(media.Data).At(0, 0)))
			} else {
				bytes += len(fmt.Sprint(part))
			}
		}
	}
	names := slices.DeleteFunc([]string{"red", "green", "blue"}, func(name string) bool { return !slices.Contains(seen, name) })
	if len(names) == 0 {
		return "no image", bytes
	}
	return strings.Join(names, " and "), bytes
}
