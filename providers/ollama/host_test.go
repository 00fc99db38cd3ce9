//go:build unix

package ollama_test

import (
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"gander/internal/testenv"
	"gander/internal/testserver"
	"gander/providers"
	"gander/providers/ollama"
)

// install makes a shell script the only ollama, and OLLAMA_HOST a free port.
func install(t *testing.T, script string) (home string) {
	home = t.TempDir()
	if err := os.WriteFile(filepath.Join(home, "ollama"), []byte("#!/bin/sh\n"+script+"\n"), 0o700); err != nil {
		t.Fatal(err)
	}
	free := testserver.Start()
	free.Close()
	for name, value := range map[string]string{"PATH": home, "HOME": home, "OLLAMA_MODELS": home, "OLLAMA_HOST": free.URL, "OLLAMA_NO_CLOUD": "1"} {
		t.Setenv(name, value)
	}
	return home
}

func TestStartReportsAnEarlyExit(t *testing.T) {
	install(t, "exit 3")
	if err := ollama.Start(t.Context()); !errors.Is(err, providers.ErrUnreachable) || !strings.Contains(err.Error(), "status 3") {
		t.Errorf("error = %v", err)
	}
}

func TestStartRealOllama(t *testing.T) {
	home := install(t, fmt.Sprintf(`echo $$ > "$HOME/pid"; exec %q "$@"`, testenv.Program(t, "ollama")))
	err := ollama.Start(t.Context())
	text, _ := os.ReadFile(filepath.Join(home, "pid"))
	pid, _ := strconv.Atoi(strings.TrimSpace(string(text)))
	if pid <= 0 {
		t.Fatalf("ollama did not run: %v", err)
	}
	defer func() { _ = syscall.Kill(-pid, syscall.SIGKILL) }()
	if group, _ := syscall.Getpgid(pid); err != nil || group != pid || !ollama.Installed() {
		t.Fatalf("error = %v, process %d is in group %d", err, pid, group)
	}
	res, err := http.Get(os.Getenv("OLLAMA_HOST"))
	if err != nil {
		t.Fatal(err)
	}
	res.Body.Close()
}
