// Package registry turns a name such as "ollama/qwen3-vl" into a provider and
// a model.
//
// With an empty [Config] it knows the built-in providers, and finds their
// addresses and keys in the usual environment variables:
//
//	r, err := registry.New(registry.Config{})
//	provider, model, err := r.Resolve(ctx, "ollama/qwen3-vl")
//	result, err := provider.Stream(ctx, providers.Request{Model: model, Messages: messages}, emit)
//
// A new wire format needs a package that implements [providers.Provider], and
// one row in this package's table of kinds.
package registry

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/singleflight"

	"gander/providers"
	"gander/providers/ollama"
)

// Registry is the providers that a user can name. It is safe for concurrent use.
type Registry struct {
	entries   map[string]*entry
	names     []string
	overrides map[string]Override
	hasOllama func() bool

	lookups singleflight.Group
	mu      sync.Mutex
	models  map[string]providers.Model
}

// New checks a config. It contacts no server and runs no command.
func New(c Config) (*Registry, error) {
	if c.Getenv == nil {
		c.Getenv = os.Getenv
	}
	r := &Registry{entries: map[string]*entry{}, overrides: c.Models, hasOllama: c.HasOllama, models: map[string]providers.Model{}}
	all := kinds()
	names := append([]string{"ollama"}, slices.Sorted(maps.Keys(c.Providers))...)
	for _, k := range all {
		names = append(names, k.name)
	}
	for _, name := range names {
		if r.entries[name] != nil {
			continue
		}
		endpoint, configured := c.Providers[name]
		e, err := newEntry(name, endpoint, all, c.Getenv)
		if err != nil {
			return nil, err
		}
		r.entries[name] = e
		if name != "echo" && (configured || name == "ollama" || e.custom || e.key.present) {
			r.names = append(r.names, name)
		}
	}
	r.names = append(r.names, "echo")
	for prefix, o := range c.Models {
		if err := o.validate(prefix); err != nil {
			return nil, err
		}
	}
	return r, nil
}

// Names lists the providers that are worth asking for their models, in order
// of preference.
func (r *Registry) Names() []string { return slices.Clone(r.names) }

// Address is a provider's URL without credentials, or "" if it has none.
func (r *Registry) Address(provider string) string {
	e := r.entries[provider]
	if e == nil || e.locate() != nil || e.kind.name == "echo" {
		return ""
	}
	return e.service.Address()
}

// SelfHosted reports whether id names a provider that the user runs, on this
// machine or another, or has declared local. It asks no server, so only
// [providers.Model.Local] says where one model's prompts go.
func (r *Registry) SelfHosted(id string) bool {
	e, _, err := r.parse(id)
	return err == nil && (e.kind.selfHosted || e.endpoint.Local != nil && *e.endpoint.Local)
}

// find returns the provider of a name.
func (r *Registry) find(name string) (*entry, error) {
	e := cmp.Or(r.entries[name], r.entries[strings.ToLower(name)])
	if e == nil {
		return nil, &providers.Error{
			Cause:   providers.ErrNoModel,
			Message: fmt.Sprintf("there is no provider named %q", name),
			Hint:    "Add it to the config, or use one of " + strings.Join(slices.Sorted(maps.Keys(r.entries)), ", "),
		}
	}
	return e, nil
}

// parse splits provider/name, or just "echo".
func (r *Registry) parse(id string) (*entry, string, error) {
	if id = strings.TrimSpace(id); strings.EqualFold(id, "echo") {
		id = "echo/echo"
	}
	provider, name, _ := strings.Cut(id, "/")
	if name == "" {
		example := fmt.Sprintf("provider/name, such as ollama/%s or openai/%[1]s", cmp.Or(provider, "NAME"))
		if r.entries[provider] != nil {
			example = provider + "/NAME"
		}
		return nil, "", &providers.Error{
			Cause:   providers.ErrNoModel,
			Message: fmt.Sprintf("%q does not name a provider and a model", id),
			Hint:    "Write it as " + example + ", or see `gander models`",
		}
	}
	e, err := r.find(provider)
	return e, name, err
}

// Resolve finds the model that id names, as provider/name or just "echo". The
// provider retries when its service is busy, announcing each wait. A server is
// asked about each model once.
func (r *Registry) Resolve(ctx context.Context, id string) (providers.Provider, providers.Model, error) {
	e, _, err := r.parse(id)
	if err == nil {
		err = e.ready(ctx)
	}
	if err != nil {
		return nil, providers.Model{}, err
	}
	m, err := r.Describe(ctx, id)
	if err != nil {
		return nil, providers.Model{}, err
	}
	return e.provider(), m, nil
}

// Describe is Resolve for a caller that will send nothing, and so needs no key.
// Without one it goes by the model's name and the config.
func (r *Registry) Describe(ctx context.Context, id string) (providers.Model, error) {
	e, name, err := r.parse(id)
	if err == nil {
		err = e.locate()
	}
	if err != nil {
		return providers.Model{}, err
	}
	m, err := r.lookUp(ctx, e, name)
	if err != nil {
		return providers.Model{}, err
	}
	return r.adjust(e, m), nil
}

