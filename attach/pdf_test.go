package attach_test

import (
	"image"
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
