package termtest

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Modifiers, as bits of the number in a key's sequence.
const (
	shift = 1 << iota
	alt
	ctrl
)

// encodeKey returns what xterm sends for a key. For one that it cannot tell
// from another, such as shift+enter, it returns the kitty protocol's form.
func encodeKey(name string) (sequence string, ok bool) {
	var mods int
	for {
		prefix, rest, _ := strings.Cut(name, "+")
		bit := map[string]int{"shift": shift, "alt": alt, "ctrl": ctrl}[prefix]
		if bit == 0 {
			break
		}
		mods, name = mods|bit, rest
	}
	if sequence, ok := encodeFunctionKey(name, mods); ok {
		return sequence, true
	}
	r, ok := map[string]rune{"enter": '\r', "tab": '\t', "esc": 0x1b, "space": ' ', "backspace": 0x7f}[name]
	if !ok {
		if utf8.RuneCountInString(name) != 1 {
			return "", false
		}
		r, _ = utf8.DecodeRuneInString(name)
	}
	return encodeCharacter(r, mods), true
}

func encodeCharacter(r rune, mods int) string {
	var meta string
	if mods&alt != 0 {
		meta = "\x1b"
	}
	switch others := mods &^ alt; {
	case others == 0:
		return meta + string(r)
	case others == shift && unicode.IsLetter(r):
		return meta + string(unicode.ToUpper(r))
	case others == ctrl && (r >= 'a' && r <= 'z' || strings.ContainsRune(` @\]^_`, r)):
		return meta + string(r&0x1f)
	case mods == shift && r == '\t':
		return "\x1b[Z"
	}
	return fmt.Sprintf("\x1b[%d;%du", r, mods+1)
}

func encodeFunctionKey(name string, mods int) (sequence string, ok bool) {
	letter, lettered := map[string]string{
		"up": "[A", "down": "[B", "right": "[C", "left": "[D", "home": "[H", "end": "[F",
		"f1": "OP", "f2": "OQ", "f3": "OR", "f4": "OS",
	}[name]
	number, numbered := map[string]int{
		"insert": 2, "delete": 3, "pgup": 5, "pgdown": 6,
		"f5": 15, "f6": 17, "f7": 18, "f8": 19, "f9": 20, "f10": 21, "f11": 23, "f12": 24,
	}[name]
	switch {
	case lettered && mods == 0:
		return "\x1b" + letter, true
	case lettered:
		return fmt.Sprintf("\x1b[1;%d%s", mods+1, letter[1:]), true
	case numbered && mods == 0:
		return fmt.Sprintf("\x1b[%d~", number), true
	case numbered:
		return fmt.Sprintf("\x1b[%d;%d~", number, mods+1), true
	}
	return "", false
}
