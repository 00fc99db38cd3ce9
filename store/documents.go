package store

import (
	"cmp"
	"encoding/json"
	"time"

	"gander/attach"
)

// Session is a conversation.
type Session struct {
	ID    string `json:"id"`
	Title string `json:"title"`
	// TitleFrom is the message that the title was made from, and
	// TitleFromAttachment the attachment, if any. Erasing either erases the
	// title. Both are empty for a title that the user chose.
	TitleFrom           string    `json:"title_from,omitempty"`
	TitleFromAttachment int       `json:"title_from_attachment,omitempty"`
	Created             time.Time `json:"created"`
	Updated             time.Time `json:"updated"`
	// Head is the last message of the current branch.
	Head string `json:"head,omitempty"`
	// Numbered is the highest attachment number ever given out.
	Numbered int      `json:"numbered,omitempty"`
	Settings Settings `json:"settings"`
	// SharedWith lists the remote providers that the user agreed to send
	// this conversation to.
	SharedWith []string `json:"shared_with,omitempty"`
}

// Settings are a conversation's choices. A zero field means the default.
type Settings struct {
	Model       string    `json:"model,omitempty"`
	Persona     string    `json:"persona,omitempty"`
	System      string    `json:"system,omitempty"`
	Temperature *float64  `json:"temperature,omitempty"`
	MaxOutput   int       `json:"max_output,omitempty"`
	Effort      string    `json:"effort,omitempty"`
	Retention   Retention `json:"retention,omitempty"`
}

// WithPersona returns a persona's settings in place of s. The model stays if the
// persona names none, and a persona never starts storing what was not stored.
func (s Settings) WithPersona(persona Settings) Settings {
	persona.Model = cmp.Or(persona.Model, s.Model)
	if s.Retention == Never {
		persona.Retention = Never
	}
	return persona
}

// Role says who wrote a message.
type Role string

// The roles.
const (
	User      Role = "user"
	Assistant Role = "assistant"
)

// Status is how far a message got.
type Status string

// The statuses. A user's message is always Complete; a turn failed if its reply did.
const (
	Complete  Status = "complete"
	Streaming Status = "streaming"
	Stopped   Status = "stopped" // by the user
	CutOff    Status = "cut-off" // by a fault or a crash, after it had begun
	Failed    Status = "failed"  // before any reply
)

// Message is a node of a conversation's tree. A reply is one message, however
// many rounds of tool calls it took.
type Message struct {
	ID     string `json:"id"`
	Parent string `json:"parent,omitempty"`
	// Turn is the ID of the user's message that began this turn.
	Turn    string    `json:"turn"`
	Role    Role      `json:"role"`
	Status  Status    `json:"status"`
	Created time.Time `json:"created"`
	Parts   []Part    `json:"parts"`

	// The rest describes a reply.
	Model string `json:"model,omitempty"`
	Local bool   `json:"local,omitempty"`
	Usage Usage  `json:"usage,omitzero"`
	// Problem says why the reply failed or is not whole.
	Problem string `json:"problem,omitempty"`
}

// Usage is what the provider reported, summed over a reply's rounds.
type Usage struct {
	Input  int     `json:"input_tokens"`
	Output int     `json:"output_tokens"`
	Cached int     `json:"cached_tokens,omitempty"`
	Cost   float64 `json:"cost_usd,omitempty"`
	// Prompt is the reported size of the first round's prompt, and Estimate
	// what had been estimated for it.
	Prompt   int `json:"prompt_tokens,omitempty"`
	Estimate int `json:"estimated_tokens,omitempty"`
}

// PartType says which fields of a Part are in use.
type PartType string

// The types of part.
const (
	PartText       PartType = "text"        // Text
	PartThinking   PartType = "thinking"    // Text, Signature
	PartAttachment PartType = "attachment"  // Attachment, and Page and Region for a closer look at it
	PartToolCall   PartType = "tool_call"   // CallID, Tool, Arguments, Signature
	PartToolResult PartType = "tool_result" // CallID, Tool, Failed, Parts
	PartFollowUp   PartType = "follow_up"   // Parts: input that a tool queued
)

// Part is one piece of a message. Parts nest one level deep at most.
type Part struct {
	Type      PartType `json:"type"`
	Text      string   `json:"text,omitempty"`
	Signature string   `json:"signature,omitempty"`

	Attachment int           `json:"attachment,omitempty"`
	Page       int           `json:"page,omitempty"`
	Region     attach.Region `json:"region,omitzero"`

	CallID    string          `json:"call_id,omitempty"`
	Tool      string          `json:"tool,omitempty"`
	Arguments json.RawMessage `json:"arguments,omitempty"`
	Failed    bool            `json:"failed,omitempty"`
	Parts     []Part          `json:"parts,omitempty"`
}

// Retention is what is remembered of an attachment.
type Retention string

// The retention modes.
const (
	Drop  Retention = "drop"  // stored, and sent in its own turn only
	Keep  Retention = "keep"  // stored, and sent in every turn
	Never Retention = "never" // sent in its own turn, from memory
)

// Attachment is a conversation's record of a file. With Retention Never it
// holds only Number, Info.Kind, Created and Description; once
// Erased, only Number and Info.Kind.
type Attachment struct {
	// Number counts from 1 in each conversation, and is never reused.
	Number  int         `json:"number"`
	Name    string      `json:"name,omitempty"`
	Info    attach.Info `json:"info"`
	Ref     attach.Ref  `json:"ref,omitzero"`
	SHA256  string      `json:"sha256,omitempty"`
	Created time.Time   `json:"created,omitzero"`
	Erased  bool        `json:"erased,omitempty"`
	Choices
	// Caption is a description that the model CaptionBy wrote.
	Caption   string `json:"caption,omitempty"`
	CaptionBy string `json:"caption_by,omitempty"`
}

// Stored reports whether the attachment's bytes were saved and not erased.
func (a Attachment) Stored() bool { return a.Ref.ID != "" }

// Choices are what the user decided about one attachment.
type Choices struct {
	Retention   Retention `json:"retention,omitempty"`
	Description string    `json:"description,omitempty"`
	Detail      string    `json:"detail,omitempty"`
	PDFMode     string    `json:"pdf_mode,omitempty"`
	// Pages limits a PDF to these pages, counted from 1.
	Pages []int `json:"pages,omitempty"`
	// URL is where a provider may fetch the file itself.
	URL string `json:"url,omitempty"`
}

// Summary stands in, in prompts, for the message Through and all before it.
// It applies to the branches that hold Through, and is erased with any
// message or attachment that it covers.
type Summary struct {
	Through string    `json:"through"`
	Text    string    `json:"text"`
	Model   string    `json:"model"`
	Created time.Time `json:"created"`
}

// Conversation is every document of one conversation. Messages are in the
// order they were first saved, so a parent comes before its children, and
// Attachments are in order of Number.
type Conversation struct {
	Session     Session      `json:"session"`
	Messages    []Message    `json:"messages"`
	Attachments []Attachment `json:"attachments,omitempty"`
	Summaries   []Summary    `json:"summaries,omitempty"`
	// Revision is what [Store.Revision] said when this was read.
	Revision int64 `json:"-"`
}
