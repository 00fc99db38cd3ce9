// Package anthropic speaks Anthropic's Messages API, which Ollama, llama.cpp
// and several gateways also serve.
package anthropic

import (
	"context"
	"net/http"
	"strings"

	sdk "github.com/anthropics/anthropic-sdk-go/v2"
	"github.com/anthropics/anthropic-sdk-go/v2/option"

	"gander/providers"
	"gander/providers/internal/claude"
	"gander/providers/internal/probe"
	"gander/providers/internal/wire"
)

// Provider is one server.
type Provider struct{ probe.Prober }

// New returns the provider for a server. Its address may end in /v1 or not.
func New(s providers.Service) *Provider {
	u := *s.URL
	u.Path = strings.TrimSuffix(u.Path, "/v1") + "/v1"
	s.URL = &u
	keyHeader := "X-Api-Key"
	if s.KeySource == "ANTHROPIC_AUTH_TOKEN" {
		keyHeader = wire.Bearer
	}
	client := wire.NewClient(s, keyHeader)
	// The SDK's own version refuses a temperature, whatever the model.
	client.Header = http.Header{"Anthropic-Version": {"2023-06-01"}}
	return &Provider{probe.Prober{
		Client: client, Path: "models?limit=1000", ToolImages: true, Carries: []providers.Modality{providers.Image, providers.PDF},
	}}
}

// Stream implements [providers.Provider].
func (p *Provider) Stream(ctx context.Context, req providers.Request, emit func(providers.Event)) (providers.Result, error) {
	if err := wire.Check(req, p.Carries...); err != nil {
		return providers.Result{}, err
	}
	prompt := claude.Prepare(req)
	body, err := encode(req, prompt)
	if err != nil {
		return providers.Result{}, p.Client.Explain(ctx, err)
	}
	// NewClient would add the environment's key, whatever the server.
	client := sdk.Client{Options: []option.RequestOption{
		option.WithBaseURL(p.Client.Address() + "/"), option.WithHTTPClient(p.Client.HTTP()), option.WithMaxRetries(0),
	}}
	var res *http.Response
	if err := client.Post(ctx, "messages", nil, &res, option.WithRequestBody("application/json", body)); err != nil {
		return providers.Result{}, p.Client.Explain(ctx, err)
	}
	defer res.Body.Close()
	result, err := (&reply{client: p.Client, emit: emit, stamp: prompt.Stamp}).read(res.Body)
	return result, p.Client.Explain(ctx, err)
}
