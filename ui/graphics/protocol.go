package graphics

import (
	"cmp"
	"fmt"
	"image"
	"slices"
	"strings"

	"github.com/charmbracelet/colorprofile"
	"github.com/dustin/go-humanize/english"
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

// A driver is a protocol that shows real pixels.
type driver struct {
	name Protocol
	// suits reports whether the terminal can show pictures this way.
	suits func(*terminal) bool
	// prepare adds to a picture what the protocol sends for its pixels.
	prepare func(*picture, *image.NRGBA)
	// paints is set if pixels go over the view's half blocks, not in their place.
	paints bool
}

// drivers is in order of preference.
var drivers = []driver{
	{Kitty, suitsKitty, prepareKitty, false},
	{ITerm2, suitsITerm2, prepareITerm2, true},
	{Sixel, suitsSixel, prepareSixel, true},
}

// driver is the zero driver for a protocol that sends no pixels.
func (p Protocol) driver() driver {
	if i := slices.IndexFunc(drivers, func(d driver) bool { return d.name == p }); i >= 0 {
		return drivers[i]
	}
	return driver{}
}

// ParseProtocol reads a protocol's name in any letter case. No name means [Auto].
func ParseProtocol(name string) (Protocol, error) {
	names := []string{string(Auto)}
	for _, d := range drivers {
		names = append(names, string(d.name))
	}
	names = append(names, string(Blocks), string(None))
	if p := cmp.Or(strings.ToLower(strings.TrimSpace(name)), string(Auto)); slices.Contains(names, p) {
		return Protocol(p), nil
	}
	return "", fmt.Errorf("unknown image protocol %q. Use %s", name, english.WordSeries(names, "or"))
}

// protocol chooses from what is known so far.
func (t *terminal) protocol(override Protocol) Protocol {
	switch {
	case t.profile < colorprofile.ANSI256:
		return None
	case override != Auto && override != "":
		return override
	}
	for _, d := range drivers {
		if d.suits(t) {
			return d.name
		}
	}
	return Blocks
}
