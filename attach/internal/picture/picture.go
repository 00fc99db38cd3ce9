// Package picture decodes images and renders parts of them upright, opaque and
// in sRGB. Each format is a function of the type [Format].
//
// A Picture keeps its pixels as they were stored. Turning and colour
// conversion wait until after shrinking, when there are fewer pixels.
package picture

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"image"
	"image/color"
	"io"
	"runtime"
	"strings"
	"sync"

	"golang.org/x/sync/semaphore"

	"gander/attach/internal/colour"
	"gander/attach/internal/exif"
)

// MaxPixels is the largest image that Decode takes.
const MaxPixels = 200_000_000

// Picture is a decoded image. It never changes.
type Picture struct {
	Drawn     bool // a screenshot or diagram, which JPEG would smear
	Animated  bool
	MorePages bool
	GPS       bool

	img         image.Image
	orientation orientation
	toSRGB      colour.Transform
	background  color.Color // nil if img is opaque
	final       bool        // img can be encoded as it is
}

// header is what a file says before any pixel is decoded.
type header struct {
	deep        bool // 16-bit colour, which takes twice the memory
	size        image.Point
	orientation orientation
	icc         []byte
	space       colour.Named
	lossless    bool
	animated    bool
	morePages   bool
	gps         bool
	costly      bool // decoding takes several times the usual memory
	decode      func(context.Context) (image.Image, error)
}

func (h *header) readEXIF(data []byte) {
	tags := exif.First(data)
	if o := tags.Number(exif.Orientation); o <= 8 {
		h.orientation = orientation(o)
	}
	h.gps = h.gps || tags.HasPosition()
}

func (h *header) readXMP(data []byte) {
	h.gps = h.gps || bytes.Contains(data, []byte("GPSLatitude"))
}

// useCodec fills in the size and decoder from a pair in the standard library's style.
func (h *header) useCodec(data []byte, config func(io.Reader) (image.Config, error), decode func(io.Reader) (image.Image, error)) error {
	c, err := config(bytes.NewReader(data))
	h.size, h.deep = image.Pt(c.Width, c.Height), c.ColorModel == color.RGBA64Model || c.ColorModel == color.NRGBA64Model
	h.decode = func(ctx context.Context) (image.Image, error) {
		return decode(cancellable{ctx, bytes.NewReader(data)})
	}
	return err
}

// cancellable stops a decoder at its next read.
type cancellable struct {
	ctx context.Context
	*bytes.Reader
}

func (r cancellable) Read(p []byte) (int, error) {
	if err := r.ctx.Err(); err != nil {
		return 0, err
	}
	return r.Reader.Read(p)
}

// A Format reads the header of a file that begins with its signature.
type Format func(data []byte) (header, error)

// Decodes under way share a budget of pixels, so that many files dropped at
// once take turns. One that is over the budget runs alone.
const decodeBudget = 64_000_000

var decoding = sync.OnceValue(func() *semaphore.Weighted { return semaphore.NewWeighted(decodeBudget) })

// Decode reads the first frame or page of an image. Its errors are for users.
func (read Format) Decode(ctx context.Context, mediaType string, data []byte) (*Picture, error) {
	h, err := read(data)
	pixels := int64(h.size.X) * int64(h.size.Y)
	switch {
	case pixels > MaxPixels:
		return nil, fmt.Errorf("%d×%d is past the limit of %d megapixels. Shrink or crop it first", h.size.X, h.size.Y, MaxPixels/1_000_000)
	case h.deep && pixels > MaxPixels/2:
		return nil, fmt.Errorf("%d×%d is past the limit of %d megapixels for 16-bit colour. Save it with 8 bits, or shrink it", h.size.X, h.size.Y, MaxPixels/2_000_000)
	case err != nil:
		return nil, explain(mediaType, err)
	case h.size.X <= 0 || h.size.Y <= 0:
		return nil, explain(mediaType, errors.New("it has no size"))
	case h.costly:
		pixels *= 4
	}
	share := min(decodeBudget, max(pixels, decodeBudget/int64(min(4, runtime.NumCPU()))))
	if err := decoding().Acquire(ctx, share); err != nil {
		return nil, err
	}
	defer decoding().Release(share)

	img, err := h.decode(ctx)
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	if err != nil {
		return nil, explain(mediaType, err)
	}
	return newPicture(img, h), nil
}

func explain(mediaType string, err error) error {
	format := strings.ToUpper(strings.TrimPrefix(mediaType, "image/"))
	// Some decoders keep only the words of the error that stopped them.
	if strings.HasSuffix(err.Error(), io.EOF.Error()) {
		return fmt.Errorf("the %s image is cut off. Download or copy it again", format)
	}
	cause, _, _ := strings.Cut(err.Error(), "\n")
	cause, _, _ = strings.Cut(cause, ". ")
	return fmt.Errorf("the %s image cannot be decoded (%s). Export it again as an ordinary PNG or JPEG", format, cause)
}

func newPicture(img image.Image, h header) *Picture {
	p := &Picture{Animated: h.animated, MorePages: h.morePages, GPS: h.gps, img: img, orientation: h.orientation}
	if inks, ok := img.(*image.CMYK); ok {
		// Four inks cannot wait until after shrinking, which works on RGB.
		if convert := colour.FromICC(h.icc, true); convert != nil {
			rgba := &image.RGBA{Pix: inks.Pix, Stride: inks.Stride, Rect: inks.Rect}
			convert.Apply(rgba)
			p.img = rgba
		}
	} else {
		p.toSRGB = h.toSRGB()
	}
	p.background = backgroundFor(p.img)
	p.Drawn = h.lossless && looksDrawn(p.img)
	return p
}

func (h header) toSRGB() colour.Transform {
	if len(h.icc) > 0 && !h.space.HDR() {
		return colour.FromICC(h.icc, false)
	}
	return h.space.ToSRGB()
}

// FromPixels makes a Picture of pixels that are already upright, opaque and sRGB.
func FromPixels(img *image.RGBA) *Picture {
	return &Picture{img: img, Drawn: looksDrawn(img), final: true}
}

// Size is the upright size.
func (p *Picture) Size() image.Point { return p.orientation.size(p.img.Bounds().Size()) }

// Bytes is about how much memory the pixels take.
func (p *Picture) Bytes() int {
	area := p.img.Bounds().Dx() * p.img.Bounds().Dy()
	switch img := p.img.(type) {
	case *image.YCbCr:
		return area + 2*len(img.Cb)
	case *image.Gray, *image.Paletted:
		return area
	case *image.RGBA64, *image.NRGBA64:
		return 8 * area
	}
	return 4 * area
}

// Stripped returns a JPEG or PNG with all its metadata removed and its pixels
// untouched. It reports false unless the file is a plain one that any reader
// shows upright, opaque and in sRGB without that metadata.
func Stripped(mediaType string, data []byte) ([]byte, bool) {
	read, strip := JPEG, stripJPEG
	if mediaType == typePNG {
		read, strip = PNG, stripPNG
	}
	if h, err := read(data); err != nil || h.orientation > upright || h.animated || h.toSRGB() != nil {
		return nil, false
	}
	return strip(data)
}
