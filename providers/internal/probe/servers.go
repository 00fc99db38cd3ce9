package probe

import (
	"cmp"
	"context"
	"encoding/json"
	"net/url"
	"slices"
	"strings"

	"github.com/ollama/ollama/api"

	"gander/providers"
	"gander/providers/internal/catalog"
	"gander/providers/internal/wire"
)

// lenient is a T without the fields that a server gave another type.
type lenient[T any] struct{ value T }

func (l *lenient[T]) UnmarshalJSON(data []byte) error {
	_ = json.Unmarshal(data, &l.value)
	return nil
}

type support struct{ Supported bool }

// entry is one model of a list, with the fields that any server adds.
type entry struct {
	ID      string
	OwnedBy string `json:"owned_by"`

	MaxModelLen int `json:"max_model_len"` // vLLM

	Model, Status string // Azure

	// OpenRouter
	ContextLength int `json:"context_length"`
	Architecture  struct {
		Input []string `json:"input_modalities"`
	}
	Parameters []string `json:"supported_parameters"`
	Pricing    struct {
		Prompt, Completion json.Number
		CacheRead          json.Number `json:"input_cache_read"`
		CacheWrite         json.Number `json:"input_cache_write"`
	}

	// Anthropic
	MaxInputTokens int `json:"max_input_tokens"`
	MaxTokens      int `json:"max_tokens"`
	Capabilities   struct {
		ImageInput *support `json:"image_input"`
		PDFInput   support  `json:"pdf_input"`
		Thinking   support
	}
}

func (e entry) software() providers.Software {
	switch {
	case e.OwnedBy == "llamacpp":
		return providers.LlamaCpp
	case e.OwnedBy == "vllm":
		return providers.VLLM
	case e.OwnedBy == "organization_owner":
		return providers.LMStudio
	case strings.Contains(e.ID, ":") && (e.OwnedBy == "library" || strings.Contains(e.ID, e.OwnedBy+"/")) && e.OwnedBy != "":
		return ollama // which gives every name a tag, and its namespace as the owner
	}
	return ""
}

func (e entry) apply(m *providers.Model) {
	m.Context = cmp.Or(e.MaxModelLen, e.ContextLength, e.MaxInputTokens, m.Context)
	if in := e.Architecture.Input; in != nil {
		m.Input = kinds(slices.Contains(in, "image"), slices.Contains(in, "file"), slices.Contains(in, "audio"))
	}
	if e.Parameters != nil {
		m.Tools, m.Thinking = slices.Contains(e.Parameters, "tools"), slices.Contains(e.Parameters, "reasoning")
		m.ToolsAssumed = false
	}
	if c := e.Capabilities; c.ImageInput != nil {
		m.Input, m.Thinking = kinds(c.ImageInput.Supported, c.PDFInput.Supported, false), c.Thinking.Supported
		m.MaxOutput = cmp.Or(e.MaxTokens, m.MaxOutput)
	}
	setPrice(m, e.Pricing.Prompt, e.Pricing.Completion, e.Pricing.CacheRead, e.Pricing.CacheWrite)
}

func kinds(image, pdf, audio bool) []providers.Modality {
	var input []providers.Modality
	if image {
		input = append(input, providers.Image)
	}
	if pdf {
		input = append(input, providers.PDF)
	}
	if audio {
		input = append(input, providers.Audio)
	}
	return input
}

// setPrice takes prices for one token.
func setPrice(m *providers.Model, input, output, cacheRead, cacheWrite json.Number) {
	perMillion := func(n json.Number) float64 {
		f, _ := n.Float64()
		return max(f, 0) * 1e6
	}
	if input != "" {
		m.Price = providers.Price{
			Input: perMillion(input), Output: perMillion(output),
			CacheRead: perMillion(cmp.Or(cacheRead, input)), CacheWrite: perMillion(cmp.Or(cacheWrite, input)),
		}
	}
}

// answers holds what a server has said, so that a list asks each thing once.
type answers map[string]json.RawMessage

