package ui

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"gander/attach"
	"gander/store"
	"gander/ui/draw"
)

func (m *model) removeItem() { m.detach(m.chat, m.chat.composer.Selected()) }

func (m *model) itemToText() {
	c := m.chat
	item := c.composer.Selected()
	m.detach(c, item)
	m.typing.literal = append(m.typing.literal, item.Path)
	if c.composer.Word() != "" {
		c.composer.Insert(" ")
	}
	c.composer.Insert(item.Typed)
	m.focus = inComposer
}

func (m *model) setRetention(arg string) error {
	c := m.chat
	item := c.composer.Selected()
	modes := []string{string(store.Drop), string(store.Keep), string(store.Never)}
	current := string(cmp.Or(item.Retention, c.conv.Retention(attach.KindImage)))
	next := modes[(slices.Index(modes, current)+1)%len(modes)]
	return m.wordOrChoice(cmp.Or(arg, next), "", "", modes, current, func(mode string) { item.Retention = store.Retention(mode) })
}

func (m *model) describeItem(arg string) error {
	item := m.chat.composer.Selected()
	text := "Once the model no longer sees the file, prompts say this in its place. It is stored, even if the file is not."
	return m.valueOrPrompt(arg, "Describe "+item.Name, text, item.Description, func(description string) error {
		item.Description = strings.TrimSpace(description)
		return nil
	})
}

func (m *model) setDetail(arg string) error {
	c := m.chat
	item := c.composer.Selected()
	text := "Low sends a small, cheap image. High sends as many pixels as the model takes."
	return m.wordOrChoice(arg, "Detail", text, []string{"auto", "low", "high"}, item.Detail, func(detail string) {
		item.Detail = detail
		m.attachmentsChanged(c)
	})
}

func (m *model) setPDFMode(arg string) error {
	c := m.chat
	item := c.composer.Selected()
	text := "Native sends the file itself, vision an image of each page, and text only the words. Auto takes the first that works and fits."
	return m.wordOrChoice(arg, "PDF mode", text, []string{"auto", "native", "vision", "text"}, item.PDFMode, func(mode string) {
		item.PDFMode = mode
		c.preparing.replace(nil)
		m.attachmentsChanged(c)
	})
}

func (m *model) setPages(arg string) error {
	c := m.chat
	item := c.composer.Selected()
	text := fmt.Sprintf("It has %s. Write ranges such as 1-3, 7, or nothing for all.", draw.Count(item.Info.Pages(), "page"))
	return m.valueOrPrompt(arg, "Pages of "+item.Name, text, attach.FormatPages(item.Pages), func(typed string) error {
		pages, err := attach.ParsePages(cmp.Or(strings.TrimSpace(typed), "1-"), item.Info.Pages())
		if err != nil {
			return err
		}
		if item.Pages = pages; len(pages) == item.Info.Pages() {
			item.Pages = nil
		}
		c.preparing.replace(nil)
		m.attachmentsChanged(c)
		return nil
	})
}
