package attach

import (
	"fmt"
	"image"
	"math"
)

const (
	pageEdge    = 2000  // a page's longer side when the Spec sets no size
	longestEdge = 65000 // JPEG can hold little more
	pagePixels  = 64e6  // the most that a page is drawn with, whatever the Spec
	maxTiles    = 16
	glanceEdge  = 512 // a Spec this small asks for a glance, so it gets no tiles
)

// Tiles gives the sizes of the renditions that [File.Images] makes, before any
// step down for MaxBytes. For a PDF it is the size of the first page's image.
func (i Info) Tiles(s Spec) []image.Point {
	size := image.Pt(i.Width, i.Height)
	switch {
	case size.X <= 0 || size.Y <= 0:
		return nil
	case i.Kind == KindPDF:
		return []image.Point{s.fill(float64(size.X), float64(size.Y))}
	}
	var sizes []image.Point
	for _, part := range i.parts(s) {
		sizes = append(sizes, s.fit(part.Size()))
	}
	return sizes
}

// parts cuts an image into overlapping pieces if fitting it whole would
// squeeze it past reading. A wide photo is a panorama, and stays whole.
func (i Info) parts(s Spec) []image.Rectangle {
	all := image.Rect(0, 0, i.Width, i.Height)
	short, long := min(i.Width, i.Height), max(i.Width, i.Height)
	tall := 2*i.Height >= 5*i.Width
	wide := i.Lossless && i.Width >= 4*i.Height
	square := s.fit(image.Pt(longestEdge, longestEdge)).X
	if !tall && !wide || square <= glanceEdge || s.scale(float64(short), float64(long)) >= 0.75 {
		return []image.Rectangle{all}
	}

	// span is the longest piece that fits at the best scale the short side allows.
	across := min(short, square)
	along := s.edge()
	if s.MaxPixels > 0 {
		along = min(along, s.MaxPixels/across)
	}
	span := along * short / across
	overlap := span / 16
	n := min(maxTiles, ceilDiv(long-overlap, span-overlap))
	if n < 2 {
		return []image.Rectangle{all}
	}
	span = ceilDiv(long+(n-1)*overlap, n)

	parts := make([]image.Rectangle, n)
	for k := range parts {
		start := k * (long - span) / (n - 1)
		parts[k] = image.Rect(0, start, short, start+span)
		if wide {
			parts[k] = image.Rect(start, 0, start+span, short)
		}
	}
	return parts
}

func ceilDiv(a, b int) int { return (a + b - 1) / b }

func (s Spec) edge() int {
	if s.MaxEdge > 0 {
		return min(s.MaxEdge, longestEdge)
	}
	return longestEdge
}

// scale is the largest factor by which w×h stays within s.
func (s Spec) scale(w, h float64) float64 {
	scale := float64(s.edge()) / max(w, h)
	if s.MaxPixels > 0 {
		scale = min(scale, math.Sqrt(float64(s.MaxPixels)/(w*h)))
	}
	return scale
}

// fit shrinks size to within s, and never enlarges it.
func (s Spec) fit(size image.Point) image.Point {
	w, h := float64(size.X), float64(size.Y)
	return s.scaled(w, h, min(1, s.scale(w, h)))
}

// fill gives the largest size within s that has the shape of w×h.
func (s Spec) fill(w, h float64) image.Point {
	if s.MaxEdge <= 0 && s.MaxPixels <= 0 {
		s.MaxEdge = pageEdge
	}
	return s.scaled(w, h, min(s.scale(w, h), math.Sqrt(pagePixels/(w*h))))
}

func (s Spec) scaled(w, h, scale float64) image.Point {
	size := image.Pt(max(1, int(math.Round(w*scale))), max(1, int(math.Round(h*scale))))
	if s.MaxPixels > 0 && size.X*size.Y > s.MaxPixels {
		size = image.Pt(max(1, int(w*scale)), max(1, int(h*scale)))
		size.X = min(size.X, max(1, s.MaxPixels/size.Y))
		size.Y = min(size.Y, s.MaxPixels/size.X)
	}
	return size
}

var whole = Region{0, 0, 1, 1}

// checked returns r with the zero Region spelt out, or says what is wrong with it.
func (r Region) checked() (Region, error) {
	if r == (Region{}) {
		return whole, nil
	}
	const slack = 1e-6 // for a caller's rounding errors
	for i, v := range r {
		if !(v >= -slack && v <= 1+slack) {
			return r, fmt.Errorf("the region %v is out of range. Give left, top, right and bottom as fractions from 0 to 1, not pixels", r)
		}
		r[i] = min(1, max(0, v))
	}
	if r[2]-r[0] < slack || r[3]-r[1] < slack {
		return r, fmt.Errorf("the region %v is empty. Give left, top, right and bottom, where left < right and top < bottom", r)
	}
	return r, nil
}

// within gives the pixels, at least one, that a checked region covers.
func (r Region) within(size image.Point) image.Rectangle {
	at := func(fraction float64, length int) int { return int(math.Round(fraction * float64(length))) }
	x, y := min(at(r[0], size.X), size.X-1), min(at(r[1], size.Y), size.Y-1)
	return image.Rect(x, y, max(x+1, at(r[2], size.X)), max(y+1, at(r[3], size.Y)))
}
