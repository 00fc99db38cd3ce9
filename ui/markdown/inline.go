package markdown

import (
	"bufio"
	"html"
	"net/url"
	"strings"
	"sync"

	glamour "charm.land/glamour/v2/ansi"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	extast "github.com/yuin/goldmark/extension/ast"
	"github.com/yuin/goldmark/parser"
	goldhtml "github.com/yuin/goldmark/renderer/html"
	"github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"

	"gander/internal/plain"
	"gander/internal/verbatim"
)

const (
	// maxMarks bounds the marks parsed in one block, since matching them up
	// takes quadratic time. A block with more is shown as it was written.
	maxMarks = 500
	// maxTarget is about the longest link that terminals accept.
	maxTarget = 2000
)

// inlineParser knows paragraphs only, and no HTML.
var inlineParser = sync.OnceValue(func() parser.Parser {
	return parser.NewParser(append(verbatim.Options(),
		parser.WithBlockParsers(util.Prioritized(parser.NewParagraphParser(), 1)),
		parser.WithInlineParsers(
			util.Prioritized(parser.NewCodeSpanParser(), 1),
			util.Prioritized(parser.NewLinkParser(), 2),
			util.Prioritized(parser.NewAutoLinkParser(), 3),
			util.Prioritized(parser.NewEmphasisParser(), 4),
			util.Prioritized(extension.NewStrikethroughParser(), 5),
			util.Prioritized(extension.NewLinkifyParser(extension.WithLinkifyAllowedProtocols([]string{"http:", "https:"})), 6),
		),
	)...)
})

// inline has Glamour style the text of a paragraph, heading or cell.
func (r *Renderer) inline(source string, style glamour.StylePrimitive) styled {
	source = expandTabs(source)
	elements := []glamour.ElementRenderer{literal(source, style)}
	if n := countMarks(source); n > 0 && n <= maxMarks {
		t := translator{styles: &r.styles, source: []byte(source)}
		elements = t.children(inlineParser().Parse(text.NewReader(t.source)), style)
	}
	return r.draw(elements...)
}

func (r *Renderer) draw(elements ...glamour.ElementRenderer) styled {
	var out strings.Builder
	for _, e := range elements {
		_ = e.Render(&out, r.context()) // fails only when the writer does
	}
	return parseStyled(out.String())
}

// countMarks counts what could begin inline markup or a link.
func countMarks(source string) int {
	n := strings.Count(source, "://") + strings.Count(source, "www.")
	for i := range len(source) {
		switch source[i] {
		case '*', '_', '~', '`', '[', '<', '&', '\\', '@':
			n++
		}
	}
	return n
}

// A translator turns parsed text into Glamour's elements. Glamour's own
// translation would decode "&#27;" into a live escape, change the text of code
// spans and link to any scheme.
type translator struct {
	styles *glamour.StyleConfig
	source []byte
	inLink bool
}

func (t translator) children(parent ast.Node, style glamour.StylePrimitive) (all []glamour.ElementRenderer) {
	for n := parent.FirstChild(); n != nil; n = n.NextSibling() {
		all = append(all, t.node(n, style)...)
	}
	return all
}

func (t translator) node(n ast.Node, style glamour.StylePrimitive) []glamour.ElementRenderer {
	var e glamour.ElementRenderer
	switch n := n.(type) {
	case *ast.Text:
		s := decode(n.Value(t.source))
		if n.SoftLineBreak() || n.HardLineBreak() {
			s += "\n"
		}
		e = literal(s, style)
	case *ast.String:
		e = literal(string(n.Value), style)
	case *ast.CodeSpan:
		e = t.codeSpan(n, style)
	case *ast.Emphasis:
		e = &glamour.EmphasisElement{Level: n.Level, Children: t.children(n, style)}
	case *extast.Strikethrough:
		style.CrossedOut = t.styles.Strikethrough.CrossedOut
		return t.children(n, style)
	case *ast.AutoLink:
		e = t.autoLink(n, style)
	case *ast.Link:
		return t.link(n, decode(n.Destination), decode(n.Title), style)
	case *ast.Image:
		label := []glamour.ElementRenderer{literal("image: ", t.styles.ImageText)}
		return append(label, t.link(n, decode(n.Destination), decode(n.Title), style)...)
	default:
		return t.children(n, style)
	}
	return []glamour.ElementRenderer{e}
}

func (t translator) codeSpan(n *ast.CodeSpan, around glamour.StylePrimitive) glamour.ElementRenderer {
	var source []byte
	for c := n.FirstChild(); c != nil; c = c.NextSibling() {
		source = append(source, c.(*ast.Text).Value(t.source)...)
	}
	style := t.styles.Code.StylePrimitive
	style.Bold, style.CrossedOut = around.Bold, around.CrossedOut
	return literal(strings.ReplaceAll(string(source), "\n", " "), style)
}

func (t translator) autoLink(n *ast.AutoLink, style glamour.StylePrimitive) glamour.ElementRenderer {
	label, address := string(n.Label(t.source)), string(n.URL(t.source))
	if n.AutoLinkType == ast.AutoLinkEmail {
		address = "mailto:" + address
	}
	target, ok := linkTarget(address)
	switch {
	case t.inLink:
		return literal(label, style)
	case !ok && !strings.HasPrefix(label, "http"):
		return literal("<"+label+">", style) // such as the end of vector<std::string>
	case !ok:
		return literal(label, style)
	}
	return &glamour.LinkElement{URL: target, SkipHref: true, Children: []glamour.ElementRenderer{literal(label, style)}}
}

// link shows the label and then the target. A link that may not be followed
// is shown as it was written.
func (t translator) link(n ast.Node, address, title string, style glamour.StylePrimitive) []glamour.ElementRenderer {
	target, ok := linkTarget(address)
	ok = ok && !t.inLink
	t.inLink = true
	label := t.children(n, style)
	if title != "" {
		title = ` "` + title + `"`
	}
	if !ok {
		all := append([]glamour.ElementRenderer{literal("[", style)}, label...)
		return append(all, literal("]("+address+title+")", style))
	}
	link := &glamour.LinkElement{URL: target, Children: label, SkipText: len(label) == 0, SkipHref: labelIs(label, address)}
	return []glamour.ElementRenderer{link, literal(title, style)}
}

func labelIs(label []glamour.ElementRenderer, address string) bool {
	var shown strings.Builder
	for _, e := range label {
		base, ok := e.(*glamour.BaseElement)
		if !ok {
			return false
		}
		shown.WriteString(base.Token)
	}
	return shown.String() == address
}

// linkTarget returns address in ASCII, if it is for the web or mail.
func linkTarget(address string) (string, bool) {
	target := string(util.URLEscape([]byte(address), false))
	u, err := url.Parse(target)
	if err != nil || len(target) > maxTarget {
		return "", false
	}
	return target, u.Scheme == "mailto" || (u.Scheme == "http" || u.Scheme == "https") && u.Host != ""
}

// literal is text to be shown exactly. Glamour undoes backslash escapes.
func literal(s string, style glamour.StylePrimitive) glamour.ElementRenderer {
	return &glamour.BaseElement{Token: strings.ReplaceAll(s, `\`, `\\`), Style: style}
}

// decode resolves escapes and entities, and cleans what they stood for.
func decode(source []byte) string {
	if s := string(source); !strings.ContainsAny(s, `&\`) {
		return s
	}
	var escaped strings.Builder
	w := bufio.NewWriterSize(&escaped, len(source))
	goldhtml.DefaultWriter.Write(w, source)
	_ = w.Flush() // a strings.Builder never fails
	return plain.Line(html.UnescapeString(escaped.String()))
}
