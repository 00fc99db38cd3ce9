// Package theme holds the colours of the chat screen. Ordinary text keeps the
// terminal's own colour and background, so every theme suits both a light and
// a dark terminal.
package theme

import (
	"cmp"
	"fmt"
	"image/color"
	"maps"
	"os"
	"slices"
	"strings"

	"charm.land/lipgloss/v2"
	"github.com/charmbracelet/x/ansi"

	"gander/ui/markdown"
)

// Default is the theme used when none is named.
const Default = "gander"

// Ink is a text style, held as its escape sequence since it is applied to
// hundreds of pieces a frame.
type Ink string

// On returns text in the ink. text must hold no styles of its own.
func (i Ink) On(text string) string {
	if i == "" || text == "" {
		return text
	}
	return string(i) + text + ansi.ResetStyle
}

// Theme is the inks in use.
type Theme struct {
	Name string
	// Accent marks the user and whatever has the focus; Reply marks the model.
	Accent, Reply, Muted, Faint, Good, Warning, Danger Ink
	Bold, Title, Selected, Marked                      Ink
	Markdown                                           markdown.Palette
}

// Custom is a theme in the config. Colours are "#rrggbb", or a terminal's
// colour number; those left out come from Base.
type Custom struct {
	Base           string `toml:"base"`
	Accent         string `toml:"accent"`
	Reply          string `toml:"reply"`
	Muted          string `toml:"muted"`
	Faint          string `toml:"faint"`
	Good           string `toml:"good"`
	Warning        string `toml:"warning"`
	Danger         string `toml:"danger"`
	Link           string `toml:"link"`
	CodeBackground string `toml:"code_background"`
	Keyword        string `toml:"keyword"`
	String         string `toml:"string"`
	Number         string `toml:"number"`
	Function       string `toml:"function"`
}

func (c *Custom) colours() []*string {
	return []*string{
		&c.Accent, &c.Reply, &c.Muted, &c.Faint, &c.Good, &c.Warning, &c.Danger,
		&c.Link, &c.CodeBackground, &c.Keyword, &c.String, &c.Number, &c.Function,
	}
}

// over fills c's missing colours from base.
func (c Custom) over(base Custom) Custom {
	under := base.colours()
	for i, colour := range c.colours() {
		*colour = cmp.Or(*colour, *under[i])
	}
	return c
}

// Names lists the built-in themes, then the user's.
func Names(custom map[string]Custom) []string {
	names := []string{Default, "dusk", "ember", "moss", "terminal", "mono", "dark", "light"}
	for _, name := range slices.Sorted(maps.Keys(custom)) {
		if !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names
}

// Load returns a theme for a dark or a light terminal. NO_COLOR wins over name.
func Load(name string, custom map[string]Custom, dark bool) (Theme, error) {
	name = cmp.Or(name, Default)
	own, isCustom := custom[name]
	base := name
	if isCustom {
		base = cmp.Or(own.Base, Default)
	}
	colours, ok := builtIn(strings.ToLower(base), dark)
	if !ok {
		return Theme{}, fmt.Errorf("there is no theme called %q. Choose from %s", base, strings.Join(Names(custom), ", "))
	}
	colours = own.over(colours)
	for _, colour := range colours.colours() {
		if *colour != "" && parse(*colour) == nil {
			return Theme{}, fmt.Errorf(`%q in the theme %s is not a colour. Write "#rrggbb" or a number up to 255`, *colour, name)
		}
	}
	if os.Getenv("NO_COLOR") != "" {
		colours = Custom{}
	}
	return build(name, colours), nil
}

func parse(colour string) color.Color {
	if c := lipgloss.Color(colour); c != (lipgloss.NoColor{}) {
		return c
	}
	return nil
}

func build(name string, c Custom) Theme {
	ink := func(colour string, style ansi.Style) Ink {
		if colour != "" {
			style = style.ForegroundColor(parse(colour))
		}
		if len(style) == 0 {
			return ""
		}
		return Ink(style.String())
	}
	bold := func() ansi.Style { return ansi.Style{}.Bold() }
	return Theme{
		Name:   name,
		Accent: ink(c.Accent, nil), Reply: ink(c.Reply, nil), Muted: ink(c.Muted, nil), Faint: ink(c.Faint, nil),
		Good: ink(c.Good, nil), Warning: ink(c.Warning, nil), Danger: ink(c.Danger, nil),
		Bold: ink("", bold()), Title: ink(c.Accent, bold()), Selected: ink(c.Accent, bold()),
		Marked: ink("", ansi.Style{}.Reverse(true)),
		Markdown: markdown.Palette{
			Muted: parse(c.Muted), Faint: parse(c.Faint), Accent: parse(c.Reply), Link: parse(c.Link),
			Code: parse(c.Number), CodeBackground: parse(c.CodeBackground),
			Keyword: parse(c.Keyword), String: parse(c.String), Number: parse(c.Number), Function: parse(c.Function),
			Comment: parse(c.Muted), Added: parse(c.Good), Removed: parse(c.Danger),
		},
	}
}
