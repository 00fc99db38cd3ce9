package wire

import (
	"strings"

	"gander/providers"
)

const (
	openThink, closeThink = "<think>", "</think>"
	blanks                = " \t\r\n"
	// maxLead is the most that is held back while a reply may yet open with a tag.
	maxLead = 64
)

type thinkState int

const (
	beforeThink thinkState = iota
	inThink
	afterThink
)

// ThinkTags passes on the events of one reply, and turns a <think> block at its
// very start into [providers.Thinking]. Servers leave the tags in the text when
// they do not know that a model reasons.
type ThinkTags struct {
	To func(providers.Event)

	state thinkState
	held  string // what may be the start of a tag
	trim  bool   // nothing but blanks has followed the last tag
}

// Emit takes the reply's next event.
func (t *ThinkTags) Emit(e providers.Event) {
	piece, isText := e.(providers.Text)
	if !isText {
		t.Flush()
		t.To(e)
		return
	}
	text := t.held + string(piece)
	t.held = ""
	if t.state == beforeThink {
		lead := strings.TrimLeft(text, blanks)
		switch rest, opened := strings.CutPrefix(lead, openThink); {
		case opened:
			text, t.state, t.trim = rest, inThink, true
		case strings.HasPrefix(openThink, lead) && len(text) < maxLead:
			t.held = text
			return
		default:
			t.state = afterThink
		}
	}
	if t.state == inThink {
		thought, rest, closed := strings.Cut(text, closeThink)
		if closed {
			t.send(thought)
			text, t.state, t.trim = rest, afterThink, true
		} else if i := strings.LastIndexByte(text, '<'); i >= 0 && strings.HasPrefix(closeThink, text[i:]) {
			text, t.held = text[:i], text[i:]
		}
	}
	t.send(text)
}

// Flush passes on what was held back. Call it when the reply ends, whole or not.
func (t *ThinkTags) Flush() {
	t.send(t.held)
	t.held = ""
	if t.state == beforeThink {
		t.state = afterThink
	}
}

func (t *ThinkTags) send(text string) {
	if t.trim {
		text = strings.TrimLeft(text, blanks)
		t.trim = text == ""
	}
	switch {
	case text == "":
	case t.state == inThink:
		t.To(providers.Thinking{Text: text})
	default:
		t.To(providers.Text(text))
	}
}
