package picture

import (
	"image"
	"image/draw"
	"image/gif"
	"io"
)

// GIF is a [Format].
func GIF(data []byte) (header, error) {
	h := header{lossless: true}
	err := h.useCodec(data, gif.DecodeConfig, func(r io.Reader) (image.Image, error) {
		frame, err := gif.Decode(r)
		if err != nil {
			return nil, err
		}
		return onCanvas(frame, frame.Bounds().Min, h.size), nil
	})
	if err != nil {
		return h, err
	}
	frames, err := countGIFFrames(data)
	h.animated = frames > 1
	return h, err
}

func countGIFFrames(data []byte) (int, error) {
	const extension, frame = 0x21, 0x2c
	palette := func(flags byte) int { return int(flags>>7) * (6 << (flags & 7)) }
	frames, at := 0, 13+palette(data[10])
	for at < len(data) {
		switch {
		case data[at] == extension:
			at += 2
		case data[at] != frame:
			return frames, nil
		case at+10 > len(data):
			return frames, io.ErrUnexpectedEOF
		default:
			frames++
			at += 11 + palette(data[at+9])
		}
		for at < len(data) && data[at] != 0 {
			at += 1 + int(data[at])
		}
		at++
	}
	if at > len(data) {
		return frames, io.ErrUnexpectedEOF
	}
	return frames, nil
}

// onCanvas places an animation's frame, which need not cover the whole image.
func onCanvas(frame image.Image, at, size image.Point) image.Image {
	bounds := frame.Bounds()
	if bounds.Size() == size {
		return frame
	}
	canvas := image.NewRGBA(image.Rectangle{Max: size})
	draw.Draw(canvas, bounds.Sub(bounds.Min).Add(at), frame, bounds.Min, draw.Src)
	return canvas
}
