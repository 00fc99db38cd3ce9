package attach

import (
	"context"
	"errors"
	"fmt"
	"image"
	"math"

	"gander/attach/internal/pdf"
	"gander/attach/internal/picture"
)

// ErrPassword matches the error for a locked PDF whose password is missing or
// wrong. A restored File has no password: make it again with [New].
var ErrPassword = pdf.ErrPassword

var errNotPDF = errors.New("not a PDF, so it has no pages")

// maxZoomEdge bounds the size in pixels of a page that a small region is cut from.
const maxZoomEdge = 100_000

type pageKey struct {
	page int
	spec Spec
}

func (f *File) checkPDF(ctx context.Context) error {
	summary, err := f.pdf.Open(ctx)
	if err != nil {
		return err
	}
	if summary.Pages > MaxPages {
		return fmt.Errorf("%d pages is past the limit of %d. Split the PDF and attach a part", summary.Pages, MaxPages)
	}
	first, err := f.pdf.Size(ctx, 1)
	if err != nil {
		return err
	}
	f.info.Width, f.info.Height = int(math.Round(first.Width)), int(math.Round(first.Height))
	f.info.Encrypted, f.info.Locked = summary.Encrypted, summary.Locked

	pages := make([]int, summary.Pages)
	for i := range pages {
		pages[i] = i + 1
	}
	texts, err := f.pdf.Text(ctx, pages...)
	for i, found := range texts {
		if found.Scan && found.Text != "" {
			f.info.Pictured = append(f.info.Pictured, pages[i])
		}
		text := labelled(found)
		f.info.PageText = append(f.info.PageText, len(text))
		f.pageTexts.put(pages[i], text)
	}
	return err
}

// labelled keeps a model from taking a stamp for all that a page says.
func labelled(page pdf.PageText) string {
	if page.Scan && page.Text != "" {
		return "[this page is mostly a picture; its only text follows]\n" + page.Text
	}
	return page.Text
}

func (f *File) checkPages(pages ...int) error {
	if f.info.Kind != KindPDF {
		return errNotPDF
	}
	if len(pages) == 0 {
		return errNoPages
	}
	for _, page := range pages {
		if err := checkPage(page, f.info.Pages()); err != nil {
			return err
		}
	}
	return nil
}

// Page is the image of a PDF's page, counted from 1. It fills s, or is 2000
// pixels long if s sets no size. It is remembered like [File.Images].
func (f *File) Page(ctx context.Context, page int, s Spec) (Rendition, error) {
	r, err := f.pages.get(ctx, pageKey{page, s}, func(ctx context.Context) (Rendition, error) {
		if err := f.checkPages(page); err != nil {
			return Rendition{}, err
		}
		return f.cutPage(ctx, page, whole, s)
	})
	return r, f.explain(err)
}

func (f *File) cutPage(ctx context.Context, page int, r Region, s Spec) (Rendition, error) {
	img, err := f.drawPage(ctx, page, r, s)
	if err != nil {
		return Rendition{}, err
	}
	pic := picture.FromPixels(img)
	return encode(ctx, pic, img.Rect, s, pic.Drawn)
}

// showPage is drawPage, but draws a thumbnail large and shrinks it: PDFium makes
// no line thinner than a pixel, which turns a small drawing into a blot.
func (f *File) showPage(ctx context.Context, page int, r Region, s Spec) (*image.RGBA, error) {
	const leastEdge = 800
	if s.MaxEdge <= 0 || s.MaxEdge > leastEdge/2 {
		return f.drawPage(ctx, page, r, s)
	}
	img, err := f.drawPage(ctx, page, r, Spec{MaxEdge: leastEdge})
	if err != nil {
		return nil, err
	}
	return picture.FromPixels(img).Pixels(img.Rect, s.fit(img.Rect.Size())), nil
}

func (f *File) drawPage(ctx context.Context, page int, r Region, s Spec) (*image.RGBA, error) {
	exact, err := f.pdf.Size(ctx, page)
	if err != nil {
		return nil, err
	}
	// Whole points, as in Info, so that Tiles gives the same size.
	w, h := math.Round(exact.Width), math.Round(exact.Height)
	across, down := r[2]-r[0], r[3]-r[1]
	size := s.fill(w*across, h*down)
	scaled := image.Pt(int(math.Round(float64(size.X)/across)), int(math.Round(float64(size.Y)/down)))
	if max(scaled.X, scaled.Y) > maxZoomEdge {
		scaled = Spec{}.scaled(w, h, maxZoomEdge/max(w, h))
		size = s.fit(r.within(scaled).Size())
	}
	corner := r.within(scaled).Min
	return f.pdf.Render(ctx, page, scaled, image.Rectangle{corner, corner.Add(size)})
}

// PageText is the text of a PDF's page, counted from 1, with LF line ends and
// followed by the values of its form fields. It is remembered.
func (f *File) PageText(ctx context.Context, page int) (string, error) {
	text, err := f.pageTexts.get(ctx, page, func(ctx context.Context) (string, error) {
		if err := f.checkPages(page); err != nil {
			return "", err
		}
		texts, err := f.pdf.Text(ctx, page)
		if err != nil {
			return "", err
		}
		return labelled(texts[0]), nil
	})
	return text, f.explain(err)
}

// Select makes a PDF of only the given pages, in the document's order, for
// models that read PDFs. It is never encrypted, its photos have no metadata,
// and it is remembered.
func (f *File) Select(ctx context.Context, pages []int) ([]byte, error) {
	pages = sortedSet(pages)
	data, err := f.selections.get(ctx, FormatPages(pages), func(ctx context.Context) ([]byte, error) {
		if err := f.checkPages(pages...); err != nil {
			return nil, err
		}
		data, err := f.pdf.Select(ctx, pages)
		picture.BlankInPDF(data)
		return data, err
	})
	return data, f.explain(err)
}
