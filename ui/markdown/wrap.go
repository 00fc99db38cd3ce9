package markdown

import (
	"iter"
	"strings"
	"unicode/utf8"

	"github.com/charmbracelet/x/ansi"

	"gander/internal/plain"
)

// Wrap cleans text that is not Markdown and breaks it into lines of at most
// width cells, or 2 if width is less. It keeps indentation and blank lines.
func Wrap(text string, width int) (lines []string) {
	text = expandTabs(plain.Text(text))
	for l := range breakLines(text, width) {
		lines = append(lines, text[l.start:l.end])
	}
	return lines
}

// An extent is the bytes of a text that make one line, and their width.
type extent struct {
	start, end, cells int
}

// breakLines breaks text at newlines, and where it must at spaces, beside wide
// characters or inside a word. No line ends in a space.
func breakLines(text string, width int) iter.Seq[extent] {
	return func(yield func(extent) bool) {
		for start := 0; start <= len(text); {
			var l extent
			if l, start = firstLine(text, start, max(width, 2)); !yield(l) {
				return
			}
		}
	}
}

// firstLine fits one line from start, and returns where the next begins.
func firstLine(text string, start, width int) (l extent, next int) {
	l = extent{start: start, end: start}
	atBreak, afterBreak := l, start
	cells, wasWide := 0, false
	for i := start; i < len(text); {
		if text[i] == '\n' {
			return l, i + 1
		}
		cluster, w := firstCluster(text[i:])
		if cluster != " " {
			if l.end > start && (l.end < i || (w > 1 || wasWide) && !isClosing(cluster)) {
				atBreak, afterBreak = l, i
			}
			if cells+w > width && i > start {
				if afterBreak == start {
					return l, i
				}
				return atBreak, afterBreak
			}
			l.end, l.cells = i+len(cluster), cells+w
		}
		i, cells, wasWide = i+len(cluster), cells+w, w > 1
	}
	return l, len(text) + 1
}

// isClosing reports punctuation that should not begin a line.
func isClosing(cluster string) bool {
	return strings.Contains("、。，．：；！？）」』】》,.:;!?)", cluster)
}

func firstCluster(s string) (cluster string, cells int) {
	if s[0] < utf8.RuneSelf && (len(s) == 1 || s[1] < utf8.RuneSelf) {
		return s[:1], 1
	}
	return ansi.FirstGraphemeCluster(s, ansi.GraphemeWidth)
}

// cellsOf is the width of text that holds no escape sequence.
func cellsOf(text string) (cells int) {
	for text != "" {
		cluster, w := firstCluster(text)
		text, cells = text[len(cluster):], cells+w
	}
	return cells
}

func expandTabs(text string) string {
	if !strings.Contains(text, "\t") {
		return text
	}
	var out strings.Builder
	for line := range strings.Lines(text) {
		for {
			before, after, found := strings.Cut(line, "\t")
			out.WriteString(before)
			if !found {
				break
			}
			out.WriteString(spaces(tabStop - cellsOf(before)%tabStop))
			line = after
		}
	}
	return out.String()
}