func (r *Registry) lookUp(ctx context.Context, e *entry, name string) (providers.Model, error) {
	id := e.service.Name + "/" + name
	// The look-up is shared, so it must outlast any one caller. It has its own time limits.
	shared := r.lookups.DoChan(id, func() (any, error) {
		r.mu.Lock()
		m, ok := r.models[id]
		r.mu.Unlock()
		if ok {
			return m, nil
		}
		m, err := e.provider().Model(context.WithoutCancel(ctx), name)
		if err == nil {
			r.mu.Lock()
			r.models[id] = m
			r.mu.Unlock()
		}
		return m, err
	})
	select {
	case <-ctx.Done():
		return providers.Model{}, ctx.Err()
	case result := <-shared:
		return result.Val.(providers.Model), result.Err
	}
}

// adjust applies the config to what a provider said.
func (r *Registry) adjust(e *entry, m providers.Model) providers.Model {
	m.Input = slices.Clone(m.Input)
	set(&m.Local, e.endpoint.Local)
	if _, refused := e.toolless.Load(m.Name); refused {
		m.Tools = false
	}
	shorterFirst := func(a, b string) int { return cmp.Or(len(a)-len(b), cmp.Compare(a, b)) }
	for _, prefix := range slices.SortedFunc(maps.Keys(r.overrides), shorterFirst) {
		if strings.HasPrefix(strings.ToLower(m.ID()), strings.ToLower(prefix)) {
			r.overrides[prefix].apply(&m)
		}
	}
	m.ToolImages = m.ToolImages && m.Takes(providers.Image)
	return m
}

// Models lists a provider's chat models.
func (r *Registry) Models(ctx context.Context, provider string) ([]providers.Model, error) {
	e, err := r.find(provider)
	if err == nil {
		err = e.ready(ctx)
	}
	if err != nil {
		return nil, err
	}
	models, err := e.provider().Models(ctx)
	for i, m := range models {
		models[i] = r.adjust(e, m)
	}
	return models, err
}

// Pull downloads a model. An id that starts with no provider's name is Ollama's.
func (r *Registry) Pull(ctx context.Context, id string, report func(providers.Progress)) error {
	provider, name, ok := strings.Cut(strings.TrimSpace(id), "/")
	if !ok || r.entries[provider] == nil {
		provider, name = "ollama", strings.TrimSpace(id)
	}
	e := r.entries[provider]
	if err := e.locate(); err != nil {
		return err
	}
	puller, ok := e.provider().(providers.Puller)
	if !ok {
		return &providers.Error{Cause: providers.ErrRefused, Message: provider + " has no models to download", Hint: "Pull works with Ollama only"}
	}
	err := puller.Pull(ctx, name, report)
	r.mu.Lock()
	defer r.mu.Unlock()
	delete(r.models, provider+"/"+name)
	return err
}

// Default chooses a model for someone who has chosen none: one that Ollama has
// installed, best if local and with vision, or else one of a provider that has
// a key. The error's cause is [providers.ErrUnreachable] if Ollama is not
// answering, and [providers.ErrNoModel] if it has nothing.
func (r *Registry) Default(ctx context.Context) (string, error) {
	installed, err := r.Models(ctx, "ollama")
	if len(installed) > 0 {
		return best(installed), nil
	}
	stopped := err != nil && r.hasOllama != nil && r.hasOllama()
	for _, name := range r.names {
		switch e := r.entries[name]; {
		case stopped, name == "ollama" || e.kind.name == "echo" || e.locate() != nil || e.key.required && !e.key.present:
		case e.key.present && !e.custom && e.kind.model != "":
			return name + "/" + e.kind.model, nil
		case e.kind.unlisted:
		default: // another server has other models
			if models, _ := r.Models(ctx, name); len(models) > 0 {
				return best(models), nil
			}
			if e.key.present && e.kind.model != "" {
				return name + "/" + e.kind.model, ctx.Err()
			}
		}
	}
	if failure, ok := errors.AsType[*providers.Error](err); ok {
		return "", &providers.Error{Cause: providers.ErrUnreachable, Message: failure.Message, Hint: failure.Hint}
	}
	return "", cmp.Or(err, error(&providers.Error{
		Cause: providers.ErrNoModel, Message: "Ollama has no models", Hint: "Get one with `gander models pull " + ollama.Suggested + "`",
	}))
}

// best is the first model that is local and sees, or the nearest to that.
func best(models []providers.Model) string {
	rank := func(m providers.Model) (n int) {
		if m.Local {
			n += 2
		}
		if m.Takes(providers.Image) {
			n++
		}
		return n
	}
	return slices.MaxFunc(models, func(a, b providers.Model) int { return rank(a) - rank(b) }).ID()
}
