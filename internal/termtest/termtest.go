// Package termtest runs a real program on an emulated terminal, so that tests
// and benchmarks can use it as a person would:
//
//	term := termtest.Start(t, exec.Command(binary), termtest.Options{})
//	term.WaitFor("Ask anything")
//	term.Type("hello")
//	term.Press("enter")
//	term.WaitFor("Hello to you")
//
// A wait that runs out fails the test and prints the screen. Positions are
// cells, counted from 0, 0 at the top left. Tests skip on systems without
// pseudo-terminals.
package termtest

import (
	"bytes"
	"cmp"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/charmbracelet/x/ansi"
)

// Options describe the terminal. The zero value is a dark, true-colour one of
// 100×30 cells without images.
type Options struct {
	Cols, Rows int
	Light      bool
	Kitty      bool          // pose as kitty; see [Term.KittyImages]
	Sixel      bool          // pose as a sixel terminal; see [Pixels]
	Env        []string      // overrides the command's environment and the terminal's own variables
	Timeout    time.Duration // for each wait; 20 seconds by default
}

// A Term is a terminal with a program running on it.
type Term struct {
	tb      testing.TB
	cmd     *exec.Cmd
	tty     *tty
	timeout time.Duration
	owed    time.Duration // the pause due before the next input
	ended   chan struct{} // the program has exited and its output is drawn

	mu      sync.Mutex
	emu     *emulator
	raw     []byte
	changed chan struct{} // closed and replaced whenever output is drawn
}

// Start runs cmd on a new terminal, which becomes any of its standard streams
// that are not set. The program is killed when the test ends.
func Start(tb testing.TB, cmd *exec.Cmd, opts Options) *Term {
	tb.Helper()
	opts.Cols, opts.Rows = cmp.Or(opts.Cols, 100), cmp.Or(opts.Rows, 30)
	cmd.Env = environment(cmd, opts)
	t := &Term{
		tb:      tb,
		cmd:     cmd,
		timeout: cmp.Or(opts.Timeout, 20*time.Second),
		ended:   make(chan struct{}),
		emu:     newEmulator(opts),
		changed: make(chan struct{}),
	}
	t.tty = startOnTTY(tb, cmd, opts.Cols, opts.Rows)
	drawn := make(chan struct{})
	go t.answer()
	go func() {
		defer close(drawn)
		t.draw()
	}()
	go func() {
		defer close(t.ended)
		_ = cmd.Wait() // Wait reports the exit code
		t.tty.release()
		select {
		case <-drawn:
		case <-time.After(2 * time.Second): // a child of the program still has the terminal
		}
	}()
	tb.Cleanup(func() {
		if !t.exited() {
			killGroup(cmd.Process)
		}
		<-t.ended
		_ = t.tty.master.Close()
		_ = t.emu.InputPipe().(io.Closer).Close()
	})
	return t
}

// environment replaces what the command would inherit about the terminal that
// the tests themselves run in.
func environment(cmd *exec.Cmd, opts Options) []string {
	inherited := []string{
		"TERM", "COLORTERM", "TERM_PROGRAM", "TMUX", "NO_COLOR", "CLICOLOR", "CLICOLOR_FORCE",
		"COLORFGBG", "XTERM_VERSION", "WT_SESSION", "SSH_TTY", "COLUMNS", "LINES",
	}
	env := slices.DeleteFunc(cmd.Environ(), func(entry string) bool {
		name, value, _ := strings.Cut(entry, "=")
		return slices.Contains(inherited, name) && value == os.Getenv(name)
	})
	return slices.Concat([]string{"TERM=xterm-256color", "COLORTERM=truecolor"}, env, opts.Env)
}

// draw feeds output to the emulator. Like a real terminal, it holds back a
// synchronized update until it is whole, so tests never see half a frame.
func (t *Term) draw() {
	buf := make([]byte, 64<<10)
	var fed int
	var holding bool
	for {
		n, err := t.tty.master.Read(buf)
		t.mu.Lock()
		from := max(fed, len(t.raw)-len(ansi.SetModeSynchronizedOutput))
		t.raw = append(t.raw, buf[:n]...)
		begin := bytes.LastIndex(t.raw[from:], []byte(ansi.SetModeSynchronizedOutput))
		end := bytes.LastIndex(t.raw[from:], []byte(ansi.ResetModeSynchronizedOutput))
		upTo := len(t.raw)
		switch {
		case err != nil:
		case begin > end && (end >= 0 || !holding):
			holding, upTo = true, from+begin
		case holding && end < 0:
			upTo = fed
		default:
			holding = false
		}
		if upTo > fed {
			_, _ = t.emu.Write(t.raw[fed:upTo])
			fed = upTo
			close(t.changed)
			t.changed = make(chan struct{})
		}
		t.mu.Unlock()
		if err != nil {
			return
		}
	}
}

// answer passes the emulator's replies to the program. They are queued so that
// drawing goes on while the program is not reading.
func (t *Term) answer() {
	replies := make(chan []byte, 1024)
	defer close(replies)
	go func() {
		for reply := range replies {
			_, _ = t.tty.master.Write(reply)
		}
	}()
	buf := make([]byte, 4096)
	for {
		n, err := t.emu.Read(buf)
		if err != nil {
			return
		}
		replies <- bytes.Clone(buf[:n])
	}
}

func (t *Term) exited() bool {
	select {
	case <-t.ended:
		return true
	default:
		return false
	}
}

// Signal sends a signal to the program.
func (t *Term) Signal(sig os.Signal) {
	t.tb.Helper()
	if err := t.cmd.Process.Signal(sig); err != nil {
		t.fail("cannot send %v: %v", sig, err)
	}
}

// Resize changes the size of the window.
func (t *Term) Resize(cols, rows int) {
	t.tb.Helper()
	t.mu.Lock()
	t.emu.Resize(cols, rows)
	t.mu.Unlock()
	if err := t.tty.resize(cols, rows); err != nil {
		t.fail("cannot resize: %v", err)
	}
}
