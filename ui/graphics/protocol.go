package graphics

import (
	"fmt"
	"strings"

	"github.com/charmbracelet/colorprofile"
)

// A Protocol is a way of showing pictures in a terminal.
type Protocol string

// The protocols, by the names users give them.
const (
	Auto   Protocol = "auto"   // the best that the terminal has
	Kitty  Protocol = "kitty"  // kitty graphics with Unicode placeholders
	Sixel  Protocol = "sixel"  // DEC sixel
	ITerm2 Protocol = "iterm2" // iTerm2 inline images
	Blocks Protocol = "blocks" // coloured half blocks, two pixels a cell
	None   Protocol = "none"   // no pictures: the caller shows a caption
)

// ParseProtocol reads a protocol's name in any letter case. No name means [Auto].
func ParseProtocol(name string) (Protocol, error) {
	switch p := Protocol(strings.ToLower(strings.TrimSpace(name))); p {
	case "":
		return Auto, nil
	case Auto, Kitty, Sixel, ITerm2, Blocks, None:
		return p, nil
	}
	return "", fmt.Errorf("unknown image protocol %q. Use auto, kitty, sixel, iterm2, blocks or none", name)
}

// paints reports whether pixels are painted over the view's half blocks.
func (p Protocol) paints() bool { return p == Sixel || p == ITerm2 }

// protocol chooses from what is known so far.
func (t *terminal) protocol(override Protocol) Protocol {
	hasSixel := t.sixel && t.cell().X > 0
	switch {
	case t.profile < colorprofile.ANSI256:
		return None
	case override != Auto && override != "":
		return override
	case t.hasPlaceholders() && (!t.inTmux || t.tmux.passthrough):
		return Kitty
	case t.inTmux && hasSixel && t.tmux.sixel:
		return Sixel
	case t.inTmux:
		return Blocks
	case t.is("iterm2") || t.is("wezterm") || t.is("konsole"):
		return ITerm2
	case hasSixel:
		return Sixel
	}
	return Blocks
}

// hasPlaceholders goes by name because no query tells: Konsole and WezTerm
// accept kitty graphics, and then draw the placeholders as garbage.
func (t *terminal) hasPlaceholders() bool {
	var minor int
	if _, err := fmt.Sscanf(t.name(), "kitty(0.%d", &minor); err == nil {
		return minor >= 28
	}
	return t.is("kitty") || t.is("ghostty")
}
