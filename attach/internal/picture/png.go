package picture

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"
	"image"
	"image/png"
	"io"

	"github.com/klauspost/compress/zlib"

	"gander/attach/internal/colour"
)

const (
	typePNG  = "image/png"
	pngMagic = "\x89PNG\r\n\x1a\n"
)

// PNG colour types.
const pngGrey, pngRGB, pngPalette = 0, 2, 3

func walkPNG(data []byte, visit func(kind string, body, raw []byte)) error {
	for rest := data[len(pngMagic):]; len(rest) >= 12; {
		size := int64(binary.BigEndian.Uint32(rest))
		if size+12 > int64(len(rest)) {
			break
		}
		kind := string(rest[4:8])
		visit(kind, rest[8:8+size], rest[:size+12])
		if kind == "IEND" {
			return nil
		}
		rest = rest[size+12:]
	}
	return io.ErrUnexpectedEOF
}

// PNG is a [Format].
func PNG(data []byte) (header, error) {
	h := header{lossless: true}
	if err := h.useCodec(withoutDamagedExtras(data), png.DecodeConfig, png.Decode); err != nil {
		return h, err
	}
	err := walkPNG(data, func(kind string, body, _ []byte) {
		switch {
		case kind == "eXIf":
			h.readEXIF(body)
		case kind == "iTXt":
			h.readXMP(body)
		case kind == "iCCP" && h.icc == nil:
			h.icc = inflateProfile(body)
		case kind == "cICP" && len(body) > 1:
			h.space = colour.Named{Primaries: int(body[0]), Transfer: int(body[1])}
		case kind == "acTL" && len(body) >= 4:
			h.animated = binary.BigEndian.Uint32(body) > 1
		}
	})
	return h, err
}

// withoutDamagedExtras drops the ancillary chunks whose checksums are wrong.
// Viewers skip them, but image/png refuses the whole picture.
func withoutDamagedExtras(data []byte) []byte {
	var kept [][]byte
	damaged := false
	err := walkPNG(data, func(kind string, _, raw []byte) {
		end := len(raw) - 4
		if kind[0] >= 'a' && crc32.ChecksumIEEE(raw[4:end]) != binary.BigEndian.Uint32(raw[end:]) {
			damaged = true
		} else {
			kept = append(kept, raw)
		}
	})
	if err != nil || !damaged {
		return data
	}
	return append([]byte(pngMagic), bytes.Join(kept, nil)...)
}

func inflateProfile(body []byte) []byte {
	const maxProfile = 16 << 20
	_, packed, _ := bytes.Cut(body, []byte{0, 0})
	r, err := zlib.NewReader(bytes.NewReader(packed))
	if err != nil {
		return nil
	}
	profile, _ := io.ReadAll(io.LimitReader(r, maxProfile)) // a damaged one is ignored later
	return profile
}

func stripPNG(data []byte) ([]byte, bool) {
	out := append(make([]byte, 0, len(data)), pngMagic...)
	depth, model := data[24], data[25]
	plain := depth <= 8 && (model == pngGrey || model == pngRGB || model == pngPalette)
	err := walkPNG(data, func(kind string, _, raw []byte) {
		switch kind {
		case "IHDR", "PLTE", "IDAT", "IEND":
			out = append(out, raw...)
		case "tRNS":
			plain = false
		}
	})
	return out, err == nil && plain
}

// encodePNG writes a grey or opaque RGBA image. Unlike image/png it tries no
// row filters, which on text and diagrams take half the time and save little.
func encodePNG(out *bytes.Buffer, img image.Image) error {
	size := img.Bounds().Size()
	grey, isGrey := img.(*image.Gray)
	model, row := byte(pngRGB), make([]byte, 1+3*size.X)
	if isGrey {
		model, row = pngGrey, row[:1+size.X]
	}
	var packed bytes.Buffer
	z, err := zlib.NewWriterLevel(&packed, zlib.BestSpeed)
	for y := 0; y < size.Y && err == nil; y++ {
		if isGrey {
			copy(row[1:], grey.Pix[y*grey.Stride:])
		} else {
			rgba := img.(*image.RGBA)
			dropAlpha(row[1:], rgba.Pix[y*rgba.Stride:])
		}
		_, err = z.Write(row)
	}
	if err != nil {
		return err
	}
	err = z.Close()

	be := binary.BigEndian
	chunk := func(kind string, body []byte) {
		out.Write(be.AppendUint32(nil, uint32(len(body))))
		start := out.Len()
		out.WriteString(kind)
		out.Write(body)
		out.Write(be.AppendUint32(nil, crc32.ChecksumIEEE(out.Bytes()[start:])))
	}
	out.WriteString(pngMagic)
	chunk("IHDR", append(be.AppendUint32(be.AppendUint32(nil, uint32(size.X)), uint32(size.Y)), 8, model, 0, 0, 0))
	chunk("IDAT", packed.Bytes())
	chunk("IEND", nil)
	return err
}

// dropAlpha fills dst with the RGB of the RGBA pixels in src.
func dropAlpha(dst, src []byte) {
	const low, high = 0xffffff, 0xffffff << 24
	le := binary.LittleEndian
	for ; len(dst) >= 14 && len(src) >= 16; dst, src = dst[12:], src[16:] {
		a, b := le.Uint64(src), le.Uint64(src[8:])
		le.PutUint64(dst, a&low|a>>8&high)
		le.PutUint64(dst[6:], b&low|b>>8&high)
	}
	for ; len(dst) > 0; dst, src = dst[3:], src[4:] {
		copy(dst[:3], src)
	}
}
