package export

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"unicode/utf16"

	"gander/internal/plain"
	"gander/session"
	"gander/store"
)

// Document is the JSON form of a conversation: every branch, without the bytes
// of attachments.
type Document struct {
	store.Session
	Messages    []Message          `json:"messages"`
	Attachments []store.Attachment `json:"attachments"`
	Summaries   []store.Summary    `json:"summaries,omitempty"`
}

// Message is a stored message, with what scripts most often want of it.
type Message struct {
	store.Message
	Text string `json:"text"`
	// Current marks the messages of the branch that the conversation is on.
	Current bool `json:"current"`
}

// NewDocument describes a conversation.
func NewDocument(h *session.History) Document {
	current := map[string]bool{}
	for _, m := range h.Branch {
		current[m.ID] = true
	}
	d := Document{
		Session: h.Session, Summaries: h.Summaries,
		Messages: make([]Message, len(h.Messages)), Attachments: append([]store.Attachment{}, h.Attachments...),
	}
	for i, m := range h.Messages {
		d.Messages[i] = Message{Message: m, Text: session.TextOf(m), Current: current[m.ID]}
	}
	return d
}

// JSON writes v as indented JSON that is safe to print: characters that a
// terminal would act on are written as escapes, so the values stay exact.
func JSON(w io.Writer, v any) error {
	var encoded, safe bytes.Buffer
	encoder := json.NewEncoder(&encoded)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	if err := encoder.Encode(v); err != nil {
		return err
	}
	safe.Grow(encoded.Len())
	for _, r := range encoded.String() {
		if r <= '~' || plain.Text(string(r)) == string(r) {
			safe.WriteRune(r)
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			fmt.Fprintf(&safe, `\u%04x`, unit)
		}
	}
	_, err := safe.WriteTo(w)
	return err
}
