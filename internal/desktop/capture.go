package desktop

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/gabriel-vasile/mimetype"

	"gander/internal/plain"
)

// Camera takes a photo with the first camera. A command, if given, is run
// instead, and must print the image.
func Camera(ctx context.Context, command []string) ([]byte, error) {
	if len(command) == 0 {
		var err error
		if command, err = cameraCommand(ctx, cameraSystem()); err != nil {
			return nil, err
		}
	}
	return capturer{argv: command}.capture(ctx)
}

// cameraSystem is the system that owns the camera, which needs no display.
func cameraSystem() string {
	if current() == wsl {
		return "windows"
	}
	return runtime.GOOS
}

func ffmpegFor(goos string) string {
	if goos == "windows" {
		return "ffmpeg.exe"
	}
	return "ffmpeg"
}

func cameraCommand(ctx context.Context, goos string) ([]string, error) {
	input := []string{"-f", "v4l2", "-i", "/dev/video0"}
	switch goos {
	case "darwin":
		input = []string{"-f", "avfoundation", "-framerate", "30", "-i", "0"}
	case "windows":
		name, err := windowsCamera(ctx)
		if err != nil {
			return nil, err
		}
		input = []string{"-f", "dshow", "-i", "video=" + name}
	}
	// The first second is skipped while the exposure settles.
	return slices.Concat([]string{ffmpegFor(goos), "-nostdin", "-loglevel", "error"}, input,
		strings.Fields("-ss 1 -frames:v 1 -f image2pipe -c:v mjpeg -q:v 2 -")), nil
}

// windowsCamera names the first camera, since DirectShow has no default.
func windowsCamera(ctx context.Context) (string, error) {
	list := capped{limit: 64 << 10, full: func() {}}
	argv := []string{ffmpegFor("windows"), "-nostdin", "-hide_banner", "-list_devices", "true", "-f", "dshow", "-i", "dummy"}
	err := run(ctx, captureTimeout, argv, func(cmd *exec.Cmd) { cmd.Stderr = &list })
	if _, listed := errors.AsType[*failure](err); err != nil && !listed { // listing ends in failure
		return "", err
	}
	for line := range strings.Lines(list.data.String()) {
		if parts := strings.Split(line, `"`); len(parts) == 3 && strings.Contains(parts[2], "video") {
			return parts[1], nil
		}
	}
	return "", errors.New("no camera was found. Connect one, or set a camera command in the config")
}

// Screenshot captures the whole screen. A command, if given, is run instead,
// and must print the image.
func Screenshot(ctx context.Context, command []string) ([]byte, error) {
	if len(command) > 0 {
		return capturer{argv: command}.capture(ctx)
	}
	return current().screenshot(ctx)
}

// screenshot tries each program, since each works with only some compositors.
func (p platform) screenshot(ctx context.Context) (data []byte, err error) {
	programs, err := p.screenshotPrograms()
	for _, c := range programs {
		data, err = c.capture(ctx)
		if _, failed := errors.AsType[*failure](err); !failed {
			break
		}
	}
	return data, err
}

// screenshotPrograms lists those installed, with the ones that pipe first.
func (p platform) screenshotPrograms() ([]capturer, error) {
	piped := func(command string) capturer { return capturer{strings.Fields(command), onStdout} }
	saved := func(command string) capturer { return capturer{strings.Fields(command), inFile} }
	kde, gnome := saved("spectacle --background --nonotify --output"), saved("gnome-screenshot --file")
	var (
		all    []capturer
		advice = "Set a screenshot command in the config"
	)
	switch p {
	case headless:
		return nil, errors.New("there is no screen to capture, as there is no display. Take the screenshot yourself and attach the file")
	case x11:
		all = []capturer{piped("maim"), piped("import -silent -window root png:-"), saved("scrot"), kde, gnome}
		advice = "Install the maim or imagemagick package"
	case wayland:
		all = []capturer{piped("grim -"), kde, gnome}
		advice = "Install the grim package, or spectacle on KDE, or gnome-screenshot on GNOME"
	case macOS:
		all = []capturer{saved("screencapture -x -t png")}
	case windows, wsl:
		all = []capturer{{powershell(windowsScreen), byScript}}
	}
	if all = slices.DeleteFunc(all, func(c capturer) bool { return need(c.argv[0]) != nil }); len(all) == 0 {
		return nil, errors.New("no screenshot program was found. " + advice)
	}
	return all, nil
}

// A capturer is a program that makes an image.
type capturer struct {
	argv     []string
	delivery delivery
}

type delivery uint8

const (
	onStdout delivery = iota
	inFile            // whose path is the last argument
	byScript
)

func (c capturer) capture(ctx context.Context) (data []byte, err error) {
	switch c.delivery {
	case onStdout:
		data, err = output(ctx, captureTimeout, c.argv...)
	case inFile:
		data, err = c.throughFile(ctx)
	case byScript:
		var clip Clip
		clip, err = windows.readByScript(ctx, c.argv)
		data = clip.Data
	}
	if err != nil {
		return nil, err
	}
	if !strings.HasPrefix(mimetype.Detect(data).String(), "image/") {
		return nil, fmt.Errorf("%s gave no image. Check that it may capture, and that it prints the image", plain.Line(c.argv[0]))
	}
	return data, nil
}

// throughFile uses a private folder, in memory where the system has one.
func (c capturer) throughFile(ctx context.Context) ([]byte, error) {
	dir, err := os.MkdirTemp(os.Getenv("XDG_RUNTIME_DIR"), "gander-")
	if err != nil {
		return nil, fmt.Errorf("no folder for the capture: %w. Check that the temporary folder can be written", err)
	}
	defer os.RemoveAll(dir)
	file := filepath.Join(dir, "capture.png")
	if _, err := output(ctx, captureTimeout, append(c.argv, file)...); err != nil {
		return nil, err
	}
	info, err := os.Stat(file)
	if err != nil {
		return nil, &failure{program: c.argv[0], err: errors.New("it saved no image")}
	}
	if info.Size() > maxOutput {
		return nil, tooLarge("the capture")
	}
	return os.ReadFile(file)
}
