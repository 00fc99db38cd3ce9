package session

import (
	"cmp"
	"fmt"
	"image"

	"github.com/dustin/go-humanize"

	"gander/attach"
	"gander/providers"
	"gander/store"
)

// Method is the shape in which an attachment reaches a model.
type Method string

// The methods.
const (
	AsImage  Method = "image"  // one image, or the tiles of a long one
	AsCrop   Method = "crop"   // a region that the model asked to see
	AsURL    Method = "url"    // for the provider to fetch
	AsText   Method = "text"   // its text
	AsPages  Method = "pages"  // a PDF's text, page by page, with or without page images
	AsNative Method = "native" // the file itself
)

// Form says how an attachment is sent. Two equal Forms of one attachment give
// the same bytes.
type Form struct {
	Method   Method
	Modality providers.Modality `json:",omitempty"` // that the model needs; empty for text
	Spec     attach.Spec        `json:",omitzero"`
	Detail   providers.Detail   `json:",omitempty"`
	// Pages are the PDF pages that are sent, ImagePages those among them that
	// go as images too, and Omitted the chosen ones that cannot be sent.
	Pages, ImagePages, Omitted []int
	Region                     attach.Region `json:",omitzero"`
}

const (
	// usualEdge is as many pixels as most models make use of. Text in
	// screenshots gains from more, so they get the model's full limit.
	usualEdge   = 1568
	lowEdge     = 512
	unknownEdge = 2000
)

// ImageSpec is the size at which a model gets an image or a PDF's page.
func ImageSpec(m providers.Model, info attach.Info, detail providers.Detail) attach.Spec {
	edge := cmp.Or(m.Limits.ImageEdge, unknownEdge)
	switch {
	case detail == providers.DetailLow:
		edge = min(edge, lowEdge)
	case detail != providers.DetailHigh && !info.Lossless:
		edge = min(edge, usualEdge)
	}
	return attach.Spec{MaxEdge: edge, MaxPixels: m.Limits.ImagePixels, MaxBytes: m.Limits.ImageBytes}
}

// An offer is a way to send an attachment, with what it costs and what the
// user should know about it.
type offer struct {
	form  Form
	cost  cost
	notes []string
}

// offer decides how the part's attachment would be sent, by what its kind
// offers and never by its format. room is what a PDF may use when it has a
// choice of forms.
func (s *Scene) offer(a store.Attachment, p store.Part, current bool, room cost) (offer, error) {
	var (
		o   offer
		err error
	)
	switch kind := a.Info.Kind; {
	case IsLook(p):
		o = s.offerCrop(a, p)
	case kind == attach.KindImage:
		o = s.offerImage(a, current)
	case kind == attach.KindPDF:
		o, err = s.offerPDF(a, room)
	case kind == attach.KindAudio:
		o, err = s.offerWhole(a, providers.Audio, s.Model.AudioTokens(a.Info.Duration))
	case kind == attach.KindFile:
		o, err = s.offerWhole(a, providers.File, s.Model.FileTokens())
	default:
		o = offerText(a)
	}
	if o.form.Modality != "" && !s.Model.Takes(o.form.Modality) {
		return offer{}, &UnsupportedError{Model: s.Model.ID(), Name: label(a), Modality: o.form.Modality}
	}
	if len(s.Measured) > 0 {
		o.cost.bytes = cmp.Or(s.Measured[payloadKey(a.Number, o.form)], o.cost.bytes)
	}
	return o, err
}

func offerText(a store.Attachment) offer {
	return offer{form: Form{Method: AsText}, cost: sizedTextCost(a.Info.TextSize + len(a.Name) + 32), notes: a.Info.Notes()}
}

func (s *Scene) imageForm(method Method, a store.Attachment) Form {
	detail := cmp.Or(providers.Detail(a.Detail), s.Policy.Detail)
	return Form{Method: method, Modality: providers.Image, Spec: ImageSpec(s.Model, a.Info, detail), Detail: detail}
}

// imageCost guesses the bytes; Scene.Measured corrects the guess.
func (s *Scene) imageCost(size image.Point, f Form) cost {
	return cost{tokens: s.Model.ImageTokens(size.X, size.Y, f.Detail), bytes: size.X * size.Y / 6, images: 1}
}

func (s *Scene) offerImage(a store.Attachment, current bool) offer {
	o := offer{form: s.imageForm(AsImage, a), notes: a.Info.Notes()}
	tiles := a.Info.Tiles(o.form.Spec)
	for _, tile := range tiles {
		o.cost = o.cost.plus(s.imageCost(tile, o.form))
	}
	switch {
	case len(tiles) > 1:
		o.notes = append(o.notes, fmt.Sprintf("sent as %d tiles, so that it stays readable", len(tiles)))
	case a.URL != "" && s.Model.URLs && current: // later, the link may be dead
		o.form.Method, o.cost.bytes = AsURL, len(a.URL)
	}
	return o
}

func (s *Scene) offerCrop(a store.Attachment, p store.Part) offer {
	a.Detail = string(providers.DetailAuto) // a closer look at low detail would defeat itself
	o := offer{form: s.imageForm(AsCrop, a)}
	o.form.Region = p.Region
	if p.Page > 0 {
		o.form.Pages = []int{p.Page}
	}
	o.cost = s.imageCost(image.Pt(o.form.Spec.MaxEdge, o.form.Spec.MaxEdge*3/4), o.form)
	return o
}

func (s *Scene) offerWhole(a store.Attachment, modality providers.Modality, tokens int) (offer, error) {
	o := offer{form: Form{Method: AsNative, Modality: modality}, cost: cost{tokens: tokens, bytes: int(a.Info.Size)}}
	if limit := s.Model.Limits.FileBytes; limit > 0 && o.cost.bytes > limit {
		return o, fmt.Errorf("%w: %s is %s, and %s takes %s a file. Attach a smaller one",
			ErrTooLarge, label(a), byteCount(o.cost.bytes), s.Model.ID(), byteCount(limit))
	}
	return o, nil
}

func byteCount(n int) string { return humanize.Bytes(uint64(n)) }
