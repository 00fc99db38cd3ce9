//go:build unix

package mcp

import (
	"os/exec"
	"syscall"
)

// isolate gives a server a session of its own, out of reach of the terminal and
// its Ctrl+C. The function that it returns ends whatever the server left
// running, as a launcher such as npx does.
func isolate(cmd *exec.Cmd) (end func()) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	return func() {
		if cmd.Process != nil {
			_ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) // usually nothing is left
		}
	}
}
