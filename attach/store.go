package attach

import (
	"context"
	"errors"
	"fmt"
	"strings"
)

// Ref names stored bytes. Its fields hold only lower-case ASCII letters,
// digits and hyphens, and say nothing about the content.
type Ref struct {
	Session string `json:"session"`
	ID      string `json:"id"`
	// Variant is empty for the original. Otherwise it names something made
	// from the original, such as a preview, that can be made again.
	Variant string `json:"variant,omitempty"`
}

// ErrNotFound is returned by [Store.Load] when nothing is saved under a Ref.
var ErrNotFound = errors.New("attachment not found")

// Store keeps the bytes of attachments. It must be safe for concurrent use.
type Store interface {
	// Save replaces what ref holds, whole or not at all. An original is
	// durable when Save returns. Saving a variant of an original that is not
	// there fails with ErrNotFound, so that a slow cache write cannot outlive
	// a deletion.
	Save(ctx context.Context, ref Ref, data []byte) error
	// Load returns exactly the bytes that were saved.
	Load(ctx context.Context, ref Ref) ([]byte, error)
	// Delete removes a variant, or an original with all its variants. It is
	// no error if there is nothing to remove.
	Delete(ctx context.Context, ref Ref) error
	// DeleteForSession removes everything saved for a conversation.
	DeleteForSession(ctx context.Context, session string) error
}

// Locator is implemented by a Store whose originals are ordinary files that
// other programs can open.
type Locator interface {
	Path(ref Ref) string
}

// ErrDamaged is returned when saved bytes are no longer what was saved.
var ErrDamaged = errors.New("attachment is damaged or was altered")

// ValidName reports whether s can be a field of a [Ref]: 1 to 100 lower-case
// ASCII letters, digits and hyphens.
func ValidName(s string) bool {
	return s != "" && len(s) <= 100 && strings.Trim(s, "abcdefghijklmnopqrstuvwxyz0123456789-") == ""
}

func (r Ref) check() error {
	if !ValidName(r.Session) || !ValidName(r.ID) || r.Variant != "" && !ValidName(r.Variant) {
		return fmt.Errorf("%q is not an attachment reference. Use lower-case letters, digits and hyphens", r)
	}
	return nil
}

func (r Ref) original() Ref { return Ref{Session: r.Session, ID: r.ID} }
