// Package desktop reaches the clipboard, camera, screen and viewer through the
// platform's own programs, so that gander needs no system libraries.
//
// Programs get a list of arguments and never a shell, a time limit and a cap on
// their output. They can take seconds, so call these off the event loop.
package desktop

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"gander/internal/plain"
)

const (
	maxOutput        = 200_000_000
	clipboardTimeout = 10 * time.Second
	captureTimeout   = time.Minute // leaves time to choose a region or give permission
)

// A platform is a kind of desktop.
type platform uint8

const (
	headless platform = iota
	x11
	wayland
	macOS
	windows
	wsl
)

func current() platform { return detect(runtime.GOOS, os.Getenv) }

func detect(goos string, getenv func(string) string) platform {
	// Over SSH, a Mac's or PC's own desktop is not the one that the user sees.
	remote := getenv("SSH_CONNECTION") != "" || getenv("SSH_TTY") != ""
	switch {
	case goos == "darwin" && !remote:
		return macOS
	case goos == "windows" && !remote:
		return windows
	case getenv("WSL_DISTRO_NAME") != "" && !remote:
		return wsl
	case getenv("WAYLAND_DISPLAY") != "":
		return wayland
	case getenv("DISPLAY") != "":
		return x11
	}
	return headless
}

// need returns an error that says how to get program, if it is not on PATH.
func need(program string) error {
	if _, err := exec.LookPath(program); err == nil {
		return nil
	}
	advice := "Check its name and your PATH"
	switch program {
	case "wl-paste", "wl-copy":
		advice = "Install the wl-clipboard package"
	case "xdg-open":
		advice = "Install the xdg-utils package"
	case "xclip", "ffmpeg":
		advice = "Install the " + program + " package"
	case "ffmpeg.exe":
		advice = "Install it on Windows with: winget install ffmpeg"
	}
	return fmt.Errorf("%s was not found. %s", plain.Line(program), advice)
}

// A failure is a program that ran and did not succeed.
type failure struct {
	program, stderr string
	err             error
}

func (f *failure) Error() string {
	cause := f.err.Error()
	if said := strings.TrimSpace(f.stderr); said != "" {
		cause = said[strings.LastIndexByte(said, '\n')+1:]
	}
	return plain.Line(fmt.Sprintf("%s failed: %.300s. Check that it works on its own", f.program, strings.TrimSuffix(cause, ".")))
}

// output runs a program and returns what it printed.
func output(ctx context.Context, timeout time.Duration, argv ...string) ([]byte, error) {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	stdout := capped{limit: maxOutput, full: func() { stop(tooLarge(argv[0] + "'s output")) }}
	stderr := capped{limit: 64 << 10, full: func() {}}
	err := run(ctx, timeout, argv, func(cmd *exec.Cmd) { cmd.Stdout, cmd.Stderr = &stdout, &stderr })
	if f, ok := errors.AsType[*failure](err); ok {
		f.stderr = stderr.data.String()
	}
	if err != nil {
		return nil, err
	}
	return stdout.data.Bytes(), nil
}

func run(ctx context.Context, timeout time.Duration, argv []string, connect func(*exec.Cmd)) error {
	if err := need(argv[0]); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeoutCause(ctx, timeout, fmt.Errorf("%s did not finish in %v. Try again", argv[0], timeout))
	defer cancel()
	cmd := exec.CommandContext(ctx, argv[0], argv[1:]...)
	cmd.WaitDelay = time.Second // for children that keep its pipes open
	connect(cmd)
	err := cmd.Run()
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	if err != nil && !errors.Is(err, exec.ErrWaitDelay) {
		return &failure{program: argv[0], err: err}
	}
	return nil
}

func tooLarge(what string) error {
	return fmt.Errorf("%s is larger than %s. Use something smaller", what, humanize.Bytes(maxOutput))
}

// capped keeps what is written to it up to a limit, and then calls full.
type capped struct {
	data  bytes.Buffer
	limit int
	full  func()
}

func (c *capped) Write(p []byte) (int, error) {
	if c.data.Len()+len(p) > c.limit {
		c.full()
		return len(p), nil
	}
	return c.data.Write(p)
}
