//go:build unix

package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/dustin/go-humanize"

	"gander/internal/termtest"
	"gander/internal/testenv"
)

type dropCase struct {
	Name, OS, Input, Text string
	Bracketed             bool
	Files, Attach         []string
}

// Each case is tried as its terminal sends it, and as keystrokes too, which is
// how it arrives where pastes are not bracketed.
func TestWhatTerminalsSendOnADrop(t *testing.T) {
	t.Parallel()
	data, err := os.ReadFile(testenv.Shared(t, "drops.json"))
	check(t, err)
	var cases []dropCase
	check(t, json.Unmarshal(data, &cases))
	for _, c := range cases {
		if c.OS == "linux" || c.OS == "darwin" {
			t.Run(c.Name, c.run)
		}
	}
}

func (c dropCase) run(t *testing.T) {
	h := newHome(t)
	h.term.Cols, h.term.Rows = 110, 40
	for _, name := range c.Files {
		h.picture(name, red) // files are known by content, so any extension will do
	}
	here := strings.NewReplacer("{DIR}", h.Work)
	c.Input, c.Text = here.Replace(c.Input), here.Replace(c.Text)
	g := h.chat()
	if c.Bracketed {
		g.Paste(c.Input)
		c.check(g)
		g.press("ctrl+n")
		g.see("Drop a photo")
	}
	// As keystrokes, one quoted path among other words counts as dropped.
	if c.Name != "policy-one-of-two-missing" {
		g.Burst(c.Input)
		c.check(g)
	}
}

// check sends the draft, to see exactly what it holds.
func (c dropCase) check(g *gander) {
	t, before := g.t, len(g.server.Requests())
	t.Helper()
	for _, name := range c.Attach {
		name = filepath.Base(name)
		// The plain start of the name is enough: a card may cut off the rest.
		g.attached(name[:min(strings.IndexFunc(name+"\u0300", func(r rune) bool { return r >= 0x300 }), 20)])
	}
	if c.Text == "/model" {
		g.drafting(c.Text)
		return
	}
	g.press("enter")
	g.see("OK.")
	g.idle()
	sent := g.request().Last()
	equal(t, "requests", len(g.server.Requests()), before+1)
	equal(t, "images", len(sent.Images()), len(c.Attach))
	if len(c.Attach) == 0 {
		equal(t, "text", strings.TrimSpace(sent.Text), strings.TrimSpace(c.Text))
		return
	}
	contains(t, "text", sent.Text, c.Text)
	equal(t, "a path is sent", strings.Contains(sent.Text, g.Work), false)
}

func TestADroppedPathThatIsNotHere(t *testing.T) {
	h := newHome(t)
	h.setenv("SSH_CONNECTION=yes")
	g := h.chat()
	g.Paste(h.path("holiday.jpg"))
	g.see("holiday.jpg is not on this machine", "scp")
	g.drafting(h.path("holiday.jpg"))
}

func TestAMissingPathAmongKeystrokesIsNamed(t *testing.T) {
	h := newHome(t)
	g := h.chat()
	g.Burst(fmt.Sprintf("'%s' '%s' ", h.picture("here.png", red), h.path("gone.png")))
	g.attached("here.png")
	g.see("! gone.png")
}

func TestADroppedFileIsReadAtOnce(t *testing.T) {
	h := newHome(t)
	g := h.chat()
	g.drop(h.picture("fleeting.png", red))
	check(t, os.Remove(h.path("fleeting.png")))
	g.ask("still there?", "OK.")
	h.sentImage(red)
}

func TestAnUnbracketedPasteNeverSends(t *testing.T) {
	h := newHome(t)
	g := h.chat()
	g.Burst("\rone\r\n\r\n\ttwo\rthree\r")
	g.see("three")
	g.press("enter")
	g.see("OK.")
	equal(t, "requests", len(h.server.Requests()), 1)
	contains(t, "the message", h.request().Last().Text, "one\n\n\ttwo\nthree")
}

func TestAnUnbracketedPasteRunsNoCommands(t *testing.T) {
	h := newHome(t)
	g := h.chat("Precious.")
	g.ask("first", "Precious.")
	g.Burst("\txylophone") // Tab selects a message, x deletes it, and y agrees
	g.drafting("    xylophone")
	g.press("ctrl+u", "tab")
	g.see("x delete")
	g.Burst("xylophone")
	g.drafting("xylophone")
	g.see("Precious.")
}

func TestLongPastesFold(t *testing.T) {
	for name, c := range map[string]struct {
		lines int
		send  func(*termtest.Term, string)
	}{
		"bracketed":        {100, (*termtest.Term).Paste},
		"keystrokes":       {100, (*termtest.Term).Burst},
		"1 MB, bracketed":  {20_000, (*termtest.Term).Paste},
		"1 MB, keystrokes": {20_000, (*termtest.Term).Burst},
	} {
		t.Run(name, func(t *testing.T) {
			h := newHome(t)
			h.configure("[models.\"ollama/vision\"]\ncontext = 1_000_000")
			h.server.SetContext(1_000_000)
			g := h.chat()
			text := strings.Repeat("a line\tof a log, fifty bytes long with its ending\n", c.lines)
			c.send(g.Term, text)
			g.attached("pasted text, " + humanize.Comma(int64(c.lines)) + " lines")
			g.ask("why?", "OK.")
			equal(t, "the paste arrived whole", strings.Contains(h.request().Last().Text, strings.TrimSpace(text)), true)
		})
	}
}
