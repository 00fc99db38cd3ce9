// Package composer is the draft of the next message: growing text, and cards
// for its attachments.
package composer

import (
	"image"
	"slices"
	"strings"

	"charm.land/bubbles/v2/textarea"
	tea "charm.land/bubbletea/v2"

	"gander/attach"
	"gander/internal/plain"
	"gander/session"
	"gander/ui/draw"
	"gander/ui/graphics"
	"gander/ui/theme"
)

// Item is an attachment of a draft.
type Item struct {
	session.Attachment
	Name    string
	Info    attach.Info
	Picture graphics.Source
	// Path is the file it was read from, and Typed the text it was made from.
	// Either may be empty.
	Path, Typed string
	// Cancel is set while the file is being read and checked.
	Cancel func()
	// Progress is how far its pages are prepared, between 0 and 1.
	Progress float64
}

// Draft is a message taken out of the composer.
type Draft struct {
	Text  string
	Items []*Item
	// Replaces is the message being edited, if any.
	Replaces string
}

// Input is the draft for the engine, without the files still being read.
func (d Draft) Input() session.Input {
	in := session.Input{Text: d.Text, Replaces: d.Replaces}
	for _, item := range d.Items {
		if item.Cancel == nil {
			in.Attachments = append(in.Attachments, item.Attachment)
		}
	}
	return in
}

// Loading reports whether any file is still being read.
func (d Draft) Loading() bool {
	return slices.ContainsFunc(d.Items, func(item *Item) bool { return item.Cancel != nil })
}

// Model is the composer.
type Model struct {
	Items    []*Item
	Replaces string

	area     textarea.Model
	selected int
	width    int
	lines    []string // the text as drawn; nil after a change
	cursor   image.Point
	first    int
}

// The text area turns tabs into spaces, so it is given four em quads instead.
const tab = "\u2001\u2001\u2001\u2001"

// New returns an empty composer.
func New() *Model {
	area := textarea.New()
	area.Prompt, area.ShowLineNumbers, area.DynamicHeight = "", false, true
	area.MaxHeight, area.MaxWidth, area.CharLimit = 0, 0, 0
	area.KeyMap.Paste.SetEnabled(false)
	area.KeyMap.CopySelection.SetEnabled(false)
	var styles textarea.Styles
	styles.Focused.Selection = styles.Focused.Selection.Reverse(true)
	area.SetStyles(styles)
	area.SetVirtualCursor(false)
	area.Focus()
	return &Model{area: area}
}

// Fits reports whether text is short enough to edit without lag.
func Fits(text string) bool { return len(text) <= 24<<10 && strings.Count(text, "\n") < 600 }

// Text is what has been typed.
func (m *Model) Text() string {
	return strings.ReplaceAll(strings.ReplaceAll(m.area.Value(), tab, "\t"), tab[:len(tab)/4], " ")
}

// Empty reports whether there is neither text nor an attachment.
func (m *Model) Empty() bool { return len(m.Items) == 0 && m.area.Length() == 0 }

// Insert adds text at the cursor.
func (m *Model) Insert(text string) {
	m.Update(tea.PasteMsg{Content: editable(text)})
}

// editable is text as the text area holds it.
func editable(text string) string { return strings.ReplaceAll(plain.Text(text), "\t", tab) }

// SetText replaces the text.
func (m *Model) SetText(text string) {
	m.area.Reset()
	m.Insert(text)
}

// Update edits the text.
func (m *Model) Update(msg tea.Msg) {
	m.area, _ = m.area.Update(msg)
	m.lines = nil
}

// Word is the run of non-spaces that ends at the cursor.
func (m *Model) Word() string {
	line := []rune(strings.Split(m.area.Value(), "\n")[m.area.Line()])
	before := string(line[:min(len(line), m.area.Column())])
	return before[strings.LastIndexByte(before, ' ')+1:]
}

// Erase deletes text, which must be what comes just before the cursor.
func (m *Model) Erase(text string) {
	for want := len(m.area.Value()) - len(editable(text)); len(m.area.Value()) > max(0, want); {
		before := len(m.area.Value())
		if m.Update(tea.KeyPressMsg{Code: tea.KeyBackspace}); len(m.area.Value()) == before {
			return
		}
	}
}

// AtEdge reports whether the cursor is on the first row, or on the last.
func (m *Model) AtEdge() (first, last bool) {
	info := m.area.LineInfo()
	return m.area.Line() == 0 && info.RowOffset == 0, m.area.Line() == m.area.LineCount()-1 && info.RowOffset >= info.Height-1
}

// Draft is the message as it stands.
func (m *Model) Draft() Draft {
	return Draft{Text: m.Text(), Items: slices.Clone(m.Items), Replaces: m.Replaces}
}

// Take empties the composer, and returns what it held.
func (m *Model) Take() Draft {
	d := m.Draft()
	m.Items, m.Replaces = nil, ""
	m.SetText("")
	return d
}

// Add attaches an item and selects it.
func (m *Model) Add(item *Item) { m.Items, m.selected = append(m.Items, item), len(m.Items) }

// Remove detaches an item, and reports whether it was there.
func (m *Model) Remove(item *Item) bool {
	before := len(m.Items)
	m.Items = slices.DeleteFunc(m.Items, func(other *Item) bool { return other == item })
	return len(m.Items) < before
}

// Selected is the attachment that keys act on, or nil.
func (m *Model) Selected() *Item {
	if m.Step(0); len(m.Items) == 0 {
		return nil
	}
	return m.Items[m.selected]
}

// Step moves the selection among the attachments.
func (m *Model) Step(by int) { m.selected = max(0, min(m.selected+by, len(m.Items)-1)) }

const prompt = 2

// TextView draws at most height lines of the text, and places the cursor.
func (m *Model) TextView(t *theme.Theme, placeholder string, width, height int) ([]string, image.Point) {
	if m.width != width {
		m.width, m.lines = width, nil
		m.area.SetWidth(width - prompt)
	}
	sign := t.Title.On("›") + " "
	if m.area.Length() == 0 {
		return []string{sign + t.Muted.On(draw.Cut(placeholder, width-prompt))}, image.Pt(prompt, 0)
	}
	if m.lines == nil {
		cursor := m.area.Cursor()
		m.lines = strings.Split(strings.ReplaceAll(m.area.View(), tab[:len(tab)/4], " "), "\n")
		m.cursor = image.Pt(cursor.X, cursor.Y)
	}
	m.first = draw.Window(m.first, m.cursor.Y, height, len(m.lines))
	var lines []string
	for _, line := range m.lines[m.first:min(len(m.lines), m.first+height)] {
		lines, sign = append(lines, sign+line), draw.Spaces(prompt)
	}
	return lines, m.cursor.Add(image.Pt(prompt, -m.first))
}
