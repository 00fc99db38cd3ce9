package markdown

import (
	"strings"
	"sync"

	"github.com/alecthomas/chroma/v2"
	"github.com/alecthomas/chroma/v2/lexers"
	"github.com/charmbracelet/x/ansi"
)

const (
	// maxHighlighted bounds the bytes of a line given to a lexer, whose
	// patterns can take quadratic time.
	maxHighlighted = 300
	maxRecent      = 16 * maxPieceLines
	gutter         = 2
)

// code draws a piece of a code block, on a panel or beside a rule.
func (r *Renderer) code(b block, width int) (lines []string) {
	top, side, wrapped, bottom, room := "╭ ", "│ ", "┆ ", "╰", width-gutter
	if r.pens.panel != "" {
		side, wrapped, bottom, room = "  ", "↪ ", "", room-1
	}
	add := func(edge string, text styled, l extent) {
		lines = append(lines, r.codeRow(edge, text.draw(l, r.pens.panel != ""), width-l.cells))
	}
	if !b.continued {
		label := styled{text: expandTabs(b.language)}
		label.extend(len(label.text), r.pens.muted, "")
		for l := range breakLines(label.text, room) {
			if r.pens.panel != "" { // on the right, where it cannot be taken for code
				top = spaces(width - l.cells - 1)
			}
			add(top, label, l)
			top = side
		}
	}
	syntax, open := syntaxOf(b.language), b.region
	for line := range strings.Lines(b.text) {
		line = expandTabs(strings.TrimSuffix(line, "\n"))
		text, edge := r.highlight(codeLine{b.language, line, open}), side
		for l := range breakLines(line, room) {
			add(edge, text, l)
			edge = wrapped
		}
		_, _, open = syntax.scan(line, open)
	}
	if !b.continues {
		add(bottom, styled{}, extent{})
	}
	return lines
}

// codeRow puts text after its edge, and fills the panel's spare cells.
func (r *Renderer) codeRow(edge, text string, spare int) string {
	mark := strings.TrimRight(edge, " ")
	drawn := r.pens.faint.draw(mark) + edge[len(mark):]
	if r.pens.panel == "" {
		return drawn + text
	}
	drawn = strings.Replace(drawn, ansi.ResetStyle, "\x1b[39m", 1)
	return r.pens.panel.draw(drawn + text + spaces(spare-cellsOf(edge)))
}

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
		for _, token := range tokens(language, source) {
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

// tokens returns none for a language that is unknown or cannot be read.
func tokens(language, source string) []chroma.Token {
	name := languageName(language)
	if name == "" || lexerNames()[name] == nil {
		return nil
	}
	all, _ := chroma.Tokenise(lexerNames()[name], nil, source+"\n")
	return all
}

// lexerNames maps names and file extensions to lexers. chroma's own look-up
// spends milliseconds on a name that it does not know.
var lexerNames = sync.OnceValue(func() map[string]chroma.Lexer {
	names := map[string]chroma.Lexer{}
	for _, lexer := range lexers.GlobalLexerRegistry.Lexers {
		config := lexer.Config()
		for _, pattern := range config.Filenames {
			if ext, ok := strings.CutPrefix(pattern, "*."); ok && names[ext] == nil {
				names[ext] = lexer
			}
		}
		for _, alias := range config.Aliases {
			names[alias] = lexer
		}
		names[strings.ToLower(config.Name)] = lexer
	}
	return names
})

// languageName takes "go" from a fence's label, such as "Go title=main.go".
func languageName(label string) string {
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
