// Package dialog has the boxes that open over the chat: lists, prompts and
// progress. They hold no knowledge of the chat, and act through callbacks.
package dialog

import (
	"image"
	"slices"

	"charm.land/bubbles/v2/textinput"
	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"gander/internal/plain"
	"gander/ui/draw"
	"gander/ui/markdown"
	"gander/ui/theme"
)

// Dialog takes the keys while it is on top of a Stack.
type Dialog interface {
	// Update handles a key, paste or mouse event, whose position counts from
	// the dialog's own corner.
	Update(msg tea.Msg) (done bool)
	View(t *theme.Theme, screen image.Point) View
}

// View is a dialog's lines, all Width cells wide or less.
type View struct {
	Lines []string
	Width int
	// Height, if set, is what Lines may grow to, so that their top stays put.
	Height int
	Cursor *image.Point
	// Hints are the keys that work, for the screen's last line.
	Hints []draw.Hint
}

// Stack is the open dialogs. Only the top one shows.
type Stack struct{ open []Dialog }

// Push opens a dialog.
func (s *Stack) Push(d Dialog) { s.open = append(s.open, d) }

// Close closes a dialog, wherever it is in the stack.
func (s *Stack) Close(d Dialog) {
	s.open = slices.DeleteFunc(s.open, func(open Dialog) bool { return open == d })
}

// Has reports whether a dialog is open.
func (s *Stack) Has(d Dialog) bool { return slices.Contains(s.open, d) }

// Top is the dialog that has the keys, or nil.
func (s *Stack) Top() Dialog {
	if len(s.open) == 0 {
		return nil
	}
	return s.open[len(s.open)-1]
}

// Update passes an event to the top dialog.
func (s *Stack) Update(msg tea.Msg) {
	if d := s.Top(); d.Update(msg) {
		s.Close(d)
	}
}

const (
	usualWidth = 72
	wideWidth  = 104
)

// boxWidth leaves a margin beside a box.
func boxWidth(most int, screen image.Point) int { return min(most, screen.X-2) }

// Cancels reports whether a key closes a dialog.
func Cancels(key tea.KeyPressMsg) bool { return key.String() == "esc" || key.String() == "ctrl+c" }

// Field is one line of input.
type Field struct {
	input       textinput.Model
	Placeholder string
	Secret      bool
	ready       bool
}

func (f *Field) model() *textinput.Model {
	if !f.ready {
		f.input, f.ready = textinput.New(), true
		f.input.SetVirtualCursor(false)
		f.input.KeyMap.Paste.SetEnabled(false)
		f.input.Focus()
	}
	return &f.input
}

// Value is the text.
func (f *Field) Value() string { return f.model().Value() }

// Set replaces the text.
func (f *Field) Set(text string) {
	f.model().SetValue(text)
	f.input.CursorEnd()
}

// Update edits the text, and reports whether it changed.
func (f *Field) Update(msg tea.Msg) bool {
	before := f.Value()
	f.input, _ = f.input.Update(msg)
	return f.Value() != before
}

// View draws the field, and returns the cursor's column.
func (f *Field) View(t *theme.Theme, width int) (string, int) {
	prompt, runes := t.Accent.On("› "), []rune(f.Value())
	if len(runes) == 0 {
		return prompt + t.Muted.On(draw.Cut(f.Placeholder, width-2)), 2
	}
	if f.Secret {
		runes = slices.Repeat([]rune{'•'}, len(runes))
	}
	column := ansi.StringWidth(plain.Text(string(runes[:f.input.Position()])))
	hidden := max(0, column-(width-3))
	return prompt + ansi.Cut(plain.Text(string(runes)), hidden, hidden+width-2), 2 + column - hidden
}

func frame(t *theme.Theme, title, footer string, body []string, width int) []string {
	box := draw.Box{Ink: t.Faint, Top: t.Title.On(draw.Label(title, width)), BottomRight: t.Muted.On(footer)}
	return box.Around(body, width)
}

func paragraph(text string, width int) []string {
	if text == "" {
		return nil
	}
	return append(markdown.Wrap(text, width), "")
}
