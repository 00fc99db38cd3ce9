// Package catalog is what gander knows of a model from its name alone, for
// services that cannot say. Every limit that a vendor publishes is in the one
// table here.
package catalog

import (
	"slices"
	"strings"

	"gander/providers"
)

const (
	mb = 1_000_000
	// unknownContext suits nearly every model in service. A smaller one says so
	// with an overflow error.
	unknownContext = 32768
)

// family is the models whose names start with prefix.
type family struct {
	prefix          string
	input           []providers.Modality
	context, output int
	tokens          providers.TokenRule
	limits          providers.Limits
	thinking        bool
	noTools         bool
}

// families lists exceptions before the rule that they break.
func families() []family {
	var (
		image = []providers.Modality{providers.Image}
		audio = []providers.Modality{providers.Audio}
		sight = []providers.Modality{providers.Image, providers.PDF}
		all   = []providers.Modality{providers.Image, providers.PDF, providers.Audio, providers.File}

		tiled    = providers.Limits{ImageEdge: 2048, ImagePixels: 2048 * 768, ImageBytes: 15 * mb, Images: 500, RequestBytes: 36 * mb, FileBytes: 24 * mb, PDFPages: 100}
		patched  = providers.Limits{ImageEdge: 2048, ImagePixels: 2500 * 32 * 32, ImageBytes: 15 * mb, Images: 500, RequestBytes: 36 * mb, FileBytes: 24 * mb}
		claude   = providers.Limits{ImageEdge: 1568, ImagePixels: 1568 * 28 * 28, ImageBytes: 3_750_000, Images: 100, RequestBytes: 23 * mb, FileBytes: 23 * mb, PDFPages: 100}
		claudeHD = providers.Limits{ImageEdge: 2000, ImagePixels: 4784 * 28 * 28, ImageBytes: 3_750_000, Images: 100, RequestBytes: 23 * mb, FileBytes: 23 * mb, PDFPages: 100}
		gemini   = providers.Limits{ImageEdge: 2048, ImageBytes: 7 * mb, Images: 3000, RequestBytes: 14 * mb, FileBytes: 14 * mb, PDFPages: 1000}
		painter  = providers.Limits{ImageEdge: 2048, ImageBytes: 7 * mb, Images: 14, RequestBytes: 14 * mb, FileBytes: 14 * mb}
		cautious = cautiousLimits()

		none    providers.TokenRule
		claudes = providers.TokenRule{Formula: providers.ClaudePatches}
		gemini2 = providers.TokenRule{Formula: providers.GeminiTiles}
		gemini3 = providers.TokenRule{Formula: providers.GeminiFlat}
	)
	tiles := func(base int, each float64) providers.TokenRule {
		return providers.TokenRule{Formula: providers.OpenAITiles, Base: base, Rate: each}
	}
	patches := func(each float64) providers.TokenRule {
		return providers.TokenRule{Formula: providers.OpenAIPatches, Rate: each}
	}
	// Where a vendor bounds the prompt apart from the reply, that bound is the context.
	return []family{
		{"gpt-3.5", nil, 16385, 4096, none, tiled, false, false},
		{"gpt-4o-audio", audio, 128000, 16384, none, tiled, false, false},
		{"gpt-4o-mini-audio", audio, 128000, 16384, none, tiled, false, false},
		{"gpt-audio", audio, 128000, 16384, none, tiled, false, false},
		{"gpt-4o-search", nil, 128000, 16384, none, tiled, false, true},
		{"gpt-4o-mini-search", nil, 128000, 16384, none, tiled, false, true},
		{"gpt-4o-mini", sight, 128000, 16384, tiles(2833, 5667), tiled, false, false},
		{"gpt-4o", sight, 128000, 16384, tiles(85, 170), tiled, false, false},
		{"chatgpt-4o", image, 128000, 16384, tiles(85, 170), tiled, false, true},
		{"gpt-4.1-mini", sight, 1047576, 32768, patches(1.62), patched, false, false},
		{"gpt-4.1-nano", sight, 1047576, 32768, patches(2.46), patched, false, false},
		{"gpt-4.1", sight, 1047576, 32768, tiles(85, 170), tiled, false, false},
		{"gpt-4.5", sight, 128000, 16384, tiles(85, 170), tiled, false, false},
		{"gpt-4-turbo-preview", nil, 128000, 4096, none, tiled, false, false},
		{"gpt-4-turbo", image, 128000, 4096, tiles(85, 170), tiled, false, false},
		{"gpt-4-vision", image, 128000, 4096, tiles(85, 170), tiled, false, true},
		{"gpt-4-0125", nil, 128000, 4096, none, tiled, false, false},
		{"gpt-4-1106", nil, 128000, 4096, none, tiled, false, false},
		{"gpt-4-32k", nil, 32768, 4096, none, tiled, false, false},
		{"gpt-4", nil, 8192, 4096, none, tiled, false, false},
		{"gpt-5-chat", sight, 128000, 16384, tiles(70, 140), tiled, false, false},
		{"gpt-5.1-chat", sight, 111616, 16384, tiles(70, 140), tiled, false, false},
		{"gpt-5.2-chat", sight, 111616, 16384, patches(1.2), patched, false, false},
		{"gpt-5.3-chat", sight, 111616, 16384, patches(1.2), patched, false, false},
		{"gpt-5-mini", sight, 272000, 128000, patches(1.2), patched, true, false},
		{"gpt-5-nano", sight, 272000, 128000, patches(1.5), patched, true, false},
		{"gpt-5.1", sight, 272000, 128000, tiles(70, 140), tiled, true, false},
		{"gpt-5.2", sight, 272000, 128000, patches(1.2), patched, true, false},
		{"gpt-5.3", sight, 272000, 128000, patches(1.2), patched, true, false},
		{"gpt-5.4-mini", sight, 272000, 128000, patches(1.2), patched, true, false},
		{"gpt-5.4-nano", sight, 272000, 128000, patches(1.2), patched, true, false},
		{"gpt-5.4", sight, 922000, 128000, patches(1.2), patched, true, false},
		{"gpt-5.5", sight, 922000, 128000, patches(1.2), patched, true, false},
		{"gpt-5.6", sight, 922000, 128000, patches(1.2), patched, true, false},
		{"gpt-5", sight, 272000, 128000, tiles(70, 140), tiled, true, false},
		{"gpt-6", sight, 272000, 128000, patches(1.2), patched, true, false},
		{"gpt-oss", nil, 131072, 0, none, cautious, true, false},
		{"o1-mini", nil, 128000, 65536, none, tiled, false, true},
		{"o1-preview", nil, 128000, 32768, none, tiled, false, true},
		{"o3-mini", nil, 200000, 100000, none, tiled, true, false},
		{"o1", sight, 200000, 100000, tiles(75, 150), tiled, true, false},
		{"o3", sight, 200000, 100000, tiles(75, 150), tiled, true, false},
		{"o4", sight, 200000, 100000, patches(1.72), patched, true, false},

		{"claude-3-7", sight, 200000, 64000, claudes, claude, true, false},
		{"claude-3-5", sight, 200000, 8192, claudes, claude, false, false},
		{"claude-3", image, 200000, 4096, claudes, claude, false, false},
		{"claude-opus-4-5", sight, 200000, 64000, claudes, claude, true, false},
		{"claude-opus-4-6", sight, 1000000, 128000, claudes, claude, true, false},
		{"claude-opus-4-7", sight, 1000000, 128000, claudes, claudeHD, true, false},
		{"claude-opus-4-8", sight, 1000000, 128000, claudes, claudeHD, true, false},
		{"claude-opus-4", sight, 200000, 32000, claudes, claude, true, false},
		{"claude-sonnet-4-6", sight, 1000000, 64000, claudes, claude, true, false}, // Bedrock may allow no more output
		{"claude-sonnet-4", sight, 200000, 64000, claudes, claude, true, false},
		{"claude-haiku-4", sight, 200000, 64000, claudes, claude, true, false},
		{"claude", sight, 1000000, 128000, claudes, claudeHD, true, false},

		{"gemini-2.5-flash-image", image, 32768, 32768, gemini2, painter, false, true},
		{"gemini-3-pro-image", image, 65536, 32768, gemini3, painter, false, true},
		{"gemini-3.1-flash-image", image, 65536, 32768, gemini3, painter, false, true},
		{"gemini-2.5", all, 1048576, 65536, gemini2, gemini, true, false},
		{"gemini-2", all, 1048576, 8192, gemini2, gemini, false, false},
		{"gemini", all, 1048576, 65536, gemini3, gemini, true, false},

		{"nova-micro", nil, 128000, 0, none, cautious, false, false},
		{"nova", sight, 300000, 0, none, cautious, false, false},
	}
}

