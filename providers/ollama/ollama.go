// Package ollama speaks Ollama's own API.
//
// Left to its defaults, Ollama drops images that a model cannot see and cuts
// prompts that do not fit, both in silence. This package checks for vision
// first, turns the cutting off, and asks for more context when a prompt needs
// it.
package ollama

import (
	"cmp"
	"context"
	"errors"
	"net/url"
	"slices"
	"strings"
	"sync"

	"github.com/ollama/ollama/api"
	"golang.org/x/sync/errgroup"

	"gander/providers"
	"gander/providers/internal/catalog"
	"gander/providers/internal/wire"
)

// Suggested is a small vision model to offer to someone who has none.
const Suggested = "qwen3-vl:2b"

// Provider is one Ollama server.
type Provider struct {
	client *wire.Client
	api    *api.Client

	mu      sync.Mutex
	facts   map[string]facts
	windows map[string]window
}

type facts struct {
	catalog.OllamaModel
	levels []any // the values that think takes, if the server says
}

// New returns the provider for a server.
func New(s providers.Service) *Provider {
	client := wire.NewClient(s, wire.Bearer)
	base := &url.URL{Scheme: s.URL.Scheme, Host: s.URL.Host, Path: s.URL.Path}
	if base.Hostname() == "ollama.com" {
		// For this spelling the SDK insists on a key pair in ~/.ollama, which
		// someone with only an API key does not have.
		base.Host = strings.ToUpper(base.Host)
	}
	return &Provider{client: client, api: api.NewClient(base, client.HTTP()), facts: map[string]facts{}, windows: map[string]window{}}
}

// Model implements [providers.Provider]. Its Context is the most that gander
// will ask for: 32,768 tokens, or more if the server already grants that.
func (p *Provider) Model(ctx context.Context, name string) (providers.Model, error) {
	f, err := p.show(ctx, name)
	if err == nil && !f.Cloud && f.MaxContext > f.Context {
		f.Allow(p.loadedSize(ctx, name))
	}
	return f.Model, err
}

func (p *Provider) show(ctx context.Context, name string) (facts, error) {
	quick, cancel := context.WithTimeout(ctx, wire.LookupTimeout)
	defer cancel()
	show, err := p.api.Show(quick, &api.ShowRequest{Model: name})
	if err != nil {
		// Only a server with no such endpoint may go unanswered. Guessing at a real
		// Ollama's model would lose images, or call a cloud model local.
		if err = p.explain(ctx, name, err); !wire.Unanswered(err) {
			return facts{}, err
		}
		show = &api.ShowResponse{}
	}
	f := facts{OllamaModel: catalog.Ollama(p.client.Service, name, show)}
	if show.Thinking != nil {
		f.levels = show.Thinking.Values
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.facts[name] = f
	return f, nil
}

// known is show, asking only the first time.
func (p *Provider) known(ctx context.Context, name string) (facts, error) {
	p.mu.Lock()
	f, ok := p.facts[name]
	p.mu.Unlock()
	if ok {
		return f, nil
	}
	return p.show(ctx, name)
}

// Models implements [providers.Provider]. The newest comes first, and names
// settle ties.
func (p *Provider) Models(ctx context.Context) ([]providers.Model, error) {
	quick, cancel := context.WithTimeout(ctx, wire.LookupTimeout)
	defer cancel()
	list, err := p.api.List(quick)
	if err != nil {
		return nil, p.explain(ctx, "", err)
	}
	// Ollama sorts by whole seconds, and leaves ties in a new order each time.
	slices.SortFunc(list.Models, func(a, b api.ListModelResponse) int {
		return cmp.Or(b.ModifiedAt.Compare(a.ModifiedAt), cmp.Compare(a.Name, b.Name))
	})
	all := make([]facts, len(list.Models))
	var group errgroup.Group
	group.SetLimit(4)
	for i, listed := range list.Models {
		group.Go(func() error {
			var err error
			all[i], err = p.show(ctx, strings.TrimSuffix(listed.Name, ":latest"))
			all[i].Local = all[i].Local && listed.RemoteHost == ""
			return wire.Fatal(ctx, err) // one damaged model does not hide the rest
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	var models []providers.Model
	for _, f := range slices.DeleteFunc(all, func(f facts) bool { return !f.Chats }) {
		models = append(models, f.Model)
	}
	return models, nil
}

// Pull implements [providers.Puller].
func (p *Provider) Pull(ctx context.Context, name string, report func(providers.Progress)) error {
	layers := map[string]api.ProgressResponse{}
	var status string
	// A registry on this machine need not have TLS.
	registry, _, _ := strings.Cut(name, "/")
	insecure := strings.Contains(name, "/") && providers.Service{URL: &url.URL{Host: registry}}.Loopback()
	err := p.api.Pull(ctx, &api.PullRequest{Model: name, Insecure: insecure}, func(r api.ProgressResponse) error {
		if status = r.Status; r.Digest != "" {
			layers[r.Digest], status = r, "downloading"
		}
		progress := providers.Progress{Status: status}
		for _, layer := range layers {
			progress.Done += layer.Completed
			progress.Total += layer.Total
		}
		report(progress)
		return nil
	})
	switch {
	case err == nil && status != "success":
		return p.client.Fail(providers.ErrBroken, "the download of "+name+" broke off", "Pull it again to resume")
	case err != nil && strings.Contains(err.Error(), "file does not exist"):
		return p.client.Fail(providers.ErrNoModel, "there is no model "+name+" to pull", "Look for its name at https://ollama.com/search")
	}
	return p.explain(ctx, name, err)
}

// explain is [wire.Client.Explain] with the next steps that are Ollama's own.
func (p *Provider) explain(ctx context.Context, name string, err error) error {
	err = p.client.Explain(ctx, err)
	switch {
	case errors.Is(err, providers.ErrNoModel) && name != "":
		return p.client.Fail(providers.ErrNoModel, "the model "+name+" is not installed in "+p.client.Name,
			"Get it with `gander models pull "+p.client.Name+"/"+name+"`")
	case errors.Is(err, providers.ErrUnreachable) && p.client.Loopback():
		return p.client.Fail(providers.ErrUnreachable, "Ollama is not answering at "+p.client.Address(),
			"Start it with `ollama serve`, or get it from https://ollama.com/download")
	}
	return err
}
