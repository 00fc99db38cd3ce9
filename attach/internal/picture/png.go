package picture

import (
	"bytes"
	"compress/zlib"
	"encoding/binary"
	"image/png"
	"io"
)

const (
	typePNG  = "image/png"
	pngMagic = "\x89PNG\r\n\x1a\n"
)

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

func readPNG(data []byte) (header, error) {
	h := header{lossless: true}
	if err := h.useCodec(data, png.DecodeConfig, png.Decode); err != nil {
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
		case kind == "cICP" && len(body) > 0:
			h.primaries = int(body[0])
		case kind == "acTL" && len(body) >= 4:
			h.animated = binary.BigEndian.Uint32(body) > 1
		}
	})
	return h, err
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
	const grey, rgb, palette = 0, 2, 3
	out := append(make([]byte, 0, len(data)), pngMagic...)
	depth, model := data[24], data[25]
	plain := depth <= 8 && (model == grey || model == rgb || model == palette)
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
