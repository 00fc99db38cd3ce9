package graphics

import (
	"fmt"
	"image"
	"strconv"

	"github.com/charmbracelet/x/ansi"
)

// sixelBand is the height in pixels of one line of sixel characters.
const sixelBand = 6

func suitsSixel(t *terminal) bool { return t.sixel && t.cell().X > 0 && (!t.inTmux || t.tmux.sixel) }

func prepareSixel(p *picture, pixels *image.NRGBA) {
	indexed := quantize(pixels)
	p.cost += len(indexed.Pix)
	p.paintWith(40_000, func(r image.Rectangle) string { return encodeSixel(indexed, r) })
}

// encodeSixel returns the sequence that paints r at the cursor. A last partial
// band is left out, since some terminals would wipe the text below for it.
//
// x/ansi's encoder is far slower, and picks a new palette
// for each crop, which would show as seams between tiles.
func encodeSixel(m *image.Paletted, r image.Rectangle) string {
	width, bands := r.Dx(), r.Dy()/sixelBand
	out := fmt.Appendf(nil, `"1;1;%d;%d`, width, bands*sixelBand)
	percent := func(v uint32) uint32 { return (100*v + 0x7fff) / 0xffff }
	for i, c := range m.Palette {
		red, green, blue, _ := c.RGBA()
		out = fmt.Appendf(out, "#%d;2;%d;%d;%d", i, percent(red), percent(green), percent(blue))
	}
	planes := make([]byte, len(m.Palette)*width) // for each colour, the dots in each column
	for band := range bands {
		if band > 0 {
			out = append(out, '-')
		}
		var ends [paletteSize]int
		for dot := range sixelBand {
			for x, c := range m.Pix[m.PixOffset(r.Min.X, r.Min.Y+band*sixelBand+dot):][:width] {
				planes[int(c)*width+x] |= 1 << dot
				ends[c] = max(ends[c], x+1)
			}
		}
		for c, end := range ends {
			if end > 0 {
				plane := planes[c*width:][:end]
				out = strconv.AppendInt(append(out, '#'), int64(c), 10)
				out = append(appendPlane(out, plane), '$')
				clear(plane)
			}
		}
	}
	return ansi.SixelGraphics(0, 1, 0, out)
}

// appendPlane writes one colour's dots, with repeats counted where that is shorter.
func appendPlane(out, plane []byte) []byte {
	for start, end := 0, 0; start < len(plane); start = end {
		for end < len(plane) && plane[end] == plane[start] {
			end++
		}
		count := end - start
		if count > 3 {
			out, count = strconv.AppendInt(append(out, '!'), int64(count), 10), 1
		}
		for range count {
			out = append(out, '?'+plane[start])
		}
	}
	return out
}
