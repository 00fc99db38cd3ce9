package drop

import (
	"slices"
	"strings"
)

const (
	maxPath = 4096
	// A path may hold text that looks like the start of another, this often.
	maxFalseStarts = 3
	// A relative path, where any word could be a start, may have this many words.
	maxWords = 24
)

// isSpace knows only ASCII, since macOS puts U+202F in screenshots' names.
func isSpace(c byte) bool { return c == ' ' || c == '\t' || c == '\n' }

func isQuote(c byte) bool { return c == '\'' || c == '"' }

func trimSpace(s string) string { return strings.Trim(s, " \t\n") }

// all reads text that must consist of paths alone.
func (s *search) all(text string) (paths []Path, missing []string) {
	if len(text) > maxText {
		return nil, nil
	}
	for line := range strings.Lines(Normalize(text)) {
		for line = trimSpace(line); line != ""; {
			if !s.explicit && !startsPath(line) {
				return nil, nil
			}
			p, ok := s.first(line)
			if ok {
				paths = appendNew(paths, p)
			} else if name, ok := s.absent(p.Typed); ok {
				missing = append(missing, name)
			} else {
				return nil, nil
			}
			line = trimSpace(line[len(p.Typed):])
		}
	}
	if missing != nil {
		return nil, missing
	}
	return paths, nil
}

// first returns the longest start of line that names a file. Failing that, it
// returns the shortest that could have.
func (s *search) first(line string) (p Path, ok bool) {
	limit := maxFalseStarts
	if s.explicit {
		limit = maxWords
	}
	var ends []int
	for i := 1; i <= len(line) && len(ends) <= limit; i++ {
		if i == len(line) || isSpace(line[i-1]) && !isSpace(line[i]) && line[:i] != callOperator && (s.explicit || startsPath(line[i:])) {
			ends = append(ends, i)
		}
	}
	for _, end := range slices.Backward(ends) {
		p.Typed = trimSpace(line[:end])
		if p.File, ok = s.find(p.Typed); ok {
			break
		}
	}
	return p, ok
}

// absent returns the path that typed spells, if it is that of an image or PDF
// and not a sentence that starts with a path.
func (s *search) absent(typed string) (name string, ok bool) {
	if s.explicit || len(typed) > maxPath || s.lookups > maxLookups {
		return "", false
	}
	all := s.readings(typed)
	name = all[min(1, len(all)-1)]
	if local := fileURI(name); local != nil {
		name = local[0]
	}
	words := strings.Split(name, " ")
	sentence := slices.ContainsFunc(words[:len(words)-1], func(word string) bool {
		return IsMedia(word) || strings.HasSuffix(word, ":")
	})
	return name, IsMedia(name) && !sentence && !strings.ContainsAny(name, "*?") && !strings.HasPrefix(name, "//")
}

// among returns the dropped path that starts at text[i], if there is one.
func (s *search) among(text string, i int) (p Path, ok bool) {
	rest := text[i:min(len(text), i+maxPath)]
	quoted := isQuote(rest[0]) || strings.HasPrefix(rest, callOperator)
	// A drop can land right after a word, and then it ends the text.
	joined := i > 0 && !isSpace(text[i-1])
	if joined && (!quoted || strings.IndexByte("=([{,", text[i-1]) >= 0) || !startsPath(rest) {
		return Path{}, false
	}
	for end, tries := 1, 0; end <= len(rest) && tries <= maxFalseStarts; end++ {
		if end < len(rest) && (!isSpace(rest[end]) || rest[end-1] == '\\') || quoted && !isQuote(rest[end-1]) {
			continue
		}
		p.Typed = rest[:end]
		escaped := strings.Contains(p.Typed, `\`) && !s.isWindowsPath(p.Typed)
		if !quoted && !escaped && fileURI(p.Typed) == nil {
			break
		}
		if p.File, ok = s.find(p.Typed); ok && (!joined || trimSpace(text[i+end:]) == "") {
			return p, true
		}
		tries++
	}
	return Path{}, false
}
