package picture

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"image"
	"image/jpeg"
	"io"
	"slices"

	flexible "github.com/kovidgoyal/imaging/jpeg"
)

const typeJPEG = "image/jpeg"

// JPEG markers.
const (
	baseline     = 0xc0
	progressive  = 0xc2
	huffmanTable = 0xc4
	firstRestart = 0xd0
	lastRestart  = 0xd7
	endOfImage   = 0xd9
	startOfScan  = 0xda
	quantTable   = 0xdb
	restartEvery = 0xdd
	app1         = 0xe1
	app2         = 0xe2
	app14        = 0xee
)

type segment struct {
	marker byte
	body   []byte
	raw    []byte // with the marker, and for a scan its coded data
}

// walkJPEG visits the segments of the main image. What follows it, such as a
// phone's depth map or video, is left out.
func walkJPEG(data []byte, visit func(segment)) error {
	for at := 2; ; {
		if at = nextMarker(data, at); at < 0 {
			return io.ErrUnexpectedEOF
		}
		marker := data[at+1]
		if marker == endOfImage {
			return nil
		}
		if at+4 > len(data) {
			return io.ErrUnexpectedEOF
		}
		end := at + 2 + int(binary.BigEndian.Uint16(data[at+2:]))
		if end < at+4 {
			return errors.New("a segment has no length")
		}
		if end > len(data) {
			return io.ErrUnexpectedEOF
		}
		body := data[at+4 : end]
		if marker == startOfScan {
			if end = nextMarker(data, end); end < 0 {
				return io.ErrUnexpectedEOF
			}
		}
		visit(segment{marker, body, data[at:end]})
		at = end
	}
}

func nextMarker(data []byte, at int) int {
	for {
		i := bytes.IndexByte(data[at:], 0xff)
		if at += i; i < 0 || at+1 == len(data) {
			return -1
		}
		if b := data[at+1]; b != 0 && b != 0xff && (b < firstRestart || b > lastRestart) {
			return at
		}
		at++
	}
}

// JPEG is a [Format].
func JPEG(data []byte) (header, error) {
	var h header
	var profile [256][]byte
	var unsupported error
	err := walkJPEG(data, func(s segment) {
		switch part, isProfile := bytes.CutPrefix(s.body, []byte("ICC_PROFILE\x00")); {
		case s.marker == app1 && bytes.HasPrefix(s.body, []byte("Exif\x00")) && h.orientation == 0:
			h.readEXIF(s.body)
		case s.marker == app1:
			h.readXMP(s.body)
		case s.marker == app2 && isProfile && len(part) > 2:
			profile[part[0]] = part[2:]
		case s.marker >= baseline && s.marker <= progressive && len(s.body) > 4 && h.size == image.Point{}:
			h.size = image.Pt(int(binary.BigEndian.Uint16(s.body[3:])), int(binary.BigEndian.Uint16(s.body[1:])))
			h.costly = s.marker == progressive
		case s.marker >= 0xc9 && s.marker <= 0xcf:
			unsupported = errors.New("it uses arithmetic coding")
		case s.marker > progressive && s.marker < 0xc8 && s.marker != huffmanTable:
			unsupported = errors.New("it uses lossless or hierarchical coding")
		}
	})
	h.icc = slices.Concat(profile[:]...)
	h.decode = func(ctx context.Context) (image.Image, error) {
		img, err := jpeg.Decode(cancellable{ctx, bytes.NewReader(data)})
		if _, ok := errors.AsType[jpeg.UnsupportedError](err); ok {
			// This one is slower, but reads unusual subsampling.
			return flexible.Decode(cancellable{ctx, bytes.NewReader(data)})
		}
		return img, err
	}
	return h, errors.Join(unsupported, err)
}

func stripJPEG(data []byte) ([]byte, bool) {
	out := append(make([]byte, 0, len(data)), data[:2]...)
	frames, plain := 0, true
	err := walkJPEG(data, func(s segment) {
		switch s.marker {
		case baseline, progressive:
			frames++
			plain = plain && plainFrame(s.body)
			fallthrough
		case huffmanTable, quantTable, restartEvery, startOfScan:
			out = append(out, s.raw...)
		case app14:
			// Without this segment, readers take the channels for YCbCr.
			const transform, yCbCr = 11, 1
			plain = plain && (len(s.body) <= transform || s.body[transform] == yCbCr)
		}
	})
	return append(out, 0xff, endOfImage), err == nil && frames == 1 && plain
}

// plainFrame reports 8-bit grey, or YCbCr with the subsampling that all readers know.
func plainFrame(body []byte) bool {
	if len(body) < 9 || body[0] != 8 {
		return false
	}
	if body[5] == 1 {
		return true
	}
	return body[5] == 3 && len(body) == 15 && body[6] != 'R' &&
		(body[7] == 0x11 || body[7] == 0x21 || body[7] == 0x22) && body[10] == 0x11 && body[13] == 0x11
}
