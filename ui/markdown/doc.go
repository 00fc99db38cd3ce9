// Package markdown shows a model's Markdown on a terminal while it streams.
//
// A [Doc] splits text into small blocks, and renders a block only when asked
// for it, so a frame costs what is on screen and never what the text holds:
//
//	r := markdown.NewRenderer(palette, 80)
//	var doc markdown.Doc
//	doc.Set(replySoFar)
//	lines := doc.Lines(doc.Len()-1, r)
//
// Glamour styles the text inside a block and chroma reads code. The layout is
// done here, because it must join the pieces of a long list, table or fence.
//
// The dialect is GitHub's, changed so that nothing a model wrote is hidden:
// HTML, LaTeX and link definitions stay text, a newline is a line break, and a
// link shows its target. Nothing here is safe for concurrent use.
package markdown

import (
	"slices"
	"strings"
)

// Doc is a Markdown text, possibly unfinished. The zero value is empty.
type Doc struct {
	text    string
	split   splitter // has read every finished line
	entries []entry
	settled int // the entries before this one cannot change as the text grows
}

// entry is a block and its last rendering.
type entry struct {
	block
	lines    []string
	renderer *Renderer
	columns  *columns
}

// Set replaces the text. When it extends the previous text, only the new part
// and the last block are read.
func (d *Doc) Set(text string) {
	if !strings.HasPrefix(text, d.text) {
		*d = Doc{}
	} else if len(text) == len(d.text) {
		return
	}
	d.text = text
	closed := d.split.read(text)
	tail := d.split.preview(text)

	old := slices.Clone(d.entries[d.settled:])
	d.entries = slices.Grow(d.entries[:d.settled], len(closed)+len(tail))
	d.settled += len(closed)
	for i, b := range append(closed, tail...) {
		if i < len(old) && old[i].block == b {
			d.entries = append(d.entries, old[i])
		} else {
			d.entries = append(d.entries, entry{block: b})
		}
	}
}

// Len is the number of blocks.
func (d *Doc) Len() int { return len(d.entries) }

// Offset is the byte at which block i starts in the text.
func (d *Doc) Offset(i int) int { return d.entries[i].offset }

// Lines renders block i, with the blank line before it where there is one.
// There is at least one line, and each fits the renderer's width and closes
// its own styles and links. The result is cached, so callers must not change it.
func (d *Doc) Lines(i int, r *Renderer) []string {
	e := &d.entries[i]
	var cols *columns
	if e.table != nil {
		cols = e.table.columns
	}
	if e.renderer != r || e.columns != cols {
		e.lines, e.renderer, e.columns = r.render(e.block), r, cols
	}
	return e.lines
}

// Code is a code block as it was written, without its last line ending.
type Code struct {
	Language string
	Source   string
}

// CodeBlocks lists the code blocks in text, cleaned of control characters.
func CodeBlocks(text string) []Code {
	var (
		s      splitter
		source strings.Builder
		found  []Code
	)
	closed := s.read(text)
	for _, b := range append(closed, s.preview(text)...) {
		if b.kind != code {
			continue
		}
		source.WriteString(b.text)
		if !b.continues {
			found = append(found, Code{b.language, strings.TrimSuffix(source.String(), "\n")})
			source.Reset()
		}
	}
	return found
}
