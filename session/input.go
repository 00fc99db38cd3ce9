package session

import (
	"cmp"
	"context"
	"fmt"
	"reflect"
	"slices"
	"time"

	"gander/attach"
	"gander/store"
)

// Input is a message that has not been sent.
type Input struct {
	Text        string
	Attachments []Attachment
	// Replaces, if set, is the user's message that this one is an edit of. It
	// becomes an alternative to that message, which is kept.
	Replaces string
}

// Empty reports whether there is nothing to send.
func (in Input) Empty() bool { return blank(in.Text) && len(in.Attachments) == 0 }

// Attachment is a file to send: a new File, or the Number of one that the
// conversation already has. Empty choices get the defaults.
type Attachment struct {
	File   *attach.File
	Number int
	store.Choices
}

// Again returns an attachment of the conversation, to be sent once more.
func (h *History) Again(number int) Attachment {
	return Attachment{Number: number, Choices: h.Attachment(number).Choices}
}

// Redraft returns the input for editing one of the user's messages.
func (h *History) Redraft(m store.Message) Input {
	in := Input{Text: TextOf(m), Replaces: m.ID}
	for p := range References(m.Parts) {
		in.Attachments = append(in.Attachments, h.Again(p.Attachment))
	}
	return in
}

// An intake gives the attachments of one turn their numbers and records,
// without changing anything stored.
type intake struct {
	conv *Conversation
	// records is the conversation's attachments as they will be. New ones
	// keep their name and Info here even if those will not be stored.
	records  []store.Attachment
	numbered int
	files    map[int]*attach.File

	added   []store.NewFile
	changed []int // whose choices differ from the stored ones
	erased  []int // stored before, and now don't store
}

func (c *Conversation) intake(h *History) *intake {
	return &intake{conv: c, records: slices.Clone(h.Attachments), numbered: h.Session.Numbered, files: map[int]*attach.File{}}
}

// parts turns input into a message's parts: attachments first, as models
// answer best with the question after the image.
func (k *intake) parts(ctx context.Context, in Input) ([]store.Part, error) {
	var parts []store.Part
	for _, a := range in.Attachments {
		number, err := k.take(ctx, a)
		if err != nil {
			return nil, err
		}
		parts = append(parts, store.Part{Type: store.PartAttachment, Attachment: number})
	}
	if !blank(in.Text) {
		parts = append(parts, store.Part{Type: store.PartText, Text: in.Text})
	}
	return parts, nil
}

func (k *intake) take(ctx context.Context, a Attachment) (int, error) {
	// The draft of a failed turn comes back with the same Files.
	number := cmp.Or(a.Number, k.conv.files.numberOf(a.File))
	i, known := attachmentIndex(k.records, number)
	if !known || k.records[i].Erased {
		if a.File == nil {
			return 0, goneError(findAttachment(k.records, number))
		}
		return k.add(a), nil
	}
	record := &k.records[i]
	a.Retention = cmp.Or(a.Retention, record.Retention)
	if record.Stored() && a.Retention != Never {
		if !reflect.DeepEqual(record.Choices, a.Choices) {
			record.Choices = a.Choices
			k.changed = append(k.changed, number)
		}
		return number, nil
	}
	if a.File == nil {
		var err error
		if a.File, err = k.conv.file(ctx, *record); err != nil {
			return 0, err
		}
	}
	if record.Stored() {
		*record = store.Attachment{Number: number, Info: attach.Info{Kind: record.Info.Kind}, Erased: true}
		k.erased = append(k.erased, number)
	} else if a.Retention == Never && a.Description == record.Description {
		record.Name, record.Info, record.Choices = a.File.Name(), a.File.Info(), a.Choices
		k.files[number] = a.File
		return number, nil
	}
	return k.add(a), nil
}

func (k *intake) add(a Attachment) int {
	k.numbered++
	record := store.Attachment{Number: k.numbered, Name: a.File.Name(), Info: a.File.Info(), Created: time.Now(), Choices: a.Choices}
	record.Retention = cmp.Or(record.Retention, k.conv.Retention(record.Info.Kind))
	k.records = append(k.records, record)
	k.added = append(k.added, store.NewFile{Attachment: record, Data: a.File.Bytes()})
	k.files[record.Number] = a.File
	return record.Number
}

// commit stores change along with what was taken in since the last commit.
func (k *intake) commit(ctx context.Context, change store.Change) error {
	c, db := k.conv, k.conv.engine.opts.Store
	update := change.Update
	change.Files = k.added
	change.Update = func(s *store.Session) {
		s.Numbered = max(s.Numbered, k.numbered)
		if update != nil {
			update(s)
		}
	}
	if err := c.commit(ctx, change); err != nil {
		return err
	}
	for number, file := range k.files {
		c.files.hold(number, file)
	}
	changed, erased := k.changed, k.erased
	k.added, k.changed, k.erased = nil, nil, nil
	if len(changed)+len(erased) == 0 {
		return nil
	}
	for _, number := range changed {
		choices := findAttachment(k.records, number).Choices
		if _, err := db.UpdateAttachment(ctx, c.ID(), number, func(a *store.Attachment) { a.Choices = choices }); err != nil {
			return err
		}
	}
	for _, number := range erased {
		if err := c.Erase(ctx, number); err != nil {
			return err
		}
	}
	return c.Refresh(ctx)
}

func goneError(a store.Attachment) error {
	why := "was not stored"
	if a.Erased {
		why = "was erased"
	}
	return fmt.Errorf("%s #%d %w, as it %s. Attach the file again, or remove it from the message", noun(a.Info.Kind), a.Number, ErrGone, why)
}
