// Package plain makes text from users, files and models safe to print.
//
// It removes single characters and never parses a sequence: without its ESC,
// the rest of an escape sequence is harmless, visible text. That keeps the
// filter free of state, so a stream can be cleaned piece by piece.
package plain

import (
	"strings"
	"unicode"
)

// kittyPlaceholder is drawn by some terminals as a cell of a stored image.
const kittyPlaceholder = '\U0010EEEE'

// Text removes control characters, bidirectional overrides and image
// placeholders from s. Tabs stay, every line ending becomes LF, and invalid
// UTF-8 becomes U+FFFD. Clean text is returned without allocating.
func Text(s string) string {
	return strings.Map(textRune, strings.ReplaceAll(s, "\r\n", "\n"))
}

// Line is Text for names and titles: line endings and tabs become spaces.
func Line(s string) string {
	return strings.Map(func(r rune) rune {
		if r == '\n' || r == '\t' {
			return ' '
		}
		return r
	}, Text(s))
}

func textRune(r rune) rune {
	switch {
	case r >= ' ' && r <= '~', r == '\n', r == '\t':
		return r
	case r == '\r', r == '\u2028', r == '\u2029':
		return '\n'
	case unicode.IsControl(r), isOverride(r), r == kittyPlaceholder:
		return -1
	}
	return r
}

// isOverride reports the embeddings, overrides and isolates, which reorder the
// text after them. The direction marks that right-to-left prose needs stay.
func isOverride(r rune) bool {
	return r >= '\u202A' && r <= '\u202E' || r >= '\u2066' && r <= '\u2069'
}
