package ui

import (
	"fmt"
	"sync/atomic"
	"time"
	"unicode/utf8"

	"github.com/charmbracelet/x/ansi"
)

const (
	// markRoom is the most that mark adds.
	markRoom = 32
	// markTimeout keeps a mark that never came from holding up the keys.
	markTimeout = 2 * time.Second
)

// A batch follows keys that were read together. Bubble Tea delivers them one at
// a time, so on a busy machine the clock alone would find pauses between them,
// and take a pasted newline for Enter. The keyboard ends such a read with a
// mark, which comes back as an event after the last of its keys.
type batch struct {
	state byte // of the escape sequences read so far
	// open is when the last marked read was, in Unix nanoseconds, until its mark arrives.
	open atomic.Int64
}

func markOf(stamp int64) string { return fmt.Sprintf("\x1b_%d\x1b\\", stamp) }

// mark appends a mark to a read that holds several keys, unless the read ends
// part of the way through a sequence or a character.
func (b *batch) mark(read []byte) []byte {
	keys := 0
	for rest := read; len(rest) > 0; {
		if b.state == ansi.NormalState && rest[0] != ansi.ESC {
			keys++
		}
		_, _, n, state := ansi.DecodeSequence(rest, b.state, nil)
		rest, b.state = rest[n:], state
	}
	if last, _ := utf8.DecodeLastRune(read); keys < 2 || b.state != ansi.NormalState || last == utf8.RuneError {
		return read
	}
	stamp := time.Now().UnixNano()
	b.open.Store(stamp)
	return append(read, markOf(stamp)...)
}

// close takes an event that may be the mark.
func (b *batch) close(event string) {
	if stamp := b.open.Load(); event == markOf(stamp) {
		b.open.CompareAndSwap(stamp, 0)
	}
}

// arriving reports whether keys that have been read are still on their way.
func (b *batch) arriving() bool {
	return time.Since(time.Unix(0, b.open.Load())).Abs() < markTimeout
}
