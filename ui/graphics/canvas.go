package graphics

import (
	"bytes"
	"slices"
	"strconv"
	"strings"

	"github.com/charmbracelet/x/ansi"
)

// frameBudget is the most image data written together with a frame. Within it
// a picture is repainted without ever being seen as half blocks.
const frameBudget = 128 << 10

// A layer is a placement on its way to the screen.
type layer struct {
	placement
	tiles   []tile // nil until encoded
	painted int    // how many of them are on the screen
}

// A canvas knows which sixel or iTerm2 pixels lie over the renderer's text.
type canvas struct {
	expected []scene
	scene    scene // the one that goes with the text on the screen
	layers   []*layer
}

// takeMarker returns a frame without its marker, and the scene that goes with it.
func (c *canvas) takeMarker(frame []byte) ([]byte, scene) {
	before, rest, found := bytes.Cut(frame, []byte(markerStart))
	if !found {
		return frame, c.scene
	}
	text, after, _ := bytes.Cut(rest, []byte(stringEnd))
	frame = slices.Concat(before, after)
	id, _ := strconv.Atoi(string(text))
	i := slices.IndexFunc(c.expected, func(s scene) bool { return s.id == id })
	if i < 0 {
		return frame, c.scene
	}
	next := c.expected[i]
	c.expected = slices.Delete(c.expected, 0, i+1)
	return frame, next
}

// moves reports whether a picture on the screen is somewhere else in next.
func (c *canvas) moves(next scene) bool {
	return slices.ContainsFunc(next.placements, func(p placement) bool {
		return c.find(p.crop) == nil && slices.ContainsFunc(c.layers, func(l *layer) bool { return l.pic == p.pic })
	})
}

func (c *canvas) find(crop crop) *layer {
	if i := slices.IndexFunc(c.layers, func(l *layer) bool { return l.crop == crop }); i >= 0 {
		return c.layers[i]
	}
	return nil
}

// update returns what to write for a frame: first the erasing of the pixels
// that it would damage, then the frame, then as many pixels as the budget
// allows. Unless the screen is still, only pictures that stayed are repainted.
func (c *canvas) update(frame []byte, next scene, still bool) []byte {
	if len(c.layers)+len(next.placements) == 0 {
		c.scene = next
		return frame
	}
	stale := func(l *layer) bool { return l.painted > 0 && !slices.Contains(next.placements, l.placement) }
	shifts, clears := effects(frame)
	all := shifts || clears || c.scene.layered && slices.ContainsFunc(c.layers, stale)
	sharp := slices.DeleteFunc(slices.Clone(c.layers), func(l *layer) bool { return l.painted == 0 })
	erase := c.erase(func(l *layer) bool { return all || stale(l) }, clears)
	c.adopt(next)

	var paint strings.Builder
	for _, l := range c.layers {
		due := l.painted == 0 && (still || !clears && slices.Contains(sharp, l))
		if due && paint.Len()+tileBytes(l.tiles) <= frameBudget {
			for range l.tiles {
				paint.WriteString(l.paint())
			}
		}
	}
	if erase == "" && paint.Len() == 0 {
		return frame
	}
	frame = bytes.ReplaceAll(frame, []byte(ansi.ResetModeSynchronizedOutput), nil)
	return []byte(c.atomically(aside(erase) + string(frame) + aside(paint.String())))
}

// adopt makes next the scene, keeping the layers that it shares with the last.
func (c *canvas) adopt(next scene) {
	layers := make([]*layer, len(next.placements))
	for i, p := range next.placements {
		l := c.find(p.crop)
		if l == nil {
			l = &layer{}
			if p.to-p.from == p.pic.size.Y {
				l.tiles = p.pic.whole
			}
		}
		l.placement = p
		layers[i] = l
	}
	c.scene, c.layers = next, layers
}

// erase removes pixels by writing their half blocks again, which also keeps
// the renderer's idea of the screen true. That is needless before the screen
// is cleared, and unsafe then too: it may have shrunk.
func (c *canvas) erase(which func(*layer) bool, clearing bool) string {
	var out strings.Builder
	for _, l := range c.layers {
		if l.painted == 0 || !which(l) {
			continue
		}
		l.painted = 0
		if c.scene.layered && out.Len() == 0 {
			out.WriteString(ansi.KittyGraphics(nil, "a=d", "d=A", "q=2"))
		}
		if clearing {
			continue
		}
		for y, row := range l.pic.blocks[l.from:l.to] {
			out.WriteString(ansi.CursorPosition(l.at.X+1, l.at.Y+y+1))
			out.WriteString(row)
		}
	}
	return out.String()
}

// leave erases everything, before the alternate screen is left.
func (c *canvas) leave(next scene) string {
	erase := c.erase(func(*layer) bool { return true }, false)
	c.adopt(next)
	if erase == "" {
		return ""
	}
	return c.atomically(aside(erase))
}

func (c *canvas) unfinished() *layer {
	for _, l := range c.layers {
		if l.tiles == nil || l.painted < len(l.tiles) {
			return l
		}
	}
	return nil
}

// nextTile paints one more tile between two frames.
func (c *canvas) nextTile(l *layer) string { return c.atomically(aside(l.paint())) }

func (l *layer) paint() string {
	t := l.tiles[l.painted]
	l.painted++
	at := l.at.Add(t.at)
	return ansi.CursorPosition(at.X+1, at.Y+1) + t.sequence
}

// aside wraps drawing that the renderer must not notice. The cursor is hidden
// because xterm would leave a hole in the picture for it.
func aside(drawing string) string {
	if drawing == "" {
		return ""
	}
	return ansi.HideCursor + ansi.SaveCursor + drawing + ansi.RestoreCursor
}

// atomically has the terminal show output all at once, and then the cursor.
func (c *canvas) atomically(output string) string {
	if c.scene.cursor {
		output += ansi.ShowCursor
	}
	return ansi.SetModeSynchronizedOutput + output + ansi.ResetModeSynchronizedOutput
}

// effects reports whether a frame shifts or erases lines in bulk, and whether
// it clears the screen. Terminals differ in what either does to their images,
// even to those outside the lines concerned.
func effects(frame []byte) (shifts, clears bool) {
	for _, seq := range bytes.Split(frame, []byte{ansi.ESC})[1:] {
		if bytes.HasPrefix(seq, []byte("M")) { // reverse index
			shifts = true
		}
		if params, ok := bytes.CutPrefix(seq, []byte("[")); ok {
			final := bytes.TrimLeft(params, "0123456789;")
			shifts = shifts || len(final) > 0 && strings.IndexByte("JLMSTr", final[0]) >= 0
			clears = clears || bytes.HasPrefix(params, []byte("2J"))
		}
	}
	return shifts, clears
}
