//go:build linux

package graphics_test

import (
	"bufio"
	"bytes"
	"image"
	"image/color"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/disintegration/imaging"

	"gander/internal/testenv"
)

// The test picture is fine stripes of two colours, which half blocks blend
// into a third. Counting the pure ones tells how much is painted sharp.
var stripes = [2]color.NRGBA{{255, 0, 0, 255}, {0, 0, 255, 255}}

// A display is an X server of the test's own.
type display struct {
	t    *testing.T
	name string
}

func background(t *testing.T, cmd *exec.Cmd) {
	t.Helper()
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		_ = cmd.Process.Signal(syscall.SIGTERM)
		_ = cmd.Wait()
	})
}

func newDisplay(t *testing.T) display {
	server := exec.Command(testenv.Program(t, "Xvfb"), "-displayfd", "1", "-screen", "0", "720x480x24", "-nolisten", "tcp", "-noreset")
	out, err := server.StdoutPipe()
	if err != nil {
		t.Fatal(err)
	}
	background(t, server)
	number, err := bufio.NewReader(out).ReadString('\n')
	if err != nil {
		t.Fatalf("Xvfb did not start: %v", err)
	}
	return display{t, ":" + strings.TrimSpace(number)}
}

func (d display) command(program string, args ...string) *exec.Cmd {
	cmd := exec.Command(testenv.Program(d.t, program), args...)
	cmd.Env = []string{"DISPLAY=" + d.name, "LANG=C.UTF-8", "PATH=" + os.Getenv("PATH"), "GRAPHICS_DEMO=auto"}
	return cmd
}

func (d display) run(program string, args ...string) []byte {
	d.t.Helper()
	out, err := d.command(program, args...).Output()
	if err != nil {
		d.t.Fatalf("%s %v: %v", program, args, err)
	}
	return out
}

// waitSharp takes screenshots until the cells with sharp stripes are those of
// the demo's pictures in rows that match want.
func (d display) waitSharp(step string, want func(side, y int) bool) {
	d.t.Helper()
	var wrong image.Point
	for deadline := time.Now().Add(30 * time.Second); time.Now().Before(deadline); {
		shot, err := imaging.Decode(bytes.NewReader(d.run("import", "-silent", "-window", "root", "bmp3:-")))
		if err != nil {
			d.t.Fatal(err)
		}
		var found bool
		if wrong, found = wrongCell(imaging.Clone(shot), want); !found {
			return
		}
	}
	d.t.Fatalf("%s: cell %v is wrong", step, wrong)
}

// The size of xterm's "fixed" font, and of its window in cells.
const (
	fixedWidth, fixedHeight = 6, 13
	xtermCols, xtermRows    = 80, 30
)

func wrongCell(shot *image.NRGBA, want func(side, y int) bool) (image.Point, bool) {
	for y := range xtermRows {
		for x := range xtermCols {
			a, b := shot.NRGBAAt(x*fixedWidth+2, y*fixedHeight+2), shot.NRGBAAt(x*fixedWidth+3, y*fixedHeight+2)
			left, right := x >= leftX && x < leftX+pictureCols, x >= rightX && x < rightX+pictureCols
			if ([2]color.NRGBA{a, b} == stripes) != (left && want(0, y) || right && want(1, y)) {
				return image.Pt(x, y), true
			}
		}
	}
	return image.Point{}, false
}

func TestRealXtermHasNoGhosts(t *testing.T) {
	t.Parallel()
	picture := imaging.New(pictureCols*fixedWidth, pictureRows*fixedHeight, color.Black)
	for i := range len(picture.Pix) / 4 {
		picture.SetNRGBA(i%picture.Rect.Dx(), i/picture.Rect.Dx(), stripes[i%2])
	}
	file := filepath.Join(t.TempDir(), "stripes.png")
	if err := imaging.Save(picture, file); err != nil {
		t.Fatal(err)
	}
	d := newDisplay(t)
	background(t, d.command("xterm", "-ti", "vt340", "-fn", "fixed", "-b", "0", "-bw", "0", "-geometry", "80x30+0+0", "-hold", "-e", os.Args[0], file))
	d.run("xdotool", "mousemove", "460", "200")

	scrolled := func(top, height int) func(side, y int) bool {
		return func(_, y int) bool { return y < height-2 && (top+y)%itemRows != 0 }
	}
	d.waitSharp("starting", scrolled(0, xtermRows))
	d.run("xdotool", "key", "ctrl+p")
	d.waitSharp("opening a dialog", func(side, y int) bool { return scrolled(0, xtermRows)(side, y) && (side == 0 || y > pictureRows) })
	d.run("xdotool", "key", "ctrl+p", "Down", "Down", "Down", "x")
	d.waitSharp("scrolling", scrolled(3, xtermRows))
	d.run("xdotool", "search", "--class", "xterm", "windowsize", "--usehints", "80", "20")
	d.waitSharp("resizing", scrolled(3, 20))
	d.run("xdotool", "key", "ctrl+e")
	d.waitSharp("running an editor", scrolled(0, 0))
	d.run("xdotool", "key", "Return")
	d.waitSharp("coming back", scrolled(3, 20))
	d.run("xdotool", "key", "ctrl+c")
	d.waitSharp("quitting", scrolled(0, 0))
}
