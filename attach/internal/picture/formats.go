package picture

import (
	"context"
	"errors"
	"image"
	"io"

	"golang.org/x/image/bmp"
	"golang.org/x/image/tiff"

	"gander/attach/internal/exif"
	"gander/attach/internal/heif"
)

// BMP is a [Format].
func BMP(data []byte) (header, error) {
	h := header{lossless: true}
	err := h.useCodec(data, bmp.DecodeConfig, bmp.Decode)
	return h, err
}

// TIFF is a [Format].
func TIFF(data []byte) (header, error) {
	tags := exif.First(data)
	h := header{lossless: true, icc: tags.Bytes(exif.ICCProfile), morePages: tags.HasNextPage()}
	h.readEXIF(data)
	if tags.IsThumbnail() {
		return h, errors.New("it is a camera's raw file")
	}
	decode := tiff.Decode
	const rgb, separated, straightAlpha = 2, 5, 2
	if tags.Number(exif.Photometric) == separated {
		// The decoder has no CMYK, but four inks are laid out like RGBA.
		data = tags.With(map[uint16]uint16{exif.Photometric: rgb, exif.ExtraSamples: straightAlpha})
		decode = decodeInks
	}
	err := h.useCodec(data, tiff.DecodeConfig, decode)
	return h, err
}

func decodeInks(r io.Reader) (image.Image, error) {
	img, err := tiff.Decode(r)
	if err != nil {
		return nil, err
	}
	inks, ok := img.(*image.NRGBA)
	if !ok {
		return nil, errors.New("it is 16-bit CMYK")
	}
	return (*image.CMYK)(inks), nil
}

// HEIF is the [Format] of HEIC and AVIF.
func HEIF(data []byte) (header, error) {
	file, err := heif.ReadHeader(data)
	h := header{size: file.Size, icc: file.ICC, space: file.Space, animated: file.Animated, costly: true}
	h.readEXIF(file.EXIF)
	// The container's own rotation counts, and EXIF only repeats it.
	h.orientation = [4]orientation{1, 8, 3, 6}[file.Turns]
	if file.Mirrored {
		h.orientation = [4]orientation{2, 7, 4, 5}[file.Turns]
	}
	h.decode = func(ctx context.Context) (image.Image, error) { return file.Decode(ctx, data) }
	return h, err
}
