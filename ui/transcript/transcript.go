// Package transcript draws a conversation. A message is a run of small blocks,
// and the scroll position is a message, a block and a line, so a frame costs
// what is on screen and never what the history holds.
package transcript

import (
	"slices"
	"strings"

	"gander/session"
	"gander/store"
	"gander/ui/graphics"
	"gander/ui/markdown"
	"gander/ui/theme"
)

// gutter is the cells to the left of a message, for the speaker's sign.
const gutter = 2

// Model is the view of one conversation.
type Model struct {
	// WindowHeight sizes the pictures.
	WindowHeight int

	conv   *session.Conversation
	theme  *theme.Theme
	screen *graphics.Screen

	history       *session.History
	width, height int
	renderer      *markdown.Renderer
	palette       markdown.Palette
	entries       map[string]*entry
	pass          int // entries are laid out once in each
	seen          map[int]*session.Decision
	plan          *session.Plan

	top       position
	following bool
	rows      []Row

	selected string
	unfolded map[string]bool
	match    func(string) (int, int, bool)
	drag     drag
}

type position struct{ message, block, line int }

// Row is a line of the screen, and what a click on it means.
type Row struct {
	Text    string
	Message string
	// Pictures are the attachments shown side by side on the row, each in a
	// column Stride cells wide.
	Pictures []store.Part
	Stride   int
	Folds    bool
}

// New returns a view that shows the end of a conversation.
func New(conv *session.Conversation, t *theme.Theme, screen *graphics.Screen) *Model {
	return &Model{
		conv: conv, theme: t, screen: screen, history: conv.History(), following: true,
		width: 80, height: 24, // until it is drawn; a search may scroll it before that
		entries: map[string]*entry{}, unfolded: map[string]bool{},
	}
}

// SetPlan tells the view what the next prompt holds.
func (m *Model) SetPlan(plan *session.Plan) { m.plan, m.seen = plan, plan.Latest() }

// Following reports whether the view keeps to the end of the conversation.
func (m *Model) Following() bool { return m.following }

// Follow goes to the end, and stays there as a reply grows.
func (m *Model) Follow() { m.following = true }

// sync starts a pass over the latest history.
func (m *Model) sync() {
	m.pass++
	if m.history = m.conv.History(); m.top.message >= len(m.history.Branch) {
		m.top, m.following = position{}, true
	}
	if m.renderer == nil || m.palette != m.theme.Markdown {
		m.palette = m.theme.Markdown
		m.renderer = markdown.NewRenderer(m.palette, m.width-gutter)
	}
}

// View returns at most height lines.
func (m *Model) View(width, height int) []string {
	if width != m.width {
		m.renderer = nil
	}
	m.width, m.height = width, height
	m.sync()
	m.rows = m.rows[:0]
	if len(m.history.Branch) == 0 {
		return nil
	}
	if !m.following {
		m.top = m.clamp(m.top)
		m.following = m.collect() < height && !m.drag.active
	}
	if m.following {
		m.top = m.up(position{message: len(m.history.Branch)}, height)
		m.collect()
	}
	m.evict()
	lines := make([]string, len(m.rows))
	for y, row := range m.rows {
		lines[y] = m.decorate(row, y)
	}
	return lines
}

// collect fills rows from the top position, and returns how many there are.
func (m *Model) collect() int {
	m.rows = m.rows[:0]
	for p := m.top; p.message < len(m.history.Branch) && len(m.rows) < m.height; p = m.nextBlock(p) {
		rows := m.entry(p.message).rows(m, p.block)[p.line:]
		m.rows = append(m.rows, rows[:min(len(rows), m.height-len(m.rows))]...)
	}
	return len(m.rows)
}

func (m *Model) size(p position) int { return len(m.entry(p.message).rows(m, p.block)) }

func (m *Model) clamp(p position) position {
	p.block = min(p.block, m.entry(p.message).blocks-1)
	p.line = min(p.line, m.size(p)-1)
	return p
}

func (m *Model) nextBlock(p position) position {
	if p.block+1 < m.entry(p.message).blocks {
		return position{p.message, p.block + 1, 0}
	}
	return position{message: p.message + 1}
}

func (m *Model) up(p position, lines int) position {
	for lines > p.line {
		lines -= p.line
		switch {
		case p.block > 0:
			p.block--
		case p.message > 0:
			p.message--
			p.block = m.entry(p.message).blocks - 1
		default:
			return position{}
		}
		p.line = m.size(p)
	}
	p.line -= lines
	return p
}

