package export

import (
	"bytes"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"

	"gander/internal/verbatim"
)

// formulas reads LaTeX on lines of its own as a code block.
type formulas struct {
	end string // of the open formula; empty once it has been read
}

func (*formulas) Trigger() []byte                             { return []byte(`\$`) }
func (*formulas) CanInterruptParagraph() bool                 { return true }
func (*formulas) CanAcceptIndentedLine() bool                 { return false }
func (*formulas) Close(ast.Node, text.Reader, parser.Context) {}

func (f *formulas) Open(_ ast.Node, reader text.Reader, _ parser.Context) (ast.Node, parser.State) {
	line, segment := reader.PeekLine()
	if f.end = verbatim.FormulaEnd(string(line)); f.end == "" {
		return nil, parser.NoChildren
	}
	node := ast.NewCodeBlock()
	node.Lines().Append(segment)
	reader.AdvanceToEOL()
	return node, parser.NoChildren
}

func (f *formulas) Continue(node ast.Node, reader text.Reader, _ parser.Context) parser.State {
	line, segment := reader.PeekLine()
	if f.end == "" || util.IsBlank(line) {
		return parser.Close
	}
	if bytes.Contains(line, []byte(f.end)) {
		f.end = ""
	}
	node.Lines().Append(segment)
	reader.AdvanceToEOL()
	return parser.Continue | parser.NoChildren
}
