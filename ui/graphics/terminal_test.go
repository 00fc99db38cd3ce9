package graphics_test

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"strings"
	"testing"

	"gander/internal/termtest"
)

// A pose is a kind of terminal, and the letters of [chart] for a picture in it.
type pose struct {
	name           string
	opts           termtest.Options
	sharp, covered string
}

var (
	blocksPose = pose{"blocks", termtest.Options{}, "b", "b"}
	sixelPose  = pose{"sixel", termtest.Options{Sixel: true}, "p", "b"}
	kittyPose  = pose{"kitty", termtest.Options{Kitty: true}, "k", "k"}
)

// A run is the demo on a terminal, and what it should be showing.
type run struct {
	*termtest.Term
	pose
	height, top int
	dialog      bool
}

func start(t *testing.T, mode string, opts termtest.Options, env ...string) *termtest.Term {
	t.Helper()
	opts.Env = append(env, "GRAPHICS_DEMO="+mode)
	return termtest.Start(t, exec.Command(os.Args[0]), opts)
}

func inEachTerminal(t *testing.T, test func(*testing.T, *run)) {
	for _, p := range []pose{blocksPose, sixelPose, kittyPose} {
		t.Run(p.name, func(t *testing.T) {
			t.Parallel()
			r := &run{Term: start(t, "auto", p.opts), pose: p, height: 30}
			r.waitSharp()
			test(t, r)
		})
	}
}

// waitSharp waits until every picture is in its place and at its best, with
// no trace of one anywhere else.
func (r *run) waitSharp() {
	var want strings.Builder
	for y := range r.height - 2 {
		left, right := r.sharp, r.sharp
		item := (r.top + y) / itemRows
		if (r.top+y)%itemRows == 0 {
			want.WriteString("-- ")
			continue
		}
		for covered := 4; r.dialog && covered < 7; covered++ {
			if (r.top+covered)/itemRows == item && (r.top+covered)%itemRows != 0 {
				right = r.covered
			}
		}
		if r.dialog && y >= 4 && y < 7 {
			right = "?"
		}
		want.WriteString(left + right + " ")
	}
	r.WaitUntil(func(screen string) bool {
		return chart(screen) == want.String()+"-- -- " && r.coloursMatch() &&
			strings.Contains(screen, r.name+" (10,20)") && strings.Contains(screen, fmt.Sprintf("x%d top %d.", r.height, r.top))
	})
}

func (r *run) coloursMatch() bool {
	for y := range r.height - 2 {
		for side, x := range []int{leftX, rightX} {
			cell := r.Cell(x, y)
			if (cell.Text == "▄" || cell.Text == termtest.Pixels) && cell.Bg != colour((r.top+y)/itemRows*2+side) {
				return false
			}
		}
	}
	return true
}

func TestNoGhostsAfterRandomUse(t *testing.T) {
	inEachTerminal(t, func(_ *testing.T, r *run) {
		random := rand.New(rand.NewPCG(3, 4))
		for range 14 {
			for range 1 + random.IntN(4) {
				switch key := []string{"down", "down", "down", "up", "pgdown", "ctrl+p", "ctrl+l", "x", "resize"}[random.IntN(9)]; key {
				case "resize":
					r.height = 12 + (r.height+random.IntN(20))%25
					r.Resize(70+random.IntN(30), r.height)
				default:
					r.Press(key)
					r.top = max(0, r.top+map[string]int{"up": -1, "down": 1, "pgdown": 3 * itemRows}[key])
					r.dialog = r.dialog != (key == "ctrl+p")
				}
			}
			r.waitSharp()
		}
	})
}

func TestARedrawFreesTheScrollingRegion(t *testing.T) {
	inEachTerminal(t, func(_ *testing.T, r *run) {
		r.Press("ctrl+r")
		r.WaitUntil(func(string) bool { return bytes.Contains(r.Raw(), []byte("\x1b[1;26r")) })
		r.Press("ctrl+l")
		r.Type("drawn")
		r.WaitFor("> drawn")
		r.waitSharp()
	})
}

func TestTypingSendsNoPictures(t *testing.T) {
	inEachTerminal(t, func(t *testing.T, r *run) {
		before := len(r.Raw())
		r.Type("hello")
		r.WaitFor("> hello")
		r.waitSharp()
		if sent := r.Raw()[before:]; len(sent) > 500 {
			t.Errorf("typing sent %d bytes: %.300q", len(sent), sent)
		}
		if bytes.Contains(r.Raw(), []byte("gander-")) {
			t.Error("a tag or marker reached the terminal")
		}
		if x, y, visible := r.Cursor(); x != 7 || y != 28 || !visible {
			t.Errorf("the cursor is at %d,%d, visible %v", x, y, visible)
		}
	})
}

