package registry

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"gander/providers"
)

// Config is what the user has said of providers and models. Its zero value
// works.
type Config struct {
	Providers map[string]Endpoint
	// Models is keyed by a prefix of provider/name. Longer prefixes win.
	Models map[string]Override
	// Getenv reads the environment. Nil means os.Getenv.
	Getenv func(string) string
	// HasOllama, if set, reports that Ollama is installed. [Registry.Default]
	// then fails while it is stopped, and does not turn to the cloud.
	HasOllama func() bool
}

// Endpoint is one provider. Under the name of a built-in provider or a preset,
// Type may be empty, and the fields that are set replace that provider's own.
type Endpoint struct {
	// Type is a wire format such as "anthropic", or a preset such as "vllm".
	Type      string `toml:"type"`
	BaseURL   string `toml:"base_url"`
	APIKeyEnv string `toml:"api_key_env"`
	// APIKeyCommand is a program and its arguments. It prints the key.
	APIKeyCommand []string `toml:"api_key_command"`
	Region        string   `toml:"region"`
	// Local overrules gander's view of whether prompts stay on this machine.
	Local *bool `toml:"local"`
	// Timeout is how many seconds the server may stay silent.
	Timeout float64 `toml:"timeout"`
}

// Override corrects what gander knows of a model. Zero values change nothing;
// an empty Input that is not nil means text only.
type Override struct {
	Input      []providers.Modality `toml:"input"`
	Tools      *bool                `toml:"tools"`
	Thinking   *bool                `toml:"thinking"`
	ToolImages *bool                `toml:"tool_images"`
	Context    int                  `toml:"context"`
	MaxOutput  int                  `toml:"max_output"`

	ImageEdge    int `toml:"max_image_edge"`
	ImagePixels  int `toml:"max_image_pixels"`
	ImageBytes   int `toml:"max_image_bytes"`
	Images       int `toml:"max_images"`
	RequestBytes int `toml:"max_request_bytes"`
	FileBytes    int `toml:"max_file_bytes"`
	PDFPages     int `toml:"max_pdf_pages"`

	ImageTokens int `toml:"image_tokens"`
	AudioTokens int `toml:"audio_tokens"`
	FileTokens  int `toml:"file_tokens"`

	// Prices are in US dollars for a million tokens.
	InputPrice      *float64 `toml:"input_price"`
	OutputPrice     *float64 `toml:"output_price"`
	CacheReadPrice  *float64 `toml:"cache_read_price"`
	CacheWritePrice *float64 `toml:"cache_write_price"`
}

// counts pairs each whole number of o with the field of m that it replaces.
func (o Override) counts(m *providers.Model) map[*int]int {
	l, t := &m.Limits, &m.Tokens
	return map[*int]int{
		&m.Context: o.Context, &m.MaxOutput: o.MaxOutput,
		&l.ImageEdge: o.ImageEdge, &l.ImagePixels: o.ImagePixels, &l.ImageBytes: o.ImageBytes, &l.Images: o.Images,
		&l.RequestBytes: o.RequestBytes, &l.FileBytes: o.FileBytes, &l.PDFPages: o.PDFPages,
		&t.Image: o.ImageTokens, &t.Audio: o.AudioTokens, &t.File: o.FileTokens,
	}
}

func (o Override) validate(prefix string) error {
	for _, kind := range o.Input {
		if !slices.Contains([]providers.Modality{"text", providers.Image, providers.Audio, providers.PDF, providers.File}, lower(kind)) {
			return fmt.Errorf("models.%q has the unknown input %q. Use image, audio, pdf or file", prefix, kind)
		}
	}
	negative := slices.Min(slices.Collect(maps.Values(o.counts(&providers.Model{})))) < 0
	for _, price := range []*float64{o.InputPrice, o.OutputPrice, o.CacheReadPrice, o.CacheWritePrice} {
		negative = negative || price != nil && *price < 0
	}
	if negative {
		return fmt.Errorf("models.%q has a negative number. Remove it to keep the model's own value", prefix)
	}
	return nil
}

func lower(kind providers.Modality) providers.Modality {
	return providers.Modality(strings.ToLower(string(kind)))
}

func (o Override) apply(m *providers.Model) {
	if o.Input != nil {
		m.Input = nil
	}
	for _, kind := range o.Input {
		if kind = lower(kind); kind != "text" {
			m.Input = append(m.Input, kind)
		}
	}
	set(&m.Tools, o.Tools)
	m.ToolsAssumed = m.ToolsAssumed && o.Tools == nil
	set(&m.Thinking, o.Thinking)
	set(&m.ToolImages, o.ToolImages)
	for field, value := range o.counts(m) {
		*field = cmp.Or(value, *field)
	}
	m.Context = min(m.Context, cmp.Or(m.MaxContext, m.Context))
	set(&m.Price.Input, o.InputPrice)
	set(&m.Price.Output, o.OutputPrice)
	// Cached tokens are not free for want of a price of their own.
	m.Price.CacheRead, m.Price.CacheWrite = cmp.Or(m.Price.CacheRead, m.Price.Input), cmp.Or(m.Price.CacheWrite, m.Price.Input)
	set(&m.Price.CacheRead, o.CacheReadPrice)
	set(&m.Price.CacheWrite, o.CacheWritePrice)
}

func set[T any](field, value *T) {
	if value != nil {
		*field = *value
	}
}
