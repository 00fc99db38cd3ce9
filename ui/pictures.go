package ui

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gabriel-vasile/mimetype"

	"gander/attach"
	"gander/internal/desktop"
	"gander/providers"
	"gander/session"
	"gander/store"
	"gander/ui/composer"
	"gander/ui/draw"
	"gander/ui/transcript"
	"gander/ui/viewer"
)

// viewPictures opens the viewer on the draft's attachments, or else on the
// conversation's, starting from the selected message.
func (m *model) viewPictures() {
	c := m.chat
	selected, inMessage := c.view.Selected()
	if inMessage || len(c.composer.Items) == 0 {
		question, _ := c.conv.History().Message(selected.Turn)
		number := 0
		for ref := range session.References(slices.Concat(selected.Parts, question.Parts)) {
			number = cmp.Or(number, ref.Attachment)
		}
		m.viewAttachments(number)
		return
	}
	var items []viewer.Item
	index := 0
	for _, item := range c.composer.Items {
		if item == c.composer.Selected() {
			index = len(items)
		}
		if item.Picture.Load != nil {
			items = append(items, m.draftView(c, item))
		}
	}
	m.openViewer(items, index)
}

func (m *model) draftView(c *chat, item *composer.Item) viewer.Item {
	record := c.conv.History().Attachment(item.Number)
	record.Name, record.Info, record.Choices = item.Name, item.Info, item.Choices
	file := item.File
	view := m.viewerItem(c.conv.Engine(), item.Picture.Key, record, item.Path, func(ctx context.Context) (*attach.File, error) {
		if file != nil {
			return file, nil
		}
		return c.conv.File(ctx, record.Number)
	})
	// A region of a draft's picture takes its place, so that the rest of it is
	// not sent.
	attachRegion := view.Attach
	view.Attach = func(page int, r attach.Region) {
		m.detach(c, item)
		attachRegion(page, r)
	}
	return view
}

// viewAttachments opens the viewer on the conversation, at an attachment or
// else the last one.
func (m *model) viewAttachments(number int) {
	conv := m.chat.conv
	var items []viewer.Item
	index := -1
	for _, a := range conv.History().Attachments {
		held := conv.Held(a.Number)
		if held != nil {
			a.Name, a.Info = held.Name(), held.Info()
		}
		if a.Erased || !draw.Pictured(a.Info) || held == nil && !a.Stored() {
			continue
		}
		if a.Number <= number || number == 0 {
			index = len(items)
		}
		items = append(items, m.viewerItem(conv.Engine(), transcript.PictureKey(conv.ID(), a.Number), a, "",
			func(ctx context.Context) (*attach.File, error) { return conv.File(ctx, a.Number) }))
	}
	m.openViewer(items, index)
}

func (m *model) openViewer(items []viewer.Item, index int) {
	if len(items) == 0 {
		m.tell("There is no image or PDF to view")
		return
	}
	m.dialogs.Push(viewer.New(m.screen, items, max(0, min(index, len(items)-1))))
}

// viewerItem describes a file for the viewer. path is where it came from, if
// it is not stored.
func (m *model) viewerItem(engine *session.Engine, key string, a store.Attachment, path string, load func(context.Context) (*attach.File, error)) viewer.Item {
	return viewer.Item{
		Name: a.Name, Info: a.Info, Key: key, Load: load,
		Spec:   session.ImageSpec(m.chat.model, a.Info, providers.Detail(a.Detail)),
		Attach: func(page int, r attach.Region) { m.attachRegion(a, page, r, load) },
		Open: func() {
			m.change(func(ctx context.Context) error { return openOutside(ctx, engine.Store(), a, path) }, func() { m.tell("Opened " + a.Name) })
		},
		Save: func() { m.saveOriginal(a, load) },
	}
}

// openOutside shows a file in the system's viewer. That goes by extension, so
// a stored file is copied to a variant that has one, and is erased with it.
func openOutside(ctx context.Context, db *store.Store, a store.Attachment, path string) error {
	files, plain := db.Files().(attach.Locator)
	if plain && a.Stored() {
		data, err := db.Bytes(ctx, a)
		if err != nil {
			return err
		}
		a.Ref.Variant = strings.TrimPrefix(mimetype.Detect(data).Extension(), ".")
		if kind := attach.Sniff(data); kind != attach.KindImage && kind != attach.KindPDF || a.Ref.Variant == "" {
			return fmt.Errorf("%s is not an image or a PDF, so it was not opened. Press w to save it", a.Name)
		}
		if err := db.Files().Save(ctx, a.Ref, data); err != nil {
			return err
		}
		path = files.Path(a.Ref)
	}
	if path == "" {
		return errors.New("another program would need a plain copy on disk. Press w to save one where you choose")
	}
	return desktop.Open(path)
}

// attachRegion attaches a crop at the original's resolution. It is retained as
// its original is.
func (m *model) attachRegion(a store.Attachment, page int, r attach.Region, load func(context.Context) (*attach.File, error)) {
	for m.dialogs.Top() != nil {
		m.dialogs.Close(m.dialogs.Top())
	}
	name := "part of " + a.Name
	if page > 0 {
		name = fmt.Sprintf("page %d of %s", page, a.Name)
	}
	m.focus = inComposer
	m.load(composer.Item{Name: name}, func(ctx context.Context, _ string) (crop session.Attachment, err error) {
		crop.Retention = a.Retention
		file, err := load(ctx)
		if err != nil {
			return crop, err
		}
		pixels, err := file.Crop(ctx, page, r, attach.Spec{})
		if err == nil {
			crop.File, err = attach.New(ctx, name, pixels.Data, "")
		}
		return crop, err
	})
}

func (m *model) saveOriginal(a store.Attachment, load func(context.Context) (*attach.File, error)) {
	// The name is only a suggestion, and must not choose the folder.
	suggested := strings.TrimLeft(strings.NewReplacer("/", "-", `\`, "-").Replace(a.Name), ".~")
	m.prompt("Save as", "The original, with its metadata.", suggested, func(path string) error {
		m.writeFile(filepath.Clean(expandHome(strings.TrimSpace(path))), func(ctx context.Context, path string, overwrite bool) error {
			file, err := load(ctx)
			if err != nil {
				return err
			}
			if _, err := os.Lstat(path); err == nil && !overwrite {
				return os.ErrExist
			}
			return os.WriteFile(path, file.Bytes(), 0o600)
		}, false)
		return nil
	})
}
