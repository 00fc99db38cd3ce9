package ui

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"image"
	"path/filepath"
	"slices"
	"strings"

	"gander/attach"
	"gander/attach/drop"
	"gander/session"
	"gander/store"
	"gander/ui/composer"
	"gander/ui/draw"
	"gander/ui/graphics"
	"gander/ui/transcript"
)

// filePicture previews a file that is only in memory.
func filePicture(prefix string, f *attach.File) graphics.Source {
	return graphics.Source{
		Key: prefix + store.NewID(),
		Load: func(ctx context.Context, maxEdge int) (image.Image, error) {
			return f.Pixels(ctx, min(1, f.Info().Pages()), attach.Region{}, maxEdge)
		},
	}
}

// newItem makes the composer's card for an attachment.
func (c *chat) newItem(a session.Attachment) *composer.Item {
	item := new(composer.Item)
	c.fill(item, a)
	return item
}

func (c *chat) fill(item *composer.Item, a session.Attachment) {
	if a.File == nil && a.Retention == store.Never {
		a.File = c.conv.Held(a.Number)
	}
	if a.File != nil {
		item.Name, item.Info, item.Picture = a.File.Name(), a.File.Info(), filePicture("draft/", a.File)
	} else {
		record := c.conv.History().Attachment(a.Number)
		item.Name, item.Info = cmp.Or(record.Name, session.Marker(record)), record.Info
		item.Picture = transcript.Picture(c.conv, store.Part{Attachment: a.Number})
	}
	if !draw.Pictured(item.Info) || item.Info.Size == 0 {
		item.Picture.Load = nil
	}
	// What the user chose while the file was being read stands.
	a.Retention = cmp.Or(item.Retention, a.Retention, c.conv.Retention(item.Info.Kind))
	a.Description = cmp.Or(item.Description, a.Description)
	item.Attachment = a
}

// drafted reports whether the draft shows an attachment of the conversation again.
func (c *chat) drafted(number int) bool {
	return slices.ContainsFunc(c.composer.Items, func(item *composer.Item) bool { return item.Number == number })
}

func (m *model) attachPaths(paths []drop.Path) {
	for _, p := range paths {
		m.attachSource(p.File, p.Typed)
	}
}

// attachSource attaches a path or a URL. typed is the text that it came from.
func (m *model) attachSource(source, typed string) {
	c := m.chat
	if slices.ContainsFunc(c.composer.Items, func(item *composer.Item) bool { return item.Path == source }) {
		m.tell(filepath.Base(source) + " is attached already")
		return
	}
	m.load(composer.Item{Name: filepath.Base(source), Path: source, Typed: cmp.Or(typed, source)},
		func(ctx context.Context, password string) (session.Attachment, error) {
			return c.conv.Engine().Attach(ctx, source, password)
		})
}

func (m *model) attachBytes(name string, data []byte) {
	m.attachFrom(name, func(context.Context) ([]byte, error) { return data, nil })
}

// attachFrom attaches the bytes that read makes.
func (m *model) attachFrom(name string, read func(context.Context) ([]byte, error)) {
	m.load(composer.Item{Name: name}, func(ctx context.Context, password string) (a session.Attachment, err error) {
		data, err := read(ctx)
		if err == nil {
			a.File, err = attach.New(ctx, name, data, password)
		}
		return a, err
	})
}

type loader func(ctx context.Context, password string) (session.Attachment, error)

// load shows a card at once, and reads and checks its file in the background.
func (m *model) load(card composer.Item, read loader) { m.loadWith(card, read, "") }

func (m *model) loadWith(card composer.Item, read loader, password string) {
	item := new(card)
	m.chat.composer.Add(item)
	item.Cancel = m.tasks.spawn(func(ctx context.Context) func() {
		a, err := read(ctx, password)
		return func() {
			c := m.owner(item)
			if item.Cancel = nil; c == nil {
				return
			}
			if err == nil {
				c.fill(item, a)
				m.attachmentsChanged(c)
				return
			}
			// A message that was waiting for this file must not go without it.
			c.returnQueued()
			c.composer.Remove(item)
			if errors.Is(err, attach.ErrPassword) && c == m.chat {
				m.askPassword(card, read, password != "")
			} else {
				m.fail(err)
			}
			m.retire(c)
		}
	})
}

