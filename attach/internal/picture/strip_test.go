package picture

import (
	"bytes"
	"image"
	"image/jpeg"
	"image/png"
	"net/http"
	"reflect"
	"slices"
	"testing"
)

// FuzzStripped checks that stripping leaves the pixels alone and nothing but
// the pixels. It also runs the other formats' header readers.
func FuzzStripped(f *testing.F) {
	var photo, drawing bytes.Buffer
	img := image.NewGray(image.Rect(0, 0, 9, 9))
	img.Pix[40] = 200
	if jpeg.Encode(&photo, img, nil) != nil || png.Encode(&drawing, img) != nil {
		f.Fatal("cannot make the seeds")
	}
	j, p := photo.Bytes(), drawing.Bytes()
	f.Add(slices.Concat(j[:2], []byte("\xff\xe1\x00\x22Exif\x00\x00MM\x00*\x00\x00\x00\x08\x00\x01\x01\x12\x00\x03\x00\x00\x00\x01\x00\x01\x00\x00\x00\x00\x00\x00"), j[2:], []byte("tail")))
	f.Add(slices.Concat(j[:len(j)-2], []byte("\xff\xfe\x00\x04hi"), j[len(j)-2:]))
	f.Add(slices.Concat(p, []byte("tail")))
	f.Add([]byte("GIF89a\x01\x00\x01\x00\x00\x00\x00!\xf9\x01a\x00,\x00\x00\x00\x00\x01\x00\x01\x00\x00\x02\x00;"))
	f.Add([]byte("RIFF\x16\x00\x00\x00WEBPVP8X\x0a\x00\x00\x00\x00\x00\x00\x00\x01\x00\x00\x01\x00\x00"))
	f.Add([]byte("\x00\x00\x00\x0cftypheic\x00\x00\x00\x3bmeta\x00\x00\x00\x00\x00\x00\x00\x0epitm\x00\x00\x00\x00\x00\x01" +
		"\x00\x00\x00\x21iinf\x00\x00\x00\x00\x00\x01\x00\x00\x00\x13infe\x02\x00\x00\x00\x00\x01\x00\x00hvc"))

	others := map[string]Format{"image/gif": GIF, "image/webp": WebP, "image/bmp": BMP, "application/octet-stream": HEIF}
	f.Fuzz(func(t *testing.T, data []byte) {
		mediaType := http.DetectContentType(data)
		if read := others[mediaType]; read != nil {
			_, _ = read(data)
		}
		if mediaType != typeJPEG && mediaType != typePNG {
			return
		}
		out, ok := Stripped(mediaType, data)
		if !ok {
			return
		}
		if again, ok := Stripped(mediaType, out); !ok || !bytes.Equal(again, out) {
			t.Fatal("stripping again changes it")
		}
		size := 0
		if mediaType == typeJPEG {
			size = 4
			_ = walkJPEG(out, func(s segment) {
				if s.marker < 0xe0 {
					size += len(s.raw)
				}
			})
		} else {
			size = len(pngMagic)
			_ = walkPNG(out, func(kind string, _, raw []byte) {
				if kind[0] <= 'Z' {
					size += len(raw)
				}
			})
		}
		if size != len(out) {
			t.Fatalf("%d bytes are not pixels", len(out)-size)
		}

		if c, _, err := image.DecodeConfig(bytes.NewReader(data)); err != nil || c.Width*c.Height > 1<<16 {
			return
		}
		before, _, err := image.Decode(bytes.NewReader(data))
		if err != nil {
			return
		}
		if after, _, err := image.Decode(bytes.NewReader(out)); err != nil || !reflect.DeepEqual(before, after) {
			t.Fatalf("the pixels changed (%v)", err)
		}
	})
}
