package openai

import (
	"context"
	"strings"

	"gander/providers"
	"gander/providers/internal/catalog"
	"gander/providers/internal/probe"
	"gander/providers/internal/wire"
)

// Responses is a server that speaks the Responses API. It is always asked not
// to store the conversation.
type Responses struct{ probe.Prober }

// NewResponses returns the Responses provider for a server.
func NewResponses(s providers.Service) *Responses {
	return newResponses(wire.NewClient(s, wire.Bearer), s.URL.Host == vendorHost)
}

// NewAzure returns the provider for an Azure OpenAI resource, whose models are
// named by deployment. The address may be the resource's root.
func NewAzure(s providers.Service) *Responses {
	u := *s.URL
	root, _, _ := strings.Cut(u.Path, "/openai")
	u.Path, u.RawQuery = root+"/openai/v1", "" // the portal's addresses name an older API
	s.URL = &u
	p := newResponses(wire.NewClient(s, "Api-Key"), true)
	// The current API lists only base models. This older one lists deployments.
	p.Path = strings.TrimSuffix(s.Address(), "/v1") + "/deployments?api-version=2023-03-15-preview"
	p.Deployments, p.Limit = true, catalog.Azure
	return p
}

func newResponses(c *wire.Client, vendor bool) *Responses {
	return &Responses{probe.Prober{
		Client: c, Path: "models", Vendor: vendor, ToolImages: true,
		Carries: []providers.Modality{providers.Image, providers.PDF, providers.File},
	}}
}

// Stream implements [providers.Provider].
func (p *Responses) Stream(ctx context.Context, req providers.Request, emit func(providers.Event)) (providers.Result, error) {
	if err := wire.Check(req, p.Carries...); err != nil {
		return providers.Result{}, err
	}
	body, err := encodeResponses(req)
	if err != nil {
		return providers.Result{}, p.Client.Explain(ctx, err)
	}
	return post(ctx, p.Client, "responses", body, (&responsesReply{client: p.Client, emit: emit, limit: req.MaxOutput}).read)
}

// Vendor is OpenAI itself. It uses Responses, except for the audio and search
// models, which have only chat completions.
type Vendor struct {
	*Chat
	responses *Responses
}

// NewVendor returns the provider for OpenAI's own server.
func NewVendor(s providers.Service) *Vendor { return &Vendor{NewChat(s), NewResponses(s)} }

func (v *Vendor) format(name string) providers.Provider {
	if strings.Contains(name, "-audio") || strings.Contains(name, "-search") {
		return v.Chat
	}
	return v.responses
}

// Model implements [providers.Provider].
func (v *Vendor) Model(ctx context.Context, name string) (providers.Model, error) {
	return v.format(name).Model(ctx, name)
}

// Stream implements [providers.Provider].
func (v *Vendor) Stream(ctx context.Context, req providers.Request, emit func(providers.Event)) (providers.Result, error) {
	return v.format(req.Model.Name).Stream(ctx, req, emit)
}
