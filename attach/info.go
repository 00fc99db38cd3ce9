package attach

import (
	"slices"
	"time"
)

// Kind is what a file offers a model. Many formats share one, so code that goes
// by Kind needs no change for a new format.
type Kind string

// The kinds of attachment.
const (
	KindImage  Kind = "image"  // pixels: see [File.Images]
	KindPDF    Kind = "pdf"    // pages: see [File.Page], [File.PageText] and [File.Select]
	KindText   Kind = "text"   // text, which is all that it holds: see [File.Text]
	KindOffice Kind = "office" // text, taken out of a document such as docx: see [File.Text]
	KindAudio  Kind = "audio"  // the whole file, to a model that takes audio
	KindFile   Kind = "file"   // the whole file, unread, to a provider that takes files
)

// Info is what checking a file found. It is enough to plan a prompt and lay
// out a preview without the file's bytes.
type Info struct {
	Kind      Kind   `json:"kind"`
	MediaType string `json:"media_type,omitempty"`
	Size      int64  `json:"size,omitempty"`

	// Width and Height are the upright size in pixels of an image, or the
	// size in points of a PDF's first page.
	Width  int `json:"width,omitempty"`
	Height int `json:"height,omitempty"`
	// Lossless marks a screenshot or diagram, which is sent as PNG.
	Lossless bool `json:"lossless,omitempty"`
	Animated bool `json:"animated,omitempty"`
	GPS      bool `json:"gps,omitempty"`
	// MorePages marks a TIFF that has pages after the one that is sent.
	MorePages bool `json:"more_pages,omitempty"`

	// PageText has one entry for each page of a PDF: the bytes of text on it.
	// Zero means that only an image of the page can show what it holds.
	PageText []int `json:"page_text,omitempty"`
	// Pictured lists in order the pages that have a little text, such as a
	// stamp or caption, and are otherwise a picture or drawing.
	Pictured []int `json:"pictured,omitempty"`
	// Encrypted marks a PDF that providers cannot read themselves, and Locked
	// one that also needs a password to open.
	Encrypted bool `json:"encrypted,omitempty"`
	Locked    bool `json:"locked,omitempty"`

	// TextSize is the length in bytes of a text or office file's text.
	TextSize int           `json:"text_size,omitempty"`
	Duration time.Duration `json:"duration,omitempty"`
	// Artwork marks an office file with pictures, charts or embedded files.
	Artwork bool `json:"artwork,omitempty"`
	// Hidden marks one with hidden text, sheets, rows or columns.
	Hidden bool `json:"hidden,omitempty"`
}

// Pages is the length of a PDF, and zero for other kinds.
func (i Info) Pages() int { return len(i.PageText) }

// IsScan reports whether it takes an image to show what a PDF's page holds.
func (i Info) IsScan(page int) bool {
	_, pictured := slices.BinarySearch(i.Pictured, page)
	return pictured || i.PageText[page-1] == 0
}

// Notes lists what the user should be told about how the file is sent.
func (i Info) Notes() []string {
	var notes []string
	if i.Animated {
		notes = append(notes, "only the first frame of the animation is sent")
	}
	if i.MorePages {
		notes = append(notes, "only the first page of the TIFF is sent; save it as a PDF to send them all")
	}
	if i.Artwork {
		notes = append(notes, "its pictures and charts are left out; export it as a PDF to send them")
	}
	if i.Hidden {
		notes = append(notes, "its hidden text, sheets, rows or columns are left out; unhide them, or clear the filter, to send them")
	}
	return notes
}

// Region is a part of an upright image or page, as fractions of its size:
// left, top, right, bottom. The zero Region is the whole.
type Region [4]float64

// Spec is what a model can use. A zero field sets no limit.
type Spec struct {
	MaxEdge   int // pixels on the longer side
	MaxPixels int // width times height
	MaxBytes  int // of one encoded image
}

// Rendition is an image as a model gets it: an upright, opaque sRGB JPEG or
// PNG with no metadata.
type Rendition struct {
	MediaType     string
	Data          []byte
	Width, Height int
	// Reduced reports that the image was made smaller than the Spec's pixel
	// limits allow, to get under its MaxBytes.
	Reduced bool
}
