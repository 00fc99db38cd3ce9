package transcript

import (
	"strings"

	"gander/store"
	"gander/ui/markdown"
	"gander/ui/theme"
)

// An entry is a message laid out as segments. The layout is cheap, and is done
// again in each pass; the texts keep their rendered blocks.
type entry struct {
	message  store.Message
	pass     int
	segments []segment
	blocks   int
	signed   int // the block that bears the speaker's sign
	texts    map[int]*text
	drawn    map[int][]Row // by block, for this pass
}

// A segment is a run of blocks of one kind.
type segment struct {
	blocks int
	lines  func(block int) []string
	// gap puts a blank line before it.
	gap bool
	// row gives the meaning of a block's rows, if they have one.
	row  func(block int) Row
	text *text
}

func (m *Model) entry(i int) *entry {
	message := &m.history.Branch[i]
	e := m.entries[message.ID]
	if e == nil {
		e = &entry{texts: map[int]*text{}, drawn: map[int][]Row{}}
		m.entries[message.ID] = e
	}
	if e.pass == m.pass {
		return e
	}
	e.message, e.pass, e.segments, e.blocks, e.signed = *message, m.pass, e.segments[:0], 0, 0
	clear(e.drawn)
	if message.Status == store.Streaming {
		if live, ok := m.conv.Live(); ok && live.ID == message.ID {
			e.message = live
		}
	}
	m.layOut(e, i)
	return e
}

func (e *entry) add(s segment) {
	if s.blocks > 0 {
		e.segments, e.blocks = append(e.segments, s), e.blocks+s.blocks
	}
}

func (e *entry) addLines(gap bool, lines ...string) {
	e.add(segment{blocks: min(1, len(lines)), gap: gap, lines: func(int) []string { return lines }})
}

// rows draws a block with its gutter. A message begins with a blank line.
func (e *entry) rows(m *Model, block int) []Row {
	if rows, ok := e.drawn[block]; ok {
		return rows
	}
	s, within := e.segments[0], block
	for i := 1; within >= s.blocks; i++ {
		s, within = e.segments[i], within-s.blocks
	}
	var meaning Row
	if s.row != nil {
		meaning = s.row(within)
	}
	meaning.Message = e.message.ID
	lines := s.lines(within)
	rows := make([]Row, 0, len(lines)+1)
	margin, sign := m.signs(e.message)
	if block == 0 {
		rows = append(rows, Row{Message: e.message.ID})
	} else if s.gap && within == 0 {
		rows = append(rows, Row{Message: e.message.ID, Text: margin})
	}
	if block != e.signed {
		sign = margin
	}
	for _, line := range lines {
		meaning.Text, sign = sign+line, margin
		rows = append(rows, meaning)
	}
	e.drawn[block] = rows
	return rows
}

// signs gives the gutter of a message's later lines, and of its signed one.
func (m *Model) signs(message store.Message) (margin, first string) {
	margin, first = "  ", m.theme.Reply.On("●")+" "
	if message.Role == store.User {
		first = m.theme.Title.On("›") + " "
	} else if message.Status == store.Failed {
		first = m.theme.Danger.On("✗") + " "
	}
	if message.ID == m.selected {
		margin = m.theme.Accent.On("▌") + " "
		first = margin
	}
	return margin, first
}

// find returns the block with the first match.
func (e *entry) find(match func(string) (int, int, bool)) (int, bool) {
	before := 0
	for _, s := range e.segments {
		if s.text != nil {
			if start, _, ok := match(s.text.source); ok {
				return before + s.text.blockAt(start), true
			}
		}
		before += s.blocks
	}
	return 0, false
}

// A text is Markdown, or plain text in pieces small enough to wrap in a frame.
type text struct {
	source string
	doc    *markdown.Doc

	starts  []int // of the plain pieces
	wrapped map[int][]string
	width   int
}

const plainPiece = 2048

// addText adds the text that key names among the message's.
func (m *Model) addText(e *entry, key int, source string, asMarkdown bool, ink theme.Ink, indent string) {
	t := e.texts[key]
	if t == nil {
		t = &text{wrapped: map[int][]string{}}
		if asMarkdown {
			t.doc = new(markdown.Doc)
		}
		e.texts[key] = t
	}
	t.set(source)
	if asMarkdown {
		e.add(segment{blocks: t.doc.Len(), gap: true, text: t, lines: func(i int) []string { return t.doc.Lines(i, m.renderer) }})
		return
	}
	e.add(segment{blocks: len(t.starts), gap: indent == "", text: t, lines: func(i int) []string {
		wrapped := t.piece(i, m.width-gutter-2*min(1, len(indent)))
		lines := make([]string, len(wrapped))
		for n, line := range wrapped {
			lines[n] = indent + ink.On(line)
		}
		return lines
	}})
}

// set takes text that only ever grows, as a message's parts do.
func (t *text) set(source string) {
	if len(source) == len(t.source) {
		return
	}
	if t.source = source; t.doc != nil {
		t.doc.Set(source)
		return
	}
	if len(t.starts) == 0 || t.starts[len(t.starts)-1] >= len(source) {
		t.starts = []int{0}
		clear(t.wrapped)
	}
	delete(t.wrapped, len(t.starts)-1)
	for at := t.starts[len(t.starts)-1]; len(source)-at > plainPiece; t.starts = append(t.starts, at) {
		piece := source[at : at+plainPiece]
		cut := strings.LastIndexByte(piece, '\n')
		if cut < 0 {
			cut = strings.LastIndexByte(piece, ' ')
		}
		if cut < 0 {
			cut = strings.LastIndexFunc(piece, func(r rune) bool { return r < 0x80 })
		}
		if at += cut + 1; cut < 0 {
			at += max(1, len(strings.ToValidUTF8(piece, "")))
		}
	}
}

func (t *text) piece(i, width int) []string {
	if t.width != width {
		t.width = width
		clear(t.wrapped)
	}
	if t.wrapped[i] == nil {
		piece := t.source[t.starts[i]:]
		if i+1 < len(t.starts) {
			piece = t.source[t.starts[i]:t.starts[i+1]]
		}
		if t.wrapped[i] = markdown.Wrap(strings.TrimSuffix(piece, "\n"), width); len(t.wrapped[i]) == 0 {
			t.wrapped[i] = []string{""}
		}
	}
	return t.wrapped[i]
}

func (t *text) blockAt(offset int) int {
	count, start := len(t.starts), func(i int) int { return t.starts[i] }
	if t.doc != nil {
		count, start = t.doc.Len(), t.doc.Offset
	}
	block := 0
	for block+1 < count && start(block+1) <= offset {
		block++
	}
	return block
}
