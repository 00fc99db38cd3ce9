package graphics

import (
	"context"
	"fmt"
	"image"
	"image/color"
	"math"
	"math/rand/v2"
	"os"
	"strings"
	"testing"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/colorprofile"
	"github.com/charmbracelet/x/ansi"
	"github.com/disintegration/imaging"

	"gander/internal/termtest"
)

func newScreen(tb testing.TB, protocol Protocol) *Screen {
	null, err := os.OpenFile(os.DevNull, os.O_WRONLY, 0)
	if err != nil {
		tb.Fatal(err)
	}
	tb.Cleanup(func() { null.Close() })
	s := New(null, protocol)
	s.terminal.profile = colorprofile.TrueColor
	s.Update(tea.WindowSizeMsg{Width: 120, Height: 40})
	return s
}

func sourceOf(key string, m image.Image) Source {
	return Source{key, func(context.Context, int) (image.Image, error) { return m, nil }}
}

// load runs frames, as a program would, until the picture is prepared.
func load(s *Screen, src Source, cols, rows int) *entry {
	for {
		e := s.cache.want(src, image.Pt(cols, rows), s.format)
		if s.Frame(nil, false); e.done {
			return e
		}
		s.Update(s.listen())
	}
}

// scenery is a smooth picture with some grain, like a photograph.
func scenery(random *rand.Rand, width, height int) *image.NRGBA {
	m := image.NewNRGBA(image.Rect(0, 0, width, height))
	for y := range height {
		for x := range width {
			m.SetNRGBA(x, y, color.NRGBA{uint8(255 * x / width), uint8(255 * y / height), uint8(100 + random.IntN(12)), 255})
		}
	}
	return m
}

func TestFit(t *testing.T) {
	s := newScreen(t, Blocks)
	for pixels, want := range map[image.Point]image.Point{
		{4000, 3000}: {53, 20},
		{3000, 1000}: {60, 10},
		{200, 100}:   {20, 5},
		{16, 16}:     {6, 3},
		{9000, 10}:   {60, 1},
		{10, 9000}:   {1, 20},
		{0, 10}:      {0, 0},
	} {
		if got := image.Pt(s.Fit(pixels.X, pixels.Y, 60, 20)); got != want {
			t.Errorf("Fit(%v) = %v, want %v", pixels, got, want)
		}
	}
}

func TestFitKeepsShapeAndBounds(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	between := func(low, high int) int { return low + random.IntN(high-low+1) }
	for range 20000 {
		pixels := image.Pt(between(1, 1<<between(1, 13)), between(1, 1<<between(1, 13)))
		room, cell := image.Pt(between(1, 400), between(1, 100)), image.Pt(between(6, 20), between(12, 40))
		got := fit(pixels, room, cell)
		cols := float64(got.Y*cell.Y*pixels.X) / float64(pixels.Y*cell.X)
		rows := float64(got.X*cell.X*pixels.Y) / float64(pixels.X*cell.Y)
		tiny := max(pixels.X, pixels.Y) < tinyRows*cell.Y
		var fault string
		switch {
		case !got.Sub(image.Pt(1, 1)).In(image.Rectangle{Max: room}):
			fault = "is out of bounds"
		case math.Abs(cols-float64(got.X)) > 1 && math.Abs(rows-float64(got.Y)) > 1:
			fault = "is distorted"
		case !tiny && ((got.X-1)*cell.X > pixels.X || (got.Y-1)*cell.Y > pixels.Y):
			fault = "is enlarged"
		case fill(pixels, got, cell) != got:
			fault = "would not be filled"
		default:
			continue
		}
		t.Fatalf("fit(%v, %v, %v) = %v %s", pixels, room, cell, got, fault)
	}
}

func TestLinesAlwaysFillTheirBox(t *testing.T) {
	random := rand.New(rand.NewPCG(2, 2))
	for _, protocol := range []Protocol{Kitty, Sixel, ITerm2, Blocks, None} {
		s := newScreen(t, protocol)
		for i := range 24 {
			// Every other picture is new, the rest are at a new size; some are empty.
			src := sourceOf(fmt.Sprint(i/2), scenery(random, random.IntN(9)*7, 1+random.IntN(50)))
			cols, rows := 1+random.IntN(1<<random.IntN(6)), 1+random.IntN(8)
			if i == 0 {
				src, cols, rows = sourceOf("wide", scenery(random, 900, 2)), 320, 1
			}
			check := func() {
				lines := s.Lines(src, cols, rows)
				if len(lines) != rows {
					t.Fatalf("%s: %d lines, want %d", protocol, len(lines), rows)
				}
				for _, line := range lines {
					if ansi.StringWidth(line) != cols || ansi.StringWidthWc(line) != cols {
						t.Fatalf("%s: %q is not %d wide", protocol, line, cols)
					}
				}
			}
			if check(); protocol == None {
				continue
			}
			if e := load(s, src, cols, rows); e.kitty != nil {
				e.pic.upload.held.Store(true)
			}
			check()
		}
	}
}

func TestSixelRoundTrip(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 3))
	for range 20 {
		m := scenery(random, 20+random.IntN(200), 30+random.IntN(100))
		crop := image.Rectangle{image.Pt(random.IntN(10), random.IntN(20)), m.Rect.Max}
		_, payload, _ := strings.Cut(strings.TrimSuffix(encodeSixel(quantize(m), crop), stringEnd), "q")
		got, err := termtest.DecodeSixel([]byte(payload))
		want := image.Pt(crop.Dx(), crop.Dy()/6*6)
		if err != nil || got.Bounds().Size() != want {
			t.Fatalf("decoding %v: %v", crop, err)
		}
		decoded, original := imaging.Clone(got), imaging.Crop(m, crop)
		for i, v := range decoded.Pix {
			if diff := int(v) - int(original.Pix[i]); diff < -20 || diff > 20 {
				t.Fatalf("byte %d of %v is %d, want about %d", i, crop, v, original.Pix[i])
			}
		}
	}
}

