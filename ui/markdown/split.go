package markdown

import (
	"strings"
	"unicode/utf8"

	"gander/internal/plain"
	"gander/internal/verbatim"
)

// These bounds make every block cheap to render, whatever the text.
const (
	maxLine       = 4096 // bytes; a longer line is cut, at a space if it has one
	maxPieceBytes = 1500
	maxCodeBytes  = 500 // less, since highlighting costs the most
	maxPieceLines = 16
	maxDepth      = 12 // of lists and quotes; deeper markers stay text
)

type kind uint8

const (
	none kind = iota
	paragraph
	heading
	rule
	code
	rows
	formula
)

// A block is a paragraph, heading, rule, code block or table, or a bounded
// piece of one. It holds all that rendering it needs.
type block struct {
	kind   kind
	text   string // cleaned, without the marks of its containers
	offset int

	inside *container
	begun  int  // how many of its containers began in an earlier block
	gap    bool // a blank line comes first

	continued bool // the block before is an earlier piece of the same thing
	continues bool // the block after is a later piece

	level    int    // of a heading
	language string // of code
	region   region // the comment or string that is open where code starts
	table    *table
}

// A splitter reads Markdown a line at a time and never looks back past its
// open block. Copying it forks it, which is how an unfinished line is read.
type splitter struct {
	pos     int  // where the next line starts
	midLine bool // the last line was cut, and the next is the rest of it
	closed  []block

	inside *container
	begun  int
	blanks int  // blank lines since the last text
	any    bool // a block has been started
	listed bool // the last block was inside a list

	open     block
	lines    int // in the open block
	lastLine int // where the open block's last line starts
	fence    fence
	end      string // the delimiter of an open formula
	region   region
	columns  *columns
}

// read consumes the finished lines of text, which must extend what it was
// given before, and returns the blocks that they closed.
func (s *splitter) read(text string) []block {
	for {
		line, size, cut := nextLine(text[s.pos:])
		if size == 0 {
			closed := s.closed
			s.closed = nil
			return closed
		}
		s.feed(plain.Text(line), cut)
		s.pos += size
	}
}

// preview returns the blocks that would follow those from read if the text
// ended here.
func (s splitter) preview(text string) []block {
	rest := plain.Text(strings.TrimSuffix(text[s.pos:], "\r"))
	if rest != "" && !s.fence.mayClose(rest) {
		s.feed(rest, false)
	}
	s.close()
	return s.closed
}

// nextLine returns the first line of text and the bytes it takes up, which is
// zero if more text could still change it.
func nextLine(text string) (line string, size int, cut bool) {
	window := text[:min(len(text), maxLine+1)]
	end := strings.IndexAny(window, "\r\n")
	switch {
	case end < 0 && len(text) > maxLine:
		end = strings.LastIndexByte(window[:maxLine], ' ') + 1
		if end < maxLine/2 {
			for end = maxLine; end > maxLine-utf8.UTFMax && !utf8.RuneStart(text[end]); {
				end--
			}
		}
		return text[:end], end, true
	case end < 0, text[end:] == "\r":
		return "", 0, false
	case strings.HasPrefix(text[end:], "\r\n"):
		return text[:end], end + 2, false
	}
	return text[:end], end + 1, false
}

func (s *splitter) feed(line string, cut bool) {
	resumed := s.midLine
	s.midLine = cut
	// Cleaning turns Unicode's line separators into LF, but they end no block.
	line = strings.ReplaceAll(line, "\n", " ")
	if resumed {
		if s.open.kind == none {
			s.start(paragraph)
		}
		s.add(line)
		return
	}
	matched, rest := s.inside.match(line)
	if s.fence.size > 0 && matched == s.inside {
		if s.fence.closedBy(rest) {
			s.close()
		} else {
			s.add(dedent(rest, s.fence.indent))
		}
		return
	}
	if s.open.kind == formula && matched == s.inside && trimBlank(rest) != "" {
		if s.add(rest); strings.Contains(rest, s.end) {
			s.close()
		}
		return
	}
	inside, rest := s.openContainers(matched, rest)
	if inside != s.inside {
		if inside == matched && s.open.kind == paragraph && isProse(rest) {
			s.add(trimBlank(rest)) // a paragraph's later lines may omit the marks
			return
		}
		s.close()
		s.inside, s.begun = inside, min(s.begun, matched.len())
	}
	if inside != matched && inside.marker != "" && trimBlank(rest) == "" {
		s.start(paragraph) // an empty item still shows its bullet
		s.close()
		return
	}
	s.leaf(rest)
}

