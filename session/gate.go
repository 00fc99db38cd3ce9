package session

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"gander/attach"
	"gander/providers"
)

// A gate stands between one job's requests and a model.
type gate struct {
	conv    *Conversation
	watcher Watcher
	model   providers.Model
	settled map[string]bool // reasons already flagged or agreed to in this job
}

// tellOnce gives a notice unless this conversation has had it before.
func (g *gate) tellOnce(notice string) {
	g.conv.mu.Lock()
	told := g.conv.told[notice]
	g.conv.told[notice] = true
	g.conv.mu.Unlock()
	if !told {
		g.watcher.emit(Notice(notice))
	}
}

// screen runs the guards on a whole request.
func (g *gate) screen(ctx context.Context, req *providers.Request) error {
	if len(g.conv.engine.opts.Guards) == 0 {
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
	for _, guard := range g.conv.engine.opts.Guards {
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
	g.conv.mu.Lock()
	always := g.conv.allowed[v.Reason]
	g.conv.mu.Unlock()
	if v.Action != Flag && v.Action != Ask || always || g.settled[v.Reason] {
		return nil
	}
	if v.Action == Flag {
		g.watcher.emit(Notice(v.Reason))
	} else if answer := g.watcher.Ask(ctx, Question{Topic: AboutGuard, Title: "Send this?", Detail: v.Reason}); answer == No {
		return ErrDeclined
	} else if answer == Always {
		g.conv.mu.Lock()
		g.conv.allowed[v.Reason] = true
		g.conv.mu.Unlock()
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

func userSays(parts ...providers.Part) []providers.Message {
	return []providers.Message{{Role: providers.RoleUser, Parts: parts}}
}

// complete makes a request of gander's own, and returns the reply's text.
func (g *gate) complete(ctx context.Context, provider providers.Provider, purpose string, req providers.Request) (string, error) {
	req.Model = g.model
	if g.model.Thinking {
		// Not every model can stop thinking, and a tight limit would go on that.
		req.Effort, req.MaxOutput = providers.EffortOff, req.MaxOutput+2048
	}
	if err := g.screen(ctx, &req); err != nil {
		return "", err
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	var text strings.Builder
	_, err := g.conv.engine.trace.stream(ctx, provider, req, traceLine{Purpose: purpose}, func(e providers.Event) {
		if piece, ok := e.(providers.Text); ok {
			text.WriteString(string(piece))
		}
		if text.Len() > maxReply {
			cancel()
		}
	})
	if err == nil && blank(text.String()) {
		err = errors.New("the model gave an empty reply. Try again, or choose another model")
	}
	return strings.TrimSpace(text.String()), err
}
