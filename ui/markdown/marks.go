package markdown

import (
	"strings"

	"gander/internal/verbatim"
)

const (
	codeIndent = 4
	tabStop    = 4
)

func trimBlank(s string) string { return strings.Trim(s, " \t") }

// run counts how often c repeats at the start of s.
func run(s string, c byte) (n int) {
	for n < len(s) && s[n] == c {
		n++
	}
	return n
}

// indentOf is the column of the first character that is not blank.
func indentOf(line string) (column int) {
	for i := 0; i < len(line) && (line[i] == ' ' || line[i] == '\t'); i++ {
		column = advance(column, line[i])
	}
	return column
}

// dedent removes up to n columns of indentation, and leaves later tabs alone.
func dedent(line string, n int) string {
	column := 0
	for column < n && line != "" && (line[0] == ' ' || line[0] == '\t') {
		column, line = advance(column, line[0]), line[1:]
	}
	return spaces(column-n) + line
}

func advance(column int, blank byte) int {
	if blank == '\t' {
		return column + tabStop - column%tabStop
	}
	return column + 1
}

func spaces(n int) string { return strings.Repeat(" ", max(n, 0)) }

// isProse reports whether line can only be part of a paragraph.
func isProse(line string) bool {
	text := trimBlank(line)
	return text != "" && text[0] != '|' && !isRule(text) && headingLevel(text) == 0 && openFence(line).size == 0 && verbatim.FormulaEnd(text) == ""
}

func isRule(text string) bool {
	if text == "" || strings.IndexByte("-*_", text[0]) < 0 {
		return false
	}
	return strings.Trim(text, text[:1]+" \t") == "" && strings.Count(text, text[:1]) >= 3
}

func headingLevel(text string) int {
	n := run(text, '#')
	if n > 6 || n < len(text) && indentOf(text[n:]) == 0 {
		return 0
	}
	return n
}

func headingText(text string) string {
	text = strings.TrimLeft(text, "#")
	if open := strings.TrimRight(text, "#"); strings.HasSuffix(open, " ") {
		text = open
	}
	return trimBlank(text)
}

// underlineLevel is the level of the heading that text underlines. It takes
// three marks, so that a streaming list's first dash makes no heading.
func underlineLevel(text string) int {
	if len(text) < 3 || run(text, text[0]) < len(text) {
		return 0
	}
	return strings.IndexByte("=-", text[0]) + 1
}

// A fence is the line that opens a code block. Size is zero for no fence.
type fence struct {
	mark         byte
	size, indent int
}

func openFence(line string) fence {
	text := trimBlank(line)
	if text == "" || text[0] != '`' && text[0] != '~' {
		return fence{}
	}
	size := run(text, text[0])
	if size < 3 || text[0] == '`' && strings.Contains(text[size:], "`") {
		return fence{}
	}
	return fence{text[0], size, indentOf(line)}
}

func (f fence) closedBy(line string) bool {
	return f.mayClose(line) && len(trimBlank(line)) >= f.size && indentOf(line) < f.indent+codeIndent
}

// mayClose reports whether an unfinished line could become the closing fence.
func (f fence) mayClose(line string) bool {
	text := trimBlank(line)
	return f.size > 0 && run(text, f.mark) == len(text)
}
