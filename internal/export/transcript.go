package export

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"gander/internal/plain"
	"gander/session"
	"gander/store"
)

// Entry is a message as a reader meets it. Its text is free of control
// characters.
type Entry struct {
	Speaker string
	User    bool
	Time    time.Time
	Blocks  []Block
	// Problem says why a reply is missing or not whole.
	Problem string
}

// Kind says what a Block is.
type Kind string

// The kinds of block.
const (
	Prose      Kind = "prose"      // Text is what was said
	Aside      Kind = "aside"      // Title names reasoning or a tool's step, and Text is its content
	Attachment Kind = "attachment" // Title names a file, and Text gives its size and retention
)

// Block is one piece of an Entry.
type Block struct {
	Kind        Kind
	Title, Text string

	part store.Part
}

// Title is a conversation's title, on one clean line.
func Title(s store.Session) string { return cmp.Or(plain.Line(s.Title), "Untitled") }

// Transcript lists the messages of the current branch.
func Transcript(h *session.History) []Entry {
	entries := make([]Entry, len(h.Branch))
	for i, m := range h.Branch {
		e := Entry{Speaker: "You", User: true, Time: m.Created.Local(), Blocks: blocks(h, m.Parts)}
		if m.Role == store.Assistant {
			e.Speaker, e.User, e.Problem = cmp.Or(plain.Line(m.Model), "Edited reply"), false, problem(m)
		}
		entries[i] = e
	}
	return entries
}

func problem(m store.Message) string {
	status := map[store.Status]string{
		store.Streaming: "still being written", store.Stopped: "stopped", store.CutOff: "cut off", store.Failed: "failed",
	}[m.Status]
	if status != "" && m.Problem != "" {
		status += ": "
	}
	return status + plain.Line(m.Problem)
}

func blocks(h *session.History, parts []store.Part) []Block {
	var all []Block
	aside := func(title, text string) {
		all = append(all, Block{Kind: Aside, Title: plain.Line(title), Text: strings.TrimSpace(plain.Text(text))})
	}
	for _, p := range parts {
		switch p.Type {
		case store.PartText:
			all = append(all, Block{Kind: Prose, Text: strings.Trim(plain.Text(p.Text), "\n")})
		case store.PartAttachment:
			all = append(all, attachmentBlock(h.Attachment(p.Attachment), p))
		case store.PartThinking:
			if p.Text != "" {
				aside("Thinking", p.Text)
			}
		case store.PartToolCall:
			var arguments bytes.Buffer
			_ = json.Indent(&arguments, p.Arguments, "", "  ") // only JSON is stored
			aside("Called "+p.Tool, arguments.String())
		case store.PartToolResult, store.PartFollowUp:
			title := "Result of " + p.Tool
			if p.Failed {
				title = p.Tool + " failed"
			}
			aside(title, h.Digest(p.Parts))
			for ref := range session.References(p.Parts) {
				all = append(all, attachmentBlock(h.Attachment(ref.Attachment), ref))
			}
		}
	}
	return all
}

func attachmentBlock(a store.Attachment, p store.Part) Block {
	var facts []string
	switch {
	case a.Erased:
		facts = []string{"erased"}
	case !a.Stored():
		facts = []string{"not stored"}
	case session.IsLook(p):
		facts = []string{"what the model looked at"}
	case a.Retention == store.Keep:
		facts = []string{humanize.Bytes(uint64(a.Info.Size)), "kept in context"}
	default:
		facts = []string{humanize.Bytes(uint64(a.Info.Size)), "dropped after its turn"}
	}
	if description := cmp.Or(a.Description, a.Caption); description != "" {
		facts = append(facts, description)
	}
	return Block{Kind: Attachment, Title: attachmentTitle(a), Text: plain.Line(strings.Join(facts, " · ")), part: p}
}

func attachmentTitle(a store.Attachment) string {
	return plain.Line(fmt.Sprintf("#%d %s", a.Number, cmp.Or(a.Name, string(a.Info.Kind), "attachment")))
}
