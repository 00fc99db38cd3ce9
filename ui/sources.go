package ui

import (
	"context"
	"fmt"
	"strconv"
	"strings"

	"gander/attach"
	"gander/attach/drop"
	web "gander/attach/fetch"
	"gander/internal/desktop"
	"gander/session"
	"gander/store"
)

func (m *model) attachCommand(arg string) error {
	switch {
	case arg == "":
		m.pickFile()
	case web.IsURL(arg):
		m.attachSource(arg, arg)
	default:
		paths := drop.System().Argument(arg)
		if len(paths) == 0 {
			if _, err := attach.Read(expandHome(arg)); err != nil { // for its account of what is wrong
				return err
			}
			paths = []drop.Path{{File: expandHome(arg), Typed: arg}}
		}
		m.attachPaths(paths)
	}
	return nil
}

func (m *model) camera() {
	m.attachFrom("camera", func(ctx context.Context) ([]byte, error) { return desktop.Camera(ctx, m.opts.Camera) })
}

func (m *model) screenshot() {
	m.attachFrom("screenshot", func(ctx context.Context) ([]byte, error) { return desktop.Screenshot(ctx, m.opts.Screenshot) })
}

// showAgain adds to the draft an attachment by its number, or those of the
// selected message, or else the latest that the model no longer sees.
func (m *model) showAgain(arg string) error {
	c := m.chat
	h := c.conv.History()
	var numbers []int
	if arg != "" {
		number, err := strconv.Atoi(strings.TrimPrefix(arg, "#"))
		if err != nil || number < 1 || number > h.Session.Numbered {
			return fmt.Errorf("there is no attachment %s. Its number is under its picture, as in #1", arg)
		}
		numbers = []int{number}
	} else if numbers = c.outOfView(); len(numbers) == 0 {
		m.tell("There is nothing to show again")
	}
	for _, number := range numbers {
		if a := h.Attachment(number); !a.Stored() && c.conv.Held(number) == nil {
			return fmt.Errorf("attachment #%d is not stored. Drop the file here again", number)
		}
		if !c.drafted(number) {
			c.composer.Add(c.newItem(h.Again(number)))
		}
	}
	m.focus = inComposer
	m.attachmentsChanged(c)
	return nil
}

func (c *chat) outOfView() []int {
	h := c.conv.History()
	messages := h.Branch
	if selected, ok := c.view.Selected(); ok {
		question, _ := h.Message(selected.Turn)
		messages = []store.Message{question, selected}
	}
	seen := map[int]*session.Decision{}
	if c.plan != nil {
		seen = c.plan.Latest()
	}
	var numbers []int
	for i := len(messages) - 1; i >= 0 && len(numbers) == 0; i-- {
		for ref := range session.References(messages[i].Parts) {
			n := ref.Attachment
			inView := seen[n] != nil && seen[n].Reason == session.Kept
			if !session.IsLook(ref) && !inView && !c.drafted(n) && (h.Attachment(n).Stored() || c.conv.Held(n) != nil) {
				numbers = append(numbers, n)
			}
		}
	}
	return numbers
}
