package session

import (
	"errors"
	"fmt"

	"gander/providers"
)

var (
	// ErrEmpty is returned for a message with no text and no attachment.
	ErrEmpty = errors.New("there is nothing to send. Type a message or attach a file")
	// ErrDeclined is returned when the user answers no to a question that a
	// turn depends on. Nothing was sent.
	ErrDeclined = errors.New("nothing was sent")
	// ErrBlocked is wrapped by the error for a prompt that a guard refused.
	ErrBlocked = errors.New("blocked")
	// ErrGone is wrapped by the error for a turn that needs an attachment
	// whose bytes were never stored, or were erased.
	ErrGone = errors.New("is no longer here")
	// ErrTooLarge is wrapped by the error for a message that would not fit
	// the model even with no history.
	ErrTooLarge = errors.New("this message is too large")
	// ErrWouldLeave is wrapped by the error for a new conversation that names no
	// model, when the last one used the user's own server and only a cloud
	// provider is on offer now.
	ErrWouldLeave = errors.New("no model is named")
	// ErrDeleted is returned when another gander deleted what a turn builds on.
	ErrDeleted = errors.New("this conversation or message was deleted elsewhere. Start a new conversation")
)

// UnsupportedError says that a new attachment needs a kind of input that the
// model lacks. Nothing was sent or stored.
type UnsupportedError struct {
	Model    string
	Name     string // of the attachment
	Modality providers.Modality
}

func (e *UnsupportedError) Error() string {
	lacks, needs := "cannot read this kind of file", "a model that takes files"
	switch e.Modality {
	case providers.Image:
		lacks, needs = "has no vision", "a vision model"
	case providers.Audio:
		lacks, needs = "does not take audio", "a model that does"
	case providers.PDF:
		lacks, needs = "does not read PDFs itself", "the PDF mode auto or a model that does"
	case providers.File:
	}
	return fmt.Sprintf("%s %s, so %s cannot be sent. Choose %s, or remove the attachment", e.Model, lacks, e.Name, needs)
}
