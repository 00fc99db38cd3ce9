package session

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"gander/attach"
	"gander/providers"
	"gander/store"
)

// payloadKey names one rendering of an attachment, in memory and in the store.
func payloadKey(number int, f Form) string {
	form, _ := json.Marshal(f) // numbers and strings always encode
	sum := sha256.Sum256(form)
	return fmt.Sprintf("%d-%x", number, sum[:8])
}

func payloadBytes(parts []providers.Part) int {
	total := 0
	for _, part := range parts {
		switch part := part.(type) {
		case providers.Text:
			total += len(part)
		case providers.Media:
			total += len(part.Data) + len(part.URL)
		}
	}
	return total
}

// A rendering makes what a model gets of one attachment.
type rendering struct {
	file     *attach.File
	record   store.Attachment
	form     Form
	progress func(done, total int)

	parts   []providers.Part
	reduced bool // an image was stepped down to fit the provider's ceiling
}

func (r *rendering) run(ctx context.Context) error {
	switch r.form.Method {
	case AsImage:
		tiles, err := r.file.Images(ctx, r.form.Spec)
		if len(tiles) > 1 {
			r.addText(fmt.Sprintf("(The next %d images are overlapping tiles of one long image, in order.)", len(tiles)))
		}
		for _, tile := range tiles {
			r.addImage(tile)
		}
		return err
	case AsCrop:
		page := 0
		if len(r.form.Pages) > 0 {
			page = r.form.Pages[0]
		}
		crop, err := r.file.Crop(ctx, page, r.form.Region, r.form.Spec)
		r.addImage(crop)
		return err
	case AsURL:
		r.parts = []providers.Part{providers.Media{Modality: providers.Image, MediaType: r.record.Info.MediaType, URL: r.record.URL, Detail: r.form.Detail}}
		return nil
	case AsText:
		text, err := r.file.Text(ctx)
		r.addText(r.opening() + strings.TrimRight(text, "\n") + "\n</file>")
		return err
	case AsPages:
		return r.addPages(ctx)
	default:
		return r.addWhole(ctx)
	}
}

func (r *rendering) opening() string { return fmt.Sprintf("<file name=%q>\n", nameForModel(r.record)) }

func (r *rendering) addText(text string) { r.parts = append(r.parts, providers.Text(text)) }

func (r *rendering) addImage(image attach.Rendition) {
	r.reduced = r.reduced || image.Reduced
	r.parts = append(r.parts, providers.Media{Modality: providers.Image, MediaType: image.MediaType, Data: image.Data, Detail: r.form.Detail})
}

func (r *rendering) addPages(ctx context.Context) error {
	var text strings.Builder
	text.WriteString(r.opening())
	for i, page := range r.form.Pages {
		r.progress(i, len(r.form.Pages))
		words, err := r.file.PageText(ctx, page)
		if err != nil {
			return fmt.Errorf("page %d: %w", page, err)
		}
		fmt.Fprintf(&text, "[page %d]\n%s\n", page, strings.TrimSpace(words))
		if _, pictured := slices.BinarySearch(r.form.ImagePages, page); !pictured {
			continue
		}
		image, err := r.file.Page(ctx, page, r.form.Spec)
		if err != nil {
			return fmt.Errorf("page %d: %w", page, err)
		}
		r.addText(text.String())
		r.addImage(image)
		text.Reset()
	}
	if len(r.form.Omitted) > 0 {
		fmt.Fprintf(&text, "[not included: %s]\n", pageList(r.form.Omitted))
	}
	r.addText(text.String() + "</file>")
	return nil
}

func (r *rendering) addWhole(ctx context.Context) (err error) {
	media := providers.Media{Modality: r.form.Modality, MediaType: r.record.Info.MediaType}
	if media.Modality != providers.Audio {
		media.Name = nameForModel(r.record)
	}
	if len(r.form.Pages) < r.record.Info.Pages() {
		media.Data, err = r.file.Select(ctx, r.form.Pages)
	} else {
		media.Data, err = r.file.Whole(ctx)
	}
	r.parts = []providers.Part{media}
	return err
}

// A cachedPart is a payload's part as the store keeps it.
type cachedPart struct {
	Text  string           `json:"text,omitempty"`
	Media *providers.Media `json:"media,omitempty"`
}

// cacheRef is where a payload is cached, if it is worth caching: it must be
// costly to make and be needed again. A locked PDF's pages are never written.
func cacheRef(a store.Attachment, f Form) (attach.Ref, bool) {
	ref := a.Ref
	ref.Variant = "r" + payloadKey(0, f)
	return ref, a.Stored() && a.Retention == Keep && !a.Info.Locked && (f.Method == AsImage || f.Method == AsPages)
}

func (e *Engine) loadPayload(ctx context.Context, a store.Attachment, f Form) []providers.Part {
	ref, ok := cacheRef(a, f)
	if !ok {
		return nil
	}
	var cached []cachedPart
	if data, err := e.opts.Store.Files().Load(ctx, ref); err != nil || json.Unmarshal(data, &cached) != nil {
		return nil
	}
	parts := make([]providers.Part, len(cached))
	for i, c := range cached {
		if parts[i] = providers.Text(c.Text); c.Media != nil {
			parts[i] = *c.Media
		}
	}
	return parts
}

func (e *Engine) savePayload(ctx context.Context, a store.Attachment, f Form, parts []providers.Part) {
	ref, ok := cacheRef(a, f)
	if !ok {
		return
	}
	cached := make([]cachedPart, len(parts))
	for i, part := range parts {
		switch part := part.(type) {
		case providers.Text:
			cached[i].Text = string(part)
		case providers.Media:
			cached[i].Media = &part
		}
	}
	if data, err := json.Marshal(cached); err == nil {
		_ = e.opts.Store.Files().Save(ctx, ref, data) // without it, the payload is made again
	}
}
