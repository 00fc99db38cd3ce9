package graphics

import (
	"image"
	"image/color"
	"slices"
	"strconv"
	"strings"

	"github.com/charmbracelet/x/ansi"
)

// halfBlocks draws an opaque image as text, two pixels to a cell. Each row
// sets and resets all its own attributes, so it looks the same wherever it is put.
func halfBlocks(m *image.NRGBA, trueColor bool) []string {
	rows := make([]string, m.Rect.Dy()/2)
	var b []byte
	for y := range rows {
		b = append(b[:0], ansi.ResetStyle...)
		var last [2]color.NRGBA
		for x := range m.Rect.Dx() {
			if pair := [2]color.NRGBA{m.NRGBAAt(x, 2*y), m.NRGBAAt(x, 2*y+1)}; pair != last {
				b = appendColor(append(b, "\x1b[48;"...), pair[0], trueColor)
				b = appendColor(append(b, ";38;"...), pair[1], trueColor)
				b, last = append(b, 'm'), pair
			}
			b = append(b, "▄"...)
		}
		rows[y] = string(append(b, ansi.ResetStyle...))
	}
	return rows
}

func appendColor(b []byte, c color.NRGBA, trueColor bool) []byte {
	if !trueColor {
		return strconv.AppendInt(append(b, "5;"...), int64(ansi.Convert256(c)), 10)
	}
	b = append(b, '2')
	for _, v := range [...]uint8{c.R, c.G, c.B} {
		b = strconv.AppendInt(append(b, ';'), int64(v), 10)
	}
	return b
}

func filled(char string, size image.Point) []string {
	return slices.Repeat([]string{strings.Repeat(char, size.X)}, size.Y)
}

// centred pads rows, which are cols wide, to the size of box.
func centred(rows []string, cols int, box image.Point) []string {
	lines := filled(" ", box)
	left, top := (box.X-cols)/2, (box.Y-len(rows))/2
	for y, row := range rows {
		blank := lines[top+y]
		lines[top+y] = blank[:left] + row + blank[left+cols:]
	}
	return lines
}

// notice returns a faint box around a label, for a picture that is not there.
func notice(label string, box image.Point) []string {
	var lines []string
	if box.X < 3 || box.Y < 3 {
		lines = labelled(label, box)
	} else {
		rule := strings.Repeat("─", box.X-2)
		lines = append(lines, "╭"+rule+"╮")
		for _, line := range labelled(label, box.Sub(image.Pt(2, 2))) {
			lines = append(lines, "│"+line+"│")
		}
		lines = append(lines, "╰"+rule+"╯")
	}
	for y, line := range lines {
		lines[y] = "\x1b[2m" + line + ansi.ResetStyle
	}
	return lines
}

func labelled(label string, box image.Point) []string {
	if ansi.StringWidth(label) > box.X {
		label = "×"
	}
	return centred([]string{label}, ansi.StringWidth(label), box)
}
