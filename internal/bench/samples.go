//go:build linux

package main

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"image"
	"image/color"
	"image/jpeg"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/disintegration/imaging"

	"gander/internal/storetest"
	"gander/internal/testenv"
)

// The words that workloads look for on the screen.
const (
	question   = "What is this?"
	shortReply = "I see it."
	lastWord   = "Zugzwang" // ends a stream, and the latest conversation
	lastTitle  = "Quixotry" // of the latest conversation
)

// fixture returns the path of a file or folder, which build makes the first time.
func (b *bench) fixture(name string, build func(path string)) string {
	path := filepath.Join(b.fixtures, name)
	if _, err := os.Stat(path); err != nil {
		unfinished := filepath.Join(b.fixtures, "unfinished-"+name)
		check(os.RemoveAll(unfinished))
		build(unfinished)
		check(os.Rename(unfinished, path))
	}
	return path
}

func (b *bench) file(name string, content func() []byte) string {
	return b.fixture(name, func(path string) { check(os.WriteFile(path, content(), 0o600)) })
}

func corpus(name string) string { return filepath.Join(testenv.Root(), "..", "shared", "corpus", name) }

// scene is 12 MP of a real photo, or without the corpus, noise at every scale.
var scene = sync.OnceValue(func() *image.NRGBA {
	if photo, err := imaging.Open(corpus("jpeg/phone-12mp-gps.jpg")); err == nil {
		return imaging.Clone(photo)
	}
	random := rand.New(rand.NewPCG(1, 2))
	m := imaging.New(1, 1, color.Gray{Y: 128})
	for shift := 9; shift >= 0; shift-- {
		m = imaging.Resize(m, 4032>>shift, 3024>>shift, imaging.Linear)
		for i := range m.Pix {
			if spread := 6 + 3*shift; i%4 != 3 {
				m.Pix[i] = uint8(min(255, max(0, int(m.Pix[i])+random.IntN(2*spread+1)-spread)))
			}
		}
	}
	return m
})

// photo returns a 12 MP JPEG of 4.8 MB, rotated by EXIF, with a GPS position.
// Each number has other pixels, so that no cache takes one for another.
func (b *bench) photo(number int) string {
	const size = 4_800_000
	return b.file(fmt.Sprintf("photo%02d.jpg", number), func() []byte {
		patch := imaging.New(200, 200, color.NRGBA{R: 200, G: uint8(12 * number), A: 255})
		m := image.RGBA(*imaging.Paste(scene(), patch, image.Pt(150*number, 100)))
		var coded bytes.Buffer
		for quality := 97; coded.Len() == 0 || coded.Len() > size; quality-- {
			coded.Reset()
			check(jpeg.Encode(&coded, &m, &jpeg.Options{Quality: quality}))
		}
		// Phones, too, put data of their own after the image.
		file := slices.Concat(coded.Bytes()[:2], exif(), coded.Bytes()[2:])
		return append(file, make([]byte, max(0, size-len(file)))...)
	})
}

// preparePhotos makes the first photos, so that no clock runs while they are made.
func (b *bench) preparePhotos(count int) (paths []string) {
	for i := range count {
		paths = append(paths, b.photo(i))
	}
	return paths
}

// exif is an APP1 segment that says "turn right" and 51°30′ N, 0°7′ W.
func exif() []byte {
	type entry struct {
		Tag, Type    uint16
		Count, Value uint32
	}
	const ascii, short, long, rational = 2, 3, 4, 5
	const gps, degrees = 38, 92 // offsets
	tiff := pack(binary.LittleEndian, []byte("Exif\x00\x00II*\x00"), uint32(8),
		uint16(2), []entry{{0x112, short, 1, 6}, {0x8825, long, 1, gps}}, uint32(0),
		uint16(4), []entry{{1, ascii, 2, 'N'}, {2, rational, 3, degrees}, {3, ascii, 2, 'W'}, {4, rational, 3, degrees + 24}}, uint32(0),
		[]uint32{51, 1, 30, 1, 0, 1, 0, 1, 7, 1, 0, 1})
	return pack(binary.BigEndian, uint16(0xffe1), uint16(len(tiff)+2), tiff)
}

func pack(order binary.ByteOrder, values ...any) (data []byte) {
	for _, value := range values {
		data = must(binary.Append(data, order, value))
	}
	return data
}

