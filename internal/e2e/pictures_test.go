//go:build unix

package e2e

import (
	"bytes"
	"fmt"
	"image"
	"image/color"
	"image/draw"
	_ "image/jpeg"
	"image/png"
	"slices"
	"strings"
	"testing"

	"gander/internal/termtest"
)

var (
	red   = color.RGBA{220, 20, 20, 255}
	green = color.RGBA{20, 200, 20, 255}
	blue  = color.RGBA{20, 20, 220, 255}
)

// stripes is a PNG of upright stripes of equal width.
func stripes(width, height int, colours ...color.RGBA) []byte {
	picture := image.NewRGBA(image.Rect(0, 0, width, height))
	for i, c := range colours {
		draw.Draw(picture, image.Rect(i*width/len(colours), 0, width, height), image.NewUniform(c), image.Point{}, draw.Src)
	}
	var b bytes.Buffer
	_ = png.Encode(&b, picture)
	return b.Bytes()
}

// picture writes a 320×240 image.
func (h *home) picture(name string, colours ...color.RGBA) string {
	return h.write(name, stripes(320, 240, colours...))
}

func near(a color.Color, b color.RGBA) bool {
	c := color.RGBAModel.Convert(a).(color.RGBA)
	return max(c.R, b.R)-min(c.R, b.R) < 24 && max(c.G, b.G)-min(c.G, b.G) < 24 && max(c.B, b.B)-min(c.B, b.B) < 24
}

// sentImage checks that the last request has one image, of one colour, and
// returns its size.
func (h *home) sentImage(c color.RGBA) image.Point {
	h.t.Helper()
	images := h.request().Images()
	if len(images) != 1 {
		h.t.Fatalf("the request has %d images, not one", len(images))
	}
	picture, _, err := image.Decode(bytes.NewReader(images[0]))
	check(h.t, err)
	size := picture.Bounds().Size()
	for _, x := range []int{2, size.X / 2, size.X - 3} {
		if got := picture.At(x, size.Y/2); !near(got, c) {
			h.t.Errorf("the model got %v at x = %d, not %v", got, x, c)
		}
	}
	return size
}

func TestPicturesShowInEveryKindOfTerminal(t *testing.T) {
	for name, term := range map[string]termtest.Options{"blocks": {}, "sixel": {Sixel: true}, "kitty": {Kitty: true}} {
		t.Run(name, func(t *testing.T) {
			h := newHome(t)
			h.term.Sixel, h.term.Kitty = term.Sixel, term.Kitty
			g := h.chat("A flag.")
			g.drop(h.picture("flag.png", red))
			g.ask("what is it?", "A flag.")
			if term.Kitty {
				g.expect("an image", func(string) bool { return g.KittyImages() > 0 })
			} else {
				g.shows(red)
			}
			g.quit()
			equal(t, "left in the terminal", fmt.Sprint(g.Unrestored()), "[]")
		})
	}
}

func TestCaptionsFitUnderPicturesSideBySide(t *testing.T) {
	h := newHome(t)
	h.term.Cols, h.term.Rows = 80, 24
	g := h.chat("Two flags.")
	g.drop(h.picture("a red flag.png", red))
	g.drop(h.picture("a rather bluer flag.png", blue))
	g.ask("and these?", "Two flags.")
	g.see("#1 a red flag.png", "#2 a rather bluer flag.png", strings.Repeat("○ dropped after its turn ", 2))
	above, _, _ := strings.Cut(g.Screen(), "╭")
	equal(t, "anything cut off", strings.Contains(above, "…"), false)
}

func TestViewerZoomsPansAndCompares(t *testing.T) {
	h := newHome(t)
	g := h.chat("Flags.")
	g.drop(h.picture("tricolour.png", red, green, blue))
	g.drop(h.picture("plain.png", green))
	g.ask("look", "Flags.")
	at := g.shows(red)
	g.Click(at.X, at.Y)
	g.see("1 of 2")
	g.press("+", "+", "+", "+")
	g.see("5.1×")
	g.shows(green, red, blue)
	g.press(slices.Repeat([]string{"left"}, 8)...)
	g.shows(red, green, blue)
	g.press("0", "c")
	g.see("original", "what the model gets: 320×240")
	g.press("n")
	g.see("plain.png", "2 of 2")
	g.press("esc")
	g.see("Flags.")
}

func TestViewerAttachesARegionAtTheOriginalsResolution(t *testing.T) {
	h := newHome(t)
	g := h.chat()
	g.drop(h.write("wide.png", stripes(3000, 1000, red, green, green, green, blue)))
	g.press("alt+i")
	g.shows(blue)
	g.see("esc close")
	g.press("s")
	g.see("attach the selection")
	g.press("enter")
	g.attached("part of wide.png")
	g.see("1500×")
	g.ask("and here?", "OK.")
	h.sentImage(green)
}

func TestViewerSelectsByMouseAndByKeys(t *testing.T) {
	h := newHome(t)
	h.term.Sixel = true
	g := h.chat()
	g.drop(h.write("wide.png", stripes(3000, 1000, red, green, blue)))
	g.press("alt+i")
	g.see("zoom")
	g.shows(blue)
	g.Drag(40, 12, 49, 16)
	g.shows(green, red, blue) // the rest is shaded
	g.see(termtest.Pixels)
	g.press(slices.Repeat([]string{"right"}, 30)...)
	g.shows(blue, red, green)
	g.press("shift+right", "shift+right")
	g.Resize(80, 24) // which must not move the selection
	g.press("enter")
	g.attached("part of wide.png")
	g.ask("this", "OK.")
	equal(t, "the width, of 12 cells in 100", (h.sentImage(blue).X+5)/10, 36)
}

func TestViewerSavesTheOriginalAndAsksBeforeReplacing(t *testing.T) {
	h := newHome(t)
	g := h.chat()
	g.drop(h.picture("in/flag.png", red))
	g.ask("look", "OK.")
	h.write("flag.png", []byte("mine"))
	g.press("alt+i", "w")
	g.see("Save as")
	g.press("enter")
	g.see("Replace the file?")
	equal(t, "the file before the answer", h.read("flag.png"), "mine")
	g.press("y")
	g.see("Saved flag.png")
	equal(t, "the saved file", h.read("flag.png"), h.read("in/flag.png"))
}

func TestGallery(t *testing.T) {
	h := newHome(t)
	g := h.chat("A robin.", "A jay.")
	g.drop(h.picture("robin.png", red))
	g.enter("/describe small garden bird")
	g.ask("first", "A robin.")
	g.press("ctrl+n")
	g.drop(h.picture("jay.png", blue))
	g.ask("second", "A jay.")

	g.press("alt+g")
	g.see("this conversation", "1 image", "on disk")
	g.shows(blue, red)
	g.press("tab")
	g.see("all conversations", "2 images")
	g.Type("garden")
	g.shows(red, blue)
	g.press("ctrl+g")
	g.attached("robin.png")
	g.enter("/remove")

	g.enter("/gallery garden")
	g.see("1 image")
	g.press("enter")
	g.see("A robin.")

	g.press("alt+g")
	g.see("1 image")
	g.press("ctrl+x", "y")
	g.see("No stored images here")
	g.press("esc")
	g.see("erased")
	g.quit()
	h.wantNoTrace("robin.png", "garden", h.read("robin.png"))
}
