//go:build unix

package ollama

import "syscall"

// detached keeps the terminal's signals from reaching a child.
func detached() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setsid: true} }
