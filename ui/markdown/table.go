package markdown

import (
	"strings"

	glamour "charm.land/glamour/v2/ansi"
)

// rows draws a piece of a table. Where cells wrap, a blank line parts the rows.
func (r *Renderer) rows(b block, width int) (lines []string) {
	cols := b.table.columns
	widths, wraps := cols.widths(width)
	if widths == nil {
		return r.records(b, width)
	}
	if !b.continued {
		lines = sideBySide(r.cells(b.table.header, r.styles.Heading.StylePrimitive), cols, widths)
		var rules []string
		for _, w := range widths {
			rules = append(rules, strings.Repeat("─", w))
		}
		lines = append(lines, r.pens.faint.draw(strings.Join(rules, spaces(columnGap))))
	}
	later := b.continued
	for line := range strings.Lines(b.text) {
		if wraps && later {
			lines = append(lines, "")
		}
		cells := splitRow(strings.TrimSuffix(line, "\n"), len(widths))
		lines = append(lines, sideBySide(r.cells(cells, r.styles.Text), cols, widths)...)
		later = true
	}
	return lines
}

func (r *Renderer) cells(sources []string, style glamour.StylePrimitive) []styled {
	cells := make([]styled, len(sources))
	for i, source := range sources {
		cells[i] = r.inline(source, style)
	}
	return cells
}

func sideBySide(cells []styled, cols *columns, widths []int) (lines []string) {
	var used []int // cells, on each line
	left := 0
	for i, text := range cells {
		n := 0
		for l := range breakLines(text.text, widths[i]) {
			if n == len(lines) {
				lines, used = append(lines, ""), append(used, 0)
			}
			start := left + (widths[i]-l.cells)*int(cols.each[i].align)/int(alignRight)
			lines[n] += spaces(start-used[n]) + text.draw(l, false)
			used[n] = start + l.cells
			n++
		}
		left += widths[i] + columnGap
	}
	return lines
}

// records draws a table that is too wide for the screen, a cell to a line.
func (r *Renderer) records(b block, width int) (lines []string) {
	labels, labelWidth := r.cells(b.table.header, r.styles.BlockQuote.StylePrimitive), 2
	for _, label := range labels {
		labelWidth = max(labelWidth, min(cellsOf(label.text), width/3))
	}
	if b.text == "" {
		for _, label := range labels {
			lines = append(lines, label.wrap(width)...)
		}
	}
	cols, widths := &columns{make([]column, 2)}, []int{labelWidth, width - labelWidth - columnGap}
	for line := range strings.Lines(b.text) {
		if b.continued || lines != nil {
			lines = append(lines, r.rule(width))
		}
		cells := splitRow(strings.TrimSuffix(line, "\n"), len(labels))
		for i, label := range labels {
			var value styled
			if i < len(cells) {
				value = r.inline(cells[i], r.styles.Text)
			}
			lines = append(lines, sideBySide([]styled{label, value}, cols, widths)...)
		}
	}
	return lines
}