// question asks a server's own API, beside the compatible one.
type question struct {
	ctx    context.Context
	client *wire.Client
	asked  answers
}

// ask leaves answer as it is where the server has none.
func (q question) ask(path string, body []byte, answer any) {
	text, ok := q.asked[path+string(body)]
	if !ok {
		root := strings.TrimSuffix(q.client.Address(), "/v1")
		_ = q.client.Lookup(q.ctx, root+path, body, &text)
		q.asked[path+string(body)] = text
	}
	_ = json.Unmarshal(text, answer)
}

func (q question) llamaCpp(m *providers.Model) {
	var props struct {
		Modalities *struct{ Vision, Audio bool }
		Settings   struct {
			Context int `json:"n_ctx"`
		} `json:"default_generation_settings"`
	}
	// A router would otherwise load each model that it is asked about.
	q.ask("/props?autoload=false&model="+url.QueryEscape(m.Name), nil, &props)
	m.Context = cmp.Or(props.Settings.Context, m.Context)
	if has := props.Modalities; has != nil {
		m.Input = kinds(has.Vision, false, has.Audio)
	}
}

func (q question) lmStudio(m *providers.Model) {
	var list struct {
		Models []struct {
			Key          string
			Capabilities struct{ Vision bool }
			Loaded       []struct {
				ID     string
				Config struct {
					Context int `json:"context_length"`
				}
			} `json:"loaded_instances"`
		}
	}
	q.ask("/api/v1/models", nil, &list)
	for _, model := range list.Models {
		// A loaded model also answers to a name of its own.
		named, size := model.Key == m.Name, 0
		for _, loaded := range model.Loaded {
			if loaded.ID == m.Name || named && size == 0 {
				named, size = true, loaded.Config.Context
			}
		}
		if named {
			m.Input, m.Context = kinds(model.Capabilities.Vision, false, false), cmp.Or(size, catalog.DefaultWindow)
		}
	}
}

func (q question) liteLLM(m *providers.Model) {
	var list struct {
		Data []struct {
			Name string `json:"model_name"`
			Info struct {
				Context    int         `json:"max_input_tokens"`
				Output     int         `json:"max_output_tokens"`
				Tools      *bool       `json:"supports_function_calling"`
				Vision     *bool       `json:"supports_vision"`
				PDF        bool        `json:"supports_pdf_input"`
				Audio      bool        `json:"supports_audio_input"`
				Reasoning  bool        `json:"supports_reasoning"`
				In         json.Number `json:"input_cost_per_token"`
				Out        json.Number `json:"output_cost_per_token"`
				CacheRead  json.Number `json:"cache_read_input_token_cost"`
				CacheWrite json.Number `json:"cache_creation_input_token_cost"`
			} `json:"model_info"`
		}
	}
	q.ask("/model/info", nil, &list)
	for _, model := range list.Data {
		if info := model.Info; model.Name == m.Name {
			m.Context, m.MaxOutput = cmp.Or(info.Context, m.Context), cmp.Or(info.Output, m.MaxOutput)
			m.Thinking = m.Thinking || info.Reasoning
			if info.Tools != nil {
				m.Tools, m.ToolsAssumed = *info.Tools, false
			}
			if info.Vision != nil {
				m.Input = kinds(*info.Vision, info.PDF, info.Audio)
			}
			setPrice(m, info.In, info.Out, info.CacheRead, info.CacheWrite)
		}
	}
}

func (q question) ollama(m *providers.Model) {
	var show api.ShowResponse
	body, _ := json.Marshal(api.ShowRequest{Model: m.Name})
	q.ask("/api/show", body, &show)
	facts := catalog.Ollama(q.client.Service, m.Name, &show)
	*m = catalog.Restrict(facts.Model, providers.Image)
	m.Local = m.Local && show.Capabilities != nil // or else it only looked like Ollama
	if !facts.Cloud {
		// These endpoints cannot raise the context, and cut a longer prompt in silence.
		m.Context = min(cmp.Or(facts.Window, catalog.DefaultWindow), cmp.Or(m.MaxContext, m.Context))
	}
}
