package catalog

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/ollama/ollama/api"
	"github.com/ollama/ollama/types/model"

	"gander/providers"
)

// DefaultWindow is the least context that Ollama and LM Studio allocate unasked.
const DefaultWindow = 4096

// OllamaModel is what Ollama says of a model.
type OllamaModel struct {
	providers.Model
	Cloud  bool
	Chats  bool
	Window int // the model's own num_ctx, if it has one
}

// Ollama reads the answer to /api/show, which may be empty.
func Ollama(s providers.Service, name string, show *api.ShowResponse) OllamaModel {
	m := OllamaModel{Model: Unknown(s, name), Chats: true}
	tag := strings.ToLower(name[strings.LastIndexByte(name, ':')+1:])
	m.Cloud = show.RemoteHost != "" || strings.EqualFold(s.URL.Hostname(), "ollama.com") ||
		strings.Contains(name, ":") && (tag == "cloud" || strings.HasSuffix(tag, "-cloud"))
	m.Local, m.Limits = s.Loopback() && !m.Cloud, SelfHosted()

	if has := func(c model.Capability) bool { return slices.Contains(show.Capabilities, c) }; show.Capabilities != nil {
		m.Input, m.ToolsAssumed = nil, false
		if has(model.CapabilityVision) {
			m.Input = append(m.Input, providers.Image)
		}
		if has(model.CapabilityAudio) {
			m.Input = append(m.Input, providers.Audio)
		}
		m.Tools, m.Thinking, m.Chats = has(model.CapabilityTools), has(model.CapabilityThinking), has(model.CapabilityCompletion)
	}
	// A template passes on the images of a tool message. A built-in renderer may not.
	rendered := show.Renderer != "" || strings.Contains(show.Modelfile, "\nRENDERER ")
	m.ToolImages = m.Takes(providers.Image) && show.Capabilities != nil && !rendered && !m.Cloud

	architecture, _ := show.ModelInfo["general.architecture"].(string)
	if architecture == "mllama" {
		m.Limits.Images = 1
	}
	length, _ := show.ModelInfo[architecture+".context_length"].(float64)
	m.MaxContext = cmp.Or(int(length), show.Details.ContextLength)
	for line := range strings.Lines(show.Parameters) {
		if f := strings.Fields(line); len(f) == 2 && f[0] == "num_ctx" {
			m.Window, _ = strconv.Atoi(f[1])
		}
	}
	m.Allow(m.Window)
	if m.Cloud {
		m.Allow(m.MaxContext)
	}
	return m
}

// Allow raises Context to a size that the server is known to grant, within the
// model's maximum.
func (m *OllamaModel) Allow(size int) {
	m.Context = max(m.Context, size)
	m.Context = min(m.Context, cmp.Or(m.MaxContext, m.Context))
}
