// Package draw lays out styled text in cells, and words what several parts of
// the screen show alike.
package draw

import (
	"strings"

	"github.com/charmbracelet/x/ansi"

	"gander/internal/plain"
	"gander/ui/theme"
)

// Spaces is n spaces, or none if n is negative.
func Spaces(n int) string { return strings.Repeat(" ", max(0, n)) }

// Cut shortens a styled line to width cells.
func Cut(line string, width int) string { return ansi.Truncate(line, max(0, width), "…") }

// Label cleans text from outside and fits it on one line.
func Label(text string, width int) string {
	return Cut(plain.Line(text[:min(len(text), 16*max(0, width))]), width)
}

// Fitting is the first of some styled lines that fits, or else the last, cut.
func Fitting(width int, lines ...string) string {
	for _, line := range lines {
		if ansi.StringWidth(line) <= width {
			return line
		}
	}
	return Cut(lines[len(lines)-1], width)
}

// Pad makes a styled line exactly width cells.
func Pad(line string, width int) string {
	if ansi.StringWidth(line) > width {
		line = Cut(line, width)
	}
	return line + Spaces(width-ansi.StringWidth(line))
}

// Spread puts left and right at the ends of a line. Left gives way first, down
// to half of the width.
func Spread(left, right string, width int) string {
	if right == "" {
		return Pad(left, width)
	}
	right = Cut(right, max(width/2, width-ansi.StringWidth(left)-2))
	return Pad(left, width-ansi.StringWidth(right)-2) + "  " + right
}

// Centre indents a line to the middle of width.
func Centre(line string, width int) string {
	return Spaces((width-ansi.StringWidth(line))/2) + Cut(line, width)
}

// Join puts a dot between the pieces that are not empty.
func Join(pieces ...string) string {
	var b strings.Builder
	for _, piece := range pieces {
		if piece != "" && b.Len() > 0 {
			b.WriteString(" · ")
		}
		b.WriteString(piece)
	}
	return b.String()
}

// Inked styles each line.
func Inked(ink theme.Ink, lines []string) []string {
	out := make([]string, len(lines))
	for i, line := range lines {
		out[i] = ink.On(line)
	}
	return out
}

// BoxInset is the cells that a Box takes from each side.
const BoxInset = 2

// Box draws a rounded frame, with styled labels set into its edges.
type Box struct {
	Ink                          theme.Ink
	Top, BottomLeft, BottomRight string
}

// Around frames lines in a box that is width cells wide.
func (b Box) Around(lines []string, width int) []string {
	out := make([]string, 0, len(lines)+2)
	out = append(out, b.edge("╭", "╮", b.Top, "", width))
	side := b.Ink.On("│")
	for _, line := range lines {
		out = append(out, side+" "+Pad(line, width-2*BoxInset)+" "+side)
	}
	return append(out, b.edge("╰", "╯", b.BottomLeft, b.BottomRight, width))
}

func (b Box) edge(open, shut, left, right string, width int) string {
	room := width - 2*BoxInset
	if right != "" {
		right = " " + Cut(right, room/2) + " "
	}
	if left != "" {
		left = " " + Cut(left, room-ansi.StringWidth(right)-3) + " "
	}
	rule := strings.Repeat("─", max(0, room-ansi.StringWidth(left+right)))
	return b.Ink.On(open+"─") + left + b.Ink.On(rule) + right + b.Ink.On("─"+shut)
}

// Rule is a faint line with a label near its start.
func Rule(t *theme.Theme, label string, width int) string {
	rest := strings.Repeat("─", max(0, width-ansi.StringWidth(label)-5))
	return Cut(t.Faint.On("─── ")+t.Muted.On(label)+t.Faint.On(" "+rest), width)
}

// Hint is a key and what it does.
type Hint struct{ Key, Does string }

// Hints lists as many hints as fit. The last is the way out, so it always shows.
func Hints(t *theme.Theme, hints []Hint, width int) string {
	var shown []string
	for i, h := range hints {
		last := hints[len(hints)-1]
		need := ansi.StringWidth(h.Key+h.Does) + 1
		if i < len(hints)-1 && need+3+ansi.StringWidth(last.Key+last.Does)+1 > width {
			continue
		}
		shown, width = append(shown, h.Key+" "+t.Muted.On(h.Does)), width-need-3
	}
	return strings.Join(shown, "   ")
}

// Bar draws a progress bar.
func Bar(t *theme.Theme, fraction float64, width int) string {
	filled := int(min(1, max(0, fraction)) * float64(max(0, width)))
	return t.Accent.On(strings.Repeat("━", filled)) + t.Faint.On(strings.Repeat("─", max(0, width-filled)))
}

// Window returns the first of size rows to show so that row is among them,
// moving as little as it can from first.
func Window(first, row, size, total int) int {
	return max(0, min(max(first, row-size+1), row, total-size))
}
