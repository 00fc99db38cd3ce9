//go:build linux

package main

import (
	"bytes"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/charmbracelet/x/ansi"
	"github.com/charmbracelet/x/vt"
	"github.com/creack/pty"
	"golang.org/x/sys/unix"

	"gander/internal/termtest"
)

const (
	columns, lines = 120, 40
	// patience bounds every wait that has no cap of its own.
	patience = time.Minute
)

// A terminal runs a program. Unlike a [termtest.Term], it only stamps and keeps
// output as it comes, and emulates it when a screen is asked for, so that the
// emulator neither holds the program back nor adds to its times.
type terminal struct {
	process
	cmd      *exec.Cmd
	master   *os.File
	graphics string // kitty, sixel, iterm2 or blocks
	began    time.Time
	exited   chan struct{}
	ended    time.Time // set when exited is closed

	mu      sync.Mutex
	writes  []write
	holding bool // inside a synchronized update

	drawing sync.Mutex
	emu     *vt.Emulator
	drawn   int // writes
	frames  []frame
}

// A write is what one read of the terminal returned.
type write struct {
	at   time.Time
	data []byte
	part bool // of a synchronized update that goes on
}

// A frame is the text of the screen from a moment on.
type frame struct {
	at   time.Time
	text string
}

func startTerminal(cmd *exec.Cmd, graphics string) *terminal {
	master, slave, err := pty.Open()
	check(err)
	defer slave.Close()
	t := &terminal{cmd: cmd, master: master, graphics: graphics, exited: make(chan struct{}), emu: termtest.NewVT(columns, lines)}
	t.emu.SetScrollbackSize(1)
	t.resize(columns, lines)
	// The kernel's echo of an early key must not pass for the program's.
	modes := t.modes()
	modes.Lflag &^= unix.ECHO
	check(unix.IoctlSetTermios(int(master.Fd()), unix.TCSETS, modes))
	cmd.Stdin, cmd.Stdout, cmd.Stderr = slave, slave, slave
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Setctty: true}
	t.began = time.Now()
	check(cmd.Start())
	t.process = process(cmd.Process.Pid)
	go t.read()
	go func() { _, _ = io.Copy(io.Discard, t.emu) }() // queries are answered without the emulator
	go func() {
		_ = cmd.Wait()
		t.ended = time.Now()
		close(t.exited)
	}()
	return t
}

func (t *terminal) modes() *unix.Termios {
	return must(unix.IoctlGetTermios(int(t.master.Fd()), unix.TCGETS))
}

func (t *terminal) read() {
	var answers []func() string
	parser := t.queryParser(func(answer func() string) { answers = append(answers, answer) })
	for buf := make([]byte, 64<<10); ; answers = nil {
		n, err := t.master.Read(buf)
		at := time.Now()
		if err != nil {
			return
		}
		parser.Parse(buf[:n])
		t.mu.Lock()
		t.writes = append(t.writes, write{at, bytes.Clone(buf[:n]), t.holding})
		t.mu.Unlock()
		for _, answer := range answers {
			t.send(answer())
		}
	}
}

// written returns the output so far.
func (t *terminal) written() []write {
	t.mu.Lock()
	defer t.mu.Unlock()
	return slices.Clip(t.writes)
}

// lastWrite is when the program last wrote.
func (t *terminal) lastWrite() time.Time {
	if writes := t.written(); len(writes) > 0 {
		return writes[len(writes)-1].at
	}
	return t.began
}

// draw emulates the output so far, and returns every frame that changed the text.
func (t *terminal) draw() []frame {
	t.drawing.Lock()
	defer t.drawing.Unlock()
	for writes := t.written(); t.drawn < len(writes); t.drawn++ {
		w := writes[t.drawn]
		_, _ = t.emu.Write(w.data)
		followed := t.drawn+1 < len(writes) && writes[t.drawn+1].at.Sub(w.at) < 200*time.Microsecond
		if w.part || followed {
			continue
		}
		if text := t.emu.String(); len(t.frames) == 0 || text != t.frames[len(t.frames)-1].text {
			t.frames = append(t.frames, frame{w.at, text})
		}
	}
	return slices.Clip(t.frames)
}

