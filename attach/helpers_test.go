package attach_test

import (
	"archive/zip"
	"bytes"
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"image"
	"image/color"
	"image/draw"
	"image/jpeg"
	"image/png"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"gander/attach"
	"gander/internal/testenv"
)

var (
	usual = attach.Spec{MaxEdge: 1568, MaxBytes: 3_750_000}

	red, green  = color.NRGBA{220, 30, 30, 255}, color.NRGBA{30, 200, 30, 255}
	blue, white = color.NRGBA{30, 30, 220, 255}, color.NRGBA{255, 255, 255, 255}
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func attached(tb testing.TB, data []byte) *attach.File {
	tb.Helper()
	f, err := attach.New(tb.Context(), "some/folder/sample", data, "")
	if err != nil {
		tb.Fatal(err)
	}
	tb.Cleanup(f.Release)
	return f
}

func corpus(tb testing.TB, name string) []byte {
	tb.Helper()
	return must(attach.Read(testenv.Shared(tb, "corpus/"+name)))
}

// shown decodes a rendition, and checks what holds for every one.
func shown(tb testing.TB, r attach.Rendition) image.Image {
	tb.Helper()
	img, format, err := image.Decode(bytes.NewReader(r.Data))
	if err != nil {
		tb.Fatal(err)
	}
	if r.MediaType != "image/"+format || format != "png" && format != "jpeg" {
		tb.Errorf("a %s is labelled %s", format, r.MediaType)
	}
	if got := img.Bounds().Size(); got != image.Pt(r.Width, r.Height) {
		tb.Errorf("%v is labelled %d×%d", got, r.Width, r.Height)
	}
	if !img.(interface{ Opaque() bool }).Opaque() {
		tb.Error("not opaque")
	}
	for _, trace := range []string{"Exif\x00", "eXIf", "ICC_PROFILE", "iCCP", "tEXt", "iTXt", "ns.adobe.com", secret} {
		if bytes.Contains(r.Data, []byte(trace)) {
			tb.Errorf("still holds %q", trace)
		}
	}
	return img
}

func sent(tb testing.TB, data []byte, s attach.Spec) image.Image {
	tb.Helper()
	return shown(tb, must(attached(tb, data).Images(tb.Context(), s))[0])
}

func distance(a, b color.Color) float64 {
	r1, g1, b1, _ := a.RGBA()
	r2, g2, b2, _ := b.RGBA()
	gap := func(p, q uint32) float64 { return float64(max(p, q)-min(p, q)) / 257 }
	return (gap(r1, r2) + gap(g1, g2) + gap(b1, b2)) / 3
}

// meanError is out of 255.
func meanError(tb testing.TB, a, b image.Image) float64 {
	tb.Helper()
	size := a.Bounds().Size()
	if size != b.Bounds().Size() {
		tb.Fatalf("sizes differ: %v and %v", size, b.Bounds().Size())
	}
	sum := 0.0
	for y := range size.Y {
		for x := range size.X {
			sum += distance(a.At(x, y), b.At(x, y))
		}
	}
	return sum / float64(size.X*size.Y)
}

func wantColour(tb testing.TB, img image.Image, x, y float64, want color.Color) {
	tb.Helper()
	size := img.Bounds().Size()
	if got := img.At(int(x*float64(size.X)), int(y*float64(size.Y))); distance(got, want) > 8 {
		tb.Errorf("at %v, %v: got %v, want %v", x, y, color.NRGBAModel.Convert(got), want)
	}
}

func wantError(tb testing.TB, err error, words string) {
	tb.Helper()
	if err == nil || !strings.Contains(err.Error(), words) {
		tb.Errorf("got error %v, want one with %q", err, words)
	}
}

func paint(img draw.Image, r image.Rectangle, c color.Color) {
	draw.Draw(img, r, image.NewUniform(c), image.Point{}, draw.Src)
}

// quarters is red and green above blue and white.
func quarters(w, h int) *image.NRGBA {
	img := image.NewNRGBA(image.Rect(0, 0, w, h))
	paint(img, img.Rect, white)
	paint(img, image.Rect(0, 0, w/2, h/2), red)
	paint(img, image.Rect(w/2, 0, w, h/2), green)
	paint(img, image.Rect(0, h/2, w/2, h), blue)
	return img
}

func wantQuarters(tb testing.TB, img image.Image) {
	tb.Helper()
	wantColour(tb, img, 0.25, 0.25, red)
	wantColour(tb, img, 0.75, 0.25, green)
	wantColour(tb, img, 0.25, 0.75, blue)
	wantColour(tb, img, 0.75, 0.75, white)
}

// grainy has a photo's noise.
func grainy(w, h int) *image.NRGBA {
	img, rng := quarters(w, h), rand.New(rand.NewPCG(1, 2))
	for i := range img.Pix {
		if i%4 != 3 {
			img.Pix[i] -= byte(rng.IntN(24))
		}
	}
	return img
}

func asPNG(img image.Image) []byte {
	var b bytes.Buffer
	must(0, (&png.Encoder{CompressionLevel: png.BestSpeed}).Encode(&b, img))
	return b.Bytes()
}

func asJPEG(img image.Image) []byte {
	var b bytes.Buffer
	must(0, jpeg.Encode(&b, img, &jpeg.Options{Quality: 92}))
	return b.Bytes()
}

const secret = "taken at home"

// exifBlock holds an orientation, a position and the secret.
func exifBlock(orientation byte) []byte {
	return slices.Concat([]byte("MM\x00*\x00\x00\x00\x08\x00\x02"),
		[]byte{1, 0x12, 0, 3, 0, 0, 0, 1, 0, orientation, 0, 0},
		[]byte{0x88, 0x25, 0, 4, 0, 0, 0, 1, 0, 0, 0, 38}, make([]byte, 4),
		[]byte{0, 1, 0, 2, 0, 5, 0, 0, 0, 3, 0, 0, 0, 56}, make([]byte, 28), []byte(secret))
}

func withSegment(file []byte, marker byte, body []byte) []byte {
	return slices.Concat(file[:2], binary.BigEndian.AppendUint16([]byte{0xff, marker}, uint16(len(body)+2)), body, file[2:])
}

func pngChunk(kind string, body []byte) []byte {
	chunk := slices.Concat(binary.BigEndian.AppendUint32(nil, uint32(len(body))), []byte(kind), body)
	return binary.BigEndian.AppendUint32(chunk, crc32.ChecksumIEEE(chunk[4:]))
}

func withChunk(file []byte, kind string, body []byte) []byte {
	return slices.Concat(file[:33], pngChunk(kind, body), file[33:])
}

// makePDF makes 400×200 pages with a red bottom left quarter. An empty string
// gives a page with no text. The first page has a filled-in field if value is set.
func makePDF(value string, texts ...string) []byte {
	var kids, form, annots string
	for i := range texts {
		kids += fmt.Sprintf("%d 0 R ", 5+2*i)
	}
	if value != "" {
		form, annots = "/AcroForm<</Fields[4 0 R]/NeedAppearances true/DR<</Font<</F 3 0 R>>>>>>", "/Annots[4 0 R]"
	}
	objects := []string{
		"<</Type/Catalog/Pages 2 0 R" + form + ">>",
		fmt.Sprintf("<</Type/Pages/Kids[%s]/Count %d>>", kids, len(texts)),
		"<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>",
		"<</Type/Annot/Subtype/Widget/FT/Tx/F 4/T(Town)/V(" + value + ")/DA(/F 24 Tf 0 g)/Rect[220 20 390 80]>>",
	}
	for i, text := range texts {
		content := "0.863 0.118 0.118 rg 0 0 200 100 re f 0 g BT /F 14 Tf 16 TL 20 180 Td (" + strings.ReplaceAll(text, "\n", ")'(") + ")' ET"
		objects = append(objects,
			fmt.Sprintf("<</Type/Page/Parent 2 0 R/MediaBox[0 0 400 200]/Resources<</Font<</F 3 0 R>>>>/Contents %d 0 R%s>>", 6+2*i, annots),
			fmt.Sprintf("<</Length %d>>\nstream\n%s\nendstream", len(content), content))
		annots = ""
	}
	return joinPDF(objects)
}

// joinPDF numbers objects from 1, which must be the catalogue.
func joinPDF(objects []string) []byte {
	file := []byte("%PDF-1.4\n")
	table := fmt.Appendf(nil, "xref\n0 %d\n0000000000 65535 f \n", len(objects)+1)
	for i, object := range objects {
		table = fmt.Appendf(table, "%010d 00000 n \n", len(file))
		file = fmt.Appendf(file, "%d 0 obj\n%s\nendobj\n", i+1, object)
	}
	return fmt.Appendf(file, "%strailer\n<</Size %d/Root 1 0 R>>\nstartxref\n%d\n%%%%EOF\n", table, len(objects)+1, len(file))
}

func makeZip(namesAndContents ...string) []byte {
	var b bytes.Buffer
	w := zip.NewWriter(&b)
	for pair := range slices.Chunk(namesAndContents, 2) {
		must(must(w.Create(pair[0])).Write([]byte(pair[1])))
	}
	must(0, w.Close())
	return b.Bytes()
}