func TestProtocolForEachTerminal(t *testing.T) {
	inTmux := func(client tmuxClient) terminal { return terminal{inTmux: true, sixel: true, tmux: client} }
	for _, c := range []struct {
		terminal terminal
		want     Protocol
	}{
		{terminal{version: "kitty(0.41.1)"}, Kitty},
		{terminal{version: "kitty(1.0.0)"}, Kitty},
		{terminal{version: "kitty(0.26.5)"}, Blocks},
		{terminal{version: "ghostty 1.1.3"}, Kitty},
		{terminal{version: "Konsole 22.12.3", sixel: true}, ITerm2},
		{terminal{version: "WezTerm 20240203", sixel: true}, ITerm2},
		{terminal{version: "foot(1.21.0)", sixel: true}, Sixel},
		{terminal{version: "XTerm(379)"}, Blocks},
		{inTmux(tmuxClient{name: "xterm-kitty", passthrough: true}), Kitty},
		{inTmux(tmuxClient{name: "kitty(0.41.1)"}), Blocks},
		{inTmux(tmuxClient{name: "foot(1.21.0)", sixel: true}), Sixel},
		{inTmux(tmuxClient{name: "iTerm2 3.5", passthrough: true}), Blocks},
	} {
		c.terminal.profile, c.terminal.windowCell = colorprofile.ANSI256, usualCell
		if got := c.terminal.protocol(Auto); got != c.want || (got == Blocks) != (c.terminal.advice() != "") {
			t.Errorf("%+v: got %s with advice %q, want %s", c.terminal, got, c.terminal.advice(), c.want)
		}
		if c.terminal.profile = colorprofile.ANSI; c.terminal.protocol(Sixel) != None {
			t.Errorf("%+v shows pictures with 16 colours", c.terminal)
		}
	}
}

func TestParseProtocol(t *testing.T) {
	for name, want := range map[string]Protocol{"": Auto, " iTerm2 ": ITerm2, "none": None, "ascii": ""} {
		if got, err := ParseProtocol(name); got != want || (err != nil) != (want == "") {
			t.Errorf("ParseProtocol(%q) = %q, %v", name, got, err)
		}
	}
}

func TestWorkFollowsTheFrame(t *testing.T) {
	s := newScreen(t, Blocks)
	started := make(chan int, 100)
	show := func(numbers ...int) {
		for _, n := range numbers {
			s.Lines(Source{fmt.Sprint(n), func(ctx context.Context, _ int) (image.Image, error) {
				started <- n
				<-ctx.Done()
				return nil, ctx.Err()
			}}, 4, 4)
		}
		s.Frame(nil, false)
	}
	show(1, 2, 3, 4)
	if a, b := <-started, <-started; a*b != 2 {
		t.Fatalf("started %d and %d, want 1 and 2", a, b)
	}
	show(2, 4, 5)
	s.Update(s.listen()) // 1 was cancelled
	show(2, 4, 5)
	if n := <-started; n != 5 || s.cache.loading != maxLoads || len(s.cache.entries) != 3 {
		t.Errorf("started %d, want the newest; %d loading, %d entries", n, s.cache.loading, len(s.cache.entries))
	}
	show()
}

func TestMemoryIsBounded(t *testing.T) {
	s := newScreen(t, ITerm2)
	m := imaging.New(30, 20, color.White)
	for i := range 50 { // 60 MB of pixels
		load(s, sourceOf(fmt.Sprint(i), m), 66, 22)
		if s.cache.bytes > maxBytes {
			t.Fatalf("%d bytes after %d pictures", s.cache.bytes, i+1)
		}
	}
	if s.Ready(sourceOf("0", m), 66, 22) || !s.Ready(sourceOf("49", m), 66, 22) {
		t.Error("the oldest picture should have gone, and the newest stayed")
	}
	if s.Forget(""); s.cache.bytes != 0 || len(s.cache.byID) != 0 {
		t.Errorf("%d bytes in %d entries after forgetting all", s.cache.bytes, len(s.cache.byID))
	}
}

func TestAKittyUploadCanBeInterrupted(t *testing.T) {
	u := &upload{id: 7, data: make([]byte, 1<<20)}
	store := kittyStore{needed: []*upload{u}}
	if piece, complete := store.nextPiece(); complete || len(piece) > 70<<10 {
		t.Fatalf("the first piece has %d bytes", len(piece))
	}
	if got, want := store.leave(), "\x1b_Gm=0,q=2\x1b\\\x1b_Ga=d,d=I,i=7,q=2\x1b\\"; got != want {
		t.Errorf("leaving sent %q, want %q", got, want)
	}
	if piece, _ := store.nextPiece(); !strings.HasPrefix(piece, "\x1b_Ga=T") {
		t.Errorf("the upload went on with %.20q, and did not start again", piece)
	}
}

func BenchmarkFrame(b *testing.B) {
	for _, pictures := range []int{0, 2} {
		b.Run(fmt.Sprint(pictures, " pictures"), func(b *testing.B) {
			s := newScreen(b, Sixel)
			src := sourceOf("photo", scenery(rand.New(rand.NewPCG(4, 4)), 480, 360))
			load(s, src, 48, 18)
			lines := filled("x", image.Pt(100, 40))
			for b.Loop() {
				for i := range pictures {
					copy(lines[19*i:], s.Lines(src, 48, 18))
				}
				s.Frame(lines, true)
			}
		})
	}
}
