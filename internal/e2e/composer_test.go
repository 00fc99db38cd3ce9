//go:build unix

package e2e

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"syscall"
	"testing"
)

func TestTheComposerGrows(t *testing.T) {
	h := newHome(t)
	g := h.chat()
	for _, key := range []string{"ctrl+j", "shift+enter", "alt+enter"} {
		g.Type(key)
		g.press(key)
	}
	g.see("ctrl+j shift+enter alt+enter")
	g.ask("end", "OK.")
	equal(t, "the message", h.request().Last().Text, "ctrl+j\nshift+enter\nalt+enter\nend")
}

func TestTheCursorCountsCells(t *testing.T) {
	h := newHome(t)
	g := h.chat()
	left, row := g.Find("Ask anything")
	cursorAt := func(cells int) {
		t.Helper()
		g.expect(fmt.Sprint("the cursor after ", cells, " cells"), func(string) bool {
			x, y, visible := g.Cursor()
			return visible && x == left+cells && y == row
		})
	}
	g.Type("日本語🦆a")
	cursorAt(9)
	g.press("left", "left")
	cursorAt(6)
	g.press("end")
	g.Paste(" " + strings.Repeat("語", 50)) // 46 fit on a line of their own
	cursorAt(8)
}

func TestUpRecallsEarlierMessages(t *testing.T) {
	h := newHome(t)
	g := h.chat("One.", "Two.")
	g.ask("first", "One.")
	g.ask("second", "Two.")
	g.quit()
	g = h.chat()
	for _, step := range [][2]string{{"up", "second"}, {"up", "first"}, {"down", "second"}, {"down", "Ask anything"}} {
		g.press(step[0])
		g.drafting(step[1])
	}
}

func TestEditor(t *testing.T) {
	h := newHome(t)
	check(t, os.Symlink("/bin/sh", h.path("../bin/sh")))
	h.install("edit", `[ -e broken ] && exit 1; printf ', %s\n' "$1" >> "$2"`)
	h.setenv("EDITOR=edit polished")
	g := h.chat()
	g.Type("rough")
	g.press("ctrl+x")
	g.drafting("rough, polished")
	h.wantNoTrace("rough")
	h.write("broken", nil)
	g.press("ctrl+x")
	g.see("the editor failed")
	g.ask("", "OK.")
	equal(t, "the message", h.request().Last().Text, "rough, polished")
}

func TestDraftsSurviveButNotWhatIsNotToBeStored(t *testing.T) {
	end := func(signal os.Signal) func(*gander) *gander {
		return func(g *gander) *gander {
			g.Signal(signal)
			equal(g.t, "exit code", g.Wait(), 0)
			equal(g.t, "left in the terminal", fmt.Sprint(g.Unrestored()), "[]")
			return g.start("-c")
		}
	}
	for name, leaveAndReturn := range map[string]func(*gander) *gander{
		"switch": func(g *gander) *gander {
			g.press("ctrl+n")
			g.see("secret.png was not kept")
			g.press("ctrl+l")
			g.choose("first")
			return g
		},
		"quit": func(g *gander) *gander {
			g.quit()
			return g.start("-c")
		},
		"SIGTERM": end(syscall.SIGTERM), "SIGHUP": end(syscall.SIGHUP), "SIGINT": end(syscall.SIGINT),
	} {
		t.Run(name, func(t *testing.T) {
			h := newHome(t)
			g := h.chat("One.")
			g.ask("first", "One.")
			g.drop(h.picture("public.png", blue))
			g.drop(h.picture("secret.png", red))
			g.enter("/retention never")
			g.Type("half a thought")
			g.drafting("half a thought")
			h.wantNoTrace("public.png", "half a thought")
			g = leaveAndReturn(g)
			g.drafting("half a thought")
			g.attached("public.png")
			g.ask("", "OK.")
			h.sentImage(blue)
			h.wantNoTrace("secret", h.read("secret.png"))
		})
	}
}

func TestTheDraftOfANewConversationSurvives(t *testing.T) {
	h := newHome(t)
	g := h.chat()
	g.Type("not yet sent")
	g.quit()
	h.chat().drafting("not yet sent")
}

func TestASignalKeepsAReplyInProgress(t *testing.T) {
	h := newHome(t)
	reply, _ := held("So far", "")
	h.server.Script(reply)
	g := h.chat()
	g.enter("first")
	g.see("So far")
	g.enter("second")
	g.see("queued")
	g.Signal(syscall.SIGTERM)
	g.Wait()
	g = h.start("-c")
	g.see("So far")
	g.drafting("second")
}

func TestSlashCommands(t *testing.T) {
	h := newHome(t)
	g := h.chat()
	for n, text := range []string{"/usr", "/it", "/frobnicate the widget", "/new ideas please"} {
		g.enter(text)
		equal(t, "the message", g.requests(n + 1)[n].Last().Text, text)
		g.idle()
	}
	g.Type("/gal")
	g.see("Browse stored images")
	g.press("enter")
	g.see("No stored images here")
}

func TestPaletteAndHelp(t *testing.T) {
	h := newHome(t)
	g := h.chat()
	g.press("ctrl+p")
	g.Type("rename")
	g.see("there are no messages yet")
	g.press("ctrl+u")
	g.Type("chsmodel")
	g.see("▌ Choose the model")
	g.press("enter")
	g.see("ollama/omni")
	g.press("esc", "f1")
	g.Type("gallery")
	g.see("alt+g")
}

func TestReboundKeys(t *testing.T) {
	h := newHome(t)
	h.configure("[keys]\npalette = ['F9']\nsend = ['alt+enter']\nnewline = ['enter']")
	g := h.chat()
	g.see("f9 commands", "alt+enter send")
	g.enter("one")
	g.Type("two")
	g.press("alt+enter")
	equal(t, "the message", g.requests(1)[0].Last().Text, "one\ntwo")
	g.press("f9")
	g.see("What do you want to do?")
}

func TestClashingKeysAreReported(t *testing.T) {
	h := newHome(t)
	h.configure("[keys]\nhelp = ['ctrl+n']")
	g := h.launch()
	g.see("ctrl+n is bound to both new and help")
	equal(t, "it failed", g.Wait() != 0, true)
}

func TestSendingBeforeTheModelIsKnown(t *testing.T) {
	h := newHome(t)
	gate := make(chan struct{})
	front := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		select {
		case <-gate:
			h.server.ServeHTTP(w, r)
		case <-r.Context().Done():
		}
	}))
	t.Cleanup(front.Close)
	h.setenv("OLLAMA_HOST=" + front.URL)
	g := h.launch()
	g.see("Ask anything")
	g.lacks("no model")
	g.enter("eager")
	g.see("› eager", "sending…")
	close(gate)
	g.see("OK.", "local")
}

func TestAMistypedCommandIsNotSentAtOnce(t *testing.T) {
	h := newHome(t)
	g := h.chat()
	g.drop(h.picture("passport.png", red))
	g.enter("/retension never")
	g.see("Did you mean /retention?")
	equal(t, "requests", len(h.server.Requests()), 0)
	g.press("enter")
	equal(t, "the images", len(g.requests(1)[0].Images()), 1)
}
