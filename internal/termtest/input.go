package termtest

import (
	"strings"
	"time"

	"github.com/charmbracelet/x/ansi"
)

const (
	// keyGap is well over the 10 ms within which Enter is taken for part of a paste.
	keyGap = 30 * time.Millisecond
	// escapeGap is well over the 50 ms that a program waits for the rest of a sequence.
	escapeGap = 90 * time.Millisecond
)

// Burst sends raw bytes in one write, as an unbracketed paste or drop arrives.
func (t *Term) Burst(data string) {
	t.tb.Helper()
	if t.owed > 0 {
		t.pause(t.owed)
	}
	if _, err := t.tty.master.WriteString(data); err != nil {
		t.fail("cannot send %.40q: %v", data, err)
	}
}

// Type sends text a character at a time. A newline presses Enter.
func (t *Term) Type(text string) {
	t.tb.Helper()
	for _, r := range text {
		if r == '\n' {
			t.Press("enter")
		} else {
			t.Burst(string(r))
		}
	}
}

// Press sends keys by name: "a", "enter", "esc", "ctrl+p", "alt+up",
// "shift+tab", "pgdown", "f2". Enter and Esc are kept apart from other input.
func (t *Term) Press(keys ...string) {
	t.tb.Helper()
	for _, key := range keys {
		sequence, ok := encodeKey(key)
		if !ok {
			t.tb.Fatalf("unknown key %q", key)
		}
		if sequence == "\r" {
			t.Settle()
		}
		t.Burst(sequence)
		switch sequence {
		case "\r":
			t.owed = keyGap
		case "\x1b":
			t.owed = escapeGap
		}
	}
}

// Paste pastes text as terminals do, with returns for newlines, once the
// program has asked for bracketed paste.
func (t *Term) Paste(text string) {
	t.tb.Helper()
	t.waitMode("bracketed paste", ansi.ModeBracketedPaste)
	t.Burst(ansi.BracketedPasteStart + strings.NewReplacer("\r\n", "\r", "\n", "\r").Replace(text) + ansi.BracketedPasteEnd)
}

// Focus tells the program that its window has the focus.
func (t *Term) Focus() {
	t.tb.Helper()
	t.waitMode("focus reports", ansi.ModeFocusEvent)
	t.Burst(ansi.Focus)
}

// Blur tells the program that its window has lost the focus.
func (t *Term) Blur() {
	t.tb.Helper()
	t.waitMode("focus reports", ansi.ModeFocusEvent)
	t.Burst(ansi.Blur)
}

// Click presses and releases the left button.
func (t *Term) Click(x, y int) {
	t.tb.Helper()
	t.Drag(x, y, x, y)
}

// Drag presses the left button at one cell and releases it at another.
func (t *Term) Drag(fromX, fromY, toX, toY int) {
	t.tb.Helper()
	events := mouse(ansi.MouseLeft, fromX, fromY, false, false)
	if fromX != toX || fromY != toY {
		events += mouse(ansi.MouseLeft, (fromX+toX)/2, (fromY+toY)/2, true, false)
		events += mouse(ansi.MouseLeft, toX, toY, true, false)
	}
	t.sendMouse(events + mouse(ansi.MouseLeft, toX, toY, false, true))
}

// Wheel turns the wheel over a cell: down for positive notches, up for negative.
func (t *Term) Wheel(x, y, notches int) {
	t.tb.Helper()
	button := ansi.MouseWheelDown
	if notches < 0 {
		button, notches = ansi.MouseWheelUp, -notches
	}
	t.sendMouse(strings.Repeat(mouse(button, x, y, false, false), notches))
}

func mouse(button ansi.MouseButton, x, y int, motion, release bool) string {
	return ansi.MouseSgr(ansi.EncodeMouseButton(button, motion, false, false, false), x, y, release)
}

func (t *Term) sendMouse(events string) {
	t.tb.Helper()
	t.waitMode("the mouse", ansi.ModeMouseExtSgr)
	t.Burst(events)
}

// waitMode holds back input that a terminal sends only to programs that want it.
func (t *Term) waitMode(what string, mode ansi.DECMode) {
	t.tb.Helper()
	if !t.Mode(mode) {
		t.wait("the program to ask for "+what, func(string) bool { return t.Mode(mode) })
	}
}
