// Package probe asks a server in OpenAI's or Anthropic's style what its models
// can do. Many programs speak those formats, and each describes its models in
// its own way or not at all.
//
// Describing one model takes the model list and at most one more request. A
// server that has neither still works, on what the model's name suggests.
package probe

import (
	"cmp"
	"context"
	"errors"
	"net/url"
	"slices"
	"strings"
	"time"

	"gander/providers"
	"gander/providers/internal/catalog"
	"gander/providers/internal/wire"
)

// patience is how long a question is worth when there is a fallback.
const patience = 5 * time.Second

// ollama is Ollama behind its compatible endpoints. It is only ever detected:
// a user who knows that it is Ollama is better served by its own API.
const ollama providers.Software = "ollama"

// Prober describes the models of one server.
type Prober struct {
	Client *wire.Client
	// Path is that of the model list, as [wire.Client.Send] takes it.
	Path string
	// Carries is the kinds of input that the wire format has a place for.
	Carries []providers.Modality
	// ToolImages reports that the format has a place for images in tool results.
	ToolImages bool
	// Vendor reports that the server is the format's own maker's, which drops
	// nothing in silence.
	Vendor bool
	// Deployments reports that the list is Azure's, which names the model behind
	// each name. A vendor's other lists say nothing of one model.
	Deployments bool
	// Limit, if set, lowers a model's limits to the service's.
	Limit func(*providers.Model)
}

// Model describes one model.
func (p Prober) Model(ctx context.Context, name string) (providers.Model, error) {
	if p.Vendor && !p.Deployments {
		return p.describe(ctx, entry{ID: name}, nil), nil
	}
	quick, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	entries, err := p.list(quick)
	if err := wire.Fatal(ctx, err); err != nil {
		return providers.Model{}, err
	}
	e := entry{ID: name}
	if i := slices.IndexFunc(entries, func(e entry) bool { return e.ID == name || e.ID == name+":latest" }); i >= 0 {
		e = entries[i]
	} else if len(entries) > 0 && entries[0].software() == providers.LlamaCpp {
		e.OwnedBy = entries[0].OwnedBy // it answers to any name
	}
	m := p.describe(quick, e, answers{})
	m.Name = name
	return m, ctx.Err()
}

// Models lists the models that can chat.
func (p Prober) Models(ctx context.Context) ([]providers.Model, error) {
	entries, err := p.list(ctx)
	if err != nil {
		return nil, err
	}
	var models []providers.Model
	asked := answers{}
	for _, e := range entries {
		if e.ID != "" && catalog.Chats(p.base(e)) && (!p.Deployments || e.Status == "succeeded") {
			models = append(models, p.describe(ctx, e, asked))
		}
	}
	return models, ctx.Err()
}

func (p Prober) list(ctx context.Context) ([]entry, error) {
	var entries []entry
	err := wire.Pages(func(after string) (string, error) {
		path := p.Path
		if after != "" {
			base, query, _ := strings.Cut(path, "?")
			path = base + "?after_id=" + url.QueryEscape(after) + strings.TrimSuffix("&"+query, "&")
		}
		var page struct {
			Data    []lenient[entry]
			HasMore bool   `json:"has_more"`
			LastID  string `json:"last_id"`
		}
		err := p.Client.Lookup(ctx, path, nil, &page)
		for _, e := range page.Data {
			entries = append(entries, e.value)
		}
		if !page.HasMore {
			return "", err
		}
		return page.LastID, err
	})
	// A 404 that mentions the path reads as a missing model.
	if errors.Is(err, providers.ErrNoModel) || p.Deployments && wire.Unanswered(err) {
		err = p.Client.Fail(providers.ErrRefused, p.Client.Name+" does not list its models", "Name one as "+p.Client.Name+"/NAME")
	}
	return entries, err
}

// base is the name of the model itself.
func (p Prober) base(e entry) string {
	if p.Deployments {
		return cmp.Or(e.Model, e.ID)
	}
	return e.ID
}

func (p Prober) describe(ctx context.Context, e entry, asked answers) providers.Model {
	service := p.Client.Service
	software := service.Software
	if software == "" && !p.Vendor {
		software = e.software()
	}
	var m providers.Model
	switch software {
	case providers.LlamaCpp, providers.LMStudio, providers.VLLM, ollama:
		// These drop or refuse documents, whatever the model is called.
		m = catalog.Unknown(service, e.ID)
		m.Limits = catalog.SelfHosted()
		m.Local = service.Loopback() && software != providers.VLLM
		m.ToolImages = software == ollama
	default:
		var known bool
		m, known = catalog.Lookup(service, p.base(e))
		if p.Deployments {
			m.Name, m.Base = e.ID, m.Name
		}
		m.ToolImages = known || p.Vendor || e.Capabilities.ImageInput != nil
		m.URLs = m.ToolImages
	}
	e.apply(&m)
	switch q := (question{ctx, p.Client, asked}); software {
	case providers.LlamaCpp:
		q.llamaCpp(&m)
	case providers.LMStudio:
		q.lmStudio(&m)
	case providers.LiteLLM:
		q.liteLLM(&m)
	case ollama:
		q.ollama(&m)
	default:
	}
	if p.Limit != nil {
		p.Limit(&m)
	}
	m = catalog.Restrict(m, p.Carries...)
	m.ToolImages = m.ToolImages && p.ToolImages && m.Takes(providers.Image)
	return m
}
