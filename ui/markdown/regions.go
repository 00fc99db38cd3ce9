package markdown

import "strings"

// A region is a kind of comment or string that can span lines. Lexers see one
// line at a time, so these are followed here. The zero region is none.
type region struct {
	open, close string
	comment     bool
}

// A syntax is enough of a language to find its regions.
type syntax struct {
	lineComment string
	regions     [2]region
}

func syntaxOf(language string) syntax {
	comment, triple := region{"/*", "*/", true}, region{open: `"""`, close: `"""`}
	switch languageName(language) {
	case "go", "golang", "js", "javascript", "jsx", "mjs", "ts", "typescript", "tsx":
		return syntax{"//", [2]region{comment, {open: "`", close: "`"}}}
	case "c", "h", "cpp", "c++", "cs", "c#", "csharp", "java", "kotlin", "kt", "scala", "swift", "dart",
		"groovy", "rust", "rs", "php", "objc", "proto", "jsonc", "css", "scss", "less":
		return syntax{"//", [2]region{comment, triple}}
	case "python", "python3", "py", "toml", "elixir", "julia", "graphql":
		return syntax{"#", [2]region{triple, {open: "'''", close: "'''"}}}
	case "sql", "mysql", "postgresql", "postgres":
		return syntax{"--", [2]region{comment}}
	case "html", "xml", "svg", "vue", "svelte":
		return syntax{"", [2]region{{"<!--", "-->", true}}}
	case "lua":
		return syntax{"--", [2]region{{"--[[", "]]", true}}}
	case "haskell", "hs":
		return syntax{"--", [2]region{{"{-", "-}", true}}}
	case "powershell", "ps1", "pwsh":
		return syntax{"#", [2]region{{"<#", "#>", true}}}
	}
	return syntax{}
}

// scan reads a line that starts inside open. That region ends at from, and the
// region that the line leaves open, if any, starts at to.
func (s syntax) scan(line string, open region) (from, to int, left region) {
	if open != (region{}) {
		end := strings.Index(line, open.close)
		if end < 0 {
			return len(line), len(line), open
		}
		from = end + len(open.close)
	}
	for i := from; i < len(line) && s != (syntax{}); i++ {
		rest := line[i:]
		if r, ok := s.regionAt(rest); ok {
			end := strings.Index(rest[len(r.open):], r.close)
			if end < 0 {
				return from, i, r
			}
			i += len(r.open) + end + len(r.close) - 1
		} else if s.lineComment != "" && strings.HasPrefix(rest, s.lineComment) {
			break
		} else if rest[0] == '"' || rest[0] == '\'' {
			i += closingQuote(rest)
		}
	}
	return from, len(line), region{}
}

func (s syntax) regionAt(text string) (region, bool) {
	for _, r := range s.regions {
		if r.open != "" && text[0] == r.open[0] && strings.HasPrefix(text, r.open) {
			return r, true
		}
	}
	return region{}, false
}

// closingQuote finds the end of the string that text starts, or returns zero.
func closingQuote(text string) int {
	for i := 1; i < len(text); i++ {
		switch text[i] {
		case '\\':
			i++
		case text[0]:
			return i
		}
	}
	return 0
}