// owner is the conversation whose draft or queue holds an item.
func (m *model) owner(item *composer.Item) *chat {
	for _, c := range append(m.awayChats(), m.chat) {
		for _, d := range append([]composer.Draft{{Items: c.composer.Items}}, c.queued...) {
			if slices.Contains(d.Items, item) {
				return c
			}
		}
	}
	return nil
}

func (m *model) askPassword(card composer.Item, read loader, again bool) {
	text := "The password is used to open it now, and is never stored."
	if again {
		text = "That password is wrong. Try again."
	}
	m.prompt("Password for "+card.Name, text, "", func(password string) error {
		m.loadWith(card, read, password)
		return nil
	}).Field.Secret = true
}

// foldedText makes an attachment of text that is too long for the composer.
func (c *chat) foldedText(text string) *composer.Item {
	text = strings.ToValidUTF8(text, "\uFFFD")
	info := attach.Info{Kind: attach.KindText, MediaType: "text/plain", Size: int64(len(text)), TextSize: len(text)}
	name := fmt.Sprintf("pasted text, %s", draw.Count(strings.Count(strings.TrimRight(text, "\n"), "\n")+1, "line"))
	item := c.newItem(session.Attachment{File: attach.Restore(name, []byte(text), info)})
	if composer.Fits(text) {
		item.Typed = text
	}
	return item
}

func (m *model) foldText(text string) {
	if len(text) > maxPaste {
		m.fail(pasteTooLong())
		return
	}
	m.chat.composer.Add(m.chat.foldedText(text))
	m.attachmentsChanged(m.chat)
}

// attachmentsChanged prepares the draft's files for the model, so that Enter
// has only to send them, and says now what would stop it.
func (m *model) attachmentsChanged(c *chat) {
	m.sendQueued(c)
	m.retire(c)
	m.replan(c)
	m.dismiss(c.refusal)
	in := c.composer.Draft().Input()
	if c != m.chat || c.model.Name == "" || len(in.Attachments) == 0 {
		return
	}
	items := c.composer.Items
	setProgress := func(name string, fraction float64) {
		for _, item := range items {
			if name == "" || item.Name == name {
				item.Progress = fraction
			}
		}
	}
	// An earlier Prepare is left running: this one shares its work.
	earlier := c.preparing.cancel
	cancel := m.tasks.spawn(func(ctx context.Context) func() {
		plan, err := c.conv.Prepare(ctx, in, func(name string, done, total int) {
			if done%max(1, total/50) == 0 {
				m.tasks.post(func() { setProgress(name, float64(done+1)/float64(total)) })
			}
		})
		return func() {
			setProgress("", 0)
			if current := c.composer.Draft().Input(); c == m.chat && sameAttachments(in, current) {
				m.prepared(c, plan, err)
			}
		}
	})
	c.preparing.cancel = func() {
		if cancel(); earlier != nil {
			earlier()
		}
	}
}

func sameAttachments(a, b session.Input) bool {
	return slices.EqualFunc(a.Attachments, b.Attachments, func(x, y session.Attachment) bool {
		return x.File == y.File && x.Number == y.Number && x.PDFMode == y.PDFMode && slices.Equal(x.Pages, y.Pages)
	})
}

func (m *model) prepared(c *chat, plan *session.Plan, err error) {
	if err != nil {
		if !errors.Is(err, context.Canceled) {
			c.refusal = m.notify(warning, err.Error())
		}
		return
	}
	var notes []string
	for _, d := range plan.Decisions {
		if d.Reason == session.ThisTurn && len(d.Notes) > 0 {
			notes = append(notes, d.Attachment.Name+": "+strings.Join(d.Notes, "; "))
		}
	}
	if len(notes) > 0 {
		c.refusal = m.notify(warning, strings.Join(notes, "\n"))
	}
	c.preloaded = false
	m.preload(c)
}

func (m *model) detach(c *chat, item *composer.Item) {
	if item.Cancel != nil {
		item.Cancel()
	}
	c.composer.Remove(item)
	c.preparing.replace(nil)
	if item.Number == 0 && item.File != nil {
		m.screen.Forget(item.Picture.Key)
		go item.File.Release()
	}
	m.attachmentsChanged(c)
}
