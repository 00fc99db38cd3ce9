package graphics

import (
	"context"
	"errors"
	"fmt"
	"image"

	"github.com/disintegration/imaging"
)

// sketchEdge bounds the copy of a picture that stands in for it at other sizes.
const sketchEdge = 96

// A picture is an image prepared for one size and format. It is built in the
// background and never changes afterwards.
type picture struct {
	size   image.Point // in cells
	blocks []string
	sketch *image.NRGBA
	cost   int // bytes held here and in the terminal

	upload *upload // for kitty

	// For the protocols that paint:
	cell     image.Point
	encode   func(pixels image.Rectangle) string
	tileArea int
	whole    []tile
}

// prepare loads a source and makes it ready to show in box.
func prepare(ctx context.Context, src Source, box image.Point, f format) (p *picture, err error) {
	defer func() {
		// A decoder's panic on this goroutine would leave the terminal raw.
		if r := recover(); r != nil {
			p, err = nil, fmt.Errorf("loading the picture failed: %v", r)
		}
	}()
	detail := f.cell // pixels a cell
	if f.protocol == Blocks {
		detail = image.Pt(4, 8)
	}
	m, err := src.Load(ctx, max(box.X*detail.X, box.Y*detail.Y))
	if err = errors.Join(err, ctx.Err()); err != nil {
		return nil, err
	}
	if m.Bounds().Empty() {
		return nil, errors.New("the picture has no pixels")
	}
	size := fill(m.Bounds().Size(), box, f.cell)
	if size.X == box.X-1 && box.X <= maxSpan {
		size.X++ // a shrunken copy can round differently from the original
	}
	pixels := scale(m, size.X*detail.X, size.Y*detail.Y)
	flatten(pixels, detail.X)
	return newPicture(pixels, size, m.Bounds().Size(), f), nil
}

func newPicture(pixels *image.NRGBA, size, shape image.Point, f format) *picture {
	sketch := fill(shape, image.Pt(sketchEdge, sketchEdge), image.Pt(1, 1))
	p := &picture{
		size:   size,
		cell:   f.cell,
		blocks: halfBlocks(imaging.Resize(pixels, size.X, 2*size.Y, imaging.Box), f.trueColor),
		sketch: imaging.Resize(pixels, sketch.X, sketch.Y, imaging.Box),
	}
	p.cost = len(p.sketch.Pix)
	for _, row := range p.blocks {
		p.cost += 2 * len(row) // here, and padded in the cache
	}
	if d := f.protocol.driver(); d.prepare != nil {
		d.prepare(p, pixels)
	}
	return p
}

// scale resamples m, keeping the pixels of a much enlarged picture crisp.
func scale(m image.Image, width, height int) *image.NRGBA {
	filter := imaging.CatmullRom
	if width >= 4*m.Bounds().Dx() {
		filter = imaging.NearestNeighbor
	}
	return imaging.Resize(m, width, height, filter)
}

// flatten puts a light chequerboard behind transparent pixels, on which both
// black and white drawings can be seen whatever the terminal's background.
func flatten(m *image.NRGBA, square int) {
	for y := range m.Rect.Dy() {
		row := m.Pix[y*m.Stride:][:4*m.Rect.Dx()]
		for i := 0; i < len(row); i += 4 {
			alpha := int(row[i+3])
			if alpha == 255 {
				continue
			}
			back := 0xe4 - 0x18*((i/4/square+y/square)%2)
			for c := i; c < i+3; c++ {
				row[c] = uint8((int(row[c])*alpha + back*(255-alpha)) / 255)
			}
			row[i+3] = 255
		}
	}
}

// standIn draws the picture roughly in another box, fast enough for View.
func (p *picture) standIn(box image.Point, f format) []string {
	size := fill(p.sketch.Rect.Size(), box, f.cell)
	m := imaging.Resize(p.sketch, size.X, 2*size.Y, imaging.NearestNeighbor)
	// True colour needs no palette search here; the renderer reduces it.
	return centred(halfBlocks(m, true), size.X, box)
}

// A tile is the escape sequence that paints part of a picture. Tiles are small
// so that a frame, with the echo of a key, can be written between two of them.
type tile struct {
	at       image.Point // in cells, from the corner of the crop
	sequence string
}

// paintWith encodes the picture in tiles. tileArea is the pixels that make some
// 100 kB of a photograph.
func (p *picture) paintWith(tileArea int, encode func(pixels image.Rectangle) string) {
	p.tileArea, p.encode = tileArea, encode
	p.whole = p.tiles(0, p.size.Y)
	p.cost += tileBytes(p.whole)
}

// tiles encodes rows [from, to) of the picture.
func (p *picture) tiles(from, to int) []tile {
	// A multiple of six rows is a whole number of sixel bands, so tiles meet.
	strip := max(1, p.tileArea/(p.cell.X*p.cell.Y*sixelBand)) // columns, if six rows high
	cols := min(p.size.X, strip)
	rows := strip / cols * sixelBand
	var tiles []tile
	for y := from; y < to; y += rows {
		for x := 0; x < p.size.X; x += cols {
			r := image.Rect(x*p.cell.X, y*p.cell.Y, min(x+cols, p.size.X)*p.cell.X, min(y+rows, to)*p.cell.Y)
			tiles = append(tiles, tile{image.Pt(x, y-from), p.encode(r)})
		}
	}
	return tiles
}

func tileBytes(tiles []tile) (n int) {
	for _, t := range tiles {
		n += len(t.sequence)
	}
	return n
}
