package markdown

import (
	"slices"
	"strings"
)

const (
	maxColumns = 64
	columnGap  = 3
	// longWord is the most cells that a column claims to keep its words whole.
	longWord = 16
)

// A table is what the pieces of one table share.
type table struct {
	header  []string
	columns *columns // replaced when a new row widens a column
}

// columns never changes, so comparing pointers tells when to draw again.
type columns struct {
	each []column
}

type column struct {
	align      alignment
	cell, word int // the widest of each
}

type alignment uint8

const (
	alignLeft alignment = iota
	alignCentre
	alignRight
)

// parseColumns reads the rule under a table's header, or returns nil.
func parseColumns(line string) *columns {
	if strings.Trim(line, "|:- \t") != "" || !strings.Contains(line, "|") {
		return nil
	}
	var cols columns
	for _, cell := range splitRow(line, maxColumns) {
		dashes := strings.Trim(cell, ":")
		if dashes == "" || run(dashes, '-') < len(dashes) {
			return nil
		}
		c := column{cell: 2, word: 2}
		if strings.HasSuffix(cell, ":") {
			if c.align = alignRight; cell[0] == ':' {
				c.align = alignCentre
			}
		}
		cols.each = append(cols.each, c)
	}
	return &cols
}

// splitRow returns at most limit cells. The last takes any that are left over.
func splitRow(line string, limit int) (cells []string) {
	line = strings.TrimPrefix(trimBlank(line), "|")
	if !strings.HasSuffix(line, `\|`) {
		line = strings.TrimSuffix(line, "|")
	}
	start := 0
	for i := 0; i <= len(line); i++ {
		if i == len(line) || line[i] == '|' && (i == 0 || line[i-1] != '\\') && len(cells) < limit-1 {
			cells = append(cells, cellSource(line[start:i]))
			start = i + 1
		}
	}
	return cells
}

// cellSource reads <br>, the only way to break a line in a cell, except in code.
func cellSource(cell string) string {
	cell = expandTabs(strings.ReplaceAll(trimBlank(cell), `\|`, "|"))
	if !strings.Contains(cell, "<br") {
		return cell
	}
	parts := strings.Split(cell, "`")
	for i := 0; i < len(parts); i += 2 {
		for _, tag := range []string{"<br>", "<br/>", "<br />"} {
			parts[i] = strings.ReplaceAll(parts[i], tag, "\n")
		}
	}
	var lines []string
	for line := range strings.SplitSeq(strings.Join(parts, "`"), "\n") {
		if line = trimBlank(line); line != "" {
			lines = append(lines, line)
		}
	}
	return strings.Join(lines, "\n")
}

// fit returns columns wide enough for row: c itself if it already is. Cells
// are measured as written, since rendering every row would cost too much.
func (c *columns) fit(row []string) *columns {
	fitted := c
	for i, cell := range row {
		want := c.each[i]
		for line := range strings.SplitSeq(strings.ReplaceAll(cell, "**", ""), "\n") {
			want.cell = max(want.cell, cellsOf(line))
			for word := range strings.FieldsSeq(line) {
				want.word = max(want.word, min(cellsOf(word), longWord))
			}
		}
		if want != c.each[i] {
			if fitted == c {
				fitted = &columns{slices.Clone(c.each)}
			}
			fitted.each[i] = want
		}
	}
	return fitted
}

// widths shares out the room, to the narrowest columns first. It returns nil
// if the columns cannot stand side by side, and reports whether cells wrap.
func (c *columns) widths(room int) (widths []int, wraps bool) {
	room -= columnGap * (len(c.each) - 1)
	for _, col := range c.each {
		widths = append(widths, col.word)
		room -= col.word
	}
	if room < 0 {
		return nil, true
	}
	for ; ; room-- {
		narrowest := -1
		for i, col := range c.each {
			if widths[i] < col.cell && (narrowest < 0 || widths[i] < widths[narrowest]) {
				narrowest = i
			}
		}
		if narrowest < 0 || room == 0 {
			return widths, narrowest >= 0
		}
		widths[narrowest]++
	}
}
