package dialog

import (
	"fmt"
	"image"
	"slices"

	"gander/ui/draw"
	"gander/ui/theme"
)

// View implements Dialog.
func (l *List) View(t *theme.Theme, screen image.Point) View {
	size := l.size(screen)
	inner, room := size.X-2*draw.BoxInset, size.Y-2
	view := View{Width: size.X, Hints: l.hints()}
	var body []string
	if l.Filter != nil {
		field, column := l.Filter.View(t, inner)
		body, view.Cursor = []string{field}, &image.Point{draw.BoxInset + column, 1}
		view.Height = size.Y
	}
	body = append(body, "")
	body = append(body, l.text(t, inner, room-len(body)-min(len(l.shown), 5)-1)...)

	listWidth, preview := inner, l.current().Preview
	beside := l.Filter != nil && l.Wide && preview != nil
	if beside {
		listWidth = inner / 2
	} else if preview != nil {
		body = append(append(body, preview(inner, room-len(body)-len(l.shown)-2)...), "")
	}
	l.drawn = slices.Repeat([]int{-1}, len(body))
	room -= len(body)
	lines := l.lines(t, listWidth, room)
	if l.tallest = max(l.tallest, len(lines)+1); beside {
		l.tallest = room
	}
	lines = append(lines, make([]string, max(0, min(l.tallest, room)-len(lines)))...)
	if beside {
		for i, line := range preview(inner-listWidth-2, len(lines)) {
			lines[i] = draw.Pad(lines[i], listWidth+2) + line
		}
	}
	footer := l.Footer
	if footer == "" && len(l.shown) > room {
		footer = fmt.Sprintf("%d of %d", l.selected+1, len(l.shown))
	}
	view.Lines = frame(t, l.Title, footer, append(body, lines...), size.X)
	return view
}

// text is as much of the list's text as fits, with a sign if there is more.
func (l *List) text(t *theme.Theme, width, room int) []string {
	lines := paragraph(l.Text, width)
	if room = max(room, 3); len(lines) <= room {
		return lines
	}
	l.textTop = min(l.textTop, len(lines)-1-(room-2))
	last := l.textTop + room - 2
	more := t.Warning.On(fmt.Sprintf("lines %d-%d of %d · pgup and pgdown scroll", l.textTop+1, last, len(lines)-1))
	return append(lines[l.textTop:last:last], more, "")
}

func (l *List) lines(t *theme.Theme, width, room int) []string {
	if len(l.shown) == 0 {
		return []string{"  " + t.Muted.On(draw.Label(l.Empty, width-2))}
	}
	each := 1
	if l.shown[0].Under != "" {
		each = 2
	}
	count := max(1, room/each)
	l.first = draw.Window(l.first, l.selected, count, len(l.shown))
	var lines []string
	for i := l.first; i < min(len(l.shown), l.first+count); i++ {
		lines = append(lines, l.shown[i].Line(t, width, i == l.selected))
		if each == 2 {
			lines = append(lines, "  "+l.shown[i].marked(t, t.Muted, draw.Label(l.shown[i].Under, width-2)))
		}
		l.drawn = append(l.drawn, slices.Repeat([]int{i}, each)...)
	}
	return lines
}

const leadWidth = 6

// Line draws a row's first line.
func (r Row) Line(t *theme.Theme, width int, selected bool) string {
	sign, ink := "  ", theme.Ink("")
	if r.Heading {
		ink = t.Bold + t.Reply
	} else if r.Dim {
		ink = t.Muted
	}
	if selected {
		sign, ink = t.Accent.On("▌ "), t.Selected
	}
	if r.Lead != "" {
		sign += t.Muted.On(draw.Pad(draw.Label(r.Lead, leadWidth), leadWidth)) + t.Faint.On(" │ ")
		width -= leadWidth + 3
	}
	title := ink.On(draw.Label(r.Title, width))
	if r.Under == "" {
		title = r.marked(t, ink, draw.Label(r.Title, width))
	}
	return sign + draw.Spread(title, t.Muted.On(draw.Label(draw.Join(r.Note, r.Key), width)), width-2)
}

// marked is text in an ink, but for the part that matches a search.
func (r Row) marked(t *theme.Theme, ink theme.Ink, text string) string {
	if r.Match != nil {
		if start, end, ok := r.Match(text); ok {
			return ink.On(text[:start]) + t.Marked.On(text[start:end]) + ink.On(text[end:])
		}
	}
	return ink.On(text)
}

func (l *List) hints() []draw.Hint {
	hints := []draw.Hint{{Key: "↑↓", Does: "move"}}
	if l.current().Choose != nil {
		hints = append(hints, draw.Hint{Key: "enter", Does: "choose"})
	}
	if actions := l.actions(); len(actions) > 0 {
		hints = hints[1:]
		for _, action := range actions {
			hints = append(hints, action.Hint)
		}
	}
	return append(hints, draw.Hint{Key: "esc", Does: "close"})
}
