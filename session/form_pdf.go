package session

import (
	"cmp"
	"fmt"
	"slices"

	"gander/attach"
	"gander/providers"
	"gander/store"
)

// PDFMode is how a PDF should be sent. Empty means auto.
type PDFMode string

// The PDF modes.
const (
	PDFAuto   PDFMode = "auto"
	PDFNative PDFMode = "native" // the file, to a model that reads PDFs
	PDFVision PDFMode = "vision" // an image of each page, with its text
	PDFText   PDFMode = "text"
)

// localPageImages is how many pages a local model gets as images by default.
// Each takes it seconds to read.
const localPageImages = 4

func (s *Scene) offerPDF(a store.Attachment, room cost) (offer, error) {
	pages := chosenPages(a)
	switch cmp.Or(PDFMode(a.PDFMode), s.Policy.PDF) {
	case PDFNative:
		return s.offerNativePDF(a, pages)
	case PDFVision:
		return s.offerPages(a, pages, pages), nil
	case PDFText:
		o := s.offerPages(a, pages, nil)
		if len(o.form.Pages) == 0 {
			return o, fmt.Errorf("%s has no text on the chosen pages. Use the PDF mode auto or vision", label(a))
		}
		return o, nil
	default:
		return s.offerAutoPDF(a, pages, room), nil
	}
}

func chosenPages(a store.Attachment) []int {
	var pages []int
	for _, page := range a.Pages {
		if page >= 1 && page <= a.Info.Pages() {
			pages = append(pages, page)
		}
	}
	if len(pages) > 0 {
		return pages
	}
	for page := range a.Info.Pages() {
		pages = append(pages, page+1)
	}
	return pages
}

func (s *Scene) offerNativePDF(a store.Attachment, pages []int) (offer, error) {
	text := 0
	for _, page := range pages {
		text += a.Info.PageText[page-1]
	}
	a.Info.Size = a.Info.Size * int64(len(pages)) / int64(max(1, a.Info.Pages()))
	o, err := s.offerWhole(a, providers.PDF, s.Model.PDFTokens(len(pages), text))
	o.form.Pages, o.cost.pages = pages, len(pages)
	if a.Info.Encrypted {
		err = fmt.Errorf("%s is encrypted, so a provider cannot open it. Use the PDF mode auto", label(a))
	}
	return o, err
}

func (s *Scene) offerAutoPDF(a store.Attachment, pages []int, room cost) offer {
	if s.Model.Takes(providers.PDF) {
		if o, err := s.offerNativePDF(a, pages); err == nil && o.cost.within(room) {
			return o
		}
	}
	text := s.offerPages(a, pages, nil)
	scans := slices.DeleteFunc(slices.Clone(pages), func(page int) bool { return !a.Info.IsScan(page) })
	onlyScans := len(scans) == len(pages)
	if !s.Model.Takes(providers.Image) {
		if onlyScans {
			return s.offerPages(a, pages, pages) // which is refused for want of vision
		}
		return text
	}
	why := "page images would not fit"
	if s.Model.Local && len(pages) > localPageImages {
		why = fmt.Sprintf("it has over %d pages and the model is local", localPageImages)
	} else if o := s.offerPages(a, pages, pages); o.cost.within(room) {
		return o
	}
	fit, total, each := 0, text.cost, s.pageCost(a)
	for fit < len(scans) && (total.plus(each).within(room) || fit == 0 && onlyScans) {
		fit, total = fit+1, total.plus(each)
	}
	o := s.offerPages(a, pages, scans[:fit])
	if !onlyScans {
		how := "sent as text"
		if fit > 0 {
			how += ", with images of " + pageList(scans[:fit])
		}
		o.notes = append([]string{how + ", as " + why}, o.notes...)
	}
	return o
}

// pageHeading is an allowance for the line that introduces each page.
const pageHeading = 16

func (s *Scene) pageCost(a store.Attachment) cost {
	form := s.imageForm(AsPages, a)
	total := sizedTextCost(pageHeading)
	for _, size := range a.Info.Tiles(form.Spec) {
		total = total.plus(s.imageCost(size, form))
	}
	return total
}

// offerPages sends the text of pages, and images of imagePages, which must be
// in the same order.
func (s *Scene) offerPages(a store.Attachment, pages, imagePages []int) offer {
	o := offer{form: Form{Method: AsPages}, cost: sizedTextCost(len(a.Name) + 64)}
	if len(imagePages) > 0 {
		o.form = s.imageForm(AsPages, a)
		o.form.ImagePages = imagePages
	}
	each := s.pageCost(a)
	var unseen []int
	for _, page := range pages {
		text := a.Info.PageText[page-1]
		pictured := len(imagePages) > 0 && imagePages[0] == page
		if pictured {
			imagePages, o.cost = imagePages[1:], o.cost.plus(each)
		}
		if text > 0 {
			o.cost = o.cost.plus(sizedTextCost(text + pageHeading))
		}
		if text > 0 && !pictured && a.Info.IsScan(page) {
			unseen = append(unseen, page)
		}
		if text > 0 || pictured {
			o.form.Pages = append(o.form.Pages, page)
		} else {
			o.form.Omitted = append(o.form.Omitted, page)
		}
	}
	if len(o.form.Omitted) > 0 {
		o.notes = []string{pageList(o.form.Omitted) + " left out (no text, and not sent as an image)"}
	}
	if len(unseen) > 0 {
		o.notes = append(o.notes, "most of "+pageList(unseen)+" left out (a picture with little text, and not sent as an image)")
	}
	return o
}

func pageList(pages []int) string {
	if len(pages) == 1 {
		return "page " + attach.FormatPages(pages)
	}
	return "pages " + attach.FormatPages(pages)
}
