package e2e

import (
	"os"
	"strings"
	"testing"
)

// desktop gives the home a display that only its stand-in programs use.
func (h *home) desktop() {
	h.setenv("DISPLAY=none")
	h.install("xdg-open", `printf %s "$1" > opened`)
	h.install("xclip", `case "$*" in *TARGETS) cat clipboard-type;; *-i) cat > clipboard;; *) cat clipboard;; esac`)
}

func (g *gander) fileHolds(name, text string) {
	g.t.Helper()
	g.expect(name+" to hold "+text, func(string) bool { return g.read(name) == text })
}

func TestTheSystemsClipboard(t *testing.T) {
	h := newHome(t)
	h.desktop()
	g := h.chat("**Green** and blue.")
	paste := func(mediaType string, data []byte) {
		h.write("clipboard-type", []byte(mediaType))
		h.write("clipboard", data)
		g.press("ctrl+v")
	}
	paste("image/png", stripes(64, 64, green))
	g.attached("clipboard")
	paste("text/uri-list", []byte("file://"+h.picture("copied.png", blue)))
	g.attached("copied.png")
	paste("UTF8_STRING", []byte("which colours?"))
	g.drafting("which colours?")
	g.ask("", "Green and blue.")
	equal(t, "images", len(h.request().Images()), 2)
	g.press("alt+y")
	g.fileHolds("clipboard", "**Green** and blue.")
}

func TestLinksShowTheirTargetAndOpenOnAClick(t *testing.T) {
	h := newHome(t)
	h.desktop()
	g := h.chat("See [your bank](https://elsewhere.example/login).")
	g.ask("where?", "elsewhere.example/login")
	equal(t, "opened unasked", h.read("opened"), "")
	g.Click(g.Find("your bank"))
	g.fileHolds("opened", "https://elsewhere.example/login")
}

func TestViewerOpensTheSystemsViewer(t *testing.T) {
	h := newHome(t)
	h.desktop()
	g := h.chat()
	g.drop(h.picture("flag.png", red))
	g.ask("look", "OK.")
	g.press("alt+i", "o")
	g.see("Opened flag.png")
	g.expect("a PNG to be opened", func(string) bool { return strings.HasSuffix(h.read("opened"), ".png") })
	opened, err := os.ReadFile(h.read("opened"))
	check(t, err)
	equal(t, "the opened file", string(opened), h.read("flag.png"))
}
