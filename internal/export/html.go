package export

import (
	"bytes"
	"context"
	_ "embed"
	"encoding/base64"
	"fmt"
	"html/template"
	"io"
	"slices"

	"github.com/alecthomas/chroma/v2"
	"github.com/alecthomas/chroma/v2/lexers"
	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/renderer"
	"github.com/yuin/goldmark/renderer/html"
	"github.com/yuin/goldmark/util"

	"gander/attach"
	"gander/internal/verbatim"
)

//go:embed page.html
var pageTemplate string

// Src is the attribute that holds the image. The template would only scan it again.
func (f figure) Src() template.HTMLAttr { return template.HTMLAttr(`src="` + f.Source + `"`) }

// Long reports a scrolled screenshot, which is unreadable at a photo's height.
func (f figure) Long() bool { return f.Height > 3*f.Width }

func (j *job) html(ctx context.Context, w io.Writer) error {
	converter, entries := newConverter(), Transcript(j.history)
	figures := j.figures(entries, func(_ int, image attach.Rendition) (string, error) {
		return "data:" + image.MediaType + ";base64," + base64.StdEncoding.EncodeToString(image.Data), nil
	})
	page, err := template.New("page").Funcs(template.FuncMap{
		"markdown": func(text string) (template.HTML, error) {
			var out bytes.Buffer
			err := converter.Convert([]byte(text), &out)
			return template.HTML(out.String()), err
		},
		"nextFigure": func() (figure, error) { return figures.next(ctx) },
	}).Parse(pageTemplate)
	if err != nil {
		return err
	}
	return page.Execute(w, struct {
		Title, TimeLayout string
		Entries           []Entry
	}{Title(j.history.Session), timeLayout, entries})
}

// newConverter reads GitHub's Markdown without its HTML and link definitions,
// which therefore stay visible as text.
func newConverter() goldmark.Markdown {
	blocks := slices.DeleteFunc(parser.DefaultBlockParsers(), func(p util.PrioritizedValue) bool {
		return p.Value == parser.NewHTMLBlockParser()
	})
	inlines := slices.DeleteFunc(parser.DefaultInlineParsers(), func(p util.PrioritizedValue) bool {
		return p.Value == parser.NewRawHTMLParser()
	})
	return goldmark.New(
		goldmark.WithParser(parser.NewParser(parser.WithBlockParsers(blocks...), parser.WithInlineParsers(inlines...))),
		goldmark.WithParserOptions(append(verbatim.Options(), parser.WithBlockParsers(util.Prioritized(new(formulas), 0)))...),
		goldmark.WithExtensions(extension.GFM),
		goldmark.WithRendererOptions(html.WithHardWraps(), renderer.WithNodeRenderers(util.Prioritized(ownNodes{}, 1))),
	)
}

// ownNodes renders what goldmark would let reach the network, and code.
type ownNodes struct{}

func (ownNodes) RegisterFuncs(r renderer.NodeRendererFuncRegisterer) {
	r.Register(ast.KindImage, func(w util.BufWriter, _ []byte, n ast.Node, entering bool) (ast.WalkStatus, error) {
		if entering {
			fmt.Fprint(w, "[image: ")
		} else {
			fmt.Fprintf(w, "] (%s)", util.EscapeHTML(n.(*ast.Image).Destination))
		}
		return ast.WalkContinue, nil
	})
	r.Register(ast.KindFencedCodeBlock, func(w util.BufWriter, source []byte, n ast.Node, entering bool) (ast.WalkStatus, error) {
		if entering {
			highlight(w, string(n.(*ast.FencedCodeBlock).Language(source)), string(n.Lines().Value(source)))
		}
		return ast.WalkContinue, nil
	})
}

func highlight(w io.Writer, language, code string) {
	tokens := []chroma.Token{{Type: chroma.Text, Value: code}}
	if lexer := lexers.Get(language); lexer != nil {
		if read, err := chroma.Tokenise(chroma.Coalesce(lexer), nil, code); err == nil {
			tokens = read
		}
	}
	fmt.Fprint(w, "<pre><code>")
	for _, token := range tokens {
		text := template.HTMLEscapeString(token.Value)
		if class := tokenClass(token.Type); class != "" {
			text = `<span class="` + class + `">` + text + "</span>"
		}
		fmt.Fprint(w, text)
	}
	fmt.Fprint(w, "</code></pre>\n")
}

func tokenClass(t chroma.TokenType) string {
	switch {
	case t.InCategory(chroma.Keyword), t == chroma.NameTag:
		return "keyword"
	case t.InSubCategory(chroma.String), t == chroma.GenericInserted:
		return "string"
	case t.InSubCategory(chroma.Number), t == chroma.GenericDeleted:
		return "number"
	case t.InCategory(chroma.Comment):
		return "comment"
	}
	return ""
}