// leaf reads a line whose container marks have been taken off.
func (s *splitter) leaf(line string) {
	text := trimBlank(line)
	switch {
	case text == "":
		if s.open.kind != code {
			s.close()
		}
		s.blanks++
	case s.open.kind == paragraph && s.startTable(text):
	case indentOf(line) >= codeIndent && s.open.kind != paragraph && s.open.kind != rows:
		s.indentedCode(dedent(line, codeIndent))
	case s.open.kind == paragraph && !s.open.continued && underlineLevel(text) > 0:
		s.open.kind, s.open.level = heading, underlineLevel(text)
		s.close()
	case isRule(text):
		s.start(rule)
		s.close()
	case headingLevel(text) > 0:
		s.start(heading)
		s.open.level, s.open.text = headingLevel(text), headingText(text)
		s.close()
	case openFence(line).size > 0:
		s.start(code)
		s.fence = openFence(line)
		s.open.language = trimBlank(text[s.fence.size:])
	case verbatim.FormulaEnd(text) != "":
		s.start(formula)
		s.end = verbatim.FormulaEnd(text)
		s.add(text)
	case s.open.kind == paragraph, s.open.kind == rows && strings.Contains(text, "|"):
		s.add(text)
	default:
		s.start(paragraph)
		s.add(text)
	}
}

func (s *splitter) indentedCode(line string) {
	if s.open.kind != code {
		s.start(code)
	}
	for ; s.blanks > 0; s.blanks-- {
		s.add("")
	}
	s.add(line)
}

// startTable begins a table if line is the rule under a header that is the
// open paragraph's last line.
func (s *splitter) startTable(line string) bool {
	cols := parseColumns(line)
	if cols == nil {
		return false
	}
	text := strings.TrimSuffix(s.open.text, "\n")
	start := strings.LastIndexByte(text, '\n') + 1
	header := splitRow(text[start:], maxColumns+1)
	if len(header) != len(cols.each) {
		return false
	}
	if start > 0 {
		s.open.text = text[:start]
		s.start(rows)
		s.open.offset = s.lastLine
	}
	s.open.kind, s.open.text, s.open.continued = rows, "", false
	s.open.table = &table{header: header}
	s.columns, s.lines = cols.fit(header), 0
	return true
}

// start closes the open block and opens another.
func (s *splitter) start(k kind) {
	s.close()
	listed := s.inside.listDepth() > 0
	tight := listed && s.listed && s.blanks == 0
	s.open = block{kind: k, offset: s.pos, inside: s.inside, begun: s.begun, gap: s.any && !tight}
	s.begun, s.blanks, s.any, s.listed = s.inside.len(), 0, true, listed
}

// add puts a line in the open block, or in a new piece if that is full.
func (s *splitter) add(line string) {
	limit := maxPieceBytes
	if s.open.kind == code {
		limit = maxCodeBytes
	}
	if s.lines >= maxPieceLines || s.lines > 0 && len(s.open.text)+len(line) > limit {
		piece := s.open
		piece.continues = true
		s.closed = append(s.closed, piece)
		s.open.text, s.open.offset, s.open.begun, s.open.gap = "", s.pos, s.begun, false
		s.open.continued, s.open.region, s.lines = true, s.region, 0
	}
	switch s.open.kind {
	case code:
		_, _, s.region = syntaxOf(s.open.language).scan(line, s.region)
	case rows:
		s.columns = s.columns.fit(splitRow(line, len(s.columns.each)))
	}
	if s.midLine {
		s.open.text += line
	} else {
		s.open.text += line + "\n"
	}
	s.lines++
	s.lastLine = s.pos
}

func (s *splitter) close() {
	if s.open.table != nil {
		s.open.table.columns = s.columns
	}
	if s.open.kind != none {
		s.closed = append(s.closed, s.open)
	}
	s.open, s.lines, s.fence, s.region = block{}, 0, fence{}, region{}
}
