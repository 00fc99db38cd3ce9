package markdown

import (
	"fmt"
	"image/color"
	"strconv"

	glamour "charm.land/glamour/v2/ansi"
	"github.com/charmbracelet/x/ansi"
)

// Palette is the colours of rendered text. Nil is the terminal's default, and
// the zero Palette uses no colour at all.
type Palette struct {
	Text   color.Color
	Muted  color.Color // quotes, labels and link targets
	Faint  color.Color // rules and bars
	Accent color.Color // headings and bullets
	Link   color.Color
	Code   color.Color // code inside a sentence

	// CodeBackground fills code blocks to the full width. Without it they get
	// a rule down their left side.
	CodeBackground color.Color

	Keyword, String, Number, Function, Comment color.Color
	Added, Removed                             color.Color // lines of a diff
}

// styleSheet is the Glamour style for a palette.
func styleSheet(p Palette) glamour.StyleConfig {
	on := new(true)
	var s glamour.StyleConfig
	s.Text = ink(p.Text)
	s.Emph.Italic = on
	s.Strong.Bold = on
	s.Strikethrough.CrossedOut = on

	s.Heading.StylePrimitive = glamour.StylePrimitive{Color: colorName(p.Text), Bold: on}
	s.H2.StylePrimitive = glamour.StylePrimitive{Color: colorName(p.Accent), Bold: on}
	s.H1 = s.H2
	s.H1.Underline = on

	s.LinkText = glamour.StylePrimitive{Color: colorName(p.Link), Underline: on}
	s.Link = glamour.StylePrimitive{Color: colorName(p.Muted), BlockPrefix: "(", BlockSuffix: ")"}
	s.ImageText = ink(p.Muted)

	s.Code.StylePrimitive = glamour.StylePrimitive{Color: colorName(p.Code), BackgroundColor: colorName(p.CodeBackground)}
	if p.Code == nil && p.CodeBackground == nil {
		s.Code.Prefix, s.Code.Suffix = "`", "`"
	}

	s.BlockQuote = glamour.StyleBlock{StylePrimitive: ink(p.Muted), IndentToken: new("▎")}
	s.Task.Ticked, s.Task.Unticked = "✓", "☐"
	return s
}

func ink(c color.Color) glamour.StylePrimitive {
	return glamour.StylePrimitive{Color: colorName(c)}
}

// colorName spells a colour for Glamour. The terminal's own colours keep
// their numbers, so that they follow its theme.
func colorName(c color.Color) *string {
	switch c := c.(type) {
	case nil:
		return nil
	case ansi.BasicColor:
		return new(strconv.Itoa(int(c)))
	case ansi.IndexedColor:
		return new(strconv.Itoa(int(c)))
	}
	r, g, b, _ := c.RGBA()
	return new(fmt.Sprintf("#%02x%02x%02x", r>>8, g>>8, b>>8))
}

// A pen is the escape sequence that starts a style, or empty for no style.
type pen string

func penFor(c color.Color) pen {
	if c == nil {
		return ""
	}
	return pen(ansi.Style{}.ForegroundColor(c).String())
}

func (p pen) draw(text string) string {
	if p == "" || text == "" {
		return text
	}
	return string(p) + text + ansi.ResetStyle
}

// pens draw what Glamour does not: bullets, rules and code.
type pens struct {
	text, muted, faint, accent              pen
	keyword, str, number, function, comment pen
	added, removed                          pen
	panel                                   pen
}

func pensFor(p Palette) pens {
	all := pens{
		text: penFor(p.Text), muted: penFor(p.Muted), faint: penFor(p.Faint), accent: penFor(p.Accent),
		keyword: penFor(p.Keyword), str: penFor(p.String), number: penFor(p.Number),
		function: penFor(p.Function), comment: penFor(p.Comment),
		added: penFor(p.Added), removed: penFor(p.Removed),
	}
	if p.CodeBackground != nil {
		all.panel = pen(ansi.Style{}.BackgroundColor(p.CodeBackground).String())
	}
	return all
}
