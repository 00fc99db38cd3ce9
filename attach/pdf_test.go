package attach_test

import (
	"fmt"
	"image"
	"image/color"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"

	"gander/attach"
)

func TestPDF(t *testing.T) {
	ctx := t.Context()
	f := attached(t, makePDF("Lisbon", "first\npage", "", "third"))
	const first = "first\npage\n\nForm fields:\nTown: Lisbon"
	if info := f.Info(); info.Width != 400 || info.Height != 200 || !slices.Equal(info.PageText, []int{len(first), 0, 5}) {
		t.Errorf("got %+v", info)
	}
	f.Release()
	restored := attach.Restore("a.pdf", f.Bytes(), f.Info())
	defer restored.Release()
	if got := must(restored.PageText(ctx, 1)); got != first {
		t.Errorf("got %q", got)
	}

	page := shown(t, must(f.Page(ctx, 2, usual)))
	wantColour(t, page, 0.25, 0.75, red)
	wantColour(t, page, 0.75, 0.75, white)
	if got := page.Bounds().Size(); got != image.Pt(1568, 784) || got != f.Info().Tiles(usual)[0] {
		t.Errorf("the page is %v", got)
	}

	crop := shown(t, must(f.Crop(ctx, 2, attach.Region{0.4, 0.4, 0.6, 0.6}, attach.Spec{})))
	wantColour(t, crop, 0.45, 0.55, red)
	wantColour(t, crop, 0.55, 0.55, white)
	wantColour(t, crop, 0.45, 0.45, white)
	if got := crop.Bounds().Size(); got != image.Pt(2000, 1000) {
		t.Errorf("the crop is %v", got)
	}
	wantColour(t, must(f.Pixels(ctx, 2, attach.Region{0.1, 0.9, 0.10001, 0.90001}, 500)), 0, 0, red)

	field := attach.Region{0.57, 0.62, 0.95, 0.88}
	if meanError(t, must(f.Pixels(ctx, 1, field, 200)), must(f.Pixels(ctx, 2, field, 200))) < 3 {
		t.Error("the field's value is not drawn")
	}

	part := attached(t, must(f.Select(ctx, []int{3, 2})))
	if got := part.Info().PageText; !slices.Equal(got, []int{0, 5}) {
		t.Errorf("the selection has text %v", got)
	}

	_, err := f.Page(ctx, 4, usual)
	wantError(t, err, "sample: there is no page 4. Choose a page from 1 to 3")
	_, err = f.Crop(ctx, 0, attach.Region{}, usual)
	wantError(t, err, "no page 0")
}

// drawnPDF has one page, which can draw the image /I, and the group /G that
// holds it at a tenth of a page. The state /T multiplies at half strength.
func drawnPDF(content string) []byte {
	stream := func(keys, data string) string {
		return fmt.Sprintf("<<%s/Length %d>>\nstream\n%s\nendstream", keys, len(data), data)
	}
	const resources = "/Resources<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>/XObject<</I 5 0 R/G 6 0 R>>" +
		"/ExtGState<</T<</ca .5/BM/Multiply>>>>>>"
	return joinPDF([]string{
		"<</Type/Catalog/Pages 2 0 R>>",
		"<</Type/Pages/Kids[3 0 R]/Count 1>>",
		"<</Type/Page/Parent 2 0 R/MediaBox[0 0 600 800]/Contents 4 0 R" + resources + ">>",
		stream("", content),
		stream("/Subtype/Image/Width 2/Height 2/ColorSpace/DeviceGray/BitsPerComponent 8", "a0z9"),
		stream("/Subtype/Form/BBox[0 0 600 800]/Matrix[.1 0 0 .1 0 0]"+resources, "600 0 0 800 0 0 cm /I Do"),
	})
}

func TestATranslucentDrawingIsOnWhitePaper(t *testing.T) {
	page := must(attached(t, drawnPDF("/T gs 1 0 0 rg 0 0 300 800 re f /G Do")).Pixels(t.Context(), 1, attach.Region{}, 200))
	wantColour(t, page, 0.25, 0.5, color.RGBA{255, 128, 128, 255})
	wantColour(t, page, 0.75, 0.5, white)
	if !page.(*image.RGBA).Opaque() {
		t.Error("not opaque")
	}
}

