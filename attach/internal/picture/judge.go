package picture

import (
	"image"
	"image/color"
)

// samples is how many points across and down are looked at to judge an image.
const samples = 192

func colourAt(img image.Image, x, y int) color.RGBA64 {
	if direct, ok := img.(image.RGBA64Image); ok {
		return direct.RGBA64At(x, y)
	}
	return color.RGBA64Model.Convert(img.At(x, y)).(color.RGBA64)
}

// sample visits a grid of points, and says how far apart they are.
func sample(bounds image.Rectangle, visit func(x, y int, step image.Point)) {
	// Odd steps avoid falling in with a regular pattern.
	step := image.Pt(bounds.Dx()/samples|1, bounds.Dy()/samples|1)
	for y := bounds.Min.Y; y < bounds.Max.Y; y += step.Y {
		for x := bounds.Min.X; x < bounds.Max.X; x += step.X {
			visit(x, y, step)
		}
	}
}

// looksDrawn tells a screenshot or diagram from a photo by its flat areas.
// Small images count as drawn, since keeping them exact costs little.
func looksDrawn(img image.Image) bool {
	bounds := img.Bounds()
	if bounds.Dx()*bounds.Dy() <= 256*256 {
		return true
	}
	var flat, sharp, seen int
	sample(bounds, func(x, y int, _ image.Point) {
		c := colourAt(img, x, y)
		if c.A == 0 {
			return
		}
		same := func(dx, dy int) bool { return colourAt(img, x+dx, y+dy) == c }
		if same(1, 0) && same(2, 0) && same(4, 0) || same(0, 1) && same(0, 2) && same(0, 4) {
			flat++
		}
		next := colourAt(img, min(x+1, bounds.Max.X-1), y)
		if max(c.G, next.G)-min(c.G, next.G) > 0x3000 {
			sharp++
		}
		seen++
	})
	// A smooth photo can be half flat, but it lacks the sharp edges of text.
	return flat*100 >= seen*75 || flat*100 >= seen*40 && sharp*200 >= seen
}

// backgroundFor picks what to flatten an image on to, or nil if it is opaque.
// White is the default, unless it would swallow the artwork's outline.
func backgroundFor(img image.Image) color.Color {
	if o, ok := img.(interface{ Opaque() bool }); ok && o.Opaque() {
		return nil
	}
	var light, dark, outline int
	sample(img.Bounds(), func(x, y int, step image.Point) {
		c := colourAt(img, x, y)
		seeThrough := func(dx, dy int) bool {
			p := image.Pt(x+dx, y+dy)
			return p.In(img.Bounds()) && colourAt(img, p.X, p.Y).A < 0xc000
		}
		inner := !seeThrough(0, 0) && !seeThrough(-step.X, 0) && !seeThrough(step.X, 0) && !seeThrough(0, -step.Y) && !seeThrough(0, step.Y)
		if c.A == 0 || inner {
			return
		}
		weight := int(c.A>>8) + 1
		outline += weight
		switch luma := (30*int(c.R) + 59*int(c.G) + 11*int(c.B)) / int(c.A); {
		case luma > 80:
			light += weight
		case luma < 25:
			dark += weight
		}
	})
	switch {
	case light*8 <= outline:
		return color.Gray{0xff}
	case dark*8 <= outline:
		return color.Gray{0x20}
	}
	return color.Gray{0x80}
}
