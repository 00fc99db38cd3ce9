package transcript

import (
	"cmp"
	"context"
	"fmt"
	"image"
	"slices"
	"strings"

	"gander/session"
	"gander/store"
	"gander/ui/draw"
	"gander/ui/graphics"
	"gander/ui/theme"
)

// PictureKey starts the key of every picture made from an attachment, so that
// erasing it can forget them all.
func PictureKey(conversation string, number int) string {
	return fmt.Sprintf("%s/%d/", conversation, number)
}

// Picture is the preview of an attachment part.
func Picture(conv *session.Conversation, p store.Part) graphics.Source {
	return graphics.Source{
		Key:  PictureKey(conv.ID(), p.Attachment) + fmt.Sprint(p.Page, p.Region),
		Load: func(ctx context.Context, maxEdge int) (image.Image, error) { return conv.Preview(ctx, p, maxEdge) },
	}
}

const (
	narrowestColumn = 30
	columnGap       = 2
)

// addAttachments shows pictures side by side, a block for each row of them,
// and then a line for each other file.
func (m *Model) addAttachments(e *entry, parts []store.Part) {
	var pictures []store.Part
	var files []string
	width := m.width - gutter
	for _, p := range parts {
		if m.extent(p) != (image.Point{}) {
			pictures = append(pictures, p)
		} else {
			files = append(files, m.caption(e, p, width)...)
		}
	}
	if len(pictures) > 0 {
		across := max(1, min(len(pictures), (width+columnGap)/(narrowestColumn+columnGap)))
		groups, stride := slices.Collect(slices.Chunk(pictures, across)), (width+columnGap)/across
		e.add(segment{
			blocks: len(groups), gap: true,
			lines: func(i int) []string { return m.pictureRow(e, groups[i], stride-columnGap, i > 0) },
			row:   func(i int) Row { return Row{Pictures: groups[i], Stride: stride} },
		})
	}
	e.addLines(true, files...)
}

// extent is the size in pixels of a part's picture, or zero if it has none.
func (m *Model) extent(p store.Part) image.Point {
	a := m.history.Attachment(p.Attachment)
	if held := m.conv.Held(a.Number); held != nil {
		a.Info = held.Info()
	} else if !a.Stored() || a.Info.Locked {
		return image.Point{}
	}
	if a.Erased || !draw.Pictured(a.Info) || m.screen.Protocol() == graphics.None {
		return image.Point{}
	}
	size := image.Pt(a.Info.Width, a.Info.Height)
	if r := p.Region; session.IsLook(p) {
		size = image.Pt(max(1, int(float64(size.X)*(r[2]-r[0]))), max(1, int(float64(size.Y)*(r[3]-r[1]))))
	}
	return size
}

func (m *Model) pictureRow(e *entry, group []store.Part, width int, gap bool) []string {
	// The height follows the window's, not the transcript's, which changes as
	// the composer grows.
	most := max(4, min(16, m.WindowHeight*3/8))
	columns, tallest := make([][]string, len(group)), 0
	for i, p := range group {
		size := m.extent(p)
		cols, rows := m.screen.Fit(size.X, size.Y, min(width, 64), most)
		for _, line := range m.screen.Lines(Picture(m.conv, p), cols, rows) {
			columns[i] = append(columns[i], line+draw.Spaces(width-cols))
		}
		tallest = max(tallest, rows)
	}
	var lines []string
	if gap {
		lines = append(lines, "")
	}
	for i, p := range group {
		column := append(slices.Repeat([]string{draw.Spaces(width)}, tallest-len(columns[i])), columns[i]...)
		for _, line := range m.caption(e, p, width) {
			column = append(column, draw.Pad(line, width))
		}
		columns[i] = column
	}
	for y := range columns[0] {
		cells := make([]string, len(columns))
		for i, column := range columns {
			cells[i] = column[y]
		}
		lines = append(lines, strings.Join(cells, draw.Spaces(columnGap)))
	}
	return lines
}

// caption is two lines: what an attachment is, and whether the model sees it.
// In a narrow column the facts give way to the name.
func (m *Model) caption(e *entry, p store.Part, width int) []string {
	t, a := m.theme, m.history.Attachment(p.Attachment)
	name, facts := a.Name, draw.Facts(a.Info)
	if held := m.conv.Held(a.Number); held != nil && !a.Erased {
		name, facts = held.Name(), draw.Facts(held.Info())
	}
	title := t.Muted.On(fmt.Sprint("#", a.Number)) + " " + draw.Label(cmp.Or(name, session.Marker(a)), width)
	if extent, _, _ := strings.Cut(facts, " · "); facts != "" {
		title = draw.Fitting(width, title+t.Muted.On(" · "+facts), title+t.Muted.On(" · "+extent), title)
	}
	return []string{draw.Cut(title, width), m.standing(e, p, width)}
}

func (m *Model) standing(e *entry, p store.Part, width int) string {
	t, a := m.theme, m.history.Attachment(p.Attachment)
	say := func(ink theme.Ink, sign, long, short string, why session.Reason) string {
		reason := t.Muted.On(" · " + string(why))
		return draw.Fitting(width, ink.On(sign+long)+reason, ink.On(sign+short)+reason, ink.On(sign+string(why)))
	}
	seen := func(why session.Reason) string { return say(t.Good, "● ", "the model sees it", "still seen", why) }
	live, streaming := m.conv.Live()
	switch d := m.seen[a.Number]; {
	case session.IsLook(p) && p.Page > 0:
		return t.Muted.On(draw.Cut(fmt.Sprint("the model looked again, at page ", p.Page), width))
	case session.IsLook(p):
		return t.Muted.On(draw.Cut("the model looked again", width))
	case a.Erased:
		return t.Muted.On("○ erased")
	case streaming && live.Turn == e.message.Turn:
		return seen(session.ThisTurn)
	case d == nil:
		return draw.Retention(t, a.Retention)
	case d.Sent():
		return seen(d.Reason)
	default:
		return say(t.Muted, "○ ", "the model no longer sees it", "no longer seen", d.Reason)
	}
}
