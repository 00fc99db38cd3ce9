package ui

import (
	"context"
	"errors"
	"slices"
	"time"
	"unicode"
	"unicode/utf8"

	"gander/ui/markdown"
)

type severity int

const (
	passing severity = iota // goes by itself
	warning
	failure
)

// A notice is a message above the composer. Warnings and failures stay until
// the user sends something or presses Esc.
type notice struct {
	severity severity
	text     string
}

const mostNotices = 3

func (m *model) notify(s severity, text string) *notice {
	n := &notice{s, text}
	m.notices = slices.DeleteFunc(m.notices, func(old *notice) bool { return old.text == text || old.severity == passing })
	m.notices = append(m.notices, n)
	return n
}

func (m *model) dismiss(n *notice) {
	m.notices = slices.DeleteFunc(m.notices, func(other *notice) bool { return other == n })
}

func (m *model) tell(text string) {
	n := m.notify(passing, text)
	m.tasks.after(4*time.Second, func() { m.dismiss(n) })
}

func (m *model) warn(text string) { m.notify(warning, text) }

// fail shows an error, unless it is a cancellation, and reports whether there
// was one.
func (m *model) fail(err error) bool {
	if err != nil && !errors.Is(err, context.Canceled) {
		m.notify(failure, err.Error())
	}
	return err != nil
}

// noticeLines draws the oldest notices. Esc dismisses those, and shows the rest.
func (m *model) noticeLines(width, height int) []string {
	var lines []string
	for _, n := range m.notices[:min(len(m.notices), mostNotices)] {
		sign, ink := "· ", m.theme.Muted
		switch n.severity {
		case warning:
			sign, ink = "! ", m.theme.Warning
		case failure:
			sign, ink = "✗ ", m.theme.Danger
		case passing:
		}
		for _, line := range markdown.Wrap(n.text[:min(len(n.text), 2048)], width-2) {
			lines, sign = append(lines, ink.On(sign+line)), "  "
		}
	}
	lines = lines[:min(len(lines), height)]
	if len(m.notices) > mostNotices {
		lines = append(lines, m.theme.Muted.On("  "+m.keys.label("stop")+" shows more"))
	}
	return lines
}

func capitalized(s string) string {
	r, size := utf8.DecodeRuneInString(s)
	return string(unicode.ToUpper(r)) + s[size:]
}
