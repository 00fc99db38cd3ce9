package dialog

import (
	"image"

	tea "charm.land/bubbletea/v2"

	"gander/ui/draw"
	"gander/ui/markdown"
	"gander/ui/theme"
)

// Prompt asks for one line of text.
type Prompt struct {
	Title, Text string
	Field       Field
	// Submit takes the answer. An error is shown, and the prompt stays open.
	Submit func(answer string) error

	problem string
}

// Update implements Dialog.
func (p *Prompt) Update(msg tea.Msg) bool {
	key, _ := msg.(tea.KeyPressMsg)
	switch {
	case Cancels(key):
		return true
	case key.Code == tea.KeyEnter:
		err := p.Submit(p.Field.Value())
		if err != nil {
			p.problem = err.Error()
		}
		return err == nil
	case p.Field.Update(msg):
		p.problem = ""
	}
	return false
}

// View implements Dialog.
func (p *Prompt) View(t *theme.Theme, screen image.Point) View {
	width := boxWidth(usualWidth, screen)
	inner := width - 2*draw.BoxInset
	body := append([]string{""}, draw.Inked(t.Muted, paragraph(p.Text, inner))...)
	field, column := p.Field.View(t, inner)
	cursor := image.Pt(draw.BoxInset+column, len(body)+1)
	body = append(body, field, "")
	if p.problem != "" {
		body = append(body, draw.Inked(t.Danger, markdown.Wrap(p.problem, inner))...)
	}
	return View{
		Lines: frame(t, p.Title, "", body, width), Width: width, Cursor: &cursor,
		Hints: []draw.Hint{{Key: "enter", Does: "done"}, {Key: "esc", Does: "cancel"}},
	}
}

// Progress shows work that the user waits for.
type Progress struct {
	Title, Status string
	// Fraction is how much is done, or zero if that is unknown.
	Fraction float64
	Cancel   func()
}

// Update implements Dialog.
func (p *Progress) Update(msg tea.Msg) bool {
	if key, _ := msg.(tea.KeyPressMsg); Cancels(key) {
		p.Cancel()
		return true
	}
	return false
}

// View implements Dialog.
func (p *Progress) View(t *theme.Theme, screen image.Point) View {
	width := boxWidth(usualWidth, screen)
	inner := width - 2*draw.BoxInset
	body := []string{"", draw.Bar(t, p.Fraction, inner), t.Muted.On(draw.Label(p.Status, inner)), ""}
	return View{Lines: frame(t, p.Title, "", body, width), Width: width, Hints: []draw.Hint{{Key: "esc", Does: "cancel"}}}
}
