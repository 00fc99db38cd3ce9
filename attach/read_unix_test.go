//go:build unix

package attach_test

import (
	"path/filepath"
	"syscall"
	"testing"

	"gander/attach"
)

func TestReadDoesNotWaitForAPipe(t *testing.T) {
	path := filepath.Join(t.TempDir(), "pipe.png")
	must(0, syscall.Mkfifo(path, 0o600))
	_, err := attach.Read(path)
	wantError(t, err, "pipe.png: a device, pipe or socket")
}