// picture is the scene at a number of pixels, in the format of an extension.
func picture(extension string) func(*bench, int) string {
	return func(b *bench, pixels int) string {
		return b.fixture(fmt.Sprint("picture", pixels, extension), func(path string) {
			width := int(math.Sqrt(float64(pixels) * 4 / 3))
			check(imaging.Save(imaging.Resize(scene(), width, 0, imaging.Box), path))
		})
	}
}

// tone is a WAV file of some seconds.
func tone(b *bench, seconds int) string {
	return b.file(fmt.Sprint("tone", seconds, ".wav"), func() []byte {
		const rate = 16000
		samples := make([]int16, seconds*rate)
		for i := range samples {
			samples[i] = int16(8000 * math.Sin(float64(i)/6))
		}
		return pack(binary.LittleEndian, []byte("RIFF"), uint32(36+2*len(samples)), []byte("WAVEfmt "), uint32(16),
			[]uint16{1, 1}, []uint32{rate, 2 * rate}, []uint16{2, 16}, []byte("data"), uint32(2*len(samples)), samples)
	})
}

// words returns made-up words, the same ones for the same seed.
func words(seed, count int) string {
	random, list := rand.New(rand.NewPCG(uint64(seed), 0)), make([]string, count)
	for i := range list {
		list[i] = storetest.Word(random.IntN(2000))
	}
	return strings.Join(list, " ")
}

func notes(b *bench, size int) string {
	return b.file(fmt.Sprint("notes", size, ".md"), func() []byte { return []byte(markdown(size)) })
}

// book is a PDF with 40 lines of text on each page.
func book(b *bench, pages int) string {
	return b.file(fmt.Sprint("book", pages, ".pdf"), func() []byte {
		objects := []string{"<</Type/Catalog/Pages 2 0 R>>", "", "<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>"}
		var kids []string
		for page := range pages {
			text := []string{"BT /F 11 Tf 16 TL 72 740 Td"}
			for line := range 40 {
				text = append(text, "("+words(page*40+line, 12)+") '")
			}
			content := strings.Join(append(text, "ET"), "\n")
			objects = append(objects, fmt.Sprintf("<</Length %d>>\nstream\n%s\nendstream", len(content), content),
				fmt.Sprintf("<</Type/Page/Parent 2 0 R/MediaBox[0 0 612 792]/Resources<</Font<</F 3 0 R>>>>/Contents %d 0 R>>", len(objects)+1))
			kids = append(kids, fmt.Sprint(len(objects), " 0 R"))
		}
		objects[1] = fmt.Sprintf("<</Type/Pages/Count %d/Kids%v>>", pages, kids)
		file, xref := []byte("%PDF-1.4\n"), fmt.Appendf(nil, "xref\n0 %d\n0000000000 65535 f \n", len(objects)+1)
		for i, object := range objects {
			xref = fmt.Appendf(xref, "%010d 00000 n \n", len(file))
			file = fmt.Appendf(file, "%d 0 obj\n%s\nendobj\n", i+1, object)
		}
		return fmt.Appendf(file, "%strailer\n<</Size %d/Root 1 0 R>>\nstartxref\n%d\n%%%%EOF\n", xref, len(objects)+1, len(file))
	})
}

// markdown is about size bytes of what models write: headings, prose, lists,
// tables and short code.
func markdown(size int) string {
	var text []byte
	for n := 0; len(text) < size; n += 20 {
		text = fmt.Appendf(text, "## %s\n\n%s **%s** %s `%s` %s.\n\n- %s\n- *%s*\n\n%s.\n\n",
			words(n, 3), words(n+1, 25), words(n+2, 2), words(n+3, 20), words(n+4, 1), words(n+5, 15), words(n+6, 12), words(n+7, 9), words(n+8, 50))
		if n%60 == 0 {
			text = fmt.Appendf(text, "| Name | Use |\n| --- | --- |\n| %s | %s |\n| %s | %s |\n\n", words(n+9, 1), words(n+10, 6), words(n+11, 1), words(n+12, 6))
		} else {
			text = append(text, fence(n, 8)...)
		}
	}
	return string(text)
}

func fence(seed, lines int) string {
	text := []byte("```go\n")
	for n := seed; n < seed+lines/4; n++ {
		text = fmt.Appendf(text, "func %s(n int) error {\n\tn += %d // %s\n\treturn log(%q, n)\n}\n", words(n, 1), n, words(n+1, 2), words(n+2, 1))
	}
	return string(text) + "```\n\n"
}

func prose() string     { return markdown(40_000) }
func codeFence() string { return fence(0, 2000) }
