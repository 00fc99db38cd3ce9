package session

import (
	"context"
	"regexp"
)

// Guard judges a message before it is sent. It sees the system prompt and
// every message of every request, old ones and tool results included, so it
// should be quick.
type Guard func(ctx context.Context, m Outgoing) Verdict

// Outgoing is a message about to be sent.
type Outgoing struct {
	// Text is all of the message's text, that of documents included. Other
	// files appear in it as markers such as "[image:image/jpeg:20481b]".
	Text string
	// Media reports that it holds an image, audio or a file sent whole.
	Media  bool
	Model  string
	Remote bool
}

// Action is what a guard wants done.
type Action string

// The actions. Empty means Allow.
const (
	Allow Action = "allow"
	Flag  Action = "flag" // send it, and tell the user the reason
	Ask   Action = "ask"  // send it if the user agrees
	Block Action = "block"
)

// Verdict is a guard's answer.
type Verdict struct {
	Action Action
	Reason string
	// Rewrite, if set, is applied to each piece of the message's text. What is
	// stored does not change.
	Rewrite func(string) string
}

// RemoteMedia returns a guard that takes an action on media bound for a remote
// provider.
func RemoteMedia(action Action) Guard {
	return func(_ context.Context, m Outgoing) Verdict {
		if !m.Media || !m.Remote {
			return Verdict{}
		}
		return Verdict{Action: action, Reason: "the prompt holds media, and " + m.Model + " is not on this machine"}
	}
}

// Redactor returns a guard that replaces matches with "[redacted]". It changes
// text only, and cannot see into images, audio or files that are sent whole.
func Redactor(patterns ...*regexp.Regexp) Guard {
	redact := func(text string) string {
		for _, p := range patterns {
			text = p.ReplaceAllLiteralString(text, "[redacted]")
		}
		return text
	}
	return func(_ context.Context, m Outgoing) Verdict {
		// Anchored patterns may match a piece and not the whole, so always rewrite.
		if redact(m.Text) == m.Text {
			return Verdict{Rewrite: redact}
		}
		return Verdict{Action: Flag, Reason: "some text was redacted before sending", Rewrite: redact}
	}
}
