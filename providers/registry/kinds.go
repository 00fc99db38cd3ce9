package registry

import (
	"errors"
	"net/url"
	"strings"

	"gander/providers"
	"gander/providers/anthropic"
	"gander/providers/bedrock"
	"gander/providers/echo"
	"gander/providers/gemini"
	"gander/providers/ollama"
	"gander/providers/openai"
)

// kind is a value of an endpoint's Type.
type kind struct {
	name string
	open func(*entry) providers.Provider
	// address is used when none is configured. Empty means that one must be.
	address string
	// findAddress takes the place of address where it depends on the user's files.
	findAddress func(*entry) (string, error)
	// parse reads an address, if it is more than a URL.
	parse    func(string) (*url.URL, error)
	software providers.Software
	// needsKey reports that the server at the default address has no use without one.
	needsKey bool
	// selfHosted reports that it is a program that people run for themselves.
	selfHosted bool
	// unlisted reports that the models it lists may not be ones that the user can call.
	unlisted bool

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
			name: "ollama", address: "127.0.0.1:11434", parse: ollama.ParseHost, selfHosted: true,
			addressVars: vars("OLLAMA_HOST"), keyVars: vars("OLLAMA_API_KEY"),
			open: func(e *entry) providers.Provider { return ollama.New(e.service) },
		},
		{
			name: "anthropic", address: "https://api.anthropic.com", needsKey: true, model: "claude-sonnet-5",
			addressVars: vars("ANTHROPIC_BASE_URL"), keyVars: vars("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN"),
			open: func(e *entry) providers.Provider { return anthropic.New(e.service) },
		},
		{
			name: "openai", address: openAIAddress, needsKey: true, model: "gpt-5.4-mini",
			addressVars: vars("OPENAI_BASE_URL"), keyVars: vars("OPENAI_API_KEY"),
			open: func(e *entry) providers.Provider {
				if e.custom {
					return chat(e)
				}
				return openai.NewVendor(e.service)
			},
		},
		{
			name: "responses", address: openAIAddress, needsKey: true, model: "gpt-5.4-mini",
			open: func(e *entry) providers.Provider { return openai.NewResponses(e.service) },
		},
		{
			name: "gemini", address: "https://generativelanguage.googleapis.com", needsKey: true, model: "gemini-flash-latest",
			addressVars: vars("GOOGLE_GEMINI_BASE_URL"), keyVars: vars("GEMINI_API_KEY", "GOOGLE_API_KEY"),
			open: func(e *entry) providers.Provider { return gemini.New(e.service) },
		},
		{
			name: "azure", addressVars: vars("AZURE_OPENAI_ENDPOINT"), keyVars: vars("AZURE_OPENAI_API_KEY"),
			open: func(e *entry) providers.Provider { return openai.NewAzure(e.service) },
		},
		{
			name: "bedrock", model: "global.anthropic.claude-sonnet-4-6", unlisted: true,
			addressVars: vars("AWS_ENDPOINT_URL_BEDROCK_RUNTIME"), keyVars: vars("AWS_BEARER_TOKEN_BEDROCK"),
			findAddress: func(e *entry) (address string, err error) {
				e.region, err = bedrock.Region(e.endpoint.Region, e.getenv)
				return bedrock.Address(e.region), err
			},
			open: func(e *entry) providers.Provider { return bedrock.New(e.service, e.region, e.getenv) },
		},
		{
			name: "openrouter", address: "https://openrouter.ai/api/v1", software: providers.OpenRouter, needsKey: true,
			keyVars: vars("OPENROUTER_API_KEY"), model: "openai/gpt-5.4-mini", open: chat,
		},
		{name: "llamacpp", address: "http://127.0.0.1:8080/v1", software: providers.LlamaCpp, selfHosted: true, keyVars: vars("LLAMA_API_KEY"), open: chat},
		{name: "lmstudio", address: "http://127.0.0.1:1234/v1", software: providers.LMStudio, selfHosted: true, keyVars: vars("LM_API_TOKEN"), open: chat},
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
