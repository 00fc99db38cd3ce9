package ui

import (
	"fmt"
	"os"
	"sync/atomic"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"
	"golang.org/x/term"

	"gander/ui/draw"
)

// maxPaste is more text than any model takes.
const maxPaste = 10_000_000

func pasteTooLong() error {
	return fmt.Errorf("the paste is over %s, so none of it was used. Paste a part of it, or attach it as a file", draw.Bytes(maxPaste))
}

// A keyboard is the terminal's input, less whatever a bracketed paste holds
// past maxPaste: Bubble Tea would gather it all, at several times its size.
type keyboard struct {
	*os.File
	// cut is set when a paste has lost its end, and so must be refused.
	cut atomic.Bool

	recent [len(ansi.BracketedPasteEnd)]byte
	pasted int // bytes so far; zero outside a paste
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
	// Room at the front, for an end marker that began in an earlier read.
	in := p[min(len(k.recent), len(p)/2):]
	n, err := k.File.Read(in)
	out := p[:0]
	// Bubble Tea waits 50 ms for more after these two bytes, though no longer
	// sequence starts so. It takes kitty's spelling of the same key at once.
	if n == 2 && k.pasted == 0 && in[0] == ansi.ESC && (in[1] >= 'a' && in[1] <= 'z' || in[1] == '/' || in[1] == ansi.CR) {
		return copy(p, fmt.Sprintf("\x1b[%d;3u", in[1])), err
	}
	for _, b := range in[:n] {
		copy(k.recent[:], k.recent[1:])
		k.recent[len(k.recent)-1] = b
		dropping := k.pasted > maxPaste+len(k.recent)
		if !dropping {
			out = append(out, b)
		}
		switch {
		case string(k.recent[:]) == ansi.BracketedPasteEnd:
			if k.pasted = 0; dropping {
				k.cut.Store(true)
				out = append(out, ansi.BracketedPasteEnd...)
			}
		case k.pasted > 0 || string(k.recent[:]) == ansi.BracketedPasteStart:
			k.pasted++
		}
	}
	return len(out), err
}
