package store

import (
	"context"
	"errors"
	"time"

	"gander/attach"
)

// unbegun stands for the conversation of a draft that has none yet.
const unbegun = "drafts"

// Draft is a message that has not been sent.
type Draft struct {
	Text  string
	Files []DraftFile
}

// DraftFile is an attachment of a draft.
type DraftFile struct {
	Name string      `json:"name,omitempty"`
	Info attach.Info `json:"info"`
	Choices
	Data []byte `json:"-"`
	// Number, if not zero, names an attachment that the conversation already
	// has. There is then no Data.
	Number int `json:"number,omitempty"`
}

type savedDraft struct {
	ID      string           `json:"id"`
	Created time.Time        `json:"created"`
	Text    string           `json:"text"`
	Files   []savedDraftFile `json:"files,omitempty"`
}

type savedDraftFile struct {
	DraftFile
	Ref    attach.Ref `json:"ref,omitzero"`
	SHA256 string     `json:"sha256,omitempty"`
}

func (f savedDraftFile) attachment() Attachment {
	return Attachment{Name: f.Name, Ref: f.Ref, SHA256: f.SHA256}
}

func (d savedDraft) columns() columns { return columns{kind: kindDraft, key: d.ID, created: d.Created} }

// draftOwner returns the name that a conversation's drafts are kept under.
func draftOwner(session string) (string, error) {
	if session == "" {
		return unbegun, nil
	}
	return session, checkID(session)
}

// SaveDraft keeps a draft on top of any others of that conversation, without
// its Never files. The session "" is a conversation that has not begun. An
// empty draft is not kept.
func (s *Store) SaveDraft(ctx context.Context, session string, d Draft) error {
	owner, err := draftOwner(session)
	if err != nil {
		return err
	}
	saved := savedDraft{ID: NewID(), Created: now(), Text: d.Text}
	for _, f := range d.Files {
		if f.Retention != Never {
			saved.Files = append(saved.Files, savedDraftFile{DraftFile: f})
		}
	}
	if saved.Text == "" && saved.Files == nil {
		return nil
	}
	return s.withFiles(ctx, owner, func() (err error) {
		for i := range saved.Files {
			if f := &saved.Files[i]; f.Number == 0 {
				f.SHA256 = hash(f.Data)
				if f.Ref, err = s.saveFile(ctx, owner, f.Data); err != nil {
					return err
				}
			}
		}
		return s.write(ctx, func(t *tx) { t.putDraft(owner, saved) })
	})
}

func (t *tx) putDraft(owner string, d savedDraft) {
	if owner != unbegun {
		t.revision(owner) // fails if the conversation was deleted
	}
	var files []savedDraftFile
	for _, f := range d.Files {
		var a Attachment
		if f.Number == 0 {
			t.recordFile(f.Ref, len(f.Data))
		} else if !t.get(attachmentAt(owner, f.Number), &a) || !a.Stored() {
			continue // it was erased meanwhile, so its name must not come back
		}
		files = append(files, f)
	}
	d.Files = files
	t.put(owner, d)
}

// TakeDraft returns the newest draft of a conversation and erases it, since
// the user may yet choose not to store its files. If there is none it returns
// the zero Draft and writes nothing.
//
// Use the Draft even if there is an error: with [ErrErasurePending] it is
// whole, and with [attach.ErrNotFound] or [attach.ErrDamaged] it lacks only
// the files that the error names.
func (s *Store) TakeDraft(ctx context.Context, session string) (Draft, error) {
	owner, err := draftOwner(session)
	if err != nil {
		return Draft{}, err
	}
	if _, found, err := s.newestDraft(ctx, owner); !found {
		return Draft{}, err
	}
	release, err := s.waitForLock(ctx, filesLock(owner))
	if err != nil {
		return Draft{}, err
	}
	defer release()
	saved, found, err := s.newestDraft(ctx, owner)
	if !found {
		return Draft{}, err
	}
	d := Draft{Text: saved.Text}
	var lost error
	for _, f := range saved.Files {
		if f.Number == 0 {
			if f.Data, err = s.Bytes(ctx, f.attachment()); isLost(err) {
				lost = errors.Join(lost, err)
				continue
			} else if err != nil {
				return Draft{}, err
			}
		}
		d.Files = append(d.Files, f.DraftFile)
	}
	err = s.eraseLocked(ctx, []string{owner}, func(t *tx) {
		t.remove(address{owner, kindDraft, saved.ID})
		for _, f := range saved.Files {
			t.dropFile(f.Ref)
		}
	})
	if err != nil && !errors.Is(err, ErrErasurePending) {
		return Draft{}, err
	}
	return d, errors.Join(lost, err)
}

// isLost reports whether err says that a file is gone for good.
func isLost(err error) bool {
	return errors.Is(err, attach.ErrNotFound) || errors.Is(err, attach.ErrDamaged)
}

func (s *Store) newestDraft(ctx context.Context, owner string) (d savedDraft, found bool, err error) {
	err = s.read(ctx, func(t *tx) {
		if all := decodeAll[savedDraft](t, t.recordsOf(owner, kindDraft)); len(all) > 0 {
			d, found = all[len(all)-1], true
		}
	})
	return d, found && err == nil, err
}