// cautiousLimits are within every service's.
func cautiousLimits() providers.Limits {
	return providers.Limits{ImageEdge: 2000, ImageBytes: 3_750_000, Images: 20, RequestBytes: 15 * mb, FileBytes: 15 * mb}
}

// Azure lowers a model's limits to those of Azure OpenAI.
func Azure(m *providers.Model) {
	m.Limits.Images = min(m.Limits.Images, 50)
	if strings.HasPrefix(Bare(m.Base), "gpt-4.1") { // in standard and provisioned deployments
		m.Context = min(m.Context, 128000)
	}
}

// Bedrock lowers a model's limits to those of Amazon Bedrock.
func Bedrock(m *providers.Model) {
	l := &m.Limits
	l.Images, l.ImageBytes = min(l.Images, 20), min(l.ImageBytes, 3_750_000)
	l.RequestBytes, l.FileBytes = min(l.RequestBytes, 15*mb), min(l.FileBytes, 4_500_000)
}

// SelfHosted is the limits for a server that publishes none. The image size is
// about the most that open vision models use by default.
func SelfHosted() providers.Limits {
	return providers.Limits{ImageEdge: 1568, ImagePixels: 1280 * 960, ImageBytes: 10 * mb, RequestBytes: 64 * mb, FileBytes: 32 * mb}
}

