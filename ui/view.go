package ui

import (
	"image"
	"slices"
	"time"

	tea "charm.land/bubbletea/v2"

	"gander/ui/dialog"
	"gander/ui/draw"
)

const (
	// widestColumn keeps lines readable in a wide window.
	widestColumn = 104
	leastWidth   = 24
	leastHeight  = 8
)

// frame is the last view, and where its parts were.
type frame struct {
	view tea.View
	// fresh is set by an update that changed nothing on screen.
	fresh              bool
	transcript, dialog image.Point
}

func (m *model) View() tea.View {
	if !m.frame.fresh {
		lines, cursor := m.layOut()
		v := tea.NewView(m.screen.Frame(lines, cursor != nil))
		v.AltScreen, v.ReportFocus = true, true
		if m.terminal.mouse {
			v.MouseMode = tea.MouseModeCellMotion
		}
		if cursor != nil {
			v.Cursor = tea.NewCursor(cursor.X, cursor.Y)
			v.Cursor.Shape = tea.CursorBar
		}
		m.frame.view = v
	}
	if m.typing.pressed {
		m.typing.pressed, m.typing.last = false, time.Now()
	}
	return m.frame.view
}

func (m *model) layOut() ([]string, *image.Point) {
	size := m.terminal.size
	if size.X < leastWidth || size.Y < leastHeight {
		return []string{draw.Cut("The window is too small", size.X)}, nil
	}
	width := min(size.X-2, widestColumn)
	margin := (size.X - width) / 2
	inner := width - 2*draw.BoxInset
	notices := indent(m.noticeLines(inner, size.Y/3), margin+draw.BoxInset)

	if top := m.dialogs.Top(); top != nil {
		return m.layOutDialog(top, notices, margin+draw.BoxInset)
	}
	box, cursor := m.composerBox(width)
	bottom := slices.Concat(
		[]string{m.scrollSign(size.X)}, notices,
		indent(slices.Concat(m.activityLines(inner), m.completionLines(inner)), margin+draw.BoxInset),
		indent(box, margin),
		indent([]string{draw.Hints(&m.theme, m.hints(), inner)}, margin+draw.BoxInset))
	bottom = bottom[max(0, len(bottom)-size.Y):]

	top := indent(m.titleBar(width, size.Y-len(bottom)), margin)
	height := size.Y - len(top) - len(bottom)
	m.frame.transcript = image.Pt(margin+draw.BoxInset, len(top))
	m.chat.view.WindowHeight = size.Y
	body := m.chat.view.View(inner, height)
	if len(m.chat.conv.History().Branch) == 0 && m.chat.job == nil {
		body = m.welcome(inner, height)
	}
	lines := slices.Concat(top, padded(indent(body, m.frame.transcript.X), height), bottom)
	if m.focus != inComposer {
		return lines, nil
	}
	cursor = cursor.Add(image.Pt(margin, size.Y-1-len(box)))
	return lines, &cursor
}

// titleBar names the conversation, if it has begun and the transcript has room.
func (m *model) titleBar(width, room int) []string {
	h := m.chat.conv.History()
	if len(h.Branch) == 0 || room < leastHeight {
		return nil
	}
	return []string{draw.Rule(&m.theme, draw.Label(title(h.Session), width-8), width)}
}

// layOutDialog gives a dialog the screen to itself, above its hints.
func (m *model) layOutDialog(top dialog.Dialog, notices []string, margin int) ([]string, *image.Point) {
	room := m.terminal.size.Sub(image.Pt(0, 1+len(notices)))
	view := top.View(&m.theme, room)
	at := image.Pt((room.X-view.Width)/2, max(0, (room.Y-max(view.Height, len(view.Lines)))*2/5))
	m.frame.dialog = at
	lines := padded(append(make([]string, at.Y), indent(view.Lines, at.X)...), room.Y)
	margin = min(margin, at.X+draw.BoxInset)
	hints := draw.Spaces(margin) + draw.Hints(&m.theme, view.Hints, room.X-margin-1)
	if below := at.Y + len(view.Lines); below < len(lines) {
		lines[below], hints = draw.Spaces(at.X+draw.BoxInset)+draw.Hints(&m.theme, view.Hints, room.X-at.X-draw.BoxInset), ""
	}
	if view.Cursor != nil {
		*view.Cursor = view.Cursor.Add(at)
	}
	return slices.Concat(lines, notices, []string{hints}), view.Cursor
}

func indent(lines []string, by int) []string {
	margin, out := draw.Spaces(by), make([]string, len(lines))
	for i, line := range lines {
		if line != "" {
			out[i] = margin + line
		}
	}
	return out
}

// padded makes lines exactly height long.
func padded(lines []string, height int) []string {
	return append(lines, make([]string, max(0, height-len(lines)))...)[:height]
}

// composerBox draws the draft, with the status set into its lower edge.
func (m *model) composerBox(width int) ([]string, image.Point) {
	c, t, inner, height := m.chat, &m.theme, width-2*draw.BoxInset, m.terminal.size.Y
	lines := c.composer.Cards(t, m.screen, m.focus == inAttachments, inner, height/3)
	placeholder := "Ask anything, or drop a file here"
	if len(c.composer.Items) > 0 {
		placeholder = "Ask about it"
	}
	text, cursor := c.composer.TextView(t, placeholder, inner, max(1, height/3))
	box := draw.Box{Ink: t.Faint, Top: m.composerNote(inner), BottomLeft: m.modelStatus(), BottomRight: m.meter()}
	if c.private {
		box.Ink = t.Warning
	}
	return box.Around(append(lines, text...), width), cursor.Add(image.Pt(draw.BoxInset, 1+len(lines)))
}

func (m *model) scrollSign(width int) string {
	if m.chat.view.Following() || len(m.chat.conv.History().Branch) == 0 {
		return ""
	}
	return m.theme.Muted.On(draw.Centre("↓ more below", width))
}

// welcome fills an empty conversation.
func (m *model) welcome(width, height int) []string {
	t := &m.theme
	about := "Drop a photo, screenshot or PDF here, and ask about it."
	if m.chat.private {
		about = "This conversation is private. Nothing of it is written to disk."
	}
	lines := []string{draw.Centre(t.Title.On("gander"), width), "", draw.Centre(about, width), ""}
	for _, way := range [][2]string{
		{m.keys.label("attach"), "attach a file"}, {m.keys.label("paste"), "paste an image"},
		{m.keys.label("model"), "choose a model"}, {m.keys.label("conversations"), "earlier conversations"},
		{m.keys.label("gallery"), "earlier images"}, {m.keys.label("palette"), "all commands"},
	} {
		lines = append(lines, draw.Centre(draw.Pad(way[0], 9)+t.Muted.On(draw.Pad(way[1], 21)), width))
	}
	if len(lines) > height {
		lines = lines[:min(3, height)]
	}
	return append(make([]string, (height-len(lines))/2), lines...)
}
