package attach

import (
	"context"
	"errors"
	"fmt"
	"image"

	"gander/attach/internal/picture"
)

// smallestEdge is where stepping down for a Spec's MaxBytes stops.
const smallestEdge = 256

var errNotVisual = errors.New("not an image or a PDF, so it has no picture to show")

func (f *File) checkImage(ctx context.Context) error {
	pic, err := f.picture(ctx)
	if err != nil {
		return err
	}
	size := pic.Size()
	f.info.Width, f.info.Height = size.X, size.Y
	f.info.Lossless, f.info.Animated, f.info.GPS = pic.Drawn, pic.Animated, pic.GPS
	f.info.MorePages = pic.MorePages
	return nil
}

// picture returns the full-size pixels, decoding them unless they are still held.
func (f *File) picture(ctx context.Context) (*picture.Picture, error) {
	pic, err := f.decoded.get(ctx, struct{}{}, func(ctx context.Context) (*picture.Picture, error) {
		return decode(ctx, f.data)
	})
	if err == nil {
		held.touch(f, pic.Bytes())
	}
	return pic, err
}

func decode(ctx context.Context, data []byte) (*picture.Picture, error) {
	found := formatOf(KindImage, data)
	return found.image.Decode(ctx, found.detect(data), data)
}

// Images is an image as the model gets it: one rendition, or overlapping tiles
// in reading order for a long screenshot. The same file and Spec always give
// the same bytes. The result is remembered, and concurrent calls share one job.
func (f *File) Images(ctx context.Context, s Spec) ([]Rendition, error) {
	if f.info.Kind != KindImage {
		return nil, named(f.name, errors.New("not an image, so it cannot be sent as one"))
	}
	images, err := f.images.get(ctx, s, func(ctx context.Context) ([]Rendition, error) {
		if r, ok := f.passThrough(s); ok {
			return []Rendition{r}, nil
		}
		var tiles []Rendition
		for _, part := range f.info.parts(s) {
			tile, err := f.cut(ctx, part, s)
			if err != nil {
				return nil, err
			}
			tiles = append(tiles, tile)
		}
		if len(tiles) == 1 {
			f.sent.Store(&tiles[0])
		}
		return tiles, nil
	})
	return images, f.explain(err)
}

// passThrough spares a file that already fits a second lossy encoding.
func (f *File) passThrough(s Spec) (Rendition, bool) {
	size := image.Pt(f.info.Width, f.info.Height)
	if s.fit(size) != size || f.info.MediaType != picture.EncodedType(f.info.Lossless) {
		return Rendition{}, false
	}
	data, ok := picture.Stripped(f.info.MediaType, f.data)
	return Rendition{MediaType: f.info.MediaType, Data: data, Width: size.X, Height: size.Y}, ok && s.allows(data)
}

func (s Spec) allows(data []byte) bool { return s.MaxBytes <= 0 || len(data) <= s.MaxBytes }

// cut makes a rendition of a part of the upright image.
func (f *File) cut(ctx context.Context, part image.Rectangle, s Spec) (Rendition, error) {
	pic, err := f.picture(ctx)
	if err != nil {
		return Rendition{}, err
	}
	return encode(ctx, pic, part, s, f.info.Lossless)
}

// encode fits a part of pic to s, stepping down by a quarter at a time while
// the result is too many bytes.
func encode(ctx context.Context, pic *picture.Picture, part image.Rectangle, s Spec, lossless bool) (Rendition, error) {
	full := s.fit(part.Size())
	for size := full; ; {
		data, err := pic.Encode(ctx, part, size, lossless)
		if err != nil {
			return Rendition{}, err
		}
		edge := max(size.X, size.Y)
		switch {
		case s.allows(data):
			return Rendition{picture.EncodedType(lossless), data, size.X, size.Y, size != full}, nil
		case edge > smallestEdge:
			size = Spec{MaxEdge: max(smallestEdge, edge*3/4)}.fit(full)
		case lossless:
			size, lossless = full, false
		default:
			return Rendition{}, fmt.Errorf("even at %d×%d the image is over this model's limit of %d bytes. Crop it, or choose another model", size.X, size.Y, s.MaxBytes)
		}
	}
}

// Crop cuts a region from the upright original at its full resolution and fits
// it to s, never enlarging it. A region of a PDF page is rendered to fill s, or
// 2000 pixels if s sets no size. Pages count from 1, and page is 0 for an image.
func (f *File) Crop(ctx context.Context, page int, r Region, s Spec) (Rendition, error) {
	var crop Rendition
	r, err := f.checkView(page, r)
	switch {
	case err != nil:
	case f.info.Kind == KindPDF:
		crop, err = f.cutPage(ctx, page, r, s)
	case r == whole:
		if same, ok := f.passThrough(s); ok {
			return same, nil
		}
		fallthrough
	default:
		crop, err = f.cut(ctx, r.within(image.Pt(f.info.Width, f.info.Height)), s)
	}
	return crop, f.explain(err)
}

// Pixels is a region of an image or page for display: upright, sRGB, opaque
// and at most maxEdge on its longer side, as an [*image.RGBA]. An image is never
// enlarged. It stays decoded for a while, so that further calls are quick.
func (f *File) Pixels(ctx context.Context, page int, r Region, maxEdge int) (image.Image, error) {
	img, err := f.pixels(ctx, page, r, Spec{MaxEdge: maxEdge})
	if err != nil {
		return nil, f.explain(err)
	}
	return img, nil
}

func (f *File) pixels(ctx context.Context, page int, r Region, s Spec) (*image.RGBA, error) {
	r, err := f.checkView(page, r)
	if err != nil {
		return nil, err
	}
	if f.info.Kind == KindPDF {
		return f.showPage(ctx, page, r, s)
	}
	size := image.Pt(f.info.Width, f.info.Height)
	want := s.fit(r.within(size).Size())
	var pic *picture.Picture
	// A preview needs no second decoding of the original once its pixels are gone.
	if small := f.sent.Load(); small != nil && r == whole && small.Width >= want.X && !held.has(f) {
		pic, err = decode(ctx, small.Data)
	} else {
		pic, err = f.picture(ctx)
	}
	if err != nil {
		return nil, err
	}
	return pic.Pixels(r.within(pic.Size()), want), nil
}

func (f *File) checkView(page int, r Region) (Region, error) {
	switch {
	case f.info.Kind == KindPDF:
		if err := checkPage(page, f.info.Pages()); err != nil {
			return r, err
		}
	case f.info.Kind != KindImage:
		return r, errNotVisual
	case page != 0 && page != 1:
		return r, fmt.Errorf("an image has no page %d. Leave the page out", page)
	}
	return r.checked()
}
