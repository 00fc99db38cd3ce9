package graphics

import (
	"bytes"
	"os"
	"runtime"
	"slices"
	"sync"
	"time"

	"github.com/charmbracelet/x/ansi"
)

// settle is how long the screen must be still before pixels are sent to it.
const settle = 80 * time.Millisecond

// A painter is the program's output. It erases and repaints pixels around the
// frames that pass through it. Whatever is too big to hold up a frame is sent
// between frames, a piece at a time, by a goroutine that runs only while there
// is something to send.
type painter struct {
	file     *os.File
	uploaded chan struct{}
	needed   []*upload // the event loop's copy of kitty.needed

	mu      sync.Mutex // guards the rest, and writes to file
	active  bool       // the alternate screen is ours
	stillAt time.Time
	sending bool
	canvas  canvas
	kitty   kittyStore
}

func newPainter(file *os.File, inTmux bool) *painter {
	return &painter{file: file, uploaded: make(chan struct{}, 1), kitty: kittyStore{inTmux: inTmux}}
}

// Read, Close and Fd let Bubble Tea see a terminal. Embedding the file instead
// would also expose ways of writing that bypass Write.
func (p *painter) Read(b []byte) (int, error) { return p.file.Read(b) }
func (p *painter) Close() error               { return p.file.Close() }
func (p *painter) Fd() uintptr                { return p.file.Fd() }

// Write takes one whole frame, as Bubble Tea's renderer writes them.
func (p *painter) Write(frame []byte) (int, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	entered := bytes.LastIndex(frame, []byte(ansi.SetModeAltScreenSaveCursor))
	left := bytes.LastIndex(frame, []byte(ansi.ResetModeAltScreenSaveCursor))
	out, next := p.canvas.takeMarker(freeRegion(frame))
	if entered > left {
		p.active = true
		if p.kitty.inTmux {
			p.disturb() // tmux drops what it is asked to pass on while it redraws
		}
	}
	if left > entered {
		p.active = false
		out = append([]byte(p.canvas.leave(next)+p.kitty.leave()), out...)
	} else {
		if p.canvas.moves(next) {
			p.disturb()
		}
		out = p.canvas.update(out, next, p.active && !time.Now().Before(p.stillAt))
	}
	if _, err := p.file.Write(out); err != nil {
		return 0, err
	}
	p.wake()
	return len(frame), nil
}

// freeRegion has a frame that clears the screen reset the scrolling region too.
// The renderer ends a scroll by setting the region to the height that it knows,
// which is too little if the window has just grown.
func freeRegion(frame []byte) []byte {
	const clearing = ansi.CursorHomePosition + ansi.EraseEntireScreen
	return bytes.Replace(frame, []byte(clearing), []byte("\x1b[r"+clearing), 1)
}

func (p *painter) disturb() { p.stillAt = time.Now().Add(settle) }

// expect announces a scene whose marker may arrive in a frame.
func (p *painter) expect(s scene) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.canvas.expected = append(p.canvas.expected, s)
}

// need names the kitty images that the terminal should hold now.
func (p *painter) need(uploads []*upload) {
	if slices.Equal(uploads, p.needed) {
		return
	}
	p.needed = uploads
	p.change(func() { p.kitty.needed = slices.Clone(uploads) })
}

// discard removes a kitty image from the terminal.
func (p *painter) discard(u *upload) { p.change(func() { p.kitty.discard(u) }) }

// redrawn notes that the terminal is drawing itself anew. Under tmux it may
// lack our images: it can be another terminal, or our pane was hidden.
func (p *painter) redrawn() {
	p.change(func() {
		p.disturb()
		if p.kitty.inTmux {
			p.kitty.resend()
		}
	})
}

func (p *painter) change(f func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	f()
	p.wake()
}

func (p *painter) pending() bool {
	return p.active && (p.kitty.pending() || p.canvas.unfinished() != nil)
}

func (p *painter) wake() {
	if !p.sending && p.pending() {
		p.sending = true
		go p.send()
	}
}

func (p *painter) send() {
	p.mu.Lock()
	defer p.mu.Unlock()
	for p.pending() {
		if wait := time.Until(p.stillAt); wait > 0 {
			p.unlocked(func() { time.Sleep(wait) })
			continue
		}
		// A failed write fails the next frame too, where it is reported.
		if _, err := p.file.WriteString(p.nextPiece()); err != nil {
			break
		}
		p.unlocked(runtime.Gosched)
	}
	p.sending = false
}

func (p *painter) nextPiece() string {
	if p.kitty.pending() {
		piece, complete := p.kitty.nextPiece()
		if complete {
			select {
			case p.uploaded <- struct{}{}:
			default:
			}
		}
		return piece
	}
	l := p.canvas.unfinished()
	if l.tiles != nil {
		return p.canvas.nextTile(l)
	}
	var tiles []tile
	c := l.crop
	p.unlocked(func() { tiles = c.pic.tiles(c.from, c.to) })
	l.tiles = tiles
	return ""
}

func (p *painter) unlocked(f func()) {
	p.mu.Unlock()
	defer p.mu.Lock()
	f()
}
