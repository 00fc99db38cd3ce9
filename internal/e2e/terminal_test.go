//go:build unix

package e2e

import (
	"fmt"
	"image/color"
	"math/rand/v2"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/charmbracelet/x/ansi"

	"gander/internal/termtest"
	"gander/internal/testenv"
	"gander/internal/testserver"
)

// accent is the colour of the name on the empty screen.
func (g *gander) accent(want color.RGBA) {
	g.t.Helper()
	g.expect(fmt.Sprint("the accent ", want), func(string) bool { return g.Cell(g.Find("gander")).Fg == want })
}

func TestThemes(t *testing.T) {
	h := newHome(t)
	h.configure("[themes.mine]\naccent = '#123456'")
	g := h.chat()
	g.accent(color.RGBA{0xf2, 0xa6, 0x5a, 255})
	g.enter("/theme")
	g.see("geese")
	g.press("down")
	g.expect("a preview of dusk", func(string) bool { return g.Cell(g.Find("› How")).Fg == color.RGBA{0xe7, 0x9b, 0xd0, 255} })
	g.pick("mine")
	g.accent(color.RGBA{0x12, 0x34, 0x56, 255})
}

func TestALightTerminalGetsLightColours(t *testing.T) {
	h := newHome(t)
	h.term.Light = true
	h.chat().accent(color.RGBA{0xb4, 0x5d, 0x0e, 255})
}

func TestNoColor(t *testing.T) {
	h := newHome(t)
	h.setenv("NO_COLOR=1")
	g := h.chat("# Title\n\n```go\nreturn 1\n```")
	g.drop(h.picture("flag.png", red))
	g.ask("look", "return 1")
	g.see("#1 flag.png · 320×240")
	g.press("alt+i")
	g.see("Pictures are off")
	equal(t, "a colour", string(regexp.MustCompile(`\x1b\[([0-9]+;)*(3[0-8]|4[0-8]|9[0-7])[;:0-9]*m`).Find(g.Raw())), "")
}

func TestReleasingTheMouse(t *testing.T) {
	h := newHome(t)
	g := h.chat()
	for _, taken := range []bool{false, true} {
		g.press("alt+s")
		g.expect(fmt.Sprint("mouse reports to be ", taken), func(string) bool { return g.Mode(ansi.ModeMouseButtonEvent) == taken })
	}
}

func TestSuspendGivesTheTerminalBack(t *testing.T) {
	h := newHome(t)
	// A shell with job control, which resumes gander after a line of input.
	shell := h.command(testenv.Program(t, "bash"), "--norc", "-mc", `"$0" -m echo; echo paused; read; fg`, binary)
	g := &gander{termtest.Start(t, shell, h.term), h}
	g.see("% of ")
	g.Type("back soon")
	g.press("ctrl+z")
	g.see("paused")
	equal(t, "left in the terminal", fmt.Sprint(g.Unrestored()), "[]")
	g.press("enter")
	g.drafting("back soon")
	g.quit()
}

func TestATinyWindowSaysSo(t *testing.T) {
	h := newHome(t)
	g := h.chat("| bird | note |\n| - | - |\n| heron | stands very still in the shallows for hours on end, waiting for a fish |")
	g.ask("table", "heron")
	g.Resize(23, 5)
	g.see("too small")
	g.Resize(60, 20)
	g.see("shallows", "fish")
}

// A seeded monkey. Its home has no programs and no display, and it presses
// nothing that quits, suspends or starts an editor.
func TestRandomInputNeverPanics(t *testing.T) {
	keys := strings.Fields(`enter enter esc esc tab tab up down left right pgup pgdown home end backspace delete space shift+left shift+down
		ctrl+p ctrl+l ctrl+s ctrl+g ctrl+r ctrl+j ctrl+u ctrl+home ctrl+end f1 f2 f3
		alt+g alt+i alt+i alt+x alt+e alt+r alt+o alt+k alt+y alt+z alt+up alt+down
		a b c d e f l m n p r s t v x y + - 0 語`)
	for seed, term := range []termtest.Options{{}, {Sixel: true}, {Kitty: true}, {Env: []string{"NO_COLOR=1"}}} {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			h := newHome(t)
			h.term.Sixel, h.term.Kitty, h.term.Env = term.Sixel, term.Kitty, term.Env
			// So that neither the palette nor a stray key can end the run.
			h.configure("[keys]\npalette = ['f12']")
			h.server.Handle(func(testserver.Request) testserver.Reply {
				return testserver.Reply{Thinking: "hm", Chunks: []string{"# Hi\n\n| a | b |\n|-|-|\n| 1 | 2 |\n\n", "```go\nx := 1\n```\n", numbered(5)}}
			})
			pastes := []string{h.picture("a.png", red), h.write("tall.png", stripes(3, 900, blue)), h.write("b.txt", []byte("b")), numbered(40), "@", "/theme"}
			g := h.start("-m", "ollama/omni")
			g.drop(pastes[0])
			g.ask("begin", "line 5.")
			random := rand.New(rand.NewPCG(uint64(seed), 1))
			for range 200 {
				switch x, y := random.IntN(100), random.IntN(30); random.IntN(12) {
				case 0:
					g.Resize(1+x, 1+y)
				case 1:
					g.Resize(24+x/8, 8+y/8)
				case 2:
					g.Drag(x/3, y/3, x/(1+random.IntN(3)), y/3)
				case 3:
					g.Wheel(x, y, random.IntN(9)-4)
				case 4:
					g.Paste(pastes[random.IntN(len(pastes))])
				default:
					g.Press(keys[random.IntN(len(keys))])
				}
				g.Settle()
			}
			g.Signal(syscall.SIGTERM)
			equal(t, "exit code", g.Wait(), 0)
			_, report, _ := strings.Cut(string(g.Raw()), "panic")
			equal(t, "a panic", report, "")
		})
	}
}
