package mcp

import (
	"os/exec"
	"syscall"
)

// isolate keeps a server out of reach of the console and its Ctrl+C. The
// function that it returns ends a server that is still running.
func isolate(cmd *exec.Cmd) (end func()) {
	const createNoWindow = 0x08000000
	cmd.SysProcAttr = &syscall.SysProcAttr{CreationFlags: syscall.CREATE_NEW_PROCESS_GROUP | createNoWindow}
	return func() {
		if cmd.Process != nil {
			_ = cmd.Process.Kill() // usually it has left already
		}
	}
}
