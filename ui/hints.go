package ui

import (
	"slices"
	"strings"

	"gander/store"
	"gander/ui/draw"
)

func (m *model) hint(does string, names ...string) draw.Hint {
	return m.keys.hint(m.focus, does, names...)
}

// hints are the keys that matter now, the most useful first.
func (m *model) hints() []draw.Hint {
	c, palette := m.chat, m.hint("commands", "palette")
	switch {
	case len(m.completion.rows) > 0:
		return []draw.Hint{{Key: "↑↓", Does: "move"}, {Key: "tab", Does: "complete"}, {Key: "enter", Does: "choose"}, {Key: "esc", Does: "close"}}
	case m.focus == inAttachments:
		return append(m.attachmentHints(), m.hint("back", "stop"))
	case m.focus == inMessages:
		return append(m.messageHints(), m.hint("back", "stop"))
	case c.job != nil:
		return []draw.Hint{m.hint("stop", "stop"), m.hint("queue a message", "send"), palette}
	case len(c.composer.Items) > 0:
		return []draw.Hint{m.hint("send", "send"), m.hint("retention", "retention"), m.hint("describe, remove…", "focus"), palette}
	case m.can("copy") && c.composer.Empty():
		return []draw.Hint{m.hint("attach", "attach"), m.hint("copy, edit, retry…", "focus"), m.hint("new", "new"), m.hint("search", "search"), palette}
	}
	newline := m.hint("new line", "newline")
	if m.terminal.shiftKeys && m.keys.find(inComposer, "shift+enter") == m.keys.named("newline") {
		newline.Key = "shift+enter"
	}
	return []draw.Hint{m.hint("send", "send"), newline, m.hint("attach", "attach"), m.hint("keys", "help"), palette}
}

// can reports whether a command could run now.
func (m *model) can(name string) bool { return m.keys.named(name).unavailable(m) == "" }

func (m *model) attachmentHints() []draw.Hint {
	var hints []draw.Hint
	for _, h := range [][2]string{
		{"retention", "retention"}, {"describe", "describe"}, {"remove", "remove"}, {"pages", "pages"},
		{"mode", "pdf"}, {"view", "preview"}, {"to text", "unattach"}, {"detail", "detail"},
	} {
		if m.can(h[1]) {
			hints = append(hints, m.hint(h[0], h[1]))
		}
	}
	if len(m.chat.composer.Items) > 1 {
		hints = append(hints, m.hint("select", "previous-attachment", "next-attachment"))
	}
	return hints
}

// messageHints offers what is particular to the selected message first.
func (m *model) messageHints() []draw.Hint {
	selected, _ := m.chat.view.Selected()
	has := func(test func(store.Part) bool) bool { return slices.ContainsFunc(selected.Parts, test) }
	hints := []draw.Hint{m.hint("select", "previous-message", "next-message")}
	if len(m.chat.conv.History().Alternatives(selected)) > 1 {
		hints = append(hints, m.hint("versions", "older", "newer"))
	}
	if has(func(p store.Part) bool { return p.Type == store.PartAttachment }) {
		hints = append(hints, m.hint("view", "pictures"))
	}
	hints = append(hints, m.hint("copy", "copy"))
	if has(func(p store.Part) bool { return p.Type == store.PartText && strings.Contains(p.Text, "```") }) {
		hints = append(hints, m.hint("code", "code"))
	}
	if has(func(p store.Part) bool { return p.Type == store.PartThinking || p.Type == store.PartToolCall }) {
		hints = append(hints, m.hint("unfold", "fold"))
	}
	return append(hints, m.hint("edit", "edit"), m.hint("retry", "retry"), m.hint("delete", "delete-message"), m.hint("fork", "fork"))
}
