// Package gemini speaks the generateContent API of Google's Gemini. It does so
// without the SDK, which would add milliseconds to every start.
package gemini

import (
	"cmp"
	"context"
	"errors"
	"net/url"
	"slices"
	"strings"

	"gander/providers"
	"gander/providers/internal/catalog"
	"gander/providers/internal/wire"
)

// Provider is one server.
type Provider struct{ client *wire.Client }

// New returns the provider for a server. Its address may name an API version.
func New(s providers.Service) *Provider {
	u := *s.URL
	if !strings.Contains(u.Path, "/v1") {
		u.Path += "/v1beta"
	}
	s.URL = &u
	return &Provider{wire.NewClient(s, "X-Goog-Api-Key")}
}

type modelInfo struct {
	Name                              string
	InputTokenLimit, OutputTokenLimit int
	Thinking                          bool
	SupportedGenerationMethods        []string
}

func (p *Provider) describe(name string, info modelInfo) providers.Model {
	m, known := catalog.Lookup(p.client.Service, name)
	m.Context, m.MaxOutput = cmp.Or(info.InputTokenLimit, m.Context), cmp.Or(info.OutputTokenLimit, m.MaxOutput)
	m.Thinking = m.Thinking || info.Thinking
	m.ToolImages = known && m.Tools && m.Tokens.Formula == providers.GeminiFlat // from Gemini 3 on
	return m
}

func path(name string) string { return "models/" + url.PathEscape(strings.TrimPrefix(name, "models/")) }

// Model implements [providers.Provider].
func (p *Provider) Model(ctx context.Context, name string) (providers.Model, error) {
	var info modelInfo
	err := p.client.Lookup(ctx, path(name), nil, &info)
	if errors.Is(err, providers.ErrNoModel) {
		return providers.Model{}, err
	}
	return p.describe(name, info), wire.Fatal(ctx, err)
}

// Models implements [providers.Provider].
func (p *Provider) Models(ctx context.Context) ([]providers.Model, error) {
	var models []providers.Model
	err := wire.Pages(func(token string) (string, error) {
		var page struct {
			Models        []modelInfo
			NextPageToken string
		}
		err := p.client.Lookup(ctx, "models?pageSize=1000&pageToken="+url.QueryEscape(token), nil, &page)
		for _, info := range page.Models {
			if slices.Contains(info.SupportedGenerationMethods, "generateContent") && catalog.Chats(info.Name) {
				models = append(models, p.describe(strings.TrimPrefix(info.Name, "models/"), info))
			}
		}
		return page.NextPageToken, err
	})
	return models, err
}

// Stream implements [providers.Provider].
func (p *Provider) Stream(ctx context.Context, req providers.Request, emit func(providers.Event)) (providers.Result, error) {
	if err := wire.Check(req, providers.Image, providers.PDF, providers.Audio, providers.File); err != nil {
		return providers.Result{}, err
	}
	body, err := encode(req)
	if err != nil {
		return providers.Result{}, p.client.Explain(ctx, err)
	}
	res, err := p.client.Send(ctx, path(req.Model.Name)+":streamGenerateContent?alt=sse", body)
	if err != nil {
		return providers.Result{}, p.client.Explain(ctx, err)
	}
	defer res.Body.Close()
	result, err := (&reply{client: p.client, emit: emit}).read(res.Body)
	return result, p.client.Explain(ctx, err)
}
