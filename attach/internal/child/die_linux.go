package child

import "syscall"

// dieWithParent also ends a child too busy to notice that its input has closed.
func dieWithParent() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
}