// down stops at the end, where the position is past the last message.
func (m *Model) down(p position, lines int) position {
	for p.message < len(m.history.Branch) {
		left := m.size(p) - p.line
		if lines < left {
			p.line += lines
			break
		}
		p, lines = m.nextBlock(p), lines-left
	}
	return p
}

// Scroll moves the view down by lines, or up if that is negative.
func (m *Model) Scroll(lines int) {
	m.sync()
	if len(m.history.Branch) == 0 {
		return
	}
	m.drag, m.top = drag{}, m.clamp(m.top)
	if lines < 0 {
		m.top = m.up(m.top, -lines)
	} else {
		m.top = m.down(m.top, lines)
	}
	m.following = m.down(m.top, m.height).message == len(m.history.Branch)
}

// Page scrolls by whole screens.
func (m *Model) Page(pages int) { m.Scroll(pages * max(1, m.height-2)) }

// Rewind goes to the first message.
func (m *Model) Rewind() { m.top, m.following = position{}, false }

// Selected is the chosen message, if there is one.
func (m *Model) Selected() (store.Message, bool) {
	branch := m.conv.History().Branch
	if i := m.index(branch, m.selected); i >= 0 {
		return branch[i], true
	}
	return store.Message{}, false
}

func (m *Model) index(branch []store.Message, id string) int {
	for i := len(branch) - 1; i >= 0 && id != ""; i-- {
		if branch[i].ID == id {
			return i
		}
	}
	return -1
}

// Select chooses a message, or none, without scrolling.
func (m *Model) Select(id string) { m.selected, m.match = id, nil }

// Step moves the selection along the branch, and brings it into view. With
// none, it selects the last message on screen.
func (m *Model) Step(by int) {
	m.sync()
	branch := m.history.Branch
	if len(branch) == 0 {
		return
	}
	i := m.index(branch, m.selected)
	if i >= 0 {
		i = max(0, min(i+by, len(branch)-1))
	} else if i = len(branch) - 1; !m.following && len(m.rows) > 0 {
		i = max(0, m.index(branch, m.rows[len(m.rows)-1].Message))
	}
	m.Select(branch[i].ID)
	if by == 0 {
		return
	}
	start, top := position{message: i}, m.up(position{message: i + 1}, m.height)
	switch {
	case i <= m.top.message || top.message == i:
		m.top, m.following = start, false
	case !top.before(m.top):
		m.top, m.following = top, i == len(branch)-1
	}
}

func (p position) before(q position) bool {
	return slices.Compare([]int{p.message, p.block, p.line}, []int{q.message, q.block, q.line}) < 0
}

// Reveal selects a message and scrolls to it, or to the first place in it that
// matches a query, which is then marked.
func (m *Model) Reveal(id, query string) {
	m.sync()
	i := m.index(m.history.Branch, id)
	if i < 0 {
		return
	}
	m.Select(id)
	m.top, m.following = position{message: i}, false
	if strings.TrimSpace(query) == "" {
		return
	}
	m.match = store.Matcher(query)
	if block, ok := m.entry(i).find(m.match); ok && block > 0 {
		m.top = m.up(position{i, block, 0}, 2)
	}
}

// Fold shows or hides a reply's reasoning and tool calls.
func (m *Model) Fold(id string) { m.unfolded[id] = !m.unfolded[id] }

// RowAt is what the last view showed at line y.
func (m *Model) RowAt(y int) (Row, bool) {
	if y < 0 || y >= len(m.rows) {
		return Row{}, false
	}
	return m.rows[y], true
}

// PictureAt is the attachment shown at a cell of a row.
func (r Row) PictureAt(x int) (store.Part, bool) {
	if len(r.Pictures) == 0 || x < gutter || (x-gutter)/r.Stride >= len(r.Pictures) {
		return store.Part{}, false
	}
	return r.Pictures[(x-gutter)/r.Stride], true
}

const keptEntries = 256

// evict bounds the memory that rendered messages hold.
func (m *Model) evict() {
	if len(m.entries) <= keptEntries {
		return
	}
	for id, e := range m.entries {
		if e.pass != m.pass {
			delete(m.entries, id)
		}
	}
}
