package providers

import (
	"errors"
	"time"
)

// The causes of an [Error], for use with [errors.Is].
var (
	ErrUnreachable = errors.New("server unreachable")
	ErrAuth        = errors.New("key missing or refused")
	ErrNoModel     = errors.New("no such model")
	ErrBusy        = errors.New("rate limited or overloaded")
	ErrOverflow    = errors.New("prompt too long for the model")
	ErrRefused     = errors.New("request refused")
	ErrBroken      = errors.New("reply broke off")
)

// Error is a provider's failure, in words for the user. It never holds a key.
type Error struct {
	Cause   error  // one of this package's Err values
	Message string // what happened
	Hint    string // what to do next
	// RetryAfter is how long the service asked to be left alone.
	RetryAfter time.Duration
}

func (e *Error) Error() string {
	if e.Hint == "" {
		return e.Message
	}
	return e.Message + ". " + e.Hint
}

func (e *Error) Unwrap() error { return e.Cause }
