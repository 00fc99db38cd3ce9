package providers

import "slices"

// Model is what one model can take, and what it costs.
type Model struct {
	Provider string // the name it has in the config, such as "ollama"
	Name     string
	// Base is the model that Name stands for, if Name is a deployment's.
	Base string

	Input    []Modality
	Tools    bool
	Thinking bool
	// ToolsAssumed reports that Tools is a guess: neither the server, the
	// model's name nor the config says.
	ToolsAssumed bool
	// ToolImages reports that images may go inside tool results.
	ToolImages bool
	// URLs reports that the service can fetch an image from an https URL.
	URLs bool
	// Local reports that prompts stay on this machine.
	Local bool

	// Context is the most tokens that a prompt and its reply may hold.
	Context   int
	MaxOutput int // zero if unknown
	Limits    Limits
	Tokens    TokenRule
	Price     Price

	// MaxContext is the most that Context can be raised to, where the server
	// allocates context on request. Zero means that no such bound is known.
	MaxContext int
}

// ID is the name that users type: provider/name.
func (m Model) ID() string { return m.Provider + "/" + m.Name }

// Takes reports whether the model accepts a kind of input.
func (m Model) Takes(kind Modality) bool { return slices.Contains(m.Input, kind) }

// Limits are a model's ceilings. Byte counts are of raw data, with the
// headroom for base64 already taken off. Zero means no limit.
type Limits struct {
	ImageEdge    int // pixels on the longer side that the model can use
	ImagePixels  int // width times height that it can use
	ImageBytes   int
	Images       int // in one request
	RequestBytes int
	FileBytes    int // of one PDF, audio clip or other file
	PDFPages     int // in one request
}

// TokenRule estimates what media costs. A non-zero Image, Audio or File is a
// flat count for each one, and wins over the Formula.
type TokenRule struct {
	Formula Formula
	// Base and Rate are the model's own terms in OpenAI's formulas.
	Base int
	Rate float64

	Image, Audio, File int
}

// Formula names a vendor's published way to count media tokens. Empty means
// that none is known.
type Formula string

// Price is in US dollars for a million tokens, and zero if free or unknown.
type Price struct {
	Input, Output         float64
	CacheRead, CacheWrite float64
}

// Cost is the price in US dollars of reported usage.
func (p Price) Cost(u Usage) float64 {
	fresh := u.Input - u.CacheRead - u.CacheWrite
	return (float64(fresh)*p.Input + float64(u.Output)*p.Output +
		float64(u.CacheRead)*p.CacheRead + float64(u.CacheWrite)*p.CacheWrite) / 1e6
}
