//go:build linux

package desktop

import (
	"bufio"
	"bytes"
	"image/png"
	"os/exec"
	"reflect"
	"strings"
	"syscall"
	"testing"
	"time"

	"gander/internal/testenv"
)

// startX11 gives the test a real X server of its own.
func startX11(t *testing.T) {
	cmd := exec.Command(testenv.Program(t, "Xvfb"), "-displayfd", "1", "-screen", "0", "320x200x24", "-nolisten", "tcp", "-noreset")
	out, err := cmd.StdoutPipe()
	if err != nil {
		t.Fatal(err)
	}
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		_ = cmd.Process.Signal(syscall.SIGTERM)
		_ = cmd.Wait()
	})
	display, err := bufio.NewReader(out).ReadString('\n')
	if err != nil {
		t.Fatal(err)
	}
	t.Setenv("DISPLAY", ":"+strings.TrimSpace(display))
	t.Setenv("WAYLAND_DISPLAY", "")
	t.Setenv("WSL_DISTRO_NAME", "")
}

// awaitClip polls, since xclip takes the selection after its parent has exited.
func awaitClip(t *testing.T, want Clip) {
	t.Helper()
	for deadline := time.Now().Add(20 * time.Second); ; {
		got, err := ReadClipboard(t.Context())
		if err == nil && reflect.DeepEqual(got, want) {
			return
		}
		if time.Now().After(deadline) {
			t.Fatalf("got %q, %v; want %q", got, err, want)
		}
	}
}

func TestRealXclip(t *testing.T) {
	xclip := testenv.Program(t, "xclip")
	startX11(t)
	awaitClip(t, Clip{})

	const text = "鷺 $(true)\n\tsecond line\n"
	if err := WriteClipboard(t.Context(), text); err != nil {
		t.Fatal(err)
	}
	awaitClip(t, Clip{Text: text})

	for _, c := range []struct {
		mediaType, data string
		want            Clip
	}{
		{"image/png", pngHeader, Clip{Data: []byte(pngHeader)}},
		{uriList, "# copied\r\nfile:///a%20b.png\r\nfile://localhost/c.pdf\r\n", Clip{Paths: []string{"/a b.png", "/c.pdf"}}},
	} {
		cmd := exec.Command(xclip, "-selection", "clipboard", "-t", c.mediaType)
		cmd.Stdin = strings.NewReader(c.data)
		if err := cmd.Run(); err != nil {
			t.Fatal(err)
		}
		awaitClip(t, c.want)
	}
}

func TestRealScreenshot(t *testing.T) {
	testenv.Program(t, "import")
	startX11(t)
	data, err := Screenshot(t.Context(), nil)
	if err != nil {
		t.Fatal(err)
	}
	if size, err := png.DecodeConfig(bytes.NewReader(data)); err != nil || size.Width != 320 || size.Height != 200 {
		t.Errorf("got %dx%d, %v", size.Width, size.Height, err)
	}
}
