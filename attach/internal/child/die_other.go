//go:build !linux

package child

import "syscall"

// dieWithParent has nothing to ask for here: a child ends when its input closes.
func dieWithParent() *syscall.SysProcAttr { return nil }
