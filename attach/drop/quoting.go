package drop

import (
	"net/url"
	"slices"
	"strings"
)

// callOperator comes before a path that is dropped into PowerShell.
const callOperator = "& "

// startsPath reports whether text starts like an absolute path of any system,
// since over SSH the path is the other machine's.
func startsPath(text string) bool {
	text = strings.TrimPrefix(text, callOperator)
	if text != "" && isQuote(text[0]) {
		text = text[1:]
	}
	return strings.HasPrefix(text, "/") || strings.HasPrefix(text, `\\`) || hasDrive(text) ||
		strings.HasPrefix(text, "~/") || strings.HasPrefix(text, `~\`) || hasPrefixFold(text, "file:/")
}

func hasDrive(p string) bool {
	return len(p) > 2 && p[0]|0x20 >= 'a' && p[0]|0x20 <= 'z' && p[1] == ':' && (p[2] == '\\' || p[2] == '/')
}

func hasPrefixFold(s, prefix string) bool {
	return len(s) >= len(prefix) && strings.EqualFold(s[:len(prefix)], prefix)
}

// isWindowsPath reports whether the backslashes in p separate folders.
func (r Resolver) isWindowsPath(p string) bool {
	return r.OS == "windows" || hasDrive(p) || strings.HasPrefix(p, `\\`)
}

// readings lists what typed could spell: the text itself, then the likeliest
// way of undoing its quoting, then the others.
func (r Resolver) readings(typed string) []string {
	text := strings.TrimPrefix(typed, callOperator)
	inner := text
	if last := len(text) - 1; last > 0 && isQuote(text[0]) && text[last] == text[0] {
		inner = text[1:last]
	}
	all := []string{typed}
	switch {
	case r.isWindowsPath(inner):
		all = append(all, inner, strings.ReplaceAll(inner, "''", "'"))
	case inner != text:
		all = append(all, shellWord(text), inner, unescape(inner))
	default:
		all = append(all, unescape(text), shellWord(text))
	}
	return slices.Compact(all)
}

// unescape undoes a backslash before any character.
func unescape(text string) string {
	var out []byte
	for i := 0; i < len(text); i++ {
		if text[i] == '\\' && i+1 < len(text) {
			i++
		}
		out = append(out, text[i])
	}
	return string(out)
}

// shellWord removes quotes and backslashes as a POSIX shell does.
func shellWord(text string) string {
	var (
		out   []byte
		quote byte
	)
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case c == quote:
			quote = 0
		case quote == 0 && isQuote(c):
			quote = c
		case c == '\\' && i+1 < len(text) && (quote == 0 || quote == '"' && strings.IndexByte("$`\"\\", text[i+1]) >= 0):
			i++
			out = append(out, text[i])
		default:
			out = append(out, c)
		}
	}
	return string(out)
}

// fileURI returns the path in a URI for a file on this machine, first decoded
// and then as written, since some programs do not encode it.
func fileURI(text string) []string {
	if !hasPrefixFold(text, "file:/") {
		return nil
	}
	p := text[len("file:"):]
	if rest, ok := strings.CutPrefix(p, "//"); ok {
		if p = strings.TrimPrefix(rest, "localhost"); !strings.HasPrefix(p, "/") {
			return nil
		}
	}
	if hasDrive(p[1:]) {
		p = p[1:]
	}
	if decoded, err := url.PathUnescape(p); err == nil && decoded != p {
		return []string{decoded, p}
	}
	return []string{p}
}
