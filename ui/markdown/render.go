package markdown

import (
	"slices"
	"strings"
	"sync"

	glamour "charm.land/glamour/v2/ansi"
	"github.com/charmbracelet/x/ansi"
)

// minWidth is the least room that text is given, however deeply it is nested.
const minWidth = 8

// A Renderer draws blocks in one palette at one width.
type Renderer struct {
	width   int
	styles  glamour.StyleConfig
	context func() glamour.RenderContext
	pens    pens
	recent  map[codeLine]styled // spares the finished lines of an open fence
	stalled map[string]bool     // languages that are no longer highlighted
}

// NewRenderer returns a renderer whose lines are at most width cells wide, or
// 8 if width is less.
func NewRenderer(p Palette, width int) *Renderer {
	r := &Renderer{width: max(width, minWidth), styles: styleSheet(p), pens: pensFor(p)}
	r.recent, r.stalled = map[codeLine]styled{}, map[string]bool{}
	r.context = sync.OnceValue(func() glamour.RenderContext {
		return glamour.NewRenderContext(glamour.Options{Styles: r.styles})
	})
	return r
}

func (r *Renderer) render(b block) []string {
	m := r.marginOf(b)
	body := r.body(b, r.width-m.width)
	lines := make([]string, 0, len(body)+1)
	if b.gap {
		lines = append(lines, strings.TrimRight(m.gap, " "))
	}
	prefix := m.first
	for _, line := range body {
		lines = append(lines, strings.TrimRight(prefix+line, " "))
		prefix = m.rest
	}
	return lines
}

func (r *Renderer) body(b block, width int) []string {
	style := r.styles.Text
	switch b.kind {
	case rule:
		return []string{r.rule(width)}
	case code:
		return r.code(b, width)
	case rows:
		return r.rows(b, width)
	case formula:
		return r.draw(literal(expandTabs(strings.TrimSuffix(b.text, "\n")), style)).wrap(width)
	case heading:
		style = r.headingStyle(b.level)
	default:
		if b.inside.len() > b.inside.listDepth() {
			style = r.styles.BlockQuote.StylePrimitive
		}
	}
	return r.inline(strings.TrimSuffix(b.text, "\n"), style).wrap(width)
}

func (r *Renderer) rule(width int) string {
	return r.pens.faint.draw(strings.Repeat("─", width))
}

func (r *Renderer) headingStyle(level int) glamour.StylePrimitive {
	switch level {
	case 1:
		return r.styles.H1.StylePrimitive
	case 2:
		return r.styles.H2.StylePrimitive
	}
	return r.styles.Heading.StylePrimitive
}

// A margin is what a block's containers put before the blank line above it,
// its first line and its other lines.
type margin struct {
	gap, first, rest string
	width            int
}

// marginOf works outwards, so that the outermost containers are the ones left
// out when there is no room for all.
func (r *Renderer) marginOf(b block) (m margin) {
	for c := b.inside; c != nil; c = c.parent {
		mark := r.markOf(c)
		width := ansi.StringWidth(mark)
		if r.width-m.width-width < max(minWidth, r.width/3) {
			break
		}
		rest := spaces(width)
		if c.marker == "" {
			rest = mark
		}
		if c.depth <= b.begun {
			mark = rest
			m.gap = rest + m.gap
		}
		m.first, m.rest, m.width = mark+m.first, rest+m.rest, m.width+width
	}
	return m
}

func (r *Renderer) markOf(c *container) string {
	if c.marker == "" {
		return r.pens.faint.draw(*r.styles.BlockQuote.IndentToken) + " "
	}
	var marks []string
	switch {
	case c.marker != bullet:
		marks = append(marks, c.marker)
	case c.task == "":
		marks = append(marks, []string{"◦", "•"}[c.listDepth()%2])
	}
	if i := slices.Index([]string{"[ ]", "[x]"}, c.task); i >= 0 {
		marks = append(marks, []string{r.styles.Task.Unticked, r.styles.Task.Ticked}[i])
	}
	return r.pens.accent.draw(strings.Join(marks, " ")) + " "
}
