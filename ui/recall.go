package ui

import (
	"context"
	"slices"

	tea "charm.land/bubbletea/v2"

	"gander/ui/composer"
)

// recall is a walk back through earlier messages with the arrow keys.
type recall struct {
	texts []string
	at    int // from 1; zero is the empty composer
}

func (m *model) recallKey(key tea.KeyPressMsg) bool {
	c, r := m.chat, &m.recall
	if key.String() != "up" && key.String() != "down" {
		return false
	}
	text := c.composer.Text()
	first, last := c.composer.AtEdge()
	switch untouched := r.at > 0 && text == r.texts[r.at-1]; {
	case key.Code == tea.KeyUp && text == "":
		fetch(m, func(ctx context.Context) ([]string, error) { return c.conv.Engine().Store().Inputs(ctx, 200) }, func(texts []string) {
			texts = slices.Compact(slices.DeleteFunc(texts, func(s string) bool { return !composer.Fits(s) }))
			if c == m.chat && c.composer.Text() == "" && len(texts) > 0 {
				*r = recall{texts: texts}
				m.recallStep(1)
			}
		})
	case key.Code == tea.KeyUp && untouched && first:
		m.recallStep(1)
	case key.Code == tea.KeyDown && untouched && last:
		m.recallStep(-1)
	default:
		return false
	}
	return true
}

func (m *model) recallStep(by int) {
	r, box := &m.recall, m.chat.composer
	if r.at = min(r.at+by, len(r.texts)); r.at == 0 {
		box.SetText("")
		return
	}
	box.SetText(r.texts[r.at-1])
	r.texts[r.at-1] = box.Text()
}
