//go:build unix

package e2e

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"gander/internal/testenv"
)

func TestAttachmentKeys(t *testing.T) {
	h := newHome(t)
	g := h.chat("One.", "Two.")
	g.drop(h.picture("first.png", red))
	g.drop(h.picture("second.png", blue))
	g.see("320×240", "drop after turn")
	g.shows(blue)

	g.press("tab", "r")
	g.see("keep in context")
	g.press("r")
	g.see("don't store")
	g.press("d")
	g.enter("a blue card")
	g.see("“a blue card”")
	g.press("l")
	g.pick("low")
	g.see("low detail")
	g.press("v")
	g.see("2 of 2")
	g.press("esc", "left", "x")
	g.WaitGone("first.png")
	g.press("esc")
	g.ask("first", "One.")
	h.sentImage(blue)
	g.ask("second", "Two.")
	contains(t, "the prompt", h.request().Text(), "a blue card")
}

func TestAnAttachmentTurnsBackIntoText(t *testing.T) {
	h := newHome(t)
	g := h.chat()
	path := h.picture("chart.png", red)
	g.drop(path)
	g.press("tab", "t")
	g.drafting(path)
	g.ask("", "OK.")
	equal(t, "the message", h.request().Last().Text, path)
	equal(t, "images", len(h.request().Images()), 0)
}

func TestBadFilesAreRefusedAndTheDraftSurvives(t *testing.T) {
	h := newHome(t)
	g := h.chat()
	g.Type("my question")
	g.drop(h.picture("good.png", red))
	for name, data := range map[string][]byte{"empty.png": nil, "cut.png": stripes(320, 240, red)[:100], "latin.txt": []byte("caf\xe9 cr\xe8me")} {
		g.Paste(h.write(name, data))
		g.see("✗ " + name)
		g.press("esc")
	}
	g.ask("", "OK.")
	h.sentImage(red)
	contains(t, "the message", h.request().Last().Text, "my question")
}

func TestAttachCommand(t *testing.T) {
	h := newHome(t)
	g := h.chat()
	h.picture("album/my flag.png", red)
	g.enter("/attach album")
	g.see("a folder, not a file")
	g.enter("/attach nothing.png")
	g.see("✗ nothing.png")
	g.drafting("/attach nothing.png")
	g.press("ctrl+u")
	g.enter("/attach album/my flag.png")
	g.attached("my flag.png")
}

func TestAttachAURL(t *testing.T) {
	h := newHome(t)
	var visits atomic.Int32
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		visits.Add(1)
		_, _ = w.Write(stripes(64, 64, green))
	}))
	t.Cleanup(site.Close)
	g := h.chat()
	g.enter("/attach " + site.URL + "/leaf.png")
	g.see("allow_private_urls")
	equal(t, "visits without the setting", visits.Load(), 0)
	g.quit()

	h.configure("[attachments]\nallow_private_urls = true")
	g = h.chat()
	g.enter("/attach " + site.URL + "/leaf.png")
	g.attached("leaf.png")
	g.ask("what is it?", "OK.")
	h.sentImage(green)
}

func TestPickerBrowsesWithPreviews(t *testing.T) {
	h := newHome(t)
	h.picture("album/robin.png", red)
	h.picture("album/jay.png", blue)
	g := h.chat()
	g.press("ctrl+o")
	g.choose("album")
	g.see("Attach from album")
	g.Type("jay")
	g.shows(blue, red)
	g.press("enter")
	g.attached("jay.png")
}

func TestAtCompletesFiles(t *testing.T) {
	h := newHome(t)
	h.picture("trips/2031/heron.png", red)
	g := h.chat("One.", "Two.")
	g.Type("name this @hrn")
	g.see("▌ trips/2031/heron.png")
	g.press("tab")
	g.attached("heron.png")
	g.ask("bird", "One.")
	contains(t, "the message", h.request().Last().Text, "name this bird")

	h.picture("new.png", blue)
	g.Type("@new")
	g.see("▌ new.png")
	g.press("ctrl+u")
	g.ask("tell @team", "Two.")
	equal(t, "the message", h.request().Last().Text, "tell @team")
}

func TestFilesFromTheCommandLine(t *testing.T) {
	h := newHome(t)
	h.stdin = bytes.NewReader(stripes(64, 64, blue))
	h.write("notes.txt", []byte("the tide turns at noon"))
	g := h.start("-m", "ollama/vision", "-a", "notes.txt")
	g.attached("piped input")
	g.attached("notes.txt")
	g.ask("compare", "OK.")
	h.sentImage(blue)
	contains(t, "the message", h.request().Last().Text, "the tide turns at noon")
}

