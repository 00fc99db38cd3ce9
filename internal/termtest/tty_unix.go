//go:build unix

package termtest

import (
	"os"
	"os/exec"
	"sync"
	"syscall"
	"testing"

	"github.com/creack/pty"
	"golang.org/x/sys/unix"
	"golang.org/x/term"
)

// A tty is both ends of a pseudo-terminal. The program's end is kept open
// while it runs, to see whether it has read its input.
type tty struct {
	master  *os.File
	initial term.State

	mu    sync.Mutex
	slave *os.File // nil once released
	last  term.State
}

func startOnTTY(tb testing.TB, cmd *exec.Cmd, cols, rows int) *tty {
	tb.Helper()
	master, slave, err := pty.Open()
	if err != nil {
		tb.Fatalf("cannot open a pseudo-terminal: %v", err)
	}
	t := &tty{master: master, slave: slave}
	t.initial = t.state()
	if cmd.Stdin == nil {
		cmd.Stdin = slave
	}
	if cmd.Stdout == nil {
		cmd.Stdout = slave
	}
	if cmd.Stderr == nil {
		cmd.Stderr = slave
	}
	// An extra file is the controlling terminal, as any stream may be redirected.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Setctty: true, Ctty: 3 + len(cmd.ExtraFiles)}
	cmd.ExtraFiles = append(cmd.ExtraFiles, slave)
	if err = t.resize(cols, rows); err == nil {
		err = cmd.Start()
	}
	if err != nil {
		t.release()
		_ = master.Close()
		tb.Fatalf("cannot start %s: %v", cmd, err)
	}
	return t
}

func (t *tty) resize(cols, rows int) error {
	return pty.Setsize(t.master, &pty.Winsize{
		Cols: uint16(cols), Rows: uint16(rows),
		X: uint16(cols * CellWidth), Y: uint16(rows * CellHeight),
	})
}

// unread reports whether input is waiting. Polling also counts bytes still on
// their way through the kernel, which TIOCINQ misses.
func (t *tty) unread() bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.slave == nil {
		return false
	}
	fds := []unix.PollFd{{Fd: int32(t.slave.Fd()), Events: unix.POLLIN}}
	_, err := unix.Poll(fds, 0)
	return err != nil || fds[0].Revents&unix.POLLIN != 0
}

// state returns the termios settings, or the last ones once the tty is released.
func (t *tty) state() term.State {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.slave != nil {
		if state, err := term.GetState(int(t.slave.Fd())); err == nil {
			t.last = *state
		}
	}
	return t.last
}

func (t *tty) changed() bool { return t.state() != t.initial }

// release closes the program's end, so that reading ends after the last output.
func (t *tty) release() {
	t.state()
	t.mu.Lock()
	defer t.mu.Unlock()
	_ = t.slave.Close()
	t.slave = nil
}

// killGroup kills the program and the children that share its process group.
func killGroup(p *os.Process) { _ = unix.Kill(-p.Pid, unix.SIGKILL) }
