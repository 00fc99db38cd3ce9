package providers

import "encoding/json"

// Role says who wrote a message.
type Role string

// The roles. A RoleTool message holds only tool results, and follows the
// assistant message that made the calls.
const (
	RoleUser      Role = "user"
	RoleAssistant Role = "assistant"
	RoleTool      Role = "tool"
)

// Modality is a kind of input other than text.
type Modality string

// The modalities.
const (
	Image Modality = "image"
	Audio Modality = "audio"
	PDF   Modality = "pdf"
	File  Modality = "file"
)

// Detail is how closely a model should look at an image. Empty means auto.
type Detail string

// The levels of detail.
const (
	DetailAuto Detail = "auto"
	DetailLow  Detail = "low"
	DetailHigh Detail = "high"
)

// Part is one piece of a message: [Text], [Media], [Thinking], [ToolCall] or
// [ToolResult].
type Part interface{ part() }

// Text is plain text.
type Text string

// Media is an image, audio clip, PDF or file.
type Media struct {
	Modality  Modality
	MediaType string
	Data      []byte
	// URL, if set, is for the provider to fetch, in place of Data.
	URL    string
	Name   string // for display; only PDFs and files have one
	Detail Detail
}

// Thinking is a model's reasoning. It is only ever sent back to the model
// that wrote it.
type Thinking struct {
	Text string
	// Signature is opaque outside the provider that made it: whatever that
	// provider needs to accept the reasoning back.
	Signature string
}

// ToolCall is a model's request to run a tool. Providers make up an ID where
// the service gives none.
type ToolCall struct {
	ID, Name  string
	Arguments json.RawMessage
	Signature string // as in Thinking
}

// ToolResult answers a ToolCall. Parts holds Text and, only where
// [Model.ToolImages] allows it, images.
type ToolResult struct {
	CallID, Name string
	Parts        []Part
	Failed       bool
}

func (Text) part()       {}
func (Media) part()      {}
func (Thinking) part()   {}
func (ToolCall) part()   {}
func (ToolResult) part() {}

// Message is one speaker's ordered parts. Neighbours may share a role.
type Message struct {
	Role  Role
	Parts []Part
}

// Tool describes a function that a model may call.
type Tool struct {
	Name, Description string
	Schema            json.RawMessage // JSON Schema of the arguments
}

// Effort is how much a model should think. Empty leaves it to the model.
type Effort string

// The levels of effort.
const (
	EffortOff    Effort = "off"
	EffortLow    Effort = "low"
	EffortMedium Effort = "medium"
	EffortHigh   Effort = "high"
)

// Request is a prompt in no provider's format.
type Request struct {
	// Model is as the same provider described it, with any overrides.
	Model    Model
	System   string
	Messages []Message
	Tools    []Tool

	Temperature *float64
	MaxOutput   int // zero leaves it to the model
	Effort      Effort
	// Schema, if set, is a JSON Schema that the reply must fit.
	Schema json.RawMessage
	// Tokens estimates the prompt's size, for servers that must be told how
	// much context to allocate.
	Tokens int
}
