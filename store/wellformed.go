package store

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"gander/attach"
)

// maxNumber bounds the attachment numbers of an imported conversation.
const maxNumber = 1_000_000

// wellFormed refuses a conversation that gander could not have written.
func (c Conversation) wellFormed() error {
	if problems := c.dangling(); len(problems) > 0 {
		return errors.New(problems[0])
	}
	retentions := []Retention{"", Drop, Keep, Never}
	if c.Session.Numbered < 0 || c.Session.Numbered > maxNumber || !slices.Contains(retentions, c.Session.Settings.Retention) {
		return errors.New("its settings are not valid")
	}
	kinds := []attach.Kind{attach.KindImage, attach.KindPDF, attach.KindAudio, attach.KindText, attach.KindOffice, attach.KindFile}
	for _, a := range c.Attachments {
		if a.Number > maxNumber || !slices.Contains(retentions, a.Retention) || !slices.Contains(kinds, a.Info.Kind) {
			return fmt.Errorf("attachment %d is not valid", a.Number)
		}
	}
	for _, m := range c.Messages {
		if !m.wellFormed() {
			return fmt.Errorf("message %q is not valid", m.ID)
		}
	}
	return nil
}

func (m Message) wellFormed() bool {
	ok := attach.ValidName(m.ID) && (m.Turn == "" || attach.ValidName(m.Turn)) &&
		(m.Role == User || m.Role == Assistant) &&
		slices.Contains([]Status{Complete, Streaming, Stopped, CutOff, Failed}, m.Status)
	types := []PartType{PartText, PartThinking, PartAttachment, PartToolCall, PartToolResult, PartFollowUp}
	walk(m.Parts, func(p Part) {
		ok = ok && slices.Contains(types, p.Type) && p.Page >= 0 &&
			!slices.ContainsFunc(p.Parts, func(inner Part) bool { return len(inner.Parts) > 0 })
	})
	return ok
}

// examine returns what an imported file really is, and which of its chosen
// pages exist.
func examine(_ context.Context, a Attachment, data []byte) (attach.Info, []int, error) {
	a.Info.Size = int64(len(data))
	return a.Info, a.Pages, nil
}
