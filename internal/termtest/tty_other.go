//go:build !unix

package termtest

import (
	"errors"
	"os"
	"os/exec"
	"testing"
)

// A tty is never made on these systems: the test skips first.
type tty struct{ master *os.File }

func startOnTTY(tb testing.TB, _ *exec.Cmd, _, _ int) *tty {
	tb.Skip("needs a Unix pseudo-terminal")
	return nil
}

func (*tty) resize(_, _ int) error { return errors.ErrUnsupported }
func (*tty) unread() bool          { return false }
func (*tty) changed() bool         { return false }
func (*tty) release()              {}

func killGroup(p *os.Process) { _ = p.Kill() }
