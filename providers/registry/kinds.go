package registry

import (
	"errors"
	"net/url"
	"strings"

	"gander/providers"
	"gander/providers/echo"
	"gander/providers/ollama"
	"gander/providers/openai"
)

// kind is a value of an endpoint's Type.
type kind struct {
	name string
	open func(*entry) providers.Provider
	// address is used when none is configured. Empty means that one must be.
	address string
	// parse reads an address, if it is more than a URL.
	parse    func(string) (*url.URL, error)
	software providers.Software
	// needsKey reports that the server at the default address has no use without one.
	needsKey bool

	// The rest is for the built-in provider of the same name.
	addressVars, keyVars []string
	// model is what Default offers when the provider has a key.
	model string
}

// kinds lists every wire format and preset, in order of preference.
func kinds() []kind {
	vars := func(names ...string) []string { return names }
	chat := func(e *entry) providers.Provider { return openai.NewChat(e.service) }
	return []kind{
		{
			name: "ollama", address: "127.0.0.1:11434", parse: ollama.ParseHost,
			addressVars: vars("OLLAMA_HOST"), keyVars: vars("OLLAMA_API_KEY"),
			open: func(e *entry) providers.Provider { return ollama.New(e.service) },
		},
		//ANTHROPIC
		{
			name: "openai", address: openAIAddress, needsKey: true, model: "gpt-5.4-mini",
			addressVars: vars("OPENAI_BASE_URL"), keyVars: vars("OPENAI_API_KEY"),
			open: chat,
		},
		//OTHERS
		{
			name: "openrouter", address: "https://openrouter.ai/api/v1", software: providers.OpenRouter, needsKey: true,
			keyVars: vars("OPENROUTER_API_KEY"), model: "openai/gpt-5.4-mini", open: chat,
		},
		{name: "llamacpp", address: "http://127.0.0.1:8080/v1", software: providers.LlamaCpp, keyVars: vars("LLAMA_API_KEY"), open: chat},
		{name: "lmstudio", address: "http://127.0.0.1:1234/v1", software: providers.LMStudio, keyVars: vars("LM_API_TOKEN"), open: chat},
		{name: "vllm", address: "http://127.0.0.1:8000/v1", software: providers.VLLM, keyVars: vars("VLLM_API_KEY"), open: chat},
		{name: "litellm", address: "http://127.0.0.1:4000/v1", software: providers.LiteLLM, keyVars: vars("LITELLM_API_KEY"), open: chat},
		{name: "echo", address: "http://localhost", open: func(e *entry) providers.Provider { return echo.Provider{Name: e.service.Name} }},
	}
}

const openAIAddress = "https://api.openai.com/v1"

// parseURL forgives the address of an endpoint given for that of its server.
func parseURL(text string) (*url.URL, error) {
	u, err := url.Parse(strings.TrimSpace(text))
	if err != nil {
		return nil, errors.New("not a URL") // err would quote any password in it
	}
	for _, suffix := range []string{"/", "/chat/completions", "/responses", "/messages"} {
		u.Path = strings.TrimSuffix(u.Path, suffix)
	}
	return u, nil
}
