package markdown

import (
	"slices"
	"strings"
	"sync"
	"time"
	"unicode/utf8"

	"github.com/alecthomas/chroma/v2"
	"github.com/alecthomas/chroma/v2/lexers"
)

const (
	// maxHighlighted bounds the bytes of a line given to a lexer, whose
	// patterns can take quadratic time.
	maxHighlighted = 300
	// maxEscapes bounds the backslashes in it. The patterns for an unclosed
	// string take twice as long for each.
	maxEscapes = 4
	// stall is when chroma gives up on a pattern.
	stall     = 250 * time.Millisecond
	maxName   = 32
	maxRecent = 16 * maxPieceLines
)

// languages are the lexers in use. Some of chroma's others loop forever on a
// line that is not valid, so a test tries each of these on such lines.
const languages = `awk bash bash-session batch c clojure cmake common-lisp cpp csharp css dart diff docker
	elixir elm erlang fish fortran fsharp gdscript glsl go graphql groovy haskell hcl html ini java js json jsx
	julia kotlin lua make markdown matlab nasm nginx nim nix objective-c ocaml perl php postgresql powershell
	protobuf python r ruby rust scala scheme scss solidity sql mysql swift terraform tex toml ts vim vue xml
	yaml zig`

// A codeLine is all that a line's colours depend on. Lines are lexed singly,
// so each is lexed once and any piece of a fence can be drawn without the rest.
type codeLine struct {
	language, text string
	open           region
}

func (r *Renderer) highlight(line codeLine) styled {
	if s, ok := r.recent[line]; ok {
		return s
	}
	s := styled{text: line.text}
	from, to, open := syntaxOf(line.language).scan(line.text, line.open)
	s.extend(from, r.regionPen(line.open), "")
	r.lex(&s, line.language, line.text[from:to])
	s.extend(len(line.text)-to, r.regionPen(open), "")
	if len(r.recent) >= maxRecent {
		clear(r.recent)
	}
	r.recent[line] = s
	return s
}

func (r *Renderer) regionPen(open region) pen {
	if open.comment {
		return r.pens.comment
	}
	return r.pens.str
}

// lex extends s by the colours of source.
func (r *Renderer) lex(s *styled, language, source string) {
	left := len(source)
	if left > 0 && left <= maxHighlighted && r.pens != (pens{}) {
		p := r.pens.text
		for _, token := range r.tokens(language, source) {
			if strings.TrimSpace(token.Value) != "" { // a space needs no change of pen
				p = r.tokenPen(token.Type)
			}
			n := min(len(token.Value), left)
			s.extend(n, p, "")
			left -= n
		}
	}
	s.extend(left, r.pens.text, "")
}

// tokens returns none for a language that is unknown, or has once stalled.
func (r *Renderer) tokens(language, source string) []chroma.Token {
	name := languageName(language)
	if name == "" || r.stalled[name] || lexerNames()[name] == nil {
		return nil
	}
	next, err := lexerNames()[name].Tokenise(nil, maskEscapes(source)+"\n")
	if err != nil {
		return nil
	}
	var all []chroma.Token
	for start, left := time.Now(), len(source); left > 0 && !r.stalled[name]; {
		token := next()
		if token == chroma.EOF {
			break
		}
		all, left = append(all, token), left-len(token.Value)
		if time.Since(start) >= stall {
			r.stalled[name] = true
		}
	}
	return all
}

// maskEscapes replaces the escapes past maxEscapes with as many letters.
func maskEscapes(source string) string {
	if strings.Count(source, `\`) <= maxEscapes {
		return source
	}
	masked := []byte(source)
	for i, seen := 0, 0; i < len(masked)-1; i++ {
		if masked[i] != '\\' {
			continue
		}
		if seen++; seen > maxEscapes {
			if masked[i] = 'x'; masked[i+1] < utf8.RuneSelf {
				masked[i+1] = 'x'
			}
		}
		i++
	}
	return string(masked)
}

// lexerNames maps names and file extensions to lexers. chroma's own look-up
// spends milliseconds on a name that it does not know.
var lexerNames = sync.OnceValue(func() map[string]chroma.Lexer {
	names := map[string]chroma.Lexer{}
	for language := range strings.FieldsSeq(languages) {
		lexer := lexers.Get(language)
		config := lexer.Config()
		for _, pattern := range config.Filenames {
			if ext, ok := strings.CutPrefix(pattern, "*."); ok && names[ext] == nil {
				names[ext] = lexer
			}
		}
		for _, alias := range slices.Concat(config.Aliases, []string{config.Name}) {
			names[strings.ToLower(alias)] = lexer
		}
	}
	return names
})

// languageName takes "go" from a fence's label, such as "Go title=main.go".
func languageName(label string) string {
	label = label[:min(len(label), maxName)]
	if i := strings.IndexAny(label, " \t,:{"); i >= 0 {
		label = label[:i]
	}
	return strings.ToLower(label)
}

func (r *Renderer) tokenPen(t chroma.TokenType) pen {
	switch {
	case t == chroma.GenericInserted:
		return r.pens.added
	case t == chroma.GenericDeleted:
		return r.pens.removed
	case t.InCategory(chroma.Keyword), t == chroma.NameTag, t == chroma.OperatorWord, t == chroma.CommentPreproc, t == chroma.GenericHeading:
		return r.pens.keyword
	case t.InSubCategory(chroma.String), t == chroma.CommentPreprocFile:
		return r.pens.str
	case t.InSubCategory(chroma.Number):
		return r.pens.number
	case t.InCategory(chroma.Comment), t == chroma.GenericSubheading, t == chroma.GenericPrompt:
		return r.pens.comment
	case t == chroma.NameFunction, t == chroma.NameFunctionMagic, t == chroma.NameBuiltin, t == chroma.NameClass, t == chroma.NameDecorator, t == chroma.NameAttribute:
		return r.pens.function
	}
	return r.pens.text
}
