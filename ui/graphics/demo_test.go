package graphics_test

import (
	"context"
	"errors"
	"fmt"
	"image"
	"image/color"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"testing"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"
	"github.com/charmbracelet/x/ansi/kitty"
	"github.com/disintegration/imaging"

	"gander/internal/termtest"
	"gander/ui/graphics"
)

// With GRAPHICS_DEMO set, the test binary is the program under test. Its
// arguments are the files to show; without any it makes up pictures.
func TestMain(m *testing.M) {
	switch mode := os.Getenv("GRAPHICS_DEMO"); mode {
	case "":
		os.Exit(m.Run())
	case "probe":
		report, err := graphics.Probe(context.Background(), os.Stdin, os.Stdout)
		fmt.Printf("%+v %v\n", report, err)
	default:
		d := &demo{screen: graphics.New(os.Stdout, graphics.Protocol(mode)), files: os.Args[1:]}
		if _, err := tea.NewProgram(d, append(d.screen.Options(), tea.WithFPS(120))...).Run(); err != nil {
			os.Exit(1)
		}
	}
}

// The demo's transcript repeats a heading and two pictures side by side.
const (
	pictureCols = 30
	pictureRows = 10
	leftX       = 2
	rightX      = leftX + pictureCols + 2
	itemRows    = pictureRows + 1
)

type demo struct {
	screen                 *graphics.Screen
	files                  []string
	width, height, top     int
	dialog, viewer, hidden bool
	typed                  string
}

// colour is that of the made-up picture n.
func colour(n int) color.RGBA { return color.RGBA{uint8(n % 6 * 51), uint8(n / 6 % 6 * 51), 204, 255} }

func (d *demo) source(n int) graphics.Source {
	return graphics.Source{Key: "demo/" + strconv.Itoa(n), Load: func(context.Context, int) (image.Image, error) {
		switch {
		case len(d.files) > 0:
			return imaging.Open(d.files[n%len(d.files)])
		case os.Getenv("GRAPHICS_BROKEN") == "":
			return imaging.New(3*pictureCols, 6*pictureRows, colour(n)), nil
		case n%2 == 0:
			return nil, errors.New("damaged")
		}
		panic("very damaged")
	}}
}

func (d *demo) Init() tea.Cmd { return d.screen.Init() }

func (d *demo) Update(msg tea.Msg) (tea.Model, tea.Cmd) {
	cmd := d.screen.Update(msg)
	switch msg := msg.(type) {
	case tea.WindowSizeMsg:
		d.width, d.height = msg.Width, msg.Height
	case tea.PasteMsg:
		d.typed += msg.Content
	case tea.KeyPressMsg:
		cmd = tea.Batch(cmd, d.press(msg))
	}
	return d, cmd
}

func (d *demo) press(key tea.KeyPressMsg) tea.Cmd {
	d.top = max(0, d.top+map[string]int{"up": -1, "down": 1, "pgup": -3 * itemRows, "pgdown": 3 * itemRows}[key.String()])
	d.typed += key.Text
	switch key.String() {
	case "ctrl+p":
		d.dialog = !d.dialog
	case "ctrl+v":
		d.viewer = !d.viewer
	case "ctrl+f":
		d.hidden = true
		d.screen.Forget("demo/")
	case "ctrl+e":
		editor := exec.Command("sh", "-c", "test -t 1 && echo editing && read line")
		editor.Stdout = os.Stdout
		return tea.ExecProcess(editor, nil)
	case "ctrl+r": // what a scrolling frame leaves if the window grows as it is drawn
		return tea.Raw(ansi.SetTopBottomMargins(1, d.height-4))
	case "ctrl+l":
		return tea.ClearScreen
	case "ctrl+z":
		return tea.Suspend
	case "ctrl+k":
		panic("on purpose")
	case "ctrl+c":
		return tea.Quit
	}
	return nil
}

func (d *demo) transcript(rows int) (lines []string) {
	for item := d.top / itemRows; item*itemRows < d.top+rows; item++ {
		lines = append(lines, fmt.Sprintf("item %d.", item))
		left := d.screen.Lines(d.source(2*item), pictureCols, pictureRows)
		right := d.screen.Lines(d.source(2*item+1), pictureCols, pictureRows)
		for y := range left {
			lines = append(lines, "│ "+left[y]+"  "+right[y]+" │")
		}
	}
	return lines[d.top%itemRows:][:rows]
}

func (d *demo) View() tea.View {
	rows := max(0, d.height-2)
	lines := make([]string, rows)
	switch {
	case d.hidden:
	case d.viewer:
		lines = d.screen.Lines(d.source(d.top), d.width, rows)
	default:
		lines = d.transcript(rows)
	}
	// The dialog covers part of the first item's right picture.
	for y := 4; d.dialog && y < min(7, rows); y++ {
		lines[y] = ansi.Truncate(lines[y], rightX+5, "") + "\x1b[0;7m  dialog  \x1b[m" + ansi.TruncateLeft(lines[y], rightX+15, "")
	}
	status := fmt.Sprintf("%s %v %dx%d top %d.", d.screen.Protocol(), d.screen.Cell(), d.width, d.height, d.top)
	v := tea.NewView(d.screen.Frame(append(lines, "> "+d.typed, status), true))
	v.AltScreen = true
	v.Cursor = tea.NewCursor(2+len(d.typed), rows)
	v.Cursor.Blink = false
	return v
}

// chart draws one letter for each of the demo's pictures on each line: p for
// pixels, b for half blocks, k for kitty placeholders, - for none and ? for a mix.
func chart(screen string) string {
	var out strings.Builder
	for line := range strings.Lines(screen) {
		for _, x := range []int{leftX, rightX} {
			cells := ansi.Cut(line, x, x+pictureCols)
			letter := "-"
			for char, name := range map[string]string{termtest.Pixels: "p", "▄": "b", string(kitty.Placeholder): "k"} {
				if n := strings.Count(cells, char); n == pictureCols {
					letter = name
				} else if n > 0 {
					letter = "?"
				}
			}
			out.WriteString(letter)
		}
		out.WriteString(" ")
	}
	return out.String()
}
