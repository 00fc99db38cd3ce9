// Package graphics shows pictures inside a Bubble Tea view.
//
// A picture is always text in the view: half blocks, or kitty's placeholder
// characters. Scrolling, cropping and dialogs therefore need no image code.
// Where the terminal has sixel or iTerm2 images, real pixels are painted over
// the half blocks once they have stopped moving.
//
// A program passes [Screen.Options] to tea.NewProgram, calls [Screen.Init] and
// [Screen.Update] from its own, and draws in immediate mode:
//
//	cols, rows := screen.Fit(width, height, 60, 20)
//	lines = append(lines, screen.Lines(source, cols, rows)...)
//	view := tea.NewView(screen.Frame(lines, true))
//	view.AltScreen = true
//
// Loading, caching, and clearing up when the alternate screen is left all
// happen behind those calls.
package graphics

import (
	"cmp"
	"context"
	"hash/maphash"
	"image"
	"os"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/colorprofile"
	uv "github.com/charmbracelet/ultraviolet"
	"github.com/charmbracelet/x/ansi"
)

// A Source is a picture that can be loaded on demand.
type Source struct {
	// Key names the pixels: equal keys must load the same picture.
	Key string
	// Load runs in the background. Detail beyond maxEdge pixels on the longer
	// side is not shown, so it may return a smaller copy.
	Load func(ctx context.Context, maxEdge int) (image.Image, error)
}

// A Screen draws pictures on one terminal. Its methods belong to the
// program's event loop and are not safe for concurrent use.
type Screen struct {
	terminal terminal
	override Protocol
	format   format
	size     image.Point // in cells
	method   ansi.Method // how the renderer measures text
	out      *painter
	cache    cache
	seed     maphash.Seed
	scene    scene // the last one handed to the painter
	blurred  bool
	unseen   bool // an image was sent without the focus, so perhaps to a hidden tmux pane
}

// New returns a Screen for the terminal out. An override other than [Auto]
// replaces the detected protocol.
func New(out *os.File, override Protocol) *Screen {
	s := &Screen{terminal: newTerminal(out), override: override, method: ansi.WcWidth, seed: maphash.MakeSeed()}
	s.out = newPainter(out, s.terminal.inTmux)
	s.cache = newCache(s.out.discard)
	s.choose()
	return s
}

// Options returns what tea.NewProgram needs in order to show pictures.
//
// The program's output is then no longer an *os.File, so a command run with
// tea.ExecProcess must have its Stdout set, or it would be given a pipe.
func (s *Screen) Options() []tea.ProgramOption {
	return []tea.ProgramOption{tea.WithOutput(s.out), tea.WithColorProfile(s.terminal.profile)}
}

// Init asks the terminal what it can do. Half blocks are used until it answers.
func (s *Screen) Init() tea.Cmd {
	if s.format.protocol == None {
		return nil
	}
	cmds := []tea.Cmd{s.listen}
	if query := s.terminal.query(); query != "" {
		cmds = append(cmds, tea.Raw(query))
	}
	if s.terminal.inTmux {
		cmds = append(cmds, func() tea.Msg { return askTmux(context.Background()) })
	}
	return tea.Batch(cmds...)
}

// uploaded reports that the terminal now holds another kitty image.
type uploaded struct{}

func (s *Screen) listen() tea.Msg {
	select {
	case done := <-s.cache.results:
		return done
	case <-s.out.uploaded:
		return uploaded{}
	}
}

// Update must see every message. The view may differ after any of them.
func (s *Screen) Update(msg tea.Msg) tea.Cmd {
	switch msg := msg.(type) {
	case loaded:
		s.cache.finish(msg)
		return s.listen
	case uploaded:
		s.unseen = s.unseen || s.blurred
		return s.listen
	case tea.BlurMsg:
		s.blurred = true
	case tea.FocusMsg:
		if s.unseen {
			s.out.redrawn()
		}
		s.blurred, s.unseen = false, false
	case tea.WindowSizeMsg:
		return s.resize(image.Pt(msg.Width, msg.Height))
	case tea.ModeReportMsg:
		if msg.Mode == ansi.ModeUnicodeCore && !msg.Value.IsNotRecognized() && !msg.Value.IsPermanentlyReset() {
			s.method = ansi.GraphemeWidth
		}
	case tea.TerminalVersionMsg:
		s.terminal.learn(uv.TerminalVersionEvent(msg))
		s.choose()
	case uv.CellSizeEvent, uv.PrimaryDeviceAttributesEvent, tmuxClient:
		s.terminal.learn(msg)
		s.choose()
	}
	return nil
}

// resize reads the cell size again, since a change of font looks like a resize.
func (s *Screen) resize(size image.Point) tea.Cmd {
	if s.size != (image.Point{}) {
		s.out.redrawn()
	}
	s.size = size
	s.terminal.windowCell = windowCell(s.out.file, s.terminal.windowCell)
	s.choose()
	if s.terminal.reportedCell == (image.Point{}) {
		return nil
	}
	return tea.Raw(requestCellSize)
}

// A format is all that decides how a picture is prepared, besides its size.
type format struct {
	protocol  Protocol
	cell      image.Point
	trueColor bool
}

func (s *Screen) choose() {
	s.format = format{
		protocol:  s.terminal.protocol(s.override),
		cell:      cmp.Or(s.terminal.cell(), usualCell),
		trueColor: s.terminal.profile == colorprofile.TrueColor,
	}
}

// Protocol returns the protocol in use now, which is never [Auto].
func (s *Screen) Protocol() Protocol { return s.format.protocol }

// Cell returns the size of a character cell in pixels, or a usual one if the
// terminal does not tell.
func (s *Screen) Cell() image.Point { return s.format.cell }

// Fit returns the cells that a picture of width×height pixels should take. It
// keeps the aspect ratio and enlarges only tiny pictures. Under [None], or with
// no room, it returns 0, 0.
func (s *Screen) Fit(width, height, maxCols, maxRows int) (cols, rows int) {
	if s.format.protocol == None || min(width, height, maxCols, maxRows) <= 0 {
		return 0, 0
	}
	size := fit(image.Pt(width, height), image.Pt(maxCols, maxRows), s.format.cell)
	return size.X, size.Y
}

// Lines returns rows strings, each cols cells wide, with the picture fitted
// and centred in them. It never blocks: until the picture is loaded the lines
// hold a stand-in.
//
// Call it for every frame that shows the picture, and do not keep or change
// the result: a picture that a frame did not ask for may be dropped. The lines
// may be cropped, cut and joined to others on their way to [Screen.Frame].
func (s *Screen) Lines(src Source, cols, rows int) []string {
	if s.format.protocol == None || cols <= 0 || rows <= 0 {
		return filled(" ", image.Pt(max(cols, 0), max(rows, 0)))
	}
	return s.cache.lines(s.cache.want(src, image.Pt(cols, rows), s.format))
}

// Ready reports whether Lines would return its final result: the picture, or
// the notice that it cannot be shown. Like Lines, it has the picture loaded
// for as long as each frame asks.
func (s *Screen) Ready(src Source, cols, rows int) bool {
	if s.format.protocol == None || cols <= 0 || rows <= 0 {
		return true
	}
	return s.cache.want(src, image.Pt(cols, rows), s.format).ready()
}

// Forget drops the pictures whose keys start with keyPrefix, from memory and
// from the terminal.
func (s *Screen) Forget(keyPrefix string) { s.cache.forget(keyPrefix) }