func (t *terminal) framesSince(since time.Time) []frame {
	frames := t.draw()
	first, _ := slices.BinarySearchFunc(frames, since, func(f frame, at time.Time) int { return f.at.Compare(at) })
	return frames[first:]
}

func (t *terminal) screen() string {
	if frames := t.draw(); len(frames) > 0 {
		return frames[len(frames)-1].text
	}
	return ""
}

// send writes input, and returns the moment before.
func (t *terminal) send(input string) time.Time {
	at := time.Now()
	_, _ = t.master.WriteString(input) // a wait notices if the program has gone
	return at
}

func pasted(text string) string { return ansi.BracketedPasteStart + text + ansi.BracketedPasteEnd }

func (t *terminal) resize(cols, rows int) {
	t.draw()
	t.drawing.Lock()
	defer t.drawing.Unlock()
	t.emu.Resize(cols, rows)
	check(pty.Setsize(t.master, &pty.Winsize{
		Cols: uint16(cols), Rows: uint16(rows), X: uint16(cols * termtest.CellWidth), Y: uint16(rows * termtest.CellHeight),
	}))
}

// poll waits until done, which it asks at an interval.
func (t *terminal) poll(what string, every time.Duration, done func() bool) {
	for deadline := time.Now().Add(patience); !done(); {
		select {
		case <-t.exited:
			fail("the program ended (%v) before %s", t.cmd.ProcessState, what)
		case now := <-time.After(every):
			if now.After(deadline) {
				fail("waited %v for %s", patience, what)
			}
		}
	}
}

// shown returns when the screen first matched, from since on.
func (t *terminal) shown(since time.Time, match func(screen string) bool) (at time.Time, ok bool) {
	for _, f := range t.framesSince(since) {
		if match(f.text) {
			return f.at, true
		}
	}
	return at, false
}

// await is shown, but waits.
func (t *terminal) await(since time.Time, what string, match func(screen string) bool) (at time.Time) {
	t.poll(what, 10*time.Millisecond, func() (ok bool) {
		at, ok = t.shown(since, match)
		return ok
	})
	return at
}

func (t *terminal) awaitText(since time.Time, text string) time.Time {
	return t.await(since, text+" to show", holds(text))
}

func holds(text string) func(string) bool {
	return func(screen string) bool { return strings.Contains(screen, text) }
}

// quiet waits until the program and its children have neither written nor worked for a while, and
// returns when it last did, to within 5 ms. It gives up at the deadline.
func (t *terminal) quiet(deadline time.Time) (last time.Time, ok bool) {
	const sample, stillness = 5 * time.Millisecond, 150 * time.Millisecond
	last = time.Now()
	var used time.Duration
	// A thread that is seen awake only once is a timer's tick.
	for wasWorking := false; time.Since(last) < stillness; time.Sleep(sample) {
		now, working, before := time.Now(), t.working(), used
		if now.After(deadline) {
			return now, false
		}
		if used = t.cpu(); before > 0 && used-before > sample/2 || working && wasWorking {
			last = now
		}
		wasWorking, last = working, later(last, t.lastWrite())
	}
	return last, true
}

// settle is quiet for a program that must become so.
func (t *terminal) settle() time.Time {
	last, ok := t.quiet(time.Now().Add(patience))
	if !ok {
		fail("waited %v for the program to fall quiet", patience)
	}
	return last
}

func later(a, b time.Time) time.Time {
	if a.After(b) {
		return a
	}
	return b
}

// wait returns how long a program ran that must succeed.
func (t *terminal) wait() time.Duration {
	select {
	case <-t.exited:
	case <-time.After(patience):
		fail("waited %v for the program to end", patience)
	}
	if !t.cmd.ProcessState.Success() {
		fail("%.200s: %v", t.cmd, t.cmd.ProcessState)
	}
	return t.ended.Sub(t.began)
}

// stop lets the program save its state, and kills it if that takes long.
func (t *terminal) stop() {
	_ = t.cmd.Process.Signal(syscall.SIGTERM)
	select {
	case <-t.exited:
	case <-time.After(time.Second):
		_ = t.cmd.Process.Kill()
		<-t.exited
	}
	_ = t.master.Close()
	_ = t.emu.InputPipe().(io.Closer).Close()
}
