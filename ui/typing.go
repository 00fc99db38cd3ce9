package ui

import (
	"context"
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
	// longBurstGap ends a long paste, which may pause on its way.
	longBurstGap = 250 * time.Millisecond
	// A key that acts waits for burstGap to see whether it begins a paste, but
	// Enter after a stillness only for enterGrace, so that sending is quick.
	enterGrace = time.Millisecond
	// dropSettle is the stillness after which a burst is searched for paths.
	dropSettle = 30 * time.Millisecond

	longPasteBytes = 4000
	longPasteLines = 50
)

// typing tells typed keys from pasted ones, in terminals that do not bracket
// pastes, so that pasted text never sends, runs a command or answers a question.
// The first key of a burst is shown at once, and the rest together.
type typing struct {
	// last is when the screen was done with the last input, so that a slow
	// frame does not split a burst.
	last     time.Time
	pressed  bool // since the last frame
	pasting  bool // the last key came right after another
	batched  bool // the last key was read together with the next
	count    int
	previous string // the last key, if it acted

	shown   string // the part of the burst that is already in the composer
	pending strings.Builder
	waiting bool // for the burst to end
	// held is a key that will act unless it turns out to be pasted.
	held *tea.KeyPressMsg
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
	t, text := &m.typing, keyText(key)
	arriving := m.terminal.keyboard.batch.arriving()
	soon := t.held != nil || t.batched && arriving || time.Since(t.last) < burstGap
	// A key that is held down, to move through messages, is no paste.
	repeated := key.Text != "" && key.Text == t.previous && m.dialogs.Top() == nil
	// On a busy machine a paste can pause, and then go on.
	resumes := t.pending.Len() > 0 || t.pasting && time.Since(t.last) < longBurstGap
	t.pressed, t.pasting, t.batched, t.previous = true, soon, arriving, ""
	t.count++
	if text == "" || repeated {
		m.release()
	}
	switch acts := text != "" && m.acts(key); {
	case repeated && acts:
		m.hold(key, false)
	case text != "" && (soon || resumes && !acts):
		m.onBurstKey(key)
	case acts:
		m.hold(key, resumes)
	default:
		m.press(key)
	}
}

func (m *model) onBatchEnd(mark string) {
	m.terminal.keyboard.batch.close(mark)
	m.typing.batched, m.frame.fresh = false, true
}

// long reports whether a paste that will be folded is on its way.
func (t *typing) long() bool { return t.pending.Len() > longPasteBytes }

// acts reports whether a key that could be pasted does more than add text.
func (m *model) acts(key tea.KeyPressMsg) bool {
	if top := m.dialogs.Top(); top != nil {
		list, ok := top.(*dialog.List)
		return ok && list.Filter == nil && !list.Yields(key)
	}
	return m.keys.find(m.focus, key.String()) != nil
}

// hold keeps a key back, which may resume the paste that is already shown.
func (m *model) hold(key tea.KeyPressMsg, resumes bool) {
	t, wait := &m.typing, burstGap
	if !resumes {
		t.shown = ""
	}
	if t.long() {
		wait = longBurstGap
	} else if key.Code == tea.KeyEnter && t.pending.Len() == 0 && time.Since(t.last) > 2*burstGap {
		wait = enterGrace
	}
	t.held, t.previous, m.frame.fresh = &key, key.Text, true
	m.releaseAfter(wait, &key)
}

func (m *model) releaseAfter(wait time.Duration, key *tea.KeyPressMsg) {
	m.tasks.after(wait, func() {
		switch {
		case m.typing.held != key:
		case m.terminal.keyboard.batch.arriving():
			m.releaseAfter(burstGap, key)
		default:
			m.release()
		}
	})
}

// release lets the held key act.
func (m *model) release() {
	if key := m.typing.held; key != nil {
		m.typing.held = nil
		m.press(*key)
	}
}

// press handles a key that was typed.
func (m *model) press(key tea.KeyPressMsg) {
	m.flushBurst()
	if m.typing.shown = ""; !m.toDialog(key) {
		m.dispatch(key)
	}
}

// onBurstKey handles a key that was pasted.
func (m *model) onBurstKey(key tea.KeyPressMsg) {
	t, text := &m.typing, keyText(key)
	if t.held != nil {
		t.held, text = nil, keyText(*t.held)+text
	}
	list, isList := m.dialogs.Top().(*dialog.List)
	switch {
	case m.dialogs.Top() == nil:
		m.extendBurst(text)
	case isList && list.Yield:
		m.dialogs.Close(list)
		m.extendBurst(text)
	case !m.acts(key):
		m.toDialog(key)
	}
}

func (m *model) extendBurst(text string) {
	t := &m.typing
	if t.pending.Len() <= maxPaste {
		t.pending.WriteString(text)
	}
	m.frame.fresh = true
	if t.waiting {
		return
	}
	t.waiting = true
	m.tasks.after(2*time.Millisecond, func() { m.flushWhenStill(0) })
}

// flushWhenStill shows a few keys at once, as they are fast typing. A long burst
// is kept whole, since it may have to be folded. Stillness is counted in ticks
// without a key, so that time in which gander was not running does not count.
func (m *model) flushWhenStill(ticks int) {
	t, needed := &m.typing, 0
	if t.long() {
		needed = int(longBurstGap / burstGap)
	} else if t.pending.Len() > 64 {
		needed = 1
	}
	if ticks >= needed && !m.terminal.keyboard.batch.arriving() {
		t.waiting = false
		m.flushBurst()
		return
	}
	count := t.count
	m.tasks.after(burstGap, func() {
		if t.count != count {
			ticks = -1
		}
		m.flushWhenStill(ticks + 1)
	})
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
	if len(raw) > maxPaste {
		c.composer.Erase(drop.Normalize(t.shown))
		t.shown = ""
		m.fail(pasteTooLong())
		return
	}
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
	if _, _, isCommand := m.typedCommand(); isCommand || !strings.ContainsAny(text, `/\`) {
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
			if m.warnMissing(missing); len(paths) == 0 {
				return
			}
			c.composer.SetText(rest + since)
			m.typing.shown = ""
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
