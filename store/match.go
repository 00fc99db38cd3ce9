package store

import (
	"bytes"
	"iter"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// Matcher returns a function that finds query in a text by the rules of
// [Store.Search], and gives the byte offsets of the first word that matched.
//
// Each word of the query must begin some word of the text, in any order,
// whatever the case and accents. A run of a script without spaces, such as
// Chinese, must appear as it is. Punctuation only separates words, unless the
// query has nothing else: then it is looked for as it was typed.
func Matcher(query string) func(text string) (start, end int, ok bool) {
	return parseQuery(query).match
}

// word is a run of letters and digits, or one character that stands alone.
type word struct {
	// folded is valid only until the next word.
	folded     []byte
	start, end int
	alone      bool
}

type class int

const (
	separator class = iota
	letter
	alone
)

func words(text string) iter.Seq[word] {
	return func(yield func(word) bool) {
		buf := make([]byte, 0, 64)
		start := 0
		for i := 0; i <= len(text); {
			before, size, c := len(buf), 1, separator
			switch {
			case i == len(text):
			case text[i] >= utf8.RuneSelf || i+1 < len(text) && text[i+1] >= 0xCC:
				buf, size, c = foldCharacter(buf, text[i:])
			case text[i]|0x20 >= 'a' && text[i]|0x20 <= 'z' || text[i] >= '0' && text[i] <= '9':
				buf, c = append(buf, text[i]|0x20), letter
			}
			if c != letter {
				if before > 0 && !yield(word{buf[:before], start, i, false}) {
					return
				}
				if c == alone && !yield(word{buf[before:], i, i + size, true}) {
					return
				}
				buf, start = buf[:0], i+size
			}
			i += size
		}
	}
}

// foldCharacter appends the first character of text, with its combining
// marks, in the form that words are compared in.
func foldCharacter(buf []byte, text string) (_ []byte, size int, _ class) {
	r, size := utf8.DecodeRuneInString(text)
	size = max(size, norm.NFKC.NextBoundaryInString(text, true))
	switch {
	case r >= 0xE00 && standsAlone(r):
		return norm.NFKC.AppendString(buf, text[:size]), size, alone
	case !unicode.In(r, unicode.L, unicode.N, unicode.M) || unicode.Is(unicode.Variation_Selector, r):
		return buf, size, separator
	}
	for _, r := range norm.NFKD.String(text[:size]) {
		// From U+0900 on, marks are the vowels of Indic scripts, not accents.
		if r >= 0x900 || !unicode.Is(unicode.Mn, r) {
			buf = appendLetter(buf, unicode.ToLower(unicode.ToUpper(r)))
		}
	}
	return buf, size, letter
}

// standsAlone reports whether r is an emoji or of a script without spaces.
// U+30FC and U+FF70 lengthen a vowel in Japanese.
func standsAlone(r rune) bool {
	return r == 0x30FC || r == 0xFF70 || r != utf8.RuneError && unicode.In(r, unicode.Han, unicode.Hiragana,
		unicode.Katakana, unicode.Hangul, unicode.Thai, unicode.Lao, unicode.Khmer, unicode.Myanmar, unicode.So)
}

// appendLetter spells out the Latin letters that Unicode does not decompose.
func appendLetter(buf []byte, r rune) []byte {
	switch r {
	case 'ß':
		return append(buf, "ss"...)
	case 'æ':
		return append(buf, "ae"...)
	case 'œ':
		return append(buf, "oe"...)
	case 'ø':
		r = 'o'
	case 'ł':
		r = 'l'
	case 'đ':
		r = 'd'
	}
	return utf8.AppendRune(buf, r)
}

// term is one word, or characters that must follow each other.
type term [][]byte

// pattern is a parsed query. It has terms, or else only its literal text.
type pattern struct {
	terms   []term
	literal string
}

func parseQuery(query string) pattern {
	p := pattern{literal: strings.TrimSpace(query)}
	var last word
	for w := range words(query) {
		if !w.alone || !last.alone || last.end != w.start {
			p.terms = append(p.terms, nil)
		}
		t := &p.terms[len(p.terms)-1]
		*t, last = append(*t, bytes.Clone(w.folded)), w
	}
	return p
}

func (p pattern) match(text string) (start, end int, ok bool) {
	if len(p.terms) == 0 {
		if start = strings.Index(text, p.literal); start < 0 || p.literal == "" {
			return 0, 0, false
		}
		return start, start + len(p.literal), true
	}
	missing := slices.Clone(p.terms)
	for w := range words(text) {
		missing = slices.DeleteFunc(missing, func(t term) bool {
			to, found := t.at(w, text)
			if found && end == 0 {
				start, end = w.start, to
			}
			return found
		})
		if len(missing) == 0 {
			return start, end, true
		}
	}
	return 0, 0, false
}

// at reports whether the term is in text at w, and where it ends.
func (t term) at(w word, text string) (end int, ok bool) {
	if !bytes.HasPrefix(w.folded, t[0]) {
		return 0, false
	}
	end = w.end
	for _, want := range t[1:] {
		if end == len(text) {
			return 0, false
		}
		got, size, _ := foldCharacter(nil, text[end:])
		if !bytes.HasPrefix(got, want) {
			return 0, false
		}
		end += size
	}
	return end, true
}

// Snippet returns one line of text around a match at text[start:end].
func Snippet(text string, start, end int) string {
	const before, after = 24, 96 // characters
	match := start
	for i := 0; i < before && start > 0; i++ {
		_, size := utf8.DecodeLastRuneInString(text[:start])
		start -= size
	}
	if space := strings.IndexAny(text[start:match], " \n"); start > 0 && space >= 0 { // begin with a whole word
		start += space
	}
	for i := 0; i < after && end < len(text); i++ {
		_, size := utf8.DecodeRuneInString(text[end:])
		end += size
	}
	line := strings.Join(strings.Fields(text[start:end]), " ")
	if start > 0 {
		line = "…" + line
	}
	if end < len(text) {
		line += "…"
	}
	return line
}