// One story, since the PDF reader takes a while to start in a new home.
func TestPDFs(t *testing.T) {
	h := newHome(t)
	h.term.Timeout = 2 * time.Minute
	locked, paper := testenv.Shared(t, "corpus/pdf/password-libreoffice.pdf"), testenv.Shared(t, "corpus/pdf/latex-multicolumn.pdf")
	g := h.chat("One.", "Two.")
	g.Paste(locked)
	g.see("Password for")
	g.enter("guess")
	g.see("That password is wrong")
	g.Type("openpassword")
	g.see("••••••••••••")
	g.press("enter")
	g.attached("password-libreoffice.pdf")
	g.see("keep in context")
	g.enter("/pdf text")
	g.ask("read it", "One.")
	contains(t, "the message", h.request().Last().Text, "sadipscing")

	g.press("ctrl+n")
	g.drop(paper)
	g.see("3 pages")
	g.press("tab", "v")
	g.see("page 1 ·")
	g.press("n")
	g.see("page 2 ·")
	g.press("esc", "p")
	g.enter("9")
	g.see("3 pages", "esc cancel")
	g.press("ctrl+u")
	g.enter("2-3")
	g.see("only 2-3")
	g.press("esc")
	g.ask("and these?", "Two.")
	equal(t, "page images", len(h.request().Images()), 2)
	g.quit()
	h.wantNoTrace("openpassword")
}

func TestCaptureCommands(t *testing.T) {
	h := newHome(t)
	h.install("snap", `cat "$1"`)
	h.picture("face.png", red)
	h.picture("desk.png", blue)
	h.configure("[tools]\ncamera_command = ['snap', 'face.png']\nscreenshot_command = ['snap', 'desk.png']")
	g := h.chat()
	g.enter("/camera")
	g.shows(red)
	g.enter("/screenshot")
	g.shows(blue)
}

func TestClipboardThroughTheTerminal(t *testing.T) {
	h := newHome(t)
	g := h.chat()
	encode := base64.StdEncoding.EncodeToString
	answer := func(id int, mediaType string, data []byte) {
		start := fmt.Sprintf("\x1b]5522;type=read:id=%d", id)
		g.wrote(start)
		g.Burst(start + ":status=OK\x1b\\")
		for i, piece := range slices.Collect(slices.Chunk(data, 4096)) {
			reply := start + ":status=DATA:mime=" + encode([]byte(mediaType)) + ";" + encode(piece) + "\x1b\\"
			if i == 0 { // as over a slow link
				g.Burst(reply[:len(reply)-8])
				time.Sleep(200 * time.Millisecond)
				reply = reply[len(reply)-8:]
			}
			g.Burst(reply)
		}
		g.Burst(start + ":status=DONE\x1b\\")
	}
	g.press("ctrl+v")
	answer(1, ".", []byte("image/png"))
	answer(2, "image/png", stripes(2000, 1500, green))
	g.attached("clipboard")
	g.shows(green)
	g.press("ctrl+v")
	g.see("this terminal does not share its clipboard")
}

// slowSite serves a picture once finish is called.
func (h *home) slowSite(picture []byte) (url string, finish func()) {
	gate := make(chan struct{})
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		select {
		case <-gate:
			_, _ = w.Write(picture)
		case <-r.Context().Done():
		}
	}))
	h.t.Cleanup(site.Close)
	h.configure("[attachments]\nallow_private_urls = true")
	return site.URL + "/slow.png", func() { close(gate) }
}

func TestEscCancelsASlowFile(t *testing.T) {
	h := newHome(t)
	url, _ := h.slowSite(nil)
	g := h.start("-m", "ollama/vision", "-a", url)
	g.see("reading…")
	g.Type("still typing")
	g.press("esc")
	g.see("Stopped reading slow.png")
	g.ask("", "OK.")
	equal(t, "the message", h.request().Last().Text, "still typing")
}

func TestAMessageWaitsForItsFileAndForTheChoicesMadeMeanwhile(t *testing.T) {
	h := newHome(t)
	url, finish := h.slowSite(stripes(64, 64, red))
	g := h.start("-m", "ollama/vision", "-a", url)
	g.enter("/retention never")
	g.see("reading…", "don't store")
	g.enter("what is it?")
	g.see("what is it? [slow.png]")
	finish()
	g.see("OK.")
	h.sentImage(red)
	g.quit()
	h.wantNoTrace("slow.png", "\x89PNG")
}

func TestAMessageNeverGoesWithoutItsFile(t *testing.T) {
	h := newHome(t)
	url, finish := h.slowSite(stripes(64, 64, red)[:60])
	g := h.start("-m", "ollama/vision", "-a", url)
	g.enter("what is it?")
	g.see("what is it? [slow.png]")
	finish()
	g.see("✗ ")
	g.drafting("what is it?")
	equal(t, "requests", len(h.server.Requests()), 0)
}

func TestAudio(t *testing.T) {
	h := newHome(t)
	g := h.start("-m", "ollama/omni")
	g.drop(testenv.Shared(t, "corpus/audio/jfk.wav"))
	g.see("11s", "drop after turn")
	g.ask("who speaks?", "OK.")
	g.see("#1 jfk.wav")
	equal(t, "media", len(h.request().Last().Media), 1)
}

func TestWhatWillBeChangedIsSaidBeforeSending(t *testing.T) {
	h := newHome(t)
	g := h.chat()
	g.drop(testenv.Shared(t, "corpus/gif/dispose.gif"))
	g.see("! dispose.gif", "first frame")
	g.enter("/remove")
	g.WaitGone("first frame")
	g.drop(h.write("scroll.png", stripes(600, 9000, red)))
	g.see("! scroll.png", "tiles")
	g.ask("read it", "OK.")
	equal(t, "it went as tiles", len(h.request().Images()) > 1, true)
}
