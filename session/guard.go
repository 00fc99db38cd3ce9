package session

import (
	"context"
	"encoding/json"
	"fmt"
	"regexp"
	"strings"

	"gander/attach"
	"gander/providers"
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

// A gate stands between one job's requests and a model.
type gate struct {
	c       *Conversation
	watcher Watcher
	model   providers.Model
	settled map[string]bool // reasons already flagged or agreed to in this job
}

// tellOnce gives a notice unless this conversation has had it before.
func (g *gate) tellOnce(notice string) {
	g.c.mu.Lock()
	told := g.c.told[notice]
	g.c.told[notice] = true
	g.c.mu.Unlock()
	if !told {
		g.watcher.emit(Notice(notice))
	}
}

// screen runs the guards on a whole request.
func (g *gate) screen(ctx context.Context, req *providers.Request) error {
	if len(g.c.engine.opts.Guards) == 0 {
		return nil
	}
	if req.System != "" {
		if err := g.check(ctx, Outgoing{Text: req.System}, func(f func(string) string) { req.System = f(req.System) }); err != nil {
			return err
		}
	}
	for i := range req.Messages {
		m := &req.Messages[i]
		if err := g.check(ctx, outgoing(m.Parts), func(f func(string) string) { m.Parts = rewritten(m.Parts, f) }); err != nil {
			return err
		}
	}
	return nil
}

// check runs the guards on one message. apply, if not nil, gets each rewrite.
func (g *gate) check(ctx context.Context, m Outgoing, apply func(rewrite func(string) string)) error {
	m.Model, m.Remote = g.model.ID(), !g.model.Local
	for _, guard := range g.c.engine.opts.Guards {
		verdict := guard(ctx, m)
		if err := g.obey(ctx, verdict); err != nil {
			return err
		}
		if verdict.Rewrite != nil && apply != nil {
			m.Text = verdict.Rewrite(m.Text)
			apply(verdict.Rewrite)
		}
	}
	return nil
}

func (g *gate) obey(ctx context.Context, v Verdict) error {
	if v.Action == Block || v.Action == Ask && g.watcher.Ask == nil {
		return fmt.Errorf("%w by a guard: %s. Change the message or the model, or the guard's setting", ErrBlocked, v.Reason)
	}
	g.c.mu.Lock()
	always := g.c.allowed[v.Reason]
	g.c.mu.Unlock()
	if v.Action != Flag && v.Action != Ask || always || g.settled[v.Reason] {
		return nil
	}
	if v.Action == Flag {
		g.watcher.emit(Notice(v.Reason))
	} else if answer := g.watcher.Ask(ctx, Question{Topic: AboutGuard, Title: "Send this?", Detail: v.Reason}); answer == No {
		return ErrDeclined
	} else if answer == Always {
		g.c.mu.Lock()
		g.c.allowed[v.Reason] = true
		g.c.mu.Unlock()
	}
	if g.settled == nil {
		g.settled = map[string]bool{}
	}
	g.settled[v.Reason] = true
	return nil
}

func outgoing(parts []providers.Part) Outgoing {
	var m Outgoing
	texts := make([]string, len(parts))
	for i, part := range parts {
		switch p := part.(type) {
		case providers.Text:
			texts[i] = string(p)
		case providers.ToolCall:
			texts[i] = string(p.Arguments)
		case providers.Media:
			m.Media, texts[i] = true, sizeMarker(mediaInfo(p))
		case providers.ToolResult:
			inner := outgoing(p.Parts)
			m.Media, texts[i] = m.Media || inner.Media, inner.Text
		}
	}
	m.Text = strings.Join(texts, "\n")
	return m
}

func mediaInfo(m providers.Media) attach.Info {
	return attach.Info{Kind: attach.Kind(m.Modality), MediaType: m.MediaType, Size: int64(len(m.Data))}
}

// rewritten copies parts, which may belong to a cached payload. Reasoning is
// left alone: it is signed, and only returns to the model that wrote it.
func rewritten(parts []providers.Part, rewrite func(string) string) []providers.Part {
	out := make([]providers.Part, len(parts))
	for i, part := range parts {
		switch p := part.(type) {
		case providers.Text:
			part = providers.Text(rewrite(string(p)))
		case providers.Media:
			p.Name = rewrite(p.Name)
			part = p
		case providers.ToolCall:
			if p.Arguments = json.RawMessage(rewrite(string(p.Arguments))); !json.Valid(p.Arguments) {
				p.Arguments = json.RawMessage("{}")
			}
			part = p
		case providers.ToolResult:
			p.Parts = rewritten(p.Parts, rewrite)
			part = p
		}
		out[i] = part
	}
	return out
}
