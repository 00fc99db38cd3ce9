package ui

import (
	"context"
	"fmt"
	"image"
	"slices"

	"gander/attach"
	"gander/session"
	"gander/store"
	"gander/ui/composer"
	"gander/ui/dialog"
	"gander/ui/draw"
	"gander/ui/gallery"
	"gander/ui/graphics"
	"gander/ui/transcript"
	"gander/ui/viewer"
)

func (m *model) openGallery(arg string) error {
	c := m.chat
	engine := c.conv.Engine()
	g := &gallery.Gallery{Screen: m.screen, Filter: dialog.Field{Placeholder: "Filter by description or name"}}
	g.All = arg != "" || !slices.ContainsFunc(c.conv.History().Attachments, func(a store.Attachment) bool {
		return a.Stored() && a.Info.Kind == attach.KindImage
	})
	g.Filter.Set(arg)
	g.Query = m.galleryQuery(g, engine.Store(), c.conv.ID())
	g.Thumbnail = func(p store.Picture) graphics.Source {
		return graphics.Source{Key: transcript.PictureKey(p.Session, p.Number) + "gallery", Load: func(ctx context.Context, maxEdge int) (image.Image, error) {
			return engine.Preview(ctx, p.Attachment, maxEdge)
		}}
	}
	g.Jump = func(p store.Picture) { m.jump(engine, p.Session, p.Message, "") }
	g.Erase = func(p store.Picture) { m.confirmErase(engine, p.Session, p.Attachment, g.Query) }
	g.Attach = func(p store.Picture) {
		if p.Session == c.conv.ID() {
			m.fail(m.showAgain(fmt.Sprint(p.Number)))
			return
		}
		m.load(composer.Item{Name: p.Name}, func(ctx context.Context, _ string) (a session.Attachment, err error) {
			a.Description = p.Description
			a.File, err = engine.File(ctx, p.Attachment)
			return a, err
		})
	}
	g.Zoom = func(index int) {
		items := make([]viewer.Item, len(g.Pictures))
		for i, p := range g.Pictures {
			items[i] = m.viewerItem(engine, transcript.PictureKey(p.Session, p.Number), p.Attachment, "",
				func(ctx context.Context) (*attach.File, error) { return engine.File(ctx, p.Attachment) })
		}
		m.openViewer(items, index)
	}
	g.Query()
	m.dialogs.Push(g)
	return nil
}

// galleryQuery looks up a screenful first, then the rest, then the disk use.
func (m *model) galleryQuery(g *gallery.Gallery, db *store.Store, conversation string) func() {
	const screenful = 64
	var looking latest
	var query func(limit int)
	query = func(limit int) {
		scope, filter := conversation, g.Filter.Value()
		if g.All {
			scope = ""
		}
		looking.replace(fetch(m, func(ctx context.Context) ([]store.Picture, error) { return db.Pictures(ctx, scope, filter, limit) }, func(found []store.Picture) {
			if g.Pictures = append([]store.Picture{}, found...); limit > 0 && len(found) == limit {
				query(0)
				return
			}
			looking.replace(fetch(m, func(ctx context.Context) (int64, error) {
				_, bytes, err := db.DiskUse(ctx, scope)
				return bytes, err
			}, func(bytes int64) { g.DiskUse = draw.Bytes(bytes) + " on disk" }))
		}))
	}
	return func() {
		if len(g.Pictures) > screenful && g.Filter.Value() == "" { // keep the place
			query(0)
		} else {
			query(screenful)
		}
	}
}
