package desktop

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"gander/internal/plain"
)

// openGrace is how long Open waits to hear of a failure. Some openers run for
// as long as the viewer does.
const openGrace = time.Second

// Open shows a file in the system's viewer, or an http, https or mailto link
// in its program. The system chooses by the file's extension and may run a
// program, so the caller must choose the extension.
func Open(path string) error { return current().open(path) }

func (p platform) open(target string) error {
	argv := []string{"xdg-open"}
	switch p {
	case headless:
		return errors.New("there is no display to open it on. Save or copy it instead")
	case macOS:
		argv = []string{"open"}
	case windows, wsl:
		argv = []string{"rundll32.exe", "url.dll,FileProtocolHandler"}
	}
	target, err := p.openable(target)
	if err != nil {
		return err
	}
	if err := need(argv[0]); err != nil {
		return err
	}
	done := make(chan error, 1)
	cmd := exec.Command(argv[0], append(argv[1:], target)...)
	go func() { done <- cmd.Run() }()
	select {
	case err := <-done:
		if err != nil {
			return &failure{program: argv[0], err: err}
		}
	case <-time.After(openGrace):
	}
	return nil
}

// openable returns a link, or an absolute path that no opener can take for an
// option or another kind of link.
func (p platform) openable(target string) (string, error) {
	if u, err := url.Parse(target); err == nil && (u.Scheme == "http" || u.Scheme == "https" || u.Scheme == "mailto") {
		return u.String(), nil
	}
	file, err := filepath.Abs(target)
	if err == nil {
		_, err = os.Stat(file)
	}
	if err != nil {
		return "", fmt.Errorf("%s is neither a file nor a web link. Check the name", plain.Line(target))
	}
	translated, err := p.translate(context.Background(), "-w", file)
	if err != nil {
		return "", err
	}
	return translated[0], nil
}
