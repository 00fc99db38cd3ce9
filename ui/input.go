package ui

import (
	"context"
	"os"
	"slices"
	"strings"
	"time"

	tea "charm.land/bubbletea/v2"

	"gander/attach/drop"
	"gander/ui/composer"
	"gander/ui/dialog"
)

const (
	// burstGap separates typing from a paste that arrives as keys.
	burstGap = 10 * time.Millisecond
	// enterGrace is how long Enter waits to see whether it begins a paste.
	enterGrace = time.Millisecond
	// dropSettle is the stillness after which a burst is searched for paths.
	dropSettle = 30 * time.Millisecond

	longPasteBytes = 4000
	longPasteLines = 50
)

// typing tells typed keys from pasted ones, in terminals that do not bracket
// pastes. The first key of a burst is handled at once, and the rest together.
type typing struct {
	// last is when the screen was done with the last input, so that a slow
	// frame does not split a burst.
	last    time.Time
	pressed bool // since the last frame
	count   int

	shown   string // the part of the burst that is already in the composer
	pending strings.Builder
	waiting bool // for the burst to end
	enter   bool // an Enter that may yet turn out to be pasted
	// literal lists files whose paths the user wants as text.
	literal []string
}

// keyText is what a key adds to a paste.
func keyText(key tea.KeyPressMsg) string {
	switch key.String() {
	case "enter":
		return "\r"
	case "ctrl+j":
		return "\n"
	case "tab":
		return "\t"
	default:
		return key.Text
	}
}

func (m *model) onKey(key tea.KeyPressMsg) {
	t := &m.typing
	inBurst := t.enter || time.Since(t.last) < burstGap
	t.pressed = true
	t.count++
	if m.toDialog(key) {
		t.shown = ""
		return
	}
	text := keyText(key)
	switch {
	case inBurst && text != "" && (m.focus == inComposer || text == "\r"):
		m.extendBurst(text)
	case text == "\r":
		m.flushBurst()
		t.enter, t.shown = true, ""
		m.frame.fresh = true
		m.tasks.after(enterGrace, func() {
			if t.enter {
				t.enter = false
				m.dispatch(key)
			}
		})
	default:
		m.flushBurst()
		t.shown = ""
		m.dispatch(key)
	}
}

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

func (m *model) extendBurst(text string) {
	t := &m.typing
	if t.enter {
		t.enter, text = false, "\r"+text
	}
	t.pending.WriteString(text)
	m.frame.fresh = true
	if t.waiting {
		return
	}
	t.waiting = true
	var check func()
	check = func() {
		// A few keys are fast typing, and show at once. A long burst is kept
		// whole, since it may have to be folded.
		if t.pending.Len() > 64 && time.Since(t.last) < burstGap {
			m.frame.fresh = true
			m.tasks.after(burstGap, check)
			return
		}
		t.waiting = false
		m.flushBurst()
	}
	m.tasks.after(2*time.Millisecond, check)
}

func (m *model) flushBurst() {
	t, c := &m.typing, m.chat
	if t.pending.Len() == 0 {
		return
	}
	raw := t.pending.String()
	t.pending.Reset()
	if strings.HasSuffix(t.shown, "\r") { // a CRLF cut in two
		raw = strings.TrimPrefix(raw, "\n")
	}
	m.focus = inComposer
	if whole := drop.Normalize(t.shown + raw); long(whole) || !composer.Fits(c.composer.Text()+raw) {
		c.composer.Erase(drop.Normalize(t.shown))
		t.shown = ""
		m.foldText(whole)
		return
	}
	c.composer.Insert(drop.Normalize(raw))
	t.shown += raw
	m.edited()
	count := t.count
	m.tasks.after(dropSettle, func() {
		if t.count == count && len(t.shown) > 3 {
			m.findTypedDrop(drop.Normalize(t.shown))
		}
	})
}

func long(text string) bool {
	return len(text) > longPasteBytes || strings.Count(text, "\n") > longPasteLines
}

// findTypedDrop attaches the files whose paths have just arrived as keys.
func (m *model) findTypedDrop(burst string) {
	c := m.chat
	text := c.composer.Text()
	if _, _, isCommand := m.typedCommand(); isCommand || !strings.ContainsAny(burst, `/\`) {
		return
	}
	m.tasks.spawn(func(context.Context) func() {
		resolver := drop.System()
		paths, rest := resolver.Typed(text)
		_, missing := resolver.Paste(burst)
		return func() {
			since, unchanged := strings.CutPrefix(c.composer.Text(), text)
			if c != m.chat || !unchanged || slices.ContainsFunc(paths, m.isLiteral) {
				return
			}
			if len(paths) == 0 {
				m.warnMissing(missing)
				return
			}
			c.composer.SetText(rest + since)
			m.attachPaths(paths)
			m.edited()
		}
	})
}

func (m *model) isLiteral(p drop.Path) bool { return slices.Contains(m.typing.literal, p.File) }

// attachTyped attaches, and does not send, a draft that is nothing but paths
// typed by hand. It looks at the disk on the event loop, but only for text
// that starts like a path.
func (m *model) attachTyped() bool {
	text := m.chat.composer.Text()
	if !strings.ContainsAny(text[:min(len(text), 4)], `/\`) {
		return false
	}
	paths, _ := drop.System().Paste(text)
	if len(paths) == 0 || slices.ContainsFunc(paths, m.isLiteral) {
		return false
	}
	m.chat.composer.SetText("")
	m.attachPaths(paths)
	return true
}

func (m *model) warnMissing(names []string) {
	if len(names) > 0 {
		m.warn(drop.MissingHint(names[0], os.Getenv))
	}
}

func (m *model) onPaste(msg tea.PasteMsg) {
	m.typing.pressed = true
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

// recall is a walk back through earlier messages with the arrow keys.
type recall struct {
	texts []string
	at    int // from 1; zero is the empty composer
}

func (m *model) recallKey(key tea.KeyPressMsg) bool {
	c, r := m.chat, &m.recall
	if key.String() != "up" && key.String() != "down" {
		return false
	}
	text := c.composer.Text()
	first, last := c.composer.AtEdge()
	switch untouched := r.at > 0 && text == r.texts[r.at-1]; {
	case key.Code == tea.KeyUp && text == "":
		fetch(m, func(ctx context.Context) ([]string, error) { return c.conv.Engine().Store().Inputs(ctx, 200) }, func(texts []string) {
			texts = slices.Compact(slices.DeleteFunc(texts, func(s string) bool { return !composer.Fits(s) }))
			if c == m.chat && c.composer.Text() == "" && len(texts) > 0 {
				*r = recall{texts: texts}
				m.recallStep(1)
			}
		})
	case key.Code == tea.KeyUp && untouched && first:
		m.recallStep(1)
	case key.Code == tea.KeyDown && untouched && last:
		m.recallStep(-1)
	default:
		return false
	}
	return true
}

func (m *model) recallStep(by int) {
	r, box := &m.recall, m.chat.composer
	if r.at = min(r.at+by, len(r.texts)); r.at == 0 {
		box.SetText("")
		return
	}
	box.SetText(r.texts[r.at-1])
	r.texts[r.at-1] = box.Text()
}
