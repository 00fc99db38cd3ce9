package transcript

import (
	"fmt"
	"slices"
	"strings"

	"gander/session"
	"gander/store"
	"gander/ui/draw"
	"gander/ui/markdown"
)

// layOut gives the message at index i of the branch its segments.
func (m *Model) layOut(e *entry, i int) {
	parts := e.message.Parts
	for n := 0; n < len(parts); n++ {
		switch p := parts[n]; p.Type {
		case store.PartText:
			if e.message.Role == store.User {
				e.signed = e.blocks // the question, not the pictures above it
				m.addText(e, n, p.Text, false, m.theme.Bold, "")
			} else {
				m.addText(e, n, p.Text, true, "", "")
			}
		case store.PartAttachment:
			first := n
			for n+1 < len(parts) && parts[n+1].Type == store.PartAttachment {
				n++
			}
			m.addAttachments(e, parts[first:n+1])
		case store.PartThinking:
			m.addThinking(e, n)
		case store.PartToolCall:
			m.addCall(e, n)
		case store.PartFollowUp:
			m.addFold(e, n, "follow-up from "+p.Tool, m.history.Digest(p.Parts))
			m.addAttachments(e, slices.Collect(session.References(p.Parts)))
		case store.PartToolResult: // shown with its call
		}
	}
	m.addFooter(e, i)
	if e.blocks == 0 {
		e.addLines(false, m.theme.Muted.On("…"))
	}
}

// addFold adds a line that opens to show body.
func (m *Model) addFold(e *entry, key int, title, body string) {
	sign, open := "▸ ", m.unfolded[e.message.ID]
	if open {
		sign = "▾ "
	}
	line := m.theme.Muted.On(sign + draw.Label(title, m.width-gutter-2))
	e.add(segment{blocks: 1, gap: true, lines: func(int) []string { return []string{line} }, row: func(int) Row { return Row{Folds: true} }})
	if open {
		m.addText(e, key, body, false, m.theme.Muted, m.theme.Faint.On("│")+" ")
	}
}

func (m *Model) addThinking(e *entry, n int) {
	thought := e.message.Parts[n].Text
	if strings.TrimSpace(thought) == "" {
		return
	}
	if e.message.Status != store.Streaming || n < len(e.message.Parts)-1 {
		m.addFold(e, n, "thinking", thought)
		return
	}
	tail := strings.TrimSpace(strings.ToValidUTF8(thought[max(0, len(thought)-m.width+20):], ""))
	m.addFold(e, n, "thinking… "+tail[strings.LastIndexByte(tail, '\n')+1:], thought)
}

func (m *Model) addCall(e *entry, n int) {
	parts := e.message.Parts
	call, result, outcome := parts[n], store.Part{}, "no result"
	if i := slices.IndexFunc(parts[n:], func(p store.Part) bool { return p.Type == store.PartToolResult && p.CallID == call.CallID }); i >= 0 {
		result, outcome = parts[n+i], ""
	} else if e.message.Status == store.Streaming {
		outcome = "running…"
	}
	if result.Failed {
		outcome = "failed"
	}
	body := ""
	if m.unfolded[e.message.ID] {
		body = string(call.Arguments) + "\n" + m.history.Digest(result.Parts)
	}
	m.addFold(e, n, draw.Join(call.Tool, outcome, draw.Label(string(call.Arguments), m.width)), body)
	m.addAttachments(e, slices.Collect(session.References(result.Parts)))
}

// addFooter says how a reply ended, and what became of the history at this
// point. Figures show only under the last or the selected reply.
func (m *Model) addFooter(e *entry, i int) {
	t, message, width := m.theme, e.message, m.width-gutter
	var facts []string
	if others := m.history.Alternatives(message); len(others) > 1 {
		facts = append(facts, fmt.Sprintf("‹ %d/%d ›", slices.Index(others, message.ID)+1, len(others)))
	}
	problem, ink := message.Problem, t.Warning
	switch message.Status {
	case store.Stopped:
		facts = append(facts, "stopped")
	case store.CutOff:
		problem = strings.TrimSuffix("cut off: "+problem, ": ")
	case store.Failed:
		problem, ink = strings.TrimSuffix("failed: "+problem, ": "), t.Danger
	case store.Complete, store.Streaming:
	}
	if problem != "" {
		e.addLines(true, draw.Inked(ink, markdown.Wrap(problem, width))...)
	}
	last := i == len(m.history.Branch)-1 && message.Status == store.Complete
	if u := message.Usage; message.Role == store.Assistant && (last || message.ID == m.selected) {
		facts = append(facts, message.Model)
		if u.Input+u.Output > 0 {
			facts = append(facts, draw.Tokens(u.Input)+" in", draw.Tokens(u.Output)+" out", draw.Cost(u.Cost))
		}
	}
	if line := draw.Join(facts...); line != "" {
		e.addLines(message.Role == store.Assistant && problem == "", t.Muted.On(draw.Label(line, width)))
	}
	if m.plan == nil {
		return
	}
	switch message.ID {
	case m.plan.Summarized:
		e.addLines(true, draw.Rule(t, "the model gets a summary of everything above", width))
	case m.plan.Trimmed:
		e.addLines(true, draw.Rule(t, "attachments or tool results above are left out to make room", width))
	}
}
