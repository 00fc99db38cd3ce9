// Package openai speaks OpenAI's two wire formats: chat completions, which
// nearly every server understands, and Responses, which OpenAI and Azure
// prefer.
package openai

import (
	"context"
	"errors"
	"io"
	"net/http"
	"sync"

	sdk "github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/option"

	"gander/providers"
	"gander/providers/internal/probe"
	"gander/providers/internal/wire"
)

const vendorHost = "api.openai.com"

// post streams the answer to body into read.
func post(ctx context.Context, c *wire.Client, path string, body []byte, read func(io.Reader) (providers.Result, error)) (providers.Result, error) {
	// NewClient would add OPENAI_API_KEY and the organisation, whatever the server.
	client := sdk.Client{Options: []option.RequestOption{
		option.WithBaseURL(c.Address() + "/"), option.WithHTTPClient(c.HTTP()), option.WithMaxRetries(0),
	}}
	var res *http.Response
	if err := client.Post(ctx, path, nil, &res, option.WithRequestBody("application/json", body), option.WithHeader("Accept", "text/event-stream")); err != nil {
		return providers.Result{}, c.Explain(ctx, err)
	}
	defer res.Body.Close()
	result, err := read(res.Body)
	return result, c.Explain(ctx, err)
}

// Chat is a server that speaks chat completions.
type Chat struct {
	probe.Prober
	// strict holds the names of models for which stream_options is refused.
	strict sync.Map
}

// NewChat returns the chat-completions provider for a server.
func NewChat(s providers.Service) *Chat {
	return &Chat{Prober: probe.Prober{
		Client: wire.NewClient(s, wire.Bearer), Path: "models", Vendor: s.URL.Host == vendorHost,
		Carries: []providers.Modality{providers.Image, providers.PDF, providers.Audio, providers.File},
	}}
}

// Stream implements [providers.Provider].
func (p *Chat) Stream(ctx context.Context, req providers.Request, emit func(providers.Event)) (providers.Result, error) {
	req.Model.ToolImages = false
	if err := wire.Check(req, p.Carries...); err != nil {
		return providers.Result{}, err
	}
	_, strict := p.strict.Load(req.Model.Name)
	tags := wire.ThinkTags{To: emit}
	defer tags.Flush()
	reply := &chatReply{client: p.Client, emit: tags.Emit}
	result, err := p.ask(ctx, req, !strict, reply)
	if strict || reply.began || !errors.Is(err, wire.ErrStreamOptions) {
		return result, err
	}
	if result, err = p.ask(ctx, req, false, reply); reply.began {
		p.strict.Store(req.Model.Name, true)
	}
	return result, err
}

func (p *Chat) ask(ctx context.Context, req providers.Request, askUsage bool, reply *chatReply) (providers.Result, error) {
	body, err := encodeChat(req, p.Client.Software, askUsage)
	if err != nil {
		return providers.Result{}, p.Client.Explain(ctx, err)
	}
	return post(ctx, p.Client, "chat/completions", body, reply.read)
}
