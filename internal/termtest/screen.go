package termtest

import (
	"bytes"
	"fmt"
	"image/color"
	"maps"
	"slices"
	"strings"

	uv "github.com/charmbracelet/ultraviolet"
	"github.com/charmbracelet/x/ansi"
)

func locked[T any](t *Term, read func() T) T {
	t.mu.Lock()
	defer t.mu.Unlock()
	return read()
}

// Screen returns the text on the screen, without trailing spaces on its lines.
func (t *Term) Screen() string { return locked(t, t.emu.String) }

// Find returns the first cell of text on the screen, waiting for it to appear.
func (t *Term) Find(text string) (x, y int) {
	t.tb.Helper()
	t.wait(fmt.Sprintf("%q to appear", text), func(screen string) bool {
		before, _, found := strings.Cut(screen, text)
		x, y = ansi.StringWidth(before[strings.LastIndex(before, "\n")+1:]), strings.Count(before, "\n")
		return found
	})
	return x, y
}

// A Cell is one character on the screen.
type Cell struct {
	Text                 string
	Fg, Bg               color.RGBA // the terminal's own where the program set none
	Bold, Faint, Reverse bool
}

// Cell returns the cell at x, y, or the zero Cell outside the screen.
func (t *Term) Cell(x, y int) Cell {
	rgba := func(c, fallback color.Color) color.RGBA {
		if c == nil {
			c = fallback
		}
		return color.RGBAModel.Convert(c).(color.RGBA)
	}
	return locked(t, func() Cell {
		c := t.emu.CellAt(x, y)
		if c == nil {
			return Cell{}
		}
		return Cell{
			Text:    c.Content,
			Fg:      rgba(c.Style.Fg, t.emu.ForegroundColor()),
			Bg:      rgba(c.Style.Bg, t.emu.BackgroundColor()),
			Bold:    c.Style.Attrs&uv.AttrBold != 0,
			Faint:   c.Style.Attrs&uv.AttrFaint != 0,
			Reverse: c.Style.Attrs&uv.AttrReverse != 0,
		}
	})
}

// Cursor returns where the cursor is and whether it is shown.
func (t *Term) Cursor() (x, y int, visible bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	at := t.emu.CursorPosition()
	return at.X, at.Y, t.emu.modes[ansi.ModeTextCursorEnable]
}

// Raw returns every byte that the program has written.
func (t *Term) Raw() []byte { return locked(t, func() []byte { return bytes.Clone(t.raw) }) }

// Clipboard returns the text last copied with OSC 52.
func (t *Term) Clipboard() string { return locked(t, func() string { return t.emu.clipboard }) }

// AltScreen reports whether the alternate screen is showing.
func (t *Term) AltScreen() bool { return locked(t, t.emu.IsAltScreen) }

// Mode reports whether a mode, such as ansi.ModeMouseButtonEvent, is on.
func (t *Term) Mode(mode ansi.DECMode) bool {
	return locked(t, func() bool { return t.emu.modes[mode] })
}

// KittyImages returns how many kitty images the terminal holds.
func (t *Term) KittyImages() int { return locked(t, func() int { return len(t.emu.images) }) }

// Unrestored names all that the program has changed in the terminal and not
// put back. It should be empty once the program has exited or is suspended.
func (t *Term) Unrestored() []string {
	t.mu.Lock()
	defer t.mu.Unlock()
	var left []string
	note := func(changed bool, what string) {
		if changed {
			left = append(left, what)
		}
	}
	for _, mode := range slices.Sorted(maps.Keys(t.emu.modes)) {
		note(t.emu.modes[mode] != initialModes()[mode], fmt.Sprint("mode ", int(mode)))
	}
	note(t.emu.keyboards > 0, "kitty keyboard flags")
	note(len(t.emu.images) > 0, "kitty images")
	note(t.tty.changed(), "termios")
	return left
}
