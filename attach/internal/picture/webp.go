package picture

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"image"
	"io"
	"slices"

	"golang.org/x/image/webp"

	"gander/attach/internal/colour"
)

func walkRIFF(rest []byte, visit func(kind string, body []byte)) error {
	for len(rest) >= 8 {
		size := int64(binary.LittleEndian.Uint32(rest[4:]))
		if size+8 > int64(len(rest)) {
			return io.ErrUnexpectedEOF
		}
		visit(string(rest[:4]), rest[8:8+size])
		rest = rest[min(8+size+size&1, int64(len(rest))):]
	}
	return nil
}

func riffChunk(kind string, body []byte) []byte {
	return slices.Concat([]byte(kind), binary.LittleEndian.AppendUint32(nil, uint32(len(body))), body, make([]byte, len(body)&1))
}

func point24(b []byte) image.Point {
	return image.Pt(int(b[0])|int(b[1])<<8|int(b[2])<<16, int(b[3])|int(b[4])<<8|int(b[5])<<16)
}

// webpFrame is a still image, or the first frame of an animation.
type webpFrame struct {
	at          image.Point
	kind        string
	alpha, body []byte
}

func (f *webpFrame) add(kind string, body []byte) {
	switch kind {
	case "ALPH":
		f.alpha = body
	case "VP8 ", "VP8L":
		f.kind, f.body = kind, body
	}
}

// file wraps the frame as a still, which is all that the decoder reads.
func (f *webpFrame) file(size image.Point) []byte {
	chunks := riffChunk(f.kind, f.body)
	if f.alpha != nil && f.kind == "VP8 " && size.X > 0 {
		const hasAlpha = 0x10
		w, h := size.X-1, size.Y-1
		extended := []byte{hasAlpha, 0, 0, 0, byte(w), byte(w >> 8), 0, byte(h), byte(h >> 8), 0}
		chunks = slices.Concat(riffChunk("VP8X", extended), riffChunk("ALPH", f.alpha), chunks)
	}
	return riffChunk("RIFF", append([]byte("WEBP"), chunks...))
}

// WebP is a [Format].
func WebP(data []byte) (header, error) {
	var h header
	var frame webpFrame
	end := 8 + int64(binary.LittleEndian.Uint32(data[4:]))
	if end > int64(len(data)) || end < 12 {
		return h, io.ErrUnexpectedEOF
	}
	var frameErr error
	err := walkRIFF(data[12:end], func(kind string, body []byte) {
		switch {
		case kind == "VP8X" && len(body) >= 10:
			h.size = point24(body[4:]).Add(image.Pt(1, 1))
		case kind == "ICCP":
			h.icc = body
		case kind == "EXIF":
			h.readEXIF(body)
		case kind == "XMP ":
			h.readXMP(body)
		case kind == "ANMF" && frame.body != nil:
			h.animated = true
		case kind == "ANMF" && len(body) >= 16:
			frame.at = point24(body).Mul(2)
			frameErr = walkRIFF(body[16:], frame.add)
		default:
			frame.add(kind, body)
		}
	})
	if err := errors.Join(err, frameErr); err != nil {
		return h, err
	}
	config, err := webp.DecodeConfig(bytes.NewReader(frame.file(image.Point{})))
	size := image.Pt(config.Width, config.Height)
	h.size = image.Pt(max(h.size.X, size.X), max(h.size.Y, size.Y))
	h.lossless = frame.kind == "VP8L"
	h.decode = func(ctx context.Context) (image.Image, error) {
		img, err := webp.Decode(cancellable{ctx, bytes.NewReader(frame.file(size))})
		if err != nil {
			return nil, err
		}
		switch img := img.(type) {
		case *image.YCbCr:
			colour.Video{Limited: true}.ToJPEG(img)
		case *image.NYCbCrA:
			colour.Video{Limited: true}.ToJPEG(&img.YCbCr)
		}
		return onCanvas(img, frame.at, h.size), nil
	}
	return h, err
}
