package transcript

import (
	"image"
	"strings"

	uv "github.com/charmbracelet/ultraviolet"
	"github.com/charmbracelet/x/ansi"
)

// A drag is text being selected with the mouse, in the view's cells.
type drag struct {
	from, to      image.Point
	active, moved bool
	wasFollowing  bool
}

// Press starts a drag. The view holds still until it ends.
func (m *Model) Press(at image.Point) {
	m.drag = drag{from: at, to: at, active: true, wasFollowing: m.following}
	m.following = false
}

// Drag moves the end of the selection.
func (m *Model) Drag(to image.Point) {
	if m.drag.active {
		m.drag.to, m.drag.moved = to, m.drag.moved || to != m.drag.from
	}
}

// Release ends a drag, and returns the selected text. clicked reports that the
// mouse never moved.
func (m *Model) Release() (text string, clicked bool) {
	if !m.drag.active {
		return "", false
	}
	var lines []string
	for y, row := range m.rows {
		if left, right, ok := m.span(row, y); ok {
			lines = append(lines, strings.TrimRight(ansi.Strip(ansi.Cut(row.Text, left, right)), " "))
		}
	}
	clicked, m.following, m.drag = !m.drag.moved, m.drag.wasFollowing, drag{}
	return strings.Join(lines, "\n"), clicked
}

// span is the cells of a row that are selected.
func (m *Model) span(row Row, y int) (left, right int, ok bool) {
	from, to := m.drag.from, m.drag.to
	if to.Y < from.Y || to.Y == from.Y && to.X < from.X {
		from, to = to, from
	}
	left, right = gutter, m.width
	if y == from.Y {
		left = max(left, from.X)
	}
	if y == to.Y {
		right = max(left, to.X+1)
	}
	return left, right, m.drag.moved && y >= from.Y && y <= to.Y && len(row.Pictures) == 0
}

// decorate marks the dragged text, or a search's match, on a row.
func (m *Model) decorate(row Row, y int) string {
	left, right, ok := m.span(row, y)
	if !ok && m.match != nil && row.Message == m.selected && len(row.Pictures) == 0 {
		bare := ansi.Strip(row.Text)
		if left, right, ok = m.match(bare); ok {
			left, right = ansi.StringWidth(bare[:left]), ansi.StringWidth(bare[:right])
		}
	}
	if !ok {
		return row.Text
	}
	marked := m.theme.Marked.On(ansi.Strip(ansi.Cut(row.Text, left, right)))
	return ansi.Truncate(row.Text, left, "") + marked + ansi.TruncateLeft(row.Text, right, "")
}

// LinkAt is the target of the link at a cell of a row, or empty.
func (r Row) LinkAt(x int) string {
	line := uv.NewScreenBuffer(max(1, x+1), 1)
	uv.NewStyledString(r.Text).Draw(line, line.Bounds())
	if cell := line.CellAt(x, 0); cell != nil {
		return cell.Link.URL
	}
	return ""
}
