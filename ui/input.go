package ui

import (
	"os"
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"

	"gander/attach/drop"
	"gander/ui/composer"
	"gander/ui/dialog"
)

// toDialog gives an event to the top dialog, unless there is none or it yields.
func (m *model) toDialog(msg tea.Msg) bool {
	if list, ok := m.dialogs.Top().(*dialog.List); ok && list.Yields(msg) {
		m.dialogs.Close(list)
	}
	if m.dialogs.Top() == nil {
		return false
	}
	m.notices = slices.DeleteFunc(m.notices, func(n *notice) bool { return n.severity == passing })
	m.dialogs.Update(msg)
	return true
}

func (m *model) warnMissing(names []string) {
	if len(names) > 0 {
		m.warn(drop.MissingHint(names[0], os.Getenv))
	}
}

func (m *model) onPaste(msg tea.PasteMsg) {
	m.release()
	m.typing.pressed = true
	if m.terminal.keyboard.pastes.cut.Swap(false) {
		m.fail(pasteTooLong())
		return
	}
	if m.toDialog(msg) {
		return
	}
	m.flushBurst()
	m.typing.shown = ""
	m.paste(msg.Content)
}

// paste attaches dropped files, folds long text, and inserts anything else.
// It checks paths on the event loop, so that keys after it keep their order.
func (m *model) paste(content string) {
	c := m.chat
	m.focus = inComposer
	var (
		paths   []drop.Path
		missing []string
	)
	if _, _, isCommand := m.typedCommand(); !isCommand {
		paths, missing = drop.System().Paste(content)
	}
	switch text := drop.Normalize(content); {
	case len(paths) > 0:
		m.attachPaths(paths)
	case long(text) || !composer.Fits(c.composer.Text()+text):
		m.foldText(text)
	case text == "": // what some terminals send when the clipboard holds an image
		m.pasteClipboard()
	default:
		c.composer.Insert(text)
		m.warnMissing(missing)
		m.edited()
	}
}

// dispatch gives a key to the completion list, a command or the composer.
func (m *model) dispatch(key tea.KeyPressMsg) {
	if m.completeKey(key) {
		return
	}
	if cmd := m.keys.find(m.focus, key.String()); cmd != nil {
		m.fail(m.run(cmd, ""))
		return
	}
	if m.focus != inComposer && key.Text == "" {
		return
	}
	if m.focus = inComposer; !m.recallKey(key) {
		m.chat.composer.Update(key)
		m.typing.shown = key.Text
		m.edited()
	}
}

// edited follows each change to the composer's text.
func (m *model) edited() {
	if m.complete(); !strings.HasPrefix(m.chat.composer.Text(), "/") {
		m.preload(m.chat)
	}
}

// cycleFocus moves from the composer to its attachments, then the messages.
func (m *model) cycleFocus() {
	c := m.chat
	switch {
	case m.focus == inComposer && len(c.composer.Items) > 0:
		m.focus = inAttachments
	case m.focus != inMessages && len(c.conv.History().Branch) > 0:
		m.focus = inMessages
		c.view.Step(0)
	default:
		m.focus = inComposer
	}
}

// settleFocus returns to the composer when what had the focus is gone.
func (m *model) settleFocus() {
	if _, selected := m.chat.view.Selected(); m.focus == inMessages && !selected || m.focus == inAttachments && len(m.chat.composer.Items) == 0 {
		m.focus = inComposer
	}
	if m.focus != inMessages {
		m.chat.view.Select("")
	}
}