// Unknown describes a model of which nothing is known. It is taken to see
// images, since a server that cannot will say so.
func Unknown(s providers.Service, name string) providers.Model {
	return providers.Model{
		Provider: s.Name, Name: name, Input: []providers.Modality{providers.Image},
		Tools: true, ToolsAssumed: true, Context: unknownContext, Limits: cautiousLimits(),
	}
}

// Lookup describes a model, and reports whether its name is a known one.
func Lookup(s providers.Service, name string) (providers.Model, bool) {
	m, bare := Unknown(s, name), Bare(name)
	for _, f := range families() {
		if !f.matches(bare) {
			continue
		}
		m.Input, m.Tools, m.ToolsAssumed, m.Thinking = f.input, !f.noTools, false, f.thinking
		m.Context, m.MaxOutput, m.Limits, m.Tokens = f.context, f.output, f.limits, f.tokens
		if !s.Loopback() { // the price list takes milliseconds to load
			m.Price = price(bare)
		}
		return m, true
	}
	return m, false
}

// matches requires the prefix to end a word, so that gpt-4 is not gpt-4all.
func (f family) matches(name string) bool {
	rest, ok := strings.CutPrefix(name, f.prefix)
	return ok && (rest == "" || strings.ContainsRune("-.:@", rune(rest[0])))
}

// Bare removes what gateways, Bedrock and fine-tuning put before a name.
func Bare(name string) string {
	name = strings.ToLower(name[strings.LastIndexByte(name, '/')+1:])
	for _, vendor := range []string{"anthropic.", "amazon.", "openai.", "ft:"} {
		if _, rest, ok := strings.Cut(name, vendor); ok {
			name = rest
		}
	}
	if strings.HasPrefix(name, "claude") {
		name = strings.ReplaceAll(name, ".", "-")
	}
	return name
}

// Chats reports whether a listed model's name suggests that it can chat.
func Chats(name string) bool {
	name = strings.ToLower(name)
	others := []string{"embed", "whisper", "tts", "dall-e", "gpt-image", "moderation", "realtime", "transcribe", "rerank", "davinci", "babbage", "sora", "turbo-instruct"}
	return !slices.ContainsFunc(others, func(word string) bool { return strings.Contains(name, word) })
}

// Restrict removes the kinds of input that a wire format cannot carry.
func Restrict(m providers.Model, carries ...providers.Modality) providers.Model {
	m.Input = slices.DeleteFunc(slices.Clone(m.Input), func(k providers.Modality) bool { return !slices.Contains(carries, k) })
	return m
}
