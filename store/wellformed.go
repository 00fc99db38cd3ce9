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

// examine replaces what an archive says of a file with what the file is. One
// that cannot be read is kept as a file of no known kind, since gander
// decodes stored files without checking them again.
func examine(ctx context.Context, a Attachment, data []byte) Attachment {
	size := int64(len(data))
	f, err := attach.New(ctx, a.Name, data, "")
	switch {
	case err == nil:
		a.Info = f.Info()
		f.Release()
	case a.Info.Locked && attach.Sniff(data) == attach.KindPDF:
		// Without its password, only the archive can say what pages it has.
		pages := a.Info.PageText[:min(a.Info.Pages(), attach.MaxPages)]
		for i, n := range pages {
			pages[i] = min(max(n, 0), attach.MaxFileSize/attach.MaxPages)
		}
		a.Info = attach.Info{Kind: attach.KindPDF, MediaType: "application/pdf", Size: size, PageText: pages, Encrypted: true, Locked: true}
	default:
		a.Info = attach.Info{Kind: attach.KindFile, MediaType: "application/octet-stream", Size: size}
	}
	a.Pages = slices.DeleteFunc(a.Pages, func(page int) bool { return page < 1 || page > a.Info.Pages() })
	a.URL = ""
	return a
}
