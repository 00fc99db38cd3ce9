package cli

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime"
	"strings"
	"sync"

	"github.com/charmbracelet/x/ansi"
	"golang.org/x/term"

	"gander/internal/plain"
)

// A console talks to the user on standard error: notices, questions, and one
// line of status that anything else replaces. It is safe for concurrent use.
type console struct {
	mu     sync.Mutex
	shown  bool       // a status is on the last line
	asking sync.Mutex // one question at a time
}

func isTerminal(f *os.File) bool { return term.IsTerminal(int(f.Fd())) }

// drawable reports a terminal that obeys escape sequences.
func drawable(f *os.File) bool { return isTerminal(f) && os.Getenv("TERM") != "dumb" }

// interactive reports whether a question would be seen.
func interactive() bool {
	return isTerminal(os.Stderr) || isTerminal(os.Stdin) && isTerminal(os.Stdout)
}

func columns(f *os.File) int {
	if width, _, err := term.GetSize(int(f.Fd())); err == nil && width > 0 {
		return width
	}
	return 80
}

func (c *console) notice(format string, args ...any) {
	c.print(os.Stderr, "gander: "+plain.Text(fmt.Sprintf(format, args...))+"\n")
}

// print writes text where the status was.
func (c *console) print(w io.Writer, text string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.erase()
	fmt.Fprint(w, text)
}

func (c *console) erase() {
	if c.shown {
		fmt.Fprint(os.Stderr, "\r"+ansi.EraseEntireLine)
		c.shown = false
	}
}

// status shows what is going on, until the next status or output.
func (c *console) status(text string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if text == "" || !drawable(os.Stderr) {
		c.erase()
		return
	}
	text = ansi.Truncate(plain.Line(text), columns(os.Stderr)-1, "…")
	fmt.Fprint(os.Stderr, "\r"+ansi.Style{}.Faint().Styled(text)+ansi.EraseLineRight)
	c.shown = true
}

// question reads one line from the user, in lower case.
func (c *console) question(ctx context.Context, prompt string) (string, error) {
	answer, err := c.read(ctx, prompt, false, func(keyboard *os.File) (string, error) {
		return bufio.NewReader(keyboard).ReadString('\n')
	})
	return strings.ToLower(strings.TrimSpace(answer)), err
}

// confirm reports whether the user answers yes.
func (c *console) confirm(ctx context.Context, question string) bool {
	answer, _ := c.question(ctx, question+" [y/N] ")
	return answer == "y" || answer == "yes"
}

// secret reads one line without showing it.
func (c *console) secret(ctx context.Context, prompt string) (string, error) {
	return c.read(ctx, prompt, true, func(keyboard *os.File) (string, error) {
		line, err := term.ReadPassword(int(keyboard.Fd()))
		return string(line), err
	})
}

// read prompts on the terminal, even when standard input is a pipe. If ctx ends
// first, it leaves the terminal as it found it.
func (c *console) read(ctx context.Context, prompt string, hidden bool, line func(*os.File) (string, error)) (string, error) {
	c.asking.Lock()
	defer c.asking.Unlock()
	keyboard, screen := os.Stdin, os.Stderr
	if !isTerminal(screen) {
		screen = os.Stdout
	}
	if !isTerminal(keyboard) {
		device := "/dev/tty"
		if runtime.GOOS == "windows" {
			device = "CONIN$"
		}
		var err error
		if keyboard, err = os.OpenFile(device, os.O_RDWR, 0); err != nil {
			return "", fmt.Errorf("there is no keyboard to ask on: %w", err)
		}
		defer keyboard.Close()
	}
	fd := int(keyboard.Fd())
	if state, err := term.GetState(fd); err == nil {
		defer func() { _ = term.Restore(fd, state) }() // the terminal may have hung up
	}
	c.print(screen, plain.Text(prompt))
	answer, err := untilDone(ctx, func() (string, error) { return line(keyboard) })
	if hidden || err != nil {
		c.print(screen, "\n")
	}
	if errors.Is(err, io.EOF) {
		err = context.Canceled // Ctrl+D
	}
	return answer, err
}

// untilDone waits for a read that cannot be interrupted, or for ctx to end.
func untilDone[T any](ctx context.Context, read func() (T, error)) (T, error) {
	var (
		value, none T
		err         error
	)
	done := make(chan struct{})
	go func() {
		defer close(done)
		value, err = read()
	}()
	select {
	case <-done:
		return value, err
	case <-ctx.Done():
		return none, ctx.Err()
	}
}
