// Package picture decodes, resizes and encodes images.
package picture

import (
	"bytes"
	"context"
	"image"
	"image/jpeg"
	"image/png"
	"net/http"
	"strings"

	"github.com/disintegration/imaging"
)

const MaxPixels = 200_000_000

type Picture struct {
	Drawn, Animated, GPS, MorePages bool
	img                             image.Image
}

func MediaType(data []byte) string {
	if t := http.DetectContentType(data); strings.HasPrefix(t, "image/") {
		return t
	}
	return ""
}
func EncodedType(lossless bool) string {
	if lossless {
		return "image/png"
	}
	return "image/jpeg"
}
func Stripped([]byte) ([]byte, bool) { return nil, false }
func Decode(_ context.Context, data []byte) (*Picture, error) {
	img, err := imaging.Decode(bytes.NewReader(data), imaging.AutoOrientation(true))
	return &Picture{img: img, Drawn: MediaType(data) != "image/jpeg"}, err
}
func (p *Picture) Size() image.Point { return p.img.Bounds().Size() }
func (p *Picture) Bytes() int        { return 4 * p.Size().X * p.Size().Y }
func (p *Picture) Pixels(_ context.Context, part image.Rectangle, size image.Point) (image.Image, error) {
	return imaging.Resize(imaging.Crop(p.img, part), size.X, size.Y, imaging.CatmullRom), nil
}
func (p *Picture) Encode(ctx context.Context, part image.Rectangle, size image.Point, lossless bool) ([]byte, error) {
	img, err := p.Pixels(ctx, part, size)
	if err != nil {
		return nil, err
	}
	var buf bytes.Buffer
	if lossless {
		err = png.Encode(&buf, img)
	} else {
		err = jpeg.Encode(&buf, img, nil)
	}
	return buf.Bytes(), err
}
