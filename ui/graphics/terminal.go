package graphics

import (
	"cmp"
	"context"
	"image"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"

	"github.com/charmbracelet/colorprofile"
	uv "github.com/charmbracelet/ultraviolet"
	"github.com/charmbracelet/x/ansi"
)

const (
	requestCellSize = "\x1b[16t"
	sixelAttribute  = 4 // in the primary device attributes
	answerTimeout   = 2 * time.Second
)

var usualCell = image.Pt(10, 20)

// A terminal is what the environment and the answers to our queries have told.
type terminal struct {
	profile      colorprofile.Profile
	program      string // $TERM_PROGRAM
	version      string // the name it reports
	sixel        bool
	reportedCell image.Point
	windowCell   image.Point
	inTmux       bool
	tmux         tmuxClient
}

func newTerminal(out *os.File) terminal {
	t := terminal{
		profile:    colorprofile.Detect(out, os.Environ()),
		program:    os.Getenv("TERM_PROGRAM"),
		windowCell: windowCell(out, image.Point{}),
		inTmux:     os.Getenv("TMUX") != "",
	}
	switch {
	case os.Getenv("NO_COLOR") != "":
		// Any value counts, where colorprofile wants a boolean.
		t.profile = min(t.profile, colorprofile.ASCII)
	case t.profile == colorprofile.ANSI && os.Getenv("XTERM_VERSION") != "":
		// xterm has 256 colours although its default TERM claims 8.
		t.profile = colorprofile.ANSI256
	}
	return t
}

// query returns the questions for the terminal. The last is one that all
// terminals answer. Apple Terminal has no images and prints what it cannot parse.
func (t *terminal) query() string {
	if t.program == "Apple_Terminal" {
		return ""
	}
	return ansi.RequestNameVersion + requestCellSize + ansi.RequestPrimaryDeviceAttributes
}

func (t *terminal) learn(answer uv.Event) {
	switch answer := answer.(type) {
	case uv.TerminalVersionEvent:
		t.version = answer.Name
	case uv.CellSizeEvent:
		t.reportedCell = plausibleCell(answer.Width, answer.Height)
	case uv.PrimaryDeviceAttributesEvent:
		t.sixel = len(answer) > 1 && slices.Contains(answer[1:], sixelAttribute)
	case tmuxClient:
		t.tmux = answer
	}
}

// name names the terminal that draws, which under tmux is the one outside.
func (t *terminal) name() string {
	if t.inTmux {
		return t.tmux.name
	}
	return t.version
}

func (t *terminal) is(name string) bool { return strings.Contains(strings.ToLower(t.name()), name) }

// cell returns the cell size in pixels, or zero if it is unknown.
func (t *terminal) cell() image.Point { return cmp.Or(t.reportedCell, t.windowCell) }

func plausibleCell(width, height int) image.Point {
	if min(width, height) < 2 || max(width, height) > 256 {
		return image.Point{}
	}
	return image.Pt(width, height)
}

// A tmuxClient describes the terminal outside tmux, which our queries never reach.
type tmuxClient struct {
	name        string
	passthrough bool
	sixel       bool
}

// askTmux returns the zero client, which gets half blocks, if tmux does not answer.
func askTmux(ctx context.Context) tmuxClient {
	ctx, cancel := context.WithTimeout(ctx, answerTimeout)
	defer cancel()
	const fields = "#{allow-passthrough}|#{client_termfeatures}|#{client_termname}|#{client_termtype}"
	out, _ := exec.CommandContext(ctx, "tmux", "display-message", "-p", fields).Output()
	f := strings.SplitN(strings.TrimSpace(string(out)), "|", 4)
	if len(f) < 4 {
		return tmuxClient{}
	}
	return tmuxClient{
		name:        cmp.Or(f[3], f[2]), // the reported name is missing just after attaching
		passthrough: slices.Contains([]string{"1", "on", "all"}, f[0]),
		sixel:       strings.Contains(f[1], "sixel"),
	}
}
