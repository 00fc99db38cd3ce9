package openai

import (
	"cmp"
	"slices"
	"strings"

	"github.com/openai/openai-go/v3/packages/param"
	"github.com/openai/openai-go/v3/shared"

	"gander/providers"
	"gander/providers/internal/catalog"
)

// baseName is what OpenAI calls a model, whatever it is deployed as.
func baseName(m providers.Model) string { return catalog.Bare(cmp.Or(m.Base, m.Name)) }

// ownModel reports whether a model is one that only OpenAI's servers run.
func ownModel(m providers.Model) bool {
	name := baseName(m)
	return hasPrefix(name, "gpt-", "o1", "o3", "o4") && !hasPrefix(name, "gpt-oss")
}

func hasPrefix(name string, prefixes ...string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(name, prefix) })
}

// effort is the nearest level that the model has.
func effort(req providers.Request) shared.ReasoningEffort {
	name := baseName(req.Model)
	switch {
	case !req.Model.Thinking:
		return ""
	case req.Effort != providers.EffortOff:
		return shared.ReasoningEffort(req.Effort)
	case strings.Contains(name, "-pro"):
		return ""
	case hasPrefix(name, "o1", "o3", "o4", "gpt-oss", "gpt-6") || strings.Contains(name, "codex"):
		return shared.ReasoningEffortLow
	case name == "gpt-5" || hasPrefix(name, "gpt-5-"):
		return shared.ReasoningEffortMinimal
	}
	return shared.ReasoningEffortNone
}

// temperature is omitted while one of OpenAI's models reasons, as it refuses any.
func temperature(req providers.Request) param.Opt[float64] {
	name := baseName(req.Model)
	reasons := req.Model.Thinking && effort(req) != shared.ReasoningEffortNone ||
		hasPrefix(name, "gpt-5.") && strings.Contains(name, "-chat") // these reason unasked
	if req.Temperature == nil || ownModel(req.Model) && reasons {
		return param.Opt[float64]{}
	}
	return param.NewOpt(*req.Temperature)
}

// fileName is never empty, since the service tells a file's type by its name.
func fileName(m providers.Media) string {
	name := cmp.Or(m.Name, "document")
	if m.Modality == providers.PDF && !strings.HasSuffix(name, ".pdf") {
		name += ".pdf"
	}
	return name
}
