// Package verbatim finds the text in a model's Markdown that only looks like
// markup: LaTeX, Python's __names__, 2*3*4 and 5~10. The terminal and the HTML
// export share it, so that both show such text as it was written.
package verbatim

import (
	"bytes"
	"regexp"
	"strings"
	"sync"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"
)

// maxSpan bounds the search for the end of a formula within a line.
const maxSpan = 2000

// Options make a parser yield such text as raw [ast.String] nodes.
func Options() []parser.Option {
	return []parser.Option{
		parser.WithInlineParsers(util.Prioritized(spans{}, 0)),
		parser.WithASTTransformers(util.Prioritized(arithmetic{}, 0)),
	}
}

func raw(source []byte) ast.Node {
	s := ast.NewString(source)
	s.SetRaw(true)
	return s
}

// span matches at the start of text. Its group, where it has one, is what to
// keep. The rules for dollars leave prices and shell variables alone.
var span = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(?:\\\(.*?\\\)|\\\[.*?\\\]|\\[][()]|\$\$[^$\x60]+\$\$` +
		`|(\$(?:[^\s$\x60*](?:[^$\x60]*[^\s$\x60])?| [^$\x60]+ )\$|__(?:[a-z][a-z0-9_]*|[A-Z][A-Z0-9_]*)__|~)(?:[^\w~]|$)|(~)\w)`)
})

type spans struct{}

func (spans) Trigger() []byte { return []byte(`\$_~`) }

func (spans) Parse(_ ast.Node, block text.Reader, _ parser.Context) ast.Node {
	line, _ := block.PeekLine()
	if before := block.PrecendingCharacter(); line[0] == '$' && before < 128 && util.IsAlphaNumeric(byte(before)) {
		return nil
	}
	match := span().FindSubmatch(line[:min(len(line), maxSpan)])
	if match == nil {
		return nil
	}
	kept := match[0]
	if group := bytes.Join(match[1:], nil); len(group) > 0 {
		kept = group
	}
	block.Advance(len(kept))
	return raw(kept)
}

// arithmetic gives back stars that touch a letter or digit on both outer
// sides, as in 2*3*4 or x**2 + y**2.
type arithmetic struct{}

func (a arithmetic) Transform(doc *ast.Document, reader text.Reader, _ parser.Context) {
	a.restore(doc, reader.Source())
}

func (a arithmetic) restore(parent ast.Node, source []byte) {
	for n := parent.FirstChild(); n != nil; n = n.NextSibling() {
		a.restore(n, source)
		if e, ok := n.(*ast.Emphasis); ok && betweenOperands(e, source) {
			stars := []byte(strings.Repeat("*", e.Level))
			parent.InsertBefore(parent, e, raw(stars))
			for e.HasChildren() {
				parent.InsertBefore(parent, e, e.FirstChild())
			}
			n = raw(stars)
			parent.ReplaceChild(parent, e, n)
		}
	}
}

func betweenOperands(n ast.Node, source []byte) bool {
	before, ok := n.PreviousSibling().(*ast.Text)
	after, ok2 := n.NextSibling().(*ast.Text)
	if !ok || !ok2 || before.Segment.IsEmpty() || after.Segment.IsEmpty() || before.SoftLineBreak() || before.HardLineBreak() {
		return false
	}
	return util.IsAlphaNumeric(source[before.Segment.Stop-1]) && util.IsAlphaNumeric(source[after.Segment.Start])
}

// FormulaEnd returns the delimiter that ends the formula which line begins and
// leaves open, or "". Until then, or a blank line, a line such as "- x" or "="
// is no list or heading.
func FormulaEnd(line string) string {
	for _, pair := range [][2]string{{`\[`, `\]`}, {"$$", "$$"}, {`\begin`, `\end{`}} {
		rest, ok := strings.CutPrefix(strings.TrimSpace(line), pair[0])
		if ok && !strings.Contains(rest, pair[1]) && (rest == "" || strings.ContainsAny(rest, `\=^_{`)) {
			return pair[1]
		}
	}
	return ""
}