func TestThinLinesStayFaintInAThumbnail(t *testing.T) {
	lines := strings.Repeat("0 0 m 600 0 l S 1 0 0 1 0 8 cm ", 100) // an eighth of the page
	page := must(attached(t, drawnPDF(lines)).Pixels(t.Context(), 1, attach.Region{}, 100))
	wantColour(t, page, 0.5, 0.5, color.RGBA{223, 223, 223, 255})
	if got := page.Bounds().Size(); got != image.Pt(75, 100) {
		t.Errorf("the thumbnail is %v", got)
	}
}

func TestPagesThatAreMostlyPicture(t *testing.T) {
	lines := func(mode, n int) string {
		return fmt.Sprintf(" BT /F 8 Tf 10 TL %d Tr 20 700 Td %s ET", mode, strings.Repeat("(Scanned with a telephone)'", n))
	}
	repeat := func(n int, step, shape string) string {
		return "q " + strings.Repeat(shape+" 1 0 0 1 "+step+" cm ", n) + "Q"
	}
	const scan, frame = "q 600 0 0 800 0 0 cm /I Do Q", "q .9 g 0 0 600 800 re f 20 20 560 760 re S 50 400 m 550 400 l S Q "
	stamp := lines(0, 1)
	for name, tc := range map[string]struct {
		content string
		scan    bool
	}{
		"stamped scan":        {scan + stamp, true},
		"long stamp":          {scan + lines(0, 10), true},
		"scan in strips":      {repeat(40, "0 20", "q 600 0 0 20 0 0 cm /I Do Q") + stamp, true},
		"scan in a group":     {"q 0 7 -7 0 600 0 cm /G Do Q" + stamp, true},
		"drawing":             {repeat(30, "0 20", "50 50 m 200 70 400 30 550 50 c S") + stamp, true},
		"failed OCR":          {scan + lines(3, 1), true},
		"OCR of a receipt":    {scan + lines(3, 6), false},
		"text on a picture":   {scan + lines(0, 40), false},
		"title":               {stamp, false},
		"title with a logo":   {frame + "q 1 0 0 1 250 600 cm /G Do Q" + stamp, false},
		"title, a drawn logo": {frame + repeat(30, "0 2", "50 50 m 60 70 80 30 99 50 c S") + stamp, false},
	} {
		f := attached(t, drawnPDF(tc.content))
		text := must(attach.Restore("a.pdf", f.Bytes(), f.Info()).PageText(t.Context(), 1))
		if f.Info().IsScan(1) != tc.scan || strings.Contains(text, "mostly a picture") != tc.scan ||
			!strings.HasSuffix(text, "telephone") || len(text) != f.Info().PageText[0] {
			t.Errorf("%s: got %+v and %.80q", name, f.Info(), text)
		}
	}
}

func TestPDFsAtOnceDoNotMix(t *testing.T) {
	var wg sync.WaitGroup
	for _, word := range []string{"one", "two", "three", "four"} {
		wg.Go(func() {
			f := must(attach.New(t.Context(), word, makePDF("", word), ""))
			defer f.Release()
			if got := must(f.PageText(t.Context(), 1)); got != word {
				t.Errorf("%s reads as %q", word, got)
			}
		})
	}
	wg.Wait()
}

func TestBadPDFs(t *testing.T) {
	_, err := attach.New(t.Context(), "a.pdf", makePDF("", make([]string, attach.MaxPages+1)...), "")
	wantError(t, err, "2001 pages is past the limit of 2000")
	_, err = attach.New(t.Context(), "a.pdf", []byte("%PDF-1.7\n"+strings.Repeat("noise ", 99)+"%%EOF"), "")
	wantError(t, err, "a.pdf: the PDF cannot be opened")
}

func TestPDFWorksWithoutACacheFolder(t *testing.T) {
	if testing.Short() {
		t.Skip("compiles PDFium")
	}
	attached(t, makePDF("", "a")).Release() // so that the next one starts a child
	for _, name := range []string{"XDG_CACHE_HOME", "HOME", "LocalAppData"} {
		t.Setenv(name, os.DevNull)
	}
	if got := must(attached(t, makePDF("", "hello")).PageText(t.Context(), 1)); got != "hello" {
		t.Errorf("got %q", got)
	}
}
