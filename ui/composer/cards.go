package composer

import (
	"fmt"
	"path/filepath"
	"strings"

	"gander/attach"
	"gander/ui/draw"
	"gander/ui/graphics"
	"gander/ui/theme"
)

const (
	cardHeight    = 3
	narrowestCard = 34
	thumbnail     = 8
)

// Cards draws the attachments in at most height lines. focused marks the
// selected one.
func (m *Model) Cards(t *theme.Theme, screen *graphics.Screen, focused bool, width, height int) []string {
	selected := m.Selected()
	if selected == nil {
		return nil
	}
	across := max(1, min(len(m.Items), width/narrowestCard))
	page := across * max(1, height/(cardHeight+1))
	first := m.selected / page * page
	last := min(len(m.Items), first+page)
	var lines []string
	for start := first; start < last; start += across {
		row := make([]string, cardHeight+1)
		for _, item := range m.Items[start:min(last, start+across)] {
			marked := item == selected && (focused || len(m.Items) > 1)
			for y, line := range item.card(t, screen, marked, focused, width/across) {
				row[y] += line
			}
		}
		lines = append(lines, row...)
	}
	if last-first < len(m.Items) {
		lines[len(lines)-1] = draw.Spread("", t.Muted.On(fmt.Sprintf("%d-%d of %d", first+1, last, len(m.Items))), width)
	}
	return lines
}

func (item *Item) card(t *theme.Theme, screen *graphics.Screen, marked, focused bool, width int) []string {
	bar, ink := "  ", theme.Ink("")
	if marked && focused {
		bar, ink = t.Accent.On("▌")+" ", t.Selected
	} else if marked {
		bar = t.Faint.On("▌") + " "
	}
	room := width - thumbnail - 4
	facts := t.Muted.On(draw.Label(item.facts(), room))
	if item.Progress > 0 {
		facts = draw.Bar(t, item.Progress, min(room, 24))
	}
	if item.Cancel != nil {
		facts = t.Muted.On("reading…")
	}
	standing := ""
	if item.Retention != "" { // the default is not known until the file is read
		standing = draw.Retention(t, item.Retention)
	}
	if item.Description != "" {
		standing += t.Muted.On(" · “" + draw.Label(item.Description, room) + "”")
	}
	lines := []string{ink.On(draw.Label(item.Name, room)), facts, standing}
	for y, picture := range item.thumbnail(t, screen) {
		lines[y] = bar + picture + " " + draw.Pad(lines[y], room) + " "
	}
	return lines
}

func (item *Item) facts() string {
	var pages, detail string
	if len(item.Pages) > 0 {
		pages = "only " + attach.FormatPages(item.Pages)
	}
	if item.Detail != "" {
		detail = item.Detail + " detail"
	}
	return draw.Join(draw.Facts(item.Info), pages, item.PDFMode, detail)
}

// thumbnail is the picture, or a tile with the file's extension.
func (item *Item) thumbnail(t *theme.Theme, screen *graphics.Screen) []string {
	if item.Picture.Load != nil && screen.Protocol() != graphics.None {
		return screen.Lines(item.Picture, thumbnail, cardHeight)
	}
	kind := strings.TrimPrefix(filepath.Ext(item.Name), ".")
	if kind == "" || len(kind) > 4 {
		kind = string(item.Info.Kind)
	}
	return draw.Box{Ink: t.Faint}.Around([]string{t.Muted.On(draw.Centre(draw.Label(strings.ToUpper(kind), 4), 4))}, thumbnail)
}
