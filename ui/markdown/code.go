package markdown

import (
	"strings"

	"github.com/charmbracelet/x/ansi"
)

// gutter is the cells to the left of code.
const gutter = 2

// code draws a piece of a code block, on a panel or beside a rule.
func (r *Renderer) code(b block, width int) (lines []string) {
	top, side, wrapped, bottom, room := "╭ ", "│ ", "┆ ", "╰", width-gutter
	if r.pens.panel != "" {
		side, wrapped, bottom, room = "  ", "↪ ", "", room-1
	}
	add := func(edge string, text styled, l extent) {
		lines = append(lines, r.codeRow(edge, text.draw(l, r.pens.panel != ""), width-l.cells))
	}
	if !b.continued {
		label := styled{text: expandTabs(b.language)}
		label.extend(len(label.text), r.pens.muted, "")
		for l := range breakLines(label.text, room) {
			if r.pens.panel != "" { // on the right, where it cannot be taken for code
				top = spaces(width - l.cells - 1)
			}
			add(top, label, l)
			top = side
		}
	}
	syntax, open := syntaxOf(b.language), b.region
	for line := range strings.Lines(b.text) {
		line = expandTabs(strings.TrimSuffix(line, "\n"))
		text, edge := r.highlight(codeLine{b.language, line, open}), side
		for l := range breakLines(line, room) {
			add(edge, text, l)
			edge = wrapped
		}
		_, _, open = syntax.scan(line, open)
	}
	if !b.continues {
		add(bottom, styled{}, extent{})
	}
	return lines
}

// codeRow puts text after its edge, and fills the panel's spare cells.
func (r *Renderer) codeRow(edge, text string, spare int) string {
	mark := strings.TrimRight(edge, " ")
	drawn := r.pens.faint.draw(mark) + edge[len(mark):]
	if r.pens.panel == "" {
		return drawn + text
	}
	drawn = strings.Replace(drawn, ansi.ResetStyle, "\x1b[39m", 1)
	return r.pens.panel.draw(drawn + text + spaces(spare-cellsOf(edge)))
}
