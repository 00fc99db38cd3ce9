// Package heif reads HEIC and AVIF, which share a container. The container is
// read here, and the pixels are decoded in a child process.
package heif

import (
	"bytes"
	"context"
	"errors"
	"image"
	"math"
	"slices"

	"gander/attach/internal/child"
	"gander/attach/internal/colour"
)

// Header is what the container says of the main image.
type Header struct {
	Size      image.Point // as stored, before cropping or turning
	Turns     int         // quarter turns anticlockwise that make it upright
	Mirrored  bool        // left to right, after the turns
	Animated  bool
	ICC, EXIF []byte
	Space     colour.Named

	crop  image.Rectangle
	video colour.Video
}

// MediaType returns "" for a file that is neither HEIC nor AVIF.
func MediaType(data []byte) string {
	switch {
	case hasBrand(data, "avif", "avis"):
		return "image/avif"
	case hasBrand(data, "heic", "heix", "heim", "heis", "hevc", "hevx", "mif1"):
		return "image/heic"
	}
	return ""
}

func hasBrand(data []byte, brands ...string) bool {
	c := cursor{rest: data}
	size := c.uint(4)
	if string(c.take(4)) != "ftyp" {
		return false
	}
	for brand := range slices.Chunk(c.rest[:min(size-8, uint64(len(c.rest)), 256)], 4) {
		if slices.Contains(brands, string(brand)) {
			return true
		}
	}
	return false
}

// ReadHeader reads the container without decoding anything.
func ReadHeader(data []byte) (Header, error) {
	f, err := parse(data)
	if err != nil {
		return Header{}, err
	}
	h := Header{Size: f.main().size(), Animated: hasBrand(data, "avis", "msf1")}
	h.crop = image.Rectangle{Max: h.Size}
	if tiles := f.main().tiles; len(tiles) > 0 {
		// Some cameras describe the colours on the tiles alone.
		h.readColour(f.known(tiles[0]))
	}
	h.readColour(f.main())
	h.readTransforms(f.main())
	for _, it := range f.items {
		if c := it.head(); it.kind == "Exif" && len(c.rest) > len(h.EXIF) {
			c.take(c.uint(4))
			h.EXIF = c.rest
		}
	}
	return h, nil
}

func (it *item) size() image.Point {
	c := it.property("ispe")
	if c == nil {
		return image.Point{}
	}
	c.version()
	return image.Pt(int(min(c.uint(4), math.MaxInt32)), int(min(c.uint(4), math.MaxInt32)))
}

func (h *Header) readColour(it *item) {
	for _, p := range it.properties {
		if string(p.kind) != "colr" {
			continue
		}
		c := cursor{rest: p.body}
		if string(c.take(4)) != "nclx" {
			h.ICC = c.rest
			continue
		}
		h.Space = colour.Named{Primaries: int(c.uint(2)), Transfer: int(c.uint(2))}
		h.video = colour.Video{Matrix: int(c.uint(2)), Limited: c.uint(1)&0x80 == 0}
	}
}

func (h *Header) readTransforms(it *item) {
	for _, p := range it.properties {
		c := cursor{rest: p.body}
		switch string(p.kind) {
		case "irot":
			turns := int(c.uint(1) & 3)
			if h.Mirrored {
				turns = 4 - turns
			}
			h.Turns = (h.Turns + turns) % 4
		case "imir":
			h.Mirrored = !h.Mirrored
			if topToBottom := c.uint(1)&1 == 0; topToBottom {
				h.Turns = (h.Turns + 2) % 4
			}
		case "clap":
			ratio := func() float64 { return float64(int32(c.uint(4))) / float64(max(1, c.uint(4))) }
			width, height, dx, dy := ratio(), ratio(), ratio(), ratio()
			corner := image.Pt(int(dx+(float64(h.Size.X)-width)/2), int(dy+(float64(h.Size.Y)-height)/2))
			if crop := image.Rect(0, 0, int(width), int(height)).Add(corner); !crop.Empty() && crop.In(h.crop) {
				h.crop = crop
			}
		}
	}
}

const decoder child.Service[struct{}, layout] = "heif"

func init() { decoder.Serve(serve) }

// layout says how the child's pixels are arranged. Rows have no padding.
type layout struct {
	Size image.Point
	// Planar is YCbCr with the given Ratio. Otherwise it is premultiplied RGBA.
	Planar bool
	Ratio  image.YCbCrSubsampleRatio
}

// image wraps pix, or allocates it if it is nil.
func (l layout) image(pix []byte) (canvas, []byte) {
	bounds := image.Rectangle{Max: l.Size}
	luma := l.Size.X * l.Size.Y
	if !l.Planar {
		if pix == nil {
			pix = make([]byte, 4*luma)
		}
		return &image.RGBA{Pix: pix[:4*luma], Stride: 4 * l.Size.X, Rect: bounds}, pix
	}
	size := chromaSize(l.Size, l.Ratio)
	chroma := size.X * size.Y
	if pix == nil {
		pix = make([]byte, luma+2*chroma)
	}
	return &image.YCbCr{
		Y: pix[:luma], Cb: pix[luma:][:chroma], Cr: pix[luma+chroma:][:chroma],
		YStride: l.Size.X, CStride: size.X, SubsampleRatio: l.Ratio, Rect: bounds,
	}, pix
}

type canvas interface {
	image.Image
	SubImage(image.Rectangle) image.Image
}

func chromaSize(size image.Point, ratio image.YCbCrSubsampleRatio) image.Point {
	if ratio != image.YCbCrSubsampleRatio444 {
		size.X = (size.X + 1) / 2
	}
	if ratio == image.YCbCrSubsampleRatio420 {
		size.Y = (size.Y + 1) / 2
	}
	return size
}

// Decode returns the main image of the file that h came from, cropped but not
// yet turned.
func (h Header) Decode(ctx context.Context, data []byte) (image.Image, error) {
	p, err := decoder.Start()
	if err != nil {
		return nil, err
	}
	defer p.Close()
	l, pix, err := p.Call(ctx, struct{}{}, data)
	if err != nil {
		return nil, err
	}
	img, _ := l.image(pix)
	if !h.crop.In(img.Bounds()) {
		return nil, errors.New("it is smaller than its header says")
	}
	return img.SubImage(h.crop), nil
}

func isAlpha(it *item) bool {
	c := it.property("auxC")
	return c != nil && (bytes.Contains(c.rest, []byte("auxid:1\x00")) || bytes.Contains(c.rest, []byte("auxiliary:alpha")))
}
