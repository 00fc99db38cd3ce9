package session

import (
	"bytes"
	"context"
	"fmt"
	"image"
	"image/jpeg"

	"gander/attach"
	"gander/store"
)

// Previews are cached at two sizes: for grids, and for the transcript.
const (
	thumbnailEdge = 320
	previewEdge   = 1024
)

// Preview returns the picture of an attachment part: an image, a PDF's first
// page, or the crop that a model looked at. It is at least maxEdge pixels long
// where the original and previewEdge allow.
func (c *Conversation) Preview(ctx context.Context, p store.Part, maxEdge int) (image.Image, error) {
	return c.engine.preview(ctx, c.History().Attachment(p.Attachment), c.files.held(p.Attachment), p, maxEdge)
}

// Preview is [Conversation.Preview] for a stored attachment of any conversation.
func (e *Engine) Preview(ctx context.Context, a store.Attachment, maxEdge int) (image.Image, error) {
	return e.preview(ctx, a, nil, store.Part{}, maxEdge)
}

func (e *Engine) preview(ctx context.Context, a store.Attachment, file *attach.File, p store.Part, maxEdge int) (image.Image, error) {
	edge := previewEdge
	if maxEdge <= thumbnailEdge {
		edge = thumbnailEdge
	}
	if p.Page == 0 && a.Info.Kind == attach.KindPDF {
		p.Page = 1
	}
	files, ref := e.opts.Store.Files(), a.Ref
	ref.Variant = fmt.Sprintf("p%d-%s", edge, payloadKey(p.Page, Form{Region: p.Region}))
	cacheable := a.Stored() && !a.Info.Locked
	if cacheable {
		if data, err := files.Load(ctx, ref); err == nil {
			if picture, err := jpeg.Decode(bytes.NewReader(data)); err == nil {
				return picture, nil
			}
		}
	}
	if file == nil {
		var err error
		if file, err = e.File(ctx, a); err != nil {
			return nil, err
		}
		defer file.Release()
	}
	picture, err := file.Pixels(ctx, p.Page, p.Region, edge)
	if err != nil || !cacheable {
		return picture, err
	}
	var encoded bytes.Buffer
	if jpeg.Encode(&encoded, picture, &jpeg.Options{Quality: 90}) == nil {
		_ = files.Save(ctx, ref, encoded.Bytes()) // without it, the preview is made again
	}
	return picture, nil
}
