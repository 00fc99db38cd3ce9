package mcp

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestClosingEndsAServerAndWhatItStarted(t *testing.T) {
	note := filepath.Join(t.TempDir(), "pid")
	server := child("launched", "serve")
	server.Command = []string{"sh", "-c", `sleep 600 & echo $! > "$1"; exec "$0"`, os.Args[0], note}
	pool, _ := start(t, server)
	out, err := call(t, pool, "pid", "{}")
	if err != nil {
		t.Fatal(err)
	}
	stray, err := os.ReadFile(note)
	if err != nil {
		t.Fatal(err)
	}
	pool.Close()
	for _, pid := range []string{out.Text, strings.TrimSpace(string(stray))} {
		eventually(t, "process "+pid+" has ended", func() bool {
			stat, err := os.ReadFile("/proc/" + pid + "/stat")
			return err != nil || strings.Contains(string(stat), ") Z ")
		})
	}
}
