// Package gallery shows stored images as a grid of thumbnails.
package gallery

import (
	"cmp"
	"image"
	"slices"

	tea "charm.land/bubbletea/v2"

	"gander/store"
	"gander/ui/dialog"
	"gander/ui/draw"
	"gander/ui/graphics"
	"gander/ui/theme"
)

// Keys are the gallery's keys, the most useful first.
func Keys() []draw.Hint {
	return []draw.Hint{
		{Key: "enter", Does: "go to"}, {Key: "ctrl+g", Does: "attach"}, {Key: "ctrl+x", Does: "erase"},
		{Key: "tab", Does: "this/all"}, {Key: "ctrl+o", Does: "view"}, {Key: "esc", Does: "close"},
	}
}

// Gallery is a [dialog.Dialog] that fills the screen.
type Gallery struct {
	Screen *graphics.Screen
	// All shows every conversation's images, not only the current one's.
	All    bool
	Filter dialog.Field
	// Pictures is nil until they have been looked up.
	Pictures []store.Picture
	DiskUse  string

	// Query looks the pictures up again, after All or Filter has changed.
	Query               func()
	Thumbnail           func(store.Picture) graphics.Source
	Jump, Attach, Erase func(store.Picture)
	Zoom                func(index int)

	selected, firstRow int
	across, down       int
	cell               image.Point
}

const header = 3

// Update implements [dialog.Dialog].
func (g *Gallery) Update(msg tea.Msg) bool {
	switch msg := msg.(type) {
	case tea.KeyPressMsg:
		if done, handled := g.press(msg); handled {
			return done
		}
	case tea.MouseWheelMsg:
		g.move(dialog.WheelStep(msg) * g.across)
	case tea.MouseClickMsg:
		if msg.Y >= header && g.across > 0 {
			g.move((g.firstRow+(msg.Y-header)/g.cell.Y)*g.across + min(msg.X/g.cell.X, g.across-1) - g.selected)
		}
	}
	if g.Filter.Update(msg) {
		g.selected = 0
		g.Query()
	}
	return false
}

func (g *Gallery) move(by int) { g.selected = max(0, min(g.selected+by, len(g.Pictures)-1)) }

func (g *Gallery) press(key tea.KeyPressMsg) (done, handled bool) {
	steps := map[string]int{"left": -1, "right": 1, "up": -g.across, "down": g.across, "pgup": -g.across * g.down, "pgdown": g.across * g.down}
	if by, ok := steps[key.String()]; ok {
		g.move(by)
		return false, true
	}
	switch name := key.String(); {
	case dialog.Cancels(key):
		done = true
	case name == "tab":
		g.All, g.selected = !g.All, 0
		g.Query()
	case g.selected >= len(g.Pictures):
		return false, false
	case name == "enter":
		g.Jump(g.Pictures[g.selected])
		done = true
	case name == "ctrl+g":
		g.Attach(g.Pictures[g.selected])
		done = true
	case name == "ctrl+x":
		g.Erase(g.Pictures[g.selected])
	case name == "ctrl+o":
		g.Zoom(g.selected)
	default:
		return false, false
	}
	return done, true
}

// View implements [dialog.Dialog].
func (g *Gallery) View(t *theme.Theme, screen image.Point) dialog.View {
	scope := "this conversation"
	if g.All {
		scope = "all conversations"
	}
	field, column := g.Filter.View(t, screen.X-2)
	lines := []string{
		" " + draw.Spread(t.Title.On("Gallery")+t.Muted.On(" · "+scope), t.Muted.On(draw.Join(draw.Count(len(g.Pictures), "image"), g.DiskUse)), screen.X-2),
		" " + field, "",
	}
	// A large window gets larger thumbnails, and only then more of them.
	g.across, g.down = max(1, screen.X/min(max(25, screen.X/6), 40)), max(1, (screen.Y-header)/min(max(9, screen.Y/3-1), 16))
	g.cell = image.Pt(max(6, screen.X/g.across), max(4, (screen.Y-header)/g.down))
	g.move(0)
	g.firstRow = draw.Window(g.firstRow, g.selected/g.across, g.down, (len(g.Pictures)+g.across-1)/g.across)
	grid := make([]string, max(g.down*g.cell.Y, screen.Y-header))
	first := g.firstRow * g.across
	for i := first; i < min(len(g.Pictures), first+g.across*g.down); i++ {
		for y, line := range g.tile(t, g.Pictures[i], i == g.selected) {
			grid[(i-first)/g.across*g.cell.Y+y] += line
		}
	}
	if g.Pictures != nil && len(g.Pictures) == 0 {
		empty := "No stored images here"
		if g.Filter.Value() != "" {
			empty = "No image's description or name has that. Search looks in the messages too"
		}
		grid[len(grid)/3] = t.Muted.On(draw.Centre(empty, screen.X))
	}
	return dialog.View{Lines: append(lines, grid...), Width: screen.X, Cursor: &image.Point{1 + column, 1}, Hints: Keys()}
}

func (g *Gallery) tile(t *theme.Theme, p store.Picture, selected bool) []string {
	width, rows := g.cell.X-3, g.cell.Y-3
	bar, ink := "  ", theme.Ink("")
	if selected {
		bar, ink = t.Accent.On("▌")+" ", t.Selected
	}
	// The picture stands on its caption, whatever its shape.
	cols, tall := g.Screen.Fit(p.Info.Width, p.Info.Height, width, rows)
	lines := slices.Repeat([]string{draw.Spaces(g.cell.X)}, rows-tall)
	for _, line := range g.Screen.Lines(g.Thumbnail(p), cols, tall) {
		lines = append(lines, "  "+line+draw.Spaces(width-cols+1))
	}
	about := cmp.Or(p.Description, p.Caption, draw.Join(draw.Bytes(p.Info.Size), draw.Ago(p.Created)))
	for _, line := range []string{ink.On(draw.Label(p.Name, width)), t.Muted.On(draw.Label(about, width))} {
		lines = append(lines, bar+draw.Pad(line, width)+" ")
	}
	return lines
}