func TestPicturesReturnAfterAnEditor(t *testing.T) {
	inEachTerminal(t, func(t *testing.T, r *run) {
		r.Press("ctrl+e")
		r.WaitFor("editing")
		if left := r.Unrestored(); left != nil {
			t.Errorf("the editor was left with %v", left)
		}
		r.Burst("\r")
		r.waitSharp()
		if r.opts.Kitty {
			r.WaitUntil(func(string) bool { return r.KittyImages() == 6 })
		}
	})
}

func TestNothingIsLeftBehind(t *testing.T) {
	for name, key := range map[string]string{"quit": "ctrl+c", "panic": "ctrl+k"} {
		t.Run(name, func(t *testing.T) {
			inEachTerminal(t, func(t *testing.T, r *run) {
				r.Press("pgdown", key) // while more pictures are on their way
				r.Wait()
				if left := r.Unrestored(); left != nil || strings.Contains(r.Screen(), termtest.Pixels) {
					t.Errorf("left %v and\n%s", left, r.Screen())
				}
			})
		})
	}
}

func TestForgetClearsTheTerminal(t *testing.T) {
	inEachTerminal(t, func(_ *testing.T, r *run) {
		r.Press("ctrl+f")
		r.WaitUntil(func(screen string) bool { return strings.Trim(chart(screen), "- ") == "" && r.KittyImages() == 0 })
	})
}

func TestTheTerminalHoldsABoundedNumberOfImages(t *testing.T) {
	r := &run{Term: start(t, "auto", kittyPose.opts), pose: kittyPose, height: 30}
	for range 45 { // 270 pictures, more than there are ids
		r.waitSharp()
		r.Press("pgdown")
		r.top += 3 * itemRows
	}
	r.waitSharp()
	if n := r.KittyImages(); n < 6 || n > 128 {
		t.Errorf("the terminal holds %d images", n)
	}
}

func TestABigPictureIsPaintedWithoutGaps(t *testing.T) {
	term := start(t, "auto", termtest.Options{Sixel: true, Cols: 120, Rows: 42})
	term.WaitFor("sixel")
	term.Press("ctrl+v")
	term.WaitUntil(func(screen string) bool { return strings.Count(screen, termtest.Pixels) == 120*40 })
}

func TestBrokenPicturesSaySo(t *testing.T) {
	term := start(t, "auto", termtest.Options{}, "GRAPHICS_BROKEN=1")
	term.WaitUntil(func(screen string) bool { return strings.Count(screen, "can't show") == 6 })
}

func TestChoosingAProtocol(t *testing.T) {
	for _, c := range []struct{ name, mode, env, want, sent, unsent string }{
		{"override", "iterm2", "LANG=C.UTF-8", "iterm2", "\x1b]1337;File=", "\x1bP0;1"},
		{"NO_COLOR", "sixel", "NO_COLOR=yes", "none", "item 0", "▄"},
		{"Apple Terminal", "auto", "TERM_PROGRAM=Apple_Terminal", "blocks", "▄", "\x1b[>q"},
	} {
		t.Run(c.name, func(t *testing.T) {
			term := start(t, c.mode, sixelPose.opts, c.env)
			term.WaitFor(c.want + " (10,20) 100x30")
			term.WaitUntil(func(string) bool { return bytes.Contains(term.Raw(), []byte(c.sent)) })
			if bytes.Contains(term.Raw(), []byte(c.unsent)) {
				t.Errorf("sent %q", c.unsent)
			}
		})
	}
}

func TestProbe(t *testing.T) {
	for want, opts := range map[string]termtest.Options{
		"Terminal:kitty(0.41.0) Protocol:kitty Cell:(10,20) Tmux:false Passthrough:false Advice:} <nil>": {Kitty: true},
		"Protocol:sixel": {Sixel: true},
		"Advice:this terminal shows pictures as coarse blocks": {},
	} {
		term := start(t, "probe", opts)
		if term.Wait(); !bytes.Contains(term.Raw(), []byte(want)) || term.Unrestored() != nil {
			t.Errorf("got %q, unrestored %v; want %q", term.Raw(), term.Unrestored(), want)
		}
	}
}
