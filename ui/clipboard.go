package ui

import (
	"context"
	"errors"
	"strings"
	"time"

	tea "charm.land/bubbletea/v2"

	"gander/attach/drop"
	"gander/internal/desktop"
	"gander/internal/plain"
	"gander/session"
	"gander/store"
	"gander/ui/dialog"
	"gander/ui/draw"
	"gander/ui/markdown"
)

// clipboard is a read of the clipboard through the terminal, for when there is
// no desktop to ask.
type clipboard struct {
	terminal desktop.TerminalClipboard
	replies  int
}

const terminalPatience = 1500 * time.Millisecond

func (m *model) pasteClipboard() {
	m.tasks.spawn(func(ctx context.Context) func() {
		clip, err := desktop.ReadClipboard(ctx)
		return func() {
			if errors.Is(err, desktop.ErrNoClipboard) {
				m.askTerminalForClipboard()
			} else if !m.fail(err) {
				m.useClip(clip)
			}
		}
	})
}

func (m *model) askTerminalForClipboard() {
	before := m.clipboard.replies
	m.emit(tea.Raw(m.clipboard.terminal.RequestTypes()))
	m.tasks.after(terminalPatience, func() {
		if m.clipboard.replies == before {
			m.warn("There is no display here, and this terminal does not share its clipboard (kitty does). Copy the file to this machine, and attach it by its path")
		}
	})
}

func (m *model) onClipboardReply(sequence string) {
	reply, clip, err := m.clipboard.terminal.Feed(sequence)
	switch {
	case m.fail(err):
	case clip != nil:
		m.useClip(*clip)
	case reply != "":
		m.emit(tea.Raw(reply))
	default:
		m.frame.fresh = true // one of a large image's many pieces
		return
	}
	m.clipboard.replies++
}

func (m *model) useClip(clip desktop.Clip) {
	switch {
	case len(clip.Paths) > 0:
		for _, path := range clip.Paths {
			m.attachSource(path, "")
		}
	case len(clip.Data) > 0:
		m.attachBytes("clipboard "+time.Now().Format("15.04.05"), clip.Data)
	case drop.Normalize(clip.Text) != "":
		m.paste(clip.Text)
	default:
		m.tell("The clipboard is empty")
	}
}

// copyText writes to both clipboards: the terminal's works over SSH, and the
// system's in terminals that refuse. So one failing is no error.
func (m *model) copyText(text, what string) {
	text = plain.Text(text)
	m.emit(tea.SetClipboard(text))
	m.tasks.spawn(func(ctx context.Context) func() {
		_ = desktop.WriteClipboard(context.WithoutCancel(ctx), text)
		return nil
	})
	m.tell("Copied " + what)
}

func (m *model) copyMessage() {
	m.copyText(session.TextOf(m.chat.target(store.Assistant)), "the message")
}

func (m *model) copyCode() {
	text := session.TextOf(m.chat.target(store.Assistant))
	fetch(m, func(context.Context) ([]markdown.Code, error) { return markdown.CodeBlocks(text), nil }, func(blocks []markdown.Code) {
		rows := make([]dialog.Row, len(blocks))
		for i, block := range blocks {
			rows[i] = dialog.Row{
				Title: strings.TrimSpace(block.Source), Note: draw.Join(block.Language, draw.Count(strings.Count(block.Source, "\n")+1, "line")),
				Choose: func() { m.copyText(block.Source, "the code") },
			}
		}
		switch len(rows) {
		case 0:
			m.tell("That message has no code block")
		case 1:
			rows[0].Choose()
		default:
			m.dialogs.Push((&dialog.List{Title: "Copy which block?"}).SetRows(rows))
		}
	})
}
