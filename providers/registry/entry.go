package registry

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"gander/providers"
)

// entry is one named provider.
type entry struct {
	kind     kind
	endpoint Endpoint
	getenv   func(string) string
	service  providers.Service
	key      *key
	// custom reports that the address is not the kind's default.
	custom bool
	// locate completes service and region, or says why the provider cannot be
	// used, where that is no reason to keep the others from working. It must
	// succeed before provider is called.
	locate   func() error
	region   string
	provider func() providers.Provider
	// toolless holds the names of models that turned out to take no tools.
	toolless sync.Map
}

func newEntry(name string, endpoint Endpoint, all []kind, getenv func(string) string) (*entry, error) {
	typeName := strings.ToLower(cmp.Or(endpoint.Type, name))
	i := slices.IndexFunc(all, func(k kind) bool { return k.name == typeName })
	switch {
	case name == "" || strings.ContainsAny(name, "/ "):
		return nil, fmt.Errorf("%q cannot be a provider's name. Use one without slashes or spaces", name)
	case i < 0:
		var names []string
		for _, k := range all {
			names = append(names, k.name)
		}
		return nil, fmt.Errorf("providers.%s has no known type (%q). Set type to one of %s", name, endpoint.Type, strings.Join(names, ", "))
	case endpoint.APIKeyEnv != "" && len(endpoint.APIKeyCommand) > 0:
		return nil, fmt.Errorf("providers.%s has both api_key_env and api_key_command. Keep one", name)
	case !isVariableName(endpoint.APIKeyEnv):
		return nil, fmt.Errorf("providers.%s.api_key_env is not the name of a variable. Put the key in a variable, and its name here", name)
	case endpoint.Timeout < 0:
		return nil, fmt.Errorf("providers.%s.timeout is negative. Give it in seconds", name)
	}
	e := &entry{kind: all[i], endpoint: endpoint, getenv: getenv}
	e.service = providers.Service{Name: name, Software: e.kind.software, Timeout: time.Duration(endpoint.Timeout * float64(time.Second))}
	e.provider = sync.OnceValue(func() providers.Provider { return withRetries(e.kind.open(e), e) })

	// The usual variables belong to the built-in provider of that name, so a
	// key never reaches a provider that merely shares its wire format.
	var builtIn kind
	if name == typeName || name == "openai" && typeName == "responses" {
		builtIn = all[slices.IndexFunc(all, func(k kind) bool { return k.name == name })]
	}
	address, source := endpoint.BaseURL, "providers."+name+".base_url"
	if variable, value := firstSet(builtIn.addressVars, getenv); address == "" && value != "" {
		address, source = value, variable
	}
	e.locate = sync.OnceValue(func() error { return e.setURL(address, source, builtIn.addressVars) })
	if address != "" { // a default can wait until the provider is used
		if err := e.locate(); err != nil && endpoint.BaseURL != "" {
			return nil, err
		}
	}
	keyVars := builtIn.keyVars
	if endpoint.APIKeyEnv != "" {
		keyVars = []string{endpoint.APIKeyEnv}
	}
	e.key = newKey(name, keyVars, endpoint.APIKeyCommand, getenv)
	e.key.required = endpoint.APIKeyEnv != "" || e.kind.needsKey && !e.custom
	e.service.Key, e.service.KeySource = e.key.get, e.key.source
	return e, nil
}

// ready fails unless the provider has an address, and a key if it needs one.
func (e *entry) ready(ctx context.Context) error {
	if err := e.locate(); err != nil {
		return err
	}
	_, err := e.key.get(ctx)
	return err
}

func isVariableName(text string) bool {
	return !strings.ContainsFunc(text, func(r rune) bool {
		return r != '_' && (r < '0' || r > '9') && (r < 'A' || r > 'Z') && (r < 'a' || r > 'z')
	})
}

// setURL takes the address that source gave, or the kind's default if it is empty.
func (e *entry) setURL(given, source string, vars []string) (err error) {
	fallback := e.kind.address
	if e.kind.findAddress != nil {
		if fallback, err = e.kind.findAddress(e); err != nil {
			return err
		}
	}
	address := cmp.Or(given, fallback)
	if address == "" {
		return &providers.Error{Cause: providers.ErrUnreachable, Message: e.service.Name + " has no address", Hint: "Set " + strings.Join(append(slices.Clone(vars), source), " or ")}
	}
	parse := e.kind.parse
	if parse == nil {
		parse = parseURL
	}
	u, err := parse(address)
	if err != nil || u.Hostname() == "" || u.Scheme != "http" && u.Scheme != "https" {
		return &providers.Error{Cause: providers.ErrUnreachable, Message: source + " is not a web address", Hint: "Write it as https://HOST/PATH or http://HOST:PORT/PATH"}
	}
	if u.Path == "" && e.kind.software != "" {
		u.Path = "/v1"
	}
	if e.service.URL = u; given != "" {
		usual, _ := parse(fallback)
		e.custom = u.Host != usual.Host || u.Scheme != usual.Scheme
	}
	return nil
}

// firstSet returns the first of the variables that has a value.
func firstSet(vars []string, getenv func(string) string) (name, value string) {
	for _, name := range vars {
		if value := strings.TrimSpace(getenv(name)); value != "" {
			return name, value
		}
	}
	return "", ""
}
