//go:build unix

package e2e

import (
	"bytes"
	"cmp"
	"fmt"
	"image"
	"image/color"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"gander/internal/termtest"
	"gander/internal/testserver"
)

// A gander is the running program, as its user sees it.
type gander struct {
	*termtest.Term
	*home
}

// press presses keys one by one, as fingers do.
func (g *gander) press(keys ...string) {
	g.t.Helper()
	for _, key := range keys {
		g.Settle()
		g.Press(key)
	}
	g.Settle()
}

// enter types a line and presses Enter.
func (g *gander) enter(line string) {
	g.t.Helper()
	g.Type(line)
	g.press("enter")
}

// ask sends a message, and waits for the reply to end.
func (g *gander) ask(question, reply string) {
	g.t.Helper()
	g.enter(question)
	g.see(reply)
	g.idle()
}

func (g *gander) idle() {
	g.t.Helper()
	g.WaitGone("esc stop")
}

// choose filters the open list, and takes the row that shows title.
func (g *gander) choose(title string) {
	g.t.Helper()
	g.Type(title)
	g.see("▌ " + title)
	g.press("enter")
}

// pick moves down a list without a filter to a row, and takes it.
func (g *gander) pick(title string) {
	g.t.Helper()
	g.see(title)
	g.WaitUntil(func(screen string) bool {
		arrived := strings.Contains(screen, "▌ "+title)
		if !arrived {
			_, before := g.Find("▌")
			g.press("down")
			g.WaitUntil(func(string) bool { _, y := g.Find("▌"); return y != before })
		}
		return arrived
	})
	g.press("enter")
}

// see waits for each text, however it is wrapped or boxed.
func (g *gander) see(texts ...string) {
	g.t.Helper()
	for _, text := range texts {
		g.expect(text, func(screen string) bool {
			return strings.Contains(screen, text) || strings.Contains(strings.Join(strings.Fields(strings.ReplaceAll(screen, "│", "")), " "), text)
		})
	}
}

// expect is WaitUntil with a name for what is awaited.
func (g *gander) expect(what string, done func(screen string) bool) {
	g.t.Helper()
	arrived := false
	defer func() {
		if !arrived {
			g.t.Logf("it never came: %s", what)
		}
	}()
	g.WaitUntil(done)
	arrived = true
}

// lacks checks the screen as it is now.
func (g *gander) lacks(text string) {
	g.t.Helper()
	if screen := g.Screen(); strings.Contains(screen, text) {
		g.t.Fatalf("%q is on the screen:\n%s", text, screen)
	}
}

// drafting waits for text at the start of the composer.
func (g *gander) drafting(text string) {
	g.t.Helper()
	g.WaitFor("│ › " + text)
}

// drop drops a file, and waits until it has been read.
func (g *gander) drop(path string) {
	g.t.Helper()
	g.Paste(path)
	g.attached(filepath.Base(path))
}

// attached waits for a file's card in the composer.
func (g *gander) attached(name string) {
	g.t.Helper()
	g.expect("a card for "+name, func(screen string) bool {
		_, composer, _ := strings.Cut(screen, "╭")
		return strings.Contains(composer, name) && strings.ContainsAny(composer, "◐●○") && !strings.Contains(composer, "reading…")
	})
	g.Settle()
}

func (g *gander) quit() {
	g.t.Helper()
	g.press("ctrl+q")
	equal(g.t, "exit code", g.Wait(), 0)
}

func (g *gander) copied(text string) {
	g.t.Helper()
	g.expect("a copy of "+text, func(string) bool { return g.Clipboard() == text })
}

// wrote waits for bytes that do not show on the screen.
func (g *gander) wrote(sequence string) {
	g.t.Helper()
	g.expect(strconv.Quote(sequence), func(string) bool { return bytes.Contains(g.Raw(), []byte(sequence)) })
}

// requests waits until the server has had n.
func (g *gander) requests(n int) []testserver.Request {
	g.t.Helper()
	g.expect(fmt.Sprint(n, " requests"), func(string) bool { return len(g.server.Requests()) >= n })
	return g.server.Requests()
}

// cellOf finds a cell that is painted in a colour.
func (g *gander) cellOf(c color.RGBA) (at image.Point, found bool) {
	for y := range cmp.Or(g.term.Rows, 30) {
		for x := range cmp.Or(g.term.Cols, 100) {
			if near(g.Cell(x, y).Bg, c) {
				return image.Pt(x, y), true
			}
		}
	}
	return at, false
}

// shows waits until a picture on the screen has one colour and none of the others.
func (g *gander) shows(c color.RGBA, without ...color.RGBA) (at image.Point) {
	g.t.Helper()
	g.expect(fmt.Sprint("the colour ", c, " without ", without), func(string) (found bool) {
		at, found = g.cellOf(c)
		return found && !slices.ContainsFunc(without, func(other color.RGBA) bool { _, there := g.cellOf(other); return there })
	})
	return at
}

// held is a reply that pauses between two texts until finish is called.
func held(first, rest string) (reply testserver.Reply, finish func()) {
	gate := make(chan struct{})
	return testserver.Reply{Chunks: []string{first, rest}, Gate: gate, GateAfter: 1}, func() { close(gate) }
}

// numbered is paragraphs from "line 1." on.
func numbered(count int) string {
	var b strings.Builder
	for n := range count {
		fmt.Fprintf(&b, "line %d.\n\n", n+1)
	}
	return b.String()
}
