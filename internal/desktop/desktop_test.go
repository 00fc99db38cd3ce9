//go:build unix

package desktop

import (
	"encoding/base64"
	"errors"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"
)

const (
	pngHeader = "\x89PNG\r\n\x1a\n"
	printPNG  = `printf '\211PNG\r\n\032\n'`
)

// standIns makes shell scripts the only programs on PATH, and returns a
// function that reads what they wrote to $LOG.
func standIns(t *testing.T, scripts map[string]string) (log func() string) {
	dir := t.TempDir()
	for name, script := range scripts {
		if err := os.WriteFile(filepath.Join(dir, name), []byte("#!/bin/sh\nPATH=/usr/bin:/bin\n"+script), 0o700); err != nil {
			t.Fatal(err)
		}
	}
	t.Setenv("PATH", dir)
	t.Setenv("LOG", filepath.Join(dir, "log"))
	return func() string {
		data, _ := os.ReadFile(os.Getenv("LOG"))
		return string(data)
	}
}

func wantError(t *testing.T, err error, part string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), part) {
		t.Errorf("got %v, want an error with %q", err, part)
	}
}

func TestDetect(t *testing.T) {
	for _, c := range []struct {
		goos, set string
		want      platform
	}{
		{"linux", "", headless}, {"linux", "DISPLAY SSH_TTY", x11}, {"linux", "DISPLAY WAYLAND_DISPLAY", wayland},
		{"linux", "WAYLAND_DISPLAY WSL_DISTRO_NAME", wsl}, {"darwin", "DISPLAY", macOS}, {"darwin", "SSH_TTY", headless}, {"windows", "", windows},
	} {
		env := map[string]string{}
		for name := range strings.FieldsSeq(c.set) {
			env[name] = "1"
		}
		if got := detect(c.goos, func(name string) string { return env[name] }); got != c.want {
			t.Errorf("%s with %s: got %d", c.goos, c.set, got)
		}
	}
}

func TestReadClipboardWithStandIns(t *testing.T) {
	say := func(kind, data string) string {
		return "echo " + kind + " " + base64.StdEncoding.EncodeToString([]byte(data))
	}
	for name, c := range map[string]struct {
		platform platform
		scripts  map[string]string
		want     Clip
	}{
		"image from a browser": {wayland, map[string]string{"wl-paste": `case "$*" in
			--list-types) printf 'text/html\ntext/uri-list\nimage/bmp\nimage/png\n';;
			*uri-list) echo https://a.example/b.png;;
			*png) ` + printPNG + `;; esac`}, Clip{Data: []byte(pngHeader)}},
		"empty":       {wayland, map[string]string{"wl-paste": "echo Nothing is copied >&2; exit 1"}, Clip{}},
		"mac files":   {macOS, map[string]string{"osascript": say("files", "/a b.png\n/c.pdf")}, Clip{Paths: []string{"/a b.png", "/c.pdf"}}},
		"mac nothing": {macOS, map[string]string{"osascript": say("text", "")}, Clip{}},
		"pc image":    {windows, map[string]string{"powershell.exe": say("image", pngHeader)}, Clip{Data: []byte(pngHeader)}},
		"wsl files":   {wsl, map[string]string{"powershell.exe": say("files", `C:\鷺.png`), "wslpath": `echo "/mnt/c/${2#???}"`}, Clip{Paths: []string{"/mnt/c/鷺.png"}}},
	} {
		standIns(t, c.scripts)
		if got, err := c.platform.readClipboard(t.Context()); err != nil || !reflect.DeepEqual(got, c.want) {
			t.Errorf("%s: got %q, %v", name, got, err)
		}
	}
}

func TestWrittenTextGoesOnlyToStdin(t *testing.T) {
	const script = `case "$*" in *heron*) exit 1;; esac; cat >"$LOG"`
	for p, program := range map[platform]string{wayland: "wl-copy", windows: "powershell.exe"} {
		log := standIns(t, map[string]string{program: script})
		if err := p.writeClipboard(t.Context(), "'heron'; $x"); err != nil || log() != "'heron'; $x" {
			t.Errorf("%s: got %q, %v", program, log(), err)
		}
	}
}

func TestNothingInstalled(t *testing.T) {
	standIns(t, nil)
	if _, err := headless.readClipboard(t.Context()); !errors.Is(err, ErrNoClipboard) {
		t.Errorf("got %v", err)
	}
	_, err := x11.readClipboard(t.Context())
	wantError(t, err, "xclip package")
	wantError(t, x11.open("."), "xdg-utils")
	for i, f := range wayland.check("linux") {
		if f.OK || !strings.Contains(f.Detail, []string{"wl-clipboard", "ffmpeg package", "grim"}[i]) {
			t.Errorf("got %+v", f)
		}
	}
	standIns(t, map[string]string{"xclip": "", "ffmpeg": "", "scrot": ""})
	if got, want := x11.check("linux"), []Finding{{"clipboard", true, "xclip"}, {"camera", true, "ffmpeg"}, {"screenshot", true, "scrot"}}; !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v", got)
	}
}

func TestScreenshotFallsBackAndLeavesNoFile(t *testing.T) {
	private := t.TempDir()
	t.Setenv("XDG_RUNTIME_DIR", private)
	log := standIns(t, map[string]string{"grim": "exit 1", "gnome-screenshot": printPNG + ` >"$2"; ls -ld "${2%/*}" >"$LOG"`})
	data, err := wayland.screenshot(t.Context())
	left, _ := os.ReadDir(private)
	if err != nil || string(data) != pngHeader || len(left) > 0 || !strings.HasPrefix(log(), "drwx------") {
		t.Errorf("got %q, %v; the folder was %q, and %v is left", data, err, log(), left)
	}
}

func TestCamera(t *testing.T) {
	standIns(t, map[string]string{
		"ffmpeg.exe": `echo '[dshow @ 1] "Mic" (audio)' >&2; echo '[dshow @ 1] "Lid Cam" (video)' >&2; exit 1`,
		"snap":       printPNG,
		"chatty":     "echo saved",
		"busy":       `printf 'banner\nDevice\033 busy\n' >&2; exit 1`,
		"endless":    "exec cat /dev/zero",
		"stuck":      "exec sleep 60",
	})
	if argv, err := cameraCommand(t.Context(), "windows"); err != nil || !strings.Contains(strings.Join(argv, "|"), "|video=Lid Cam|") {
		t.Errorf("got %q, %v", argv, err)
	}
	if data, err := Camera(t.Context(), []string{"snap"}); err != nil || string(data) != pngHeader {
		t.Errorf("got %q, %v", data, err)
	}
	for program, want := range map[string]string{"chatty": "gave no image", "busy": "busy failed: Device busy", "endless": "larger than 200 MB", "absent": "not found"} {
		_, err := Camera(t.Context(), []string{program})
		wantError(t, err, want)
	}
	_, err := output(t.Context(), time.Millisecond, "stuck")
	wantError(t, err, "did not finish")
}

func TestOpen(t *testing.T) {
	log := standIns(t, map[string]string{"xdg-open": `printf %s "$*" >"$LOG"`})
	dir := t.TempDir()
	t.Chdir(dir)
	if err := os.WriteFile("-a b.png", nil, 0o600); err != nil {
		t.Fatal(err)
	}
	for target, want := range map[string]string{"-a b.png": dir + "/-a b.png", "https://a.example/?b&c": "https://a.example/?b&c"} {
		if err := x11.open(target); err != nil || log() != want {
			t.Errorf("%s: opened %q, %v", target, log(), err)
		}
	}
	wantError(t, x11.open("ssh://a.example"), "neither a file nor a web link")
}
