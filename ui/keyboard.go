package ui

import (
	"fmt"
	"os"
	"sync/atomic"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"
	"golang.org/x/term"

	"gander/internal/desktop"
	"gander/ui/draw"
)

// maxPaste is more text than any model takes.
const maxPaste = 10_000_000

func pasteTooLong() error {
	return fmt.Errorf("the paste is over %s, so none of it was used. Paste a part of it, or attach it as a file", draw.Bytes(maxPaste))
}

// A keyboard is the terminal's input, less what Bubble Tea would mishandle.
type keyboard struct {
	*os.File
	pastes  pasteCap
	replies replyCatcher
	batch   batch
}

func openKeyboard() (k *keyboard, err error) {
	k = &keyboard{File: os.Stdin}
	if !term.IsTerminal(int(os.Stdin.Fd())) {
		if k.File, _, err = tea.OpenTTY(); err != nil {
			return nil, fmt.Errorf("the chat screen needs a terminal to read keys from (%w). In scripts, use `gander ask`", err)
		}
	}
	return k, nil
}

func (k *keyboard) Read(p []byte) (int, error) {
	// Room for a reply's start that came in an earlier read, and for a batch's mark.
	in := p[min(len(desktop.ClipboardOSC)+markRoom, len(p)/2):]
	n, err := k.File.Read(in)
	// Bubble Tea waits 50 ms for more after Alt and a letter, though no longer
	// sequence starts so. It takes kitty's spelling of the same key at once.
	if n == 2 && k.pastes.size == 0 && in[0] == ansi.ESC && (in[1] >= 'a' && in[1] <= 'z' || in[1] == '/' || in[1] == ansi.CR) {
		return copy(p, fmt.Sprintf("\x1b[%d;3u", in[1])), err
	}
	out := p[:0]
	for _, b := range in[:n] {
		if k.pastes.size > 0 {
			out = k.pastes.pass(out, b)
			continue
		}
		k.pastes.watch(b)
		out = k.replies.pass(out, b)
	}
	if out = k.replies.pause(out); k.pastes.size == 0 {
		out = k.batch.mark(out)
	}
	return len(out), err
}

// A pasteCap drops whatever a bracketed paste holds past maxPaste: Bubble Tea
// would gather it all, at several times its size.
type pasteCap struct {
	// cut is set when a paste has lost its end, and so must be refused.
	cut atomic.Bool

	recent [len(ansi.BracketedPasteEnd)]byte
	size   int // bytes so far; zero outside a paste
}

// watch sees every byte, to tell where pastes start and end.
func (c *pasteCap) watch(b byte) {
	copy(c.recent[:], c.recent[1:])
	c.recent[len(c.recent)-1] = b
	switch {
	case string(c.recent[:]) == ansi.BracketedPasteEnd:
		c.size = 0
	case c.size > 0 || string(c.recent[:]) == ansi.BracketedPasteStart:
		c.size++
	}
}

// pass appends a byte of a paste to out, unless the paste is too long.
func (c *pasteCap) pass(out []byte, b byte) []byte {
	tooLong := c.size > maxPaste+len(c.recent)
	switch c.watch(b); {
	case !tooLong:
		return append(out, b)
	case c.size == 0:
		c.cut.Store(true)
		return append(out, ansi.BracketedPasteEnd...)
	}
	return out
}

// clipboardReply is one whole OSC 5522 sequence.
type clipboardReply string

// A replyCatcher takes the terminal's clipboard out of its input. Over a slow
// link a reply pauses, and Bubble Tea would take the rest of it for keys.
type replyCatcher struct {
	send   func(tea.Msg)
	held   []byte // a reply so far, or what may be the start of one
	caught bool   // a reply has ended in this read, so another may follow
}

// pass appends b to out, unless it belongs to a reply.
func (c *replyCatcher) pass(out []byte, b byte) []byte {
	n := len(c.held)
	switch inside := n >= len(desktop.ClipboardOSC); {
	case inside && (b == ansi.BEL || b == '\\' && c.held[n-1] == ansi.ESC):
		c.send(clipboardReply(append(c.held, b)))
		c.held, c.caught = c.held[:0], true
	case inside && n < maxPaste && (b >= ' ' || b == ansi.ESC), !inside && b == desktop.ClipboardOSC[n]:
		c.held = append(c.held, b)
	case n == 0:
		return append(out, b)
	default: // no reply after all, or one that broke off
		if !inside {
			out = append(out, c.held...)
		}
		c.held = c.held[:0]
		return c.pass(out, b)
	}
	return out
}

// pause ends a read. It lets go of a start so short that it may be a key.
func (c *replyCatcher) pause(out []byte) []byte {
	if len(c.held) <= len("\x1b]") && !c.caught {
		out, c.held = append(out, c.held...), c.held[:0]
	}
	c.caught = false
	return out
}
