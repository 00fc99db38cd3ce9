package graphics

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"image"
	"os"

	uv "github.com/charmbracelet/ultraviolet"
	"github.com/charmbracelet/x/ansi"
	"golang.org/x/term"
)

// A Report describes how a terminal shows pictures.
type Report struct {
	Terminal    string      // its name; under tmux, that of the terminal outside
	Protocol    Protocol    // what [Auto] chooses
	Cell        image.Point // in pixels; zero if the terminal does not tell
	Tmux        bool
	Passthrough bool   // tmux's allow-passthrough option
	Advice      string // how to get sharper pictures; empty if they are sharp
}

// Probe asks the terminal the same questions as [Screen.Init], outside a
// Bubble Tea program. It waits up to two seconds for the answers.
func Probe(ctx context.Context, in, out *os.File) (Report, error) {
	if !term.IsTerminal(int(in.Fd())) || !term.IsTerminal(int(out.Fd())) {
		return Report{}, errors.New("input or output is not a terminal. Run this without pipes or redirection to check pictures")
	}
	t := newTerminal(out)
	if err := t.interview(ctx, in, out); err != nil {
		return Report{}, fmt.Errorf("cannot query the terminal: %w", err)
	}
	if t.inTmux {
		t.learn(askTmux(ctx))
	}
	return Report{
		Terminal:    ansi.Strip(cmp.Or(t.name(), t.program, os.Getenv("TERM"))),
		Protocol:    t.protocol(Auto),
		Cell:        t.cell(),
		Tmux:        t.inTmux,
		Passthrough: t.tmux.passthrough,
		Advice:      t.advice(),
	}, ctx.Err()
}

// interview sends the query and learns from the answers. Silence is no error.
func (t *terminal) interview(ctx context.Context, in, out *os.File) error {
	query := t.query()
	if query == "" {
		return nil
	}
	state, err := term.MakeRaw(int(in.Fd()))
	if err != nil {
		return err
	}
	defer func() { _ = term.Restore(int(in.Fd()), state) }()
	reader, err := uv.NewCancelReader(in)
	if err != nil {
		return err
	}
	defer reader.Close()
	if _, err := out.WriteString(query); err != nil {
		return err
	}

	ctx, cancel := context.WithTimeout(ctx, answerTimeout)
	defer cancel()
	context.AfterFunc(ctx, func() { reader.Cancel() })
	answers := make(chan uv.Event)
	go func() {
		defer close(answers)
		_ = uv.NewTerminalReader(reader, os.Getenv("TERM")).StreamEvents(ctx, answers)
	}()
	for answer := range answers {
		t.learn(answer)
		if _, last := answer.(uv.PrimaryDeviceAttributesEvent); last {
			cancel()
		}
	}
	return nil
}

func (t *terminal) advice() string {
	switch protocol := t.protocol(Auto); {
	case protocol == None && os.Getenv("NO_COLOR") != "":
		return "NO_COLOR is set, so pictures are shown as captions. Unset it to see them"
	case protocol == None:
		return "the terminal reports fewer than 256 colours, so pictures are shown as captions. If it has more, set TERM=xterm-256color"
	case protocol != Blocks:
		return ""
	case t.inTmux && t.hasPlaceholders():
		return "tmux is holding pictures back. Add `set -g allow-passthrough on` to ~/.tmux.conf"
	case t.inTmux:
		return "pictures are coarse in this tmux. Run outside tmux, or use it in kitty or Ghostty"
	case t.is("xterm("):
		return "this xterm has sixel turned off, so pictures are coarse. Start it with `xterm -ti vt340`"
	case t.sixel:
		return "the terminal has sixel but does not tell its cell size, so pictures are coarse. A newer version may"
	}
	return "this terminal shows pictures as coarse blocks. For real pixels use kitty, Ghostty, WezTerm, iTerm2, Konsole or foot"
}
