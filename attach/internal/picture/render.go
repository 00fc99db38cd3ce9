package picture

import (
	"bytes"
	"context"
	"image"
	"image/color"
	"image/draw"
	"image/jpeg"

	"github.com/disintegration/imaging"

	"gander/attach/internal/resize"
)

const jpegQuality = 85

// EncodedType is the media type of what Encode makes.
func EncodedType(lossless bool) string {
	if lossless {
		return typePNG
	}
	return typeJPEG
}

// Encode renders a part of the upright image at the given size, as a PNG or
// JPEG that has no metadata.
func (p *Picture) Encode(ctx context.Context, part image.Rectangle, size image.Point, lossless bool) ([]byte, error) {
	var img image.Image
	if !lossless && p.toSRGB == nil {
		img = p.planes(part, size, image.YCbCrSubsampleRatio420)
	}
	if img == nil {
		rgba, ready := p.img.(*image.RGBA)
		if !ready || !p.final || part != rgba.Rect || size != part.Size() {
			rgba = p.Pixels(part, size)
		}
		img = greyIfPossible(rgba)
	}
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	var out bytes.Buffer
	var err error
	if lossless {
		err = encodePNG(&out, img)
	} else {
		err = jpeg.Encode(&out, img, &jpeg.Options{Quality: jpegQuality})
	}
	return out.Bytes(), err
}

// Pixels renders a part of the upright image at the given size.
func (p *Picture) Pixels(part image.Rectangle, size image.Point) *image.RGBA {
	var out *image.RGBA
	if planes := p.planes(part, size, image.YCbCrSubsampleRatio444); planes != nil {
		out = image.NewRGBA(planes.Bounds())
		resize.Parallel(size.Y, func(from, to int) {
			draw.Draw(out, image.Rect(0, from, size.X, to), planes, image.Pt(0, from), draw.Src)
		})
	} else {
		out = p.general(part, size)
	}
	p.toSRGB.Apply(out)
	return out
}

// planes is the quick route for photos, which never leaves YCbCr or grey. It
// returns nil for pixels of any other kind.
func (p *Picture) planes(part image.Rectangle, size image.Point, ratio image.YCbCrSubsampleRatio) image.Image {
	from := p.orientation.stored(part, p.img.Bounds())
	// shrink reads a plane that has one value for each cell of the image's pixels.
	shrink := func(dst []byte, dstStride int, src []byte, stride int, cell image.Point) {
		origin := p.img.Bounds().Min
		x := func(v int) float64 { return float64(v)/float64(cell.X) - float64(origin.X/cell.X) }
		y := func(v int) float64 { return float64(v)/float64(cell.Y) - float64(origin.Y/cell.Y) }
		window := resize.Window{X0: x(from.Min.X), Y0: y(from.Min.Y), X1: x(from.Max.X), Y1: y(from.Max.Y)}
		resize.Plane(p.orientation.target(dst, image.Pt(dstStride, len(dst)/dstStride)), src, stride, window)
	}
	switch src := p.img.(type) {
	case *image.Gray:
		dst := image.NewGray(image.Rectangle{Max: size})
		shrink(dst.Pix, dst.Stride, src.Pix, src.Stride, image.Pt(1, 1))
		return dst
	case *image.YCbCr:
		dst := image.NewYCbCr(image.Rectangle{Max: size}, ratio)
		shrink(dst.Y, dst.YStride, src.Y, src.YStride, image.Pt(1, 1))
		shrink(dst.Cb, dst.CStride, src.Cb, src.CStride, chromaCell(src.SubsampleRatio))
		shrink(dst.Cr, dst.CStride, src.Cr, src.CStride, chromaCell(src.SubsampleRatio))
		return dst
	}
	return nil
}

func chromaCell(ratio image.YCbCrSubsampleRatio) image.Point {
	return [...]image.Point{
		image.YCbCrSubsampleRatio444: {1, 1},
		image.YCbCrSubsampleRatio422: {2, 1},
		image.YCbCrSubsampleRatio420: {2, 2},
		image.YCbCrSubsampleRatio440: {1, 2},
		image.YCbCrSubsampleRatio411: {4, 1},
		image.YCbCrSubsampleRatio410: {4, 2},
	}[ratio]
}

// general flattens and box-filters row by row, so that no second full-size
// copy is made, and leaves the rest to imaging.
func (p *Picture) general(part image.Rectangle, size image.Point) *image.RGBA {
	from := p.orientation.stored(part, p.img.Bounds())
	size = p.orientation.size(size)
	pix, boxed := resize.Box(p.opaqueRows(from), from.Size(), 4, resize.Factor(from.Size(), size))
	img := &image.NRGBA{Pix: pix, Stride: 4 * boxed.X, Rect: image.Rectangle{Max: boxed}}
	if boxed != size {
		img = imaging.Resize(img, size.X, size.Y, imaging.CatmullRom)
	}
	return (*image.RGBA)(p.orientation.apply(img)) // the same thing, when opaque
}

func (p *Picture) opaqueRows(from image.Rectangle) resize.Rows {
	img := p.img
	if straight, ok := img.(*image.NRGBA); ok && p.background == nil {
		img = (*image.RGBA)(straight)
	}
	if rgba, ok := img.(*image.RGBA); ok && p.background == nil {
		return func(y int, row []byte) []byte { return rgba.Pix[rgba.PixOffset(from.Min.X, from.Min.Y+y):][:len(row)] }
	}
	if indexed, ok := img.(*image.Paletted); ok {
		return p.paletteRows(indexed, from)
	}
	return func(y int, row []byte) []byte {
		p.flatten(row, img, from.Min.Add(image.Pt(0, y)))
		return row
	}
}

// flatten fills row with the pixels of img that start at a point.
func (p *Picture) flatten(row []byte, img image.Image, at image.Point) {
	dst := &image.RGBA{Pix: row, Stride: len(row), Rect: image.Rect(0, 0, len(row)/4, 1)}
	op := draw.Src
	if p.background != nil {
		draw.Draw(dst, dst.Rect, image.NewUniform(p.background), image.Point{}, draw.Src)
		op = draw.Over
	}
	draw.Draw(dst, dst.Rect, img, at, op)
}

func (p *Picture) paletteRows(img *image.Paletted, from image.Rectangle) resize.Rows {
	var colours [256][4]byte
	for i := range colours {
		var c color.Color = color.Black
		if i < len(img.Palette) {
			c = img.Palette[i]
		}
		p.flatten(colours[i][:], image.NewUniform(c), image.Point{})
	}
	return func(y int, row []byte) []byte {
		for x, index := range img.Pix[img.PixOffset(from.Min.X, from.Min.Y+y):][:from.Dx()] {
			*(*[4]byte)(row[4*x:]) = colours[index]
		}
		return row
	}
}

// greyIfPossible makes pages of text a third of the work to encode.
func greyIfPossible(img *image.RGBA) image.Image {
	for pix := img.Pix; len(pix) >= 4; pix = pix[4:] {
		if pix[0] != pix[1] || pix[1] != pix[2] {
			return img
		}
	}
	grey := image.NewGray(img.Rect)
	for i, pix := 0, img.Pix; i < len(grey.Pix) && len(pix) >= 4; i, pix = i+1, pix[4:] {
		grey.Pix[i] = pix[0]
	}
	return grey
}
