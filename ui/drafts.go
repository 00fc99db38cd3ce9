package ui

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"gander/attach"
	"gander/session"
	"gander/store"
	"gander/ui/composer"
)

// draftOwner is the conversation that a draft is saved under: none, until the
// conversation has begun.
func (c *chat) draftOwner() string {
	if c.conv.History().Saved() {
		return c.conv.ID()
	}
	return ""
}

func (c *chat) saveDraft(ctx context.Context, d composer.Draft) error {
	saved := store.Draft{Text: d.Text}
	for _, item := range d.Items {
		file := store.DraftFile{Name: item.Name, Info: item.Info, Choices: item.Choices, Number: item.Number}
		if item.File != nil {
			file.Data = item.File.Bytes()
		}
		if item.Cancel == nil && item.Retention != store.Never {
			saved.Files = append(saved.Files, file)
		}
	}
	if strings.TrimSpace(saved.Text) == "" && len(saved.Files) == 0 {
		return nil
	}
	err := c.conv.Engine().Store().SaveDraft(ctx, c.draftOwner(), saved)
	if errors.Is(err, store.ErrNotFound) { // deleted elsewhere: keep it for the next new conversation
		saved.Files = slices.DeleteFunc(saved.Files, func(f store.DraftFile) bool { return f.Number != 0 })
		err = c.conv.Engine().Store().SaveDraft(ctx, "", saved)
	}
	if err != nil {
		return fmt.Errorf("the draft could not be saved: %w\n\n%s", err, d.Text)
	}
	return nil
}

func (m *model) restoreDraft(c *chat) {
	m.tasks.inOrder(func(ctx context.Context) func() {
		saved, err := c.conv.Engine().Store().TakeDraft(ctx, c.draftOwner())
		if err == nil && saved.Text == "" && len(saved.Files) == 0 {
			return nil
		}
		return func() {
			m.fail(err)
			draft := composer.Draft{Text: saved.Text}
			for _, f := range saved.Files {
				a := session.Attachment{Number: f.Number, Choices: f.Choices}
				if f.Number == 0 {
					a.File = attach.Restore(f.Name, f.Data, f.Info)
				}
				draft.Items = append(draft.Items, c.newItem(a))
			}
			c.restore(draft)
			if m.liveChat(c.conv.ID()) == nil { // the user has moved on already
				m.away[c.conv.ID()] = c
			}
			m.attachmentsChanged(c)
		}
	})
}

// restore puts a draft back, ahead of whatever has been typed since. Text too
// long to edit becomes an attachment.
func (c *chat) restore(d composer.Draft) {
	since := c.composer.Take()
	text := d.Text + since.Text
	if d.Text != "" && since.Text != "" {
		text = d.Text + "\n\n" + since.Text
	}
	for _, item := range slices.Concat(d.Items, since.Items) {
		c.composer.Add(item)
	}
	if c.composer.Replaces = cmp.Or(d.Replaces, since.Replaces); composer.Fits(text) {
		c.composer.SetText(text)
	} else {
		c.composer.Add(c.foldedText(text))
	}
}

func (c *chat) returnQueued() {
	for _, d := range slices.Backward(c.queued) {
		c.restore(d)
	}
	c.queued = nil
}
