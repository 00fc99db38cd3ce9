package markdown

import (
	"strconv"
	"strings"
)

const bullet = "-"

// A container is a quote or a list item, and never changes. Nil is the top
// level of the text.
type container struct {
	parent *container
	depth  int

	marker  string // bullet, or a number such as "2."; empty for a quote
	written string // the marker as the text has it
	task    string // "[ ]" or "[x]"
	start   int    // the marker's column
	indent  int    // the content's column
}

func (c *container) len() int {
	if c == nil {
		return 0
	}
	return c.depth
}

// listDepth counts the list items from c outwards.
func (c *container) listDepth() (n int) {
	for ; c != nil; c = c.parent {
		if c.marker != "" {
			n++
		}
	}
	return n
}

// match returns the innermost of c and its parents that line stays inside, and
// the line without their marks.
func (c *container) match(line string) (*container, string) {
	if c == nil {
		return nil, line
	}
	outer, line := c.parent.match(line)
	if outer != c.parent {
		return outer, line
	}
	if c.marker == "" {
		if rest, ok := cutQuote(line); ok {
			return c, rest
		}
		return outer, line
	}
	// Models often nest by two spaces under a wider marker such as "1. ".
	if indentOf(line) >= min(c.indent, c.start+2) || trimBlank(line) == "" {
		return c, dedent(line, c.indent)
	}
	return outer, line
}

// openContainers reads the quote and list marks that begin on this line.
func (s *splitter) openContainers(inside *container, line string) (*container, string) {
	for inside.len() < maxDepth {
		c := container{}
		rest, ok := cutQuote(line)
		if !ok {
			if c, rest, ok = cutItem(line); !ok {
				break
			}
			// A lone dash, or a year that ends a sentence, starts no list.
			interrupts := inside == s.inside && s.open.kind == paragraph
			if interrupts && (trimBlank(rest) == "" || len(c.marker) > len("999.")) {
				break
			}
			c.countOn(s.inside, inside)
		}
		c.parent, c.depth = inside, inside.len()+1
		inside, line = new(c), rest
	}
	return inside, line
}

// countOn numbers an item that repeats the number of the one before, as in a
// list written "1. 1. 1.". Other numbers are shown as written.
func (c *container) countOn(previous, parent *container) {
	for previous != nil && previous.parent != parent {
		previous = previous.parent
	}
	if previous == nil || previous.written != c.written {
		return
	}
	digits := len(previous.marker) - 1
	if n, err := strconv.Atoi(previous.marker[:digits]); err == nil {
		c.marker = strconv.Itoa(n+1) + previous.marker[digits:]
	}
}

func cutQuote(line string) (rest string, ok bool) {
	if indentOf(line) >= codeIndent {
		return "", false
	}
	rest, ok = strings.CutPrefix(strings.TrimLeft(line, " "), ">")
	return dedent(rest, 1), ok
}

func cutItem(line string) (item container, rest string, ok bool) {
	item.start = indentOf(line)
	text := strings.TrimLeft(line, " ")
	if item.start >= codeIndent || text == "" || isRule(text) {
		return item, "", false
	}
	digits := len(text) - len(strings.TrimLeft(text, "0123456789"))
	switch {
	case strings.IndexByte("-*+", text[0]) >= 0:
		item.marker = bullet
	case digits > 0 && digits < min(10, len(text)) && strings.IndexByte(".)", text[digits]) >= 0:
		item.marker = text[:digits+1]
	default:
		return item, "", false
	}
	item.written, rest = text[:digits+1], text[digits+1:]
	space := indentOf(rest)
	if space == 0 && rest != "" {
		return item, "", false
	}
	if space > codeIndent || trimBlank(rest) == "" {
		space = 1
	}
	item.indent = item.start + len(item.written) + space
	rest = dedent(rest, space)
	if box, after, _ := strings.Cut(rest, "] "); box == "[ " || box == "[x" || box == "[X" {
		item.task, rest = strings.ToLower(box)+"]", trimBlank(after)
	}
	return item, rest, true
}
