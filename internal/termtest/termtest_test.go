//go:build unix

package termtest_test

import (
	"fmt"
	"image/color"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	tea "charm.land/bubbletea/v2"

	"gander/internal/termtest"
)

func TestMain(m *testing.M) {
	if os.Getenv("TERMTEST_ECHO") == "" {
		os.Exit(m.Run())
	}
	if _, err := tea.NewProgram(&echo{}).Run(); err != nil {
		os.Exit(1)
	}
}

// echo lists the events that it gets, and is slow over each "z".
type echo struct {
	events  []string
	lastKey time.Time
}

func (e *echo) Init() tea.Cmd { return tea.RequestBackgroundColor }

func (e *echo) Update(msg tea.Msg) (tea.Model, tea.Cmd) {
	note := func(format string, args ...any) { e.events = append(e.events, fmt.Sprintf(format, args...)) }
	switch msg := msg.(type) {
	case tea.KeyPressMsg:
		key := msg.String()
		for start := time.Now(); key == "z" && time.Since(start) < 20*time.Millisecond; {
		}
		if key == "enter" && time.Since(e.lastKey) < 10*time.Millisecond {
			key = "newline"
		}
		e.lastKey = time.Now()
		note("%s", key)
		if key == "ctrl+y" {
			return e, tea.SetClipboard("copied é")
		}
	case tea.PasteMsg:
		note("paste%q", msg.Content)
	case tea.MouseMsg:
		note("%T:%s@%d,%d", msg, msg, msg.Mouse().X, msg.Mouse().Y)
	case tea.FocusMsg, tea.BlurMsg:
		note("%T", msg)
	case tea.WindowSizeMsg:
		note("%dx%d", msg.Width, msg.Height)
	case tea.BackgroundColorMsg:
		note("dark=%v", msg.IsDark())
	}
	return e, nil
}

func (e *echo) View() tea.View {
	v := tea.NewView("日本 \x1b[1;38;2;1;2;3mready\x1b[m\n" + strings.Join(e.events, " "))
	v.AltScreen, v.ReportFocus, v.MouseMode = true, true, tea.MouseModeCellMotion
	v.Cursor = tea.NewCursor(4, 2)
	return v
}

func startEcho(t *testing.T, light bool) *termtest.Term {
	t.Helper()
	t.Parallel()
	term := termtest.Start(t, exec.Command(os.Args[0]), termtest.Options{Cols: 300, Light: light, Env: []string{"TERMTEST_ECHO=1"}})
	term.WaitFor(fmt.Sprintf("dark=%v", !light))
	term.WaitFor("300x30")
	return term
}

func TestKeysArriveAsNamed(t *testing.T) {
	term := startEcho(t, false)
	keys := strings.Fields("a é + space enter enter esc b esc esc up alt+up ctrl+shift+left pgup ctrl+pgdown home end delete " +
		"tab shift+tab backspace alt+backspace ctrl+p ctrl+j alt+x ctrl+alt+a shift+enter alt+enter f2 shift+f2 f12")
	term.Press(keys...)
	term.WaitFor(strings.Join(keys, " "))
}

func TestEnterWaitsForASlowProgram(t *testing.T) {
	term := startEcho(t, false)
	term.Type("zzzzzz\n")
	term.Burst("a\rb")
	term.WaitFor("z z z z z z enter a newline b")
}

func TestPasteMouseFocusAndResize(t *testing.T) {
	term := startEcho(t, true)
	term.Paste("one")
	term.Click(1, 2)
	term.Wheel(3, 4, -1)
	term.Blur()
	term.Focus()
	term.WaitFor(`paste"one" tea.MouseClickMsg:left@1,2 tea.MouseReleaseMsg:left@1,2 tea.MouseWheelMsg:wheelup@3,4 tea.BlurMsg tea.FocusMsg`)
	term.Drag(0, 0, 8, 4)
	term.WaitFor("@8,4 tea.MouseReleaseMsg:left@8,4")
	term.Resize(320, 10)
	term.WaitFor("320x10")
}

func TestScreenState(t *testing.T) {
	term := startEcho(t, true)
	want := termtest.Cell{Text: "r", Fg: color.RGBA{1, 2, 3, 255}, Bg: color.RGBA{255, 255, 255, 255}, Bold: true}
	if got := term.Cell(term.Find("ready")); got != want {
		t.Errorf("cell = %+v, want %+v", got, want)
	}
	term.Press("ctrl+y")
	term.WaitUntil(func(string) bool {
		x, y, visible := term.Cursor()
		return term.Clipboard() == "copied é" && x == 4 && y == 2 && visible
	})
}

func TestRestoringTheTerminal(t *testing.T) {
	t.Run("on SIGTERM", func(t *testing.T) {
		term := startEcho(t, false)
		term.Signal(syscall.SIGTERM)
		if code := term.Wait(); code != 0 || term.AltScreen() || term.Unrestored() != nil {
			t.Errorf("exit code %d, unrestored %v", code, term.Unrestored())
		}
	})
	t.Run("not on SIGKILL", func(t *testing.T) {
		term := startEcho(t, false)
		term.Signal(syscall.SIGKILL)
		code, left := term.Wait(), term.Unrestored()
		if code != -1 || !term.AltScreen() || !slices.Contains(left, "termios") || !slices.Contains(left, "mode 2004") {
			t.Errorf("exit code %d, unrestored %v", code, left)
		}
	})
}

func TestPipedInputAndLastOutput(t *testing.T) {
	cmd := exec.Command("sh", "-c", "cat; echo ' on' $TERM >/dev/tty; exit 3")
	cmd.Stdin = strings.NewReader("piped")
	term := termtest.Start(t, cmd, termtest.Options{})
	if code := term.Wait(); code != 3 || string(term.Raw()) != "piped on xterm-256color\r\n" {
		t.Errorf("exit code %d, output %q", code, term.Raw())
	}
}

func TestAScrollingRegionEndsWithTheScreen(t *testing.T) {
	e := termtest.NewVT(10, 3)
	_, _ = e.WriteString("a\r\nb\r\nc\x1b[1;25r\x1bM")
	if got := strings.Fields(e.String()); !slices.Equal(got, []string{"a", "b"}) {
		t.Errorf("the screen holds %q", got)
	}
}
