package ui

import (
	"context"
	"image"

	tea "charm.land/bubbletea/v2"

	"gander/internal/desktop"
	"gander/ui/dialog"
)

const wheelLines = 3

func (m *model) onMouse(msg tea.MouseMsg) {
	if m.dialogs.Top() != nil {
		m.dialogs.Update(shifted(msg, m.frame.dialog))
		return
	}
	view := m.chat.view
	at := image.Pt(msg.Mouse().X, msg.Mouse().Y).Sub(m.frame.transcript)
	switch msg := msg.(type) {
	case tea.MouseWheelMsg:
		view.Scroll(wheelLines * dialog.WheelStep(msg))
	case tea.MouseClickMsg:
		if _, onRow := view.RowAt(at.Y); msg.Button == tea.MouseLeft && onRow {
			view.Press(at)
		} else {
			m.focus = inComposer
		}
	case tea.MouseMotionMsg:
		view.Drag(at)
	case tea.MouseReleaseMsg:
		if text, clicked := view.Release(); clicked {
			m.click(at)
		} else if text != "" {
			m.copyText(text, "the selection")
		}
	}
}

// shifted moves a mouse event's origin.
func shifted(msg tea.MouseMsg, origin image.Point) tea.Msg {
	mouse := msg.Mouse()
	mouse.X, mouse.Y = mouse.X-origin.X, mouse.Y-origin.Y
	switch msg.(type) {
	case tea.MouseClickMsg:
		return tea.MouseClickMsg(mouse)
	case tea.MouseMotionMsg:
		return tea.MouseMotionMsg(mouse)
	default:
		return msg
	}
}

// click opens the picture, fold or link under the mouse.
func (m *model) click(at image.Point) {
	row, _ := m.chat.view.RowAt(at.Y)
	part, onPicture := row.PictureAt(at.X)
	switch link := row.LinkAt(at.X); {
	case onPicture:
		m.viewAttachments(part.Attachment)
	case row.Folds:
		m.chat.view.Fold(row.Message)
	case link != "":
		m.tell("Opening " + link)
		m.change(func(context.Context) error { return desktop.Open(link) }, nil)
	}
}

func (m *model) toggleMouse() {
	if m.terminal.mouse = !m.terminal.mouse; m.terminal.mouse {
		m.tell("gander has the mouse again")
	} else {
		m.tell("The terminal has the mouse. " + m.keys.label("mouse") + " takes it back")
	}
}
