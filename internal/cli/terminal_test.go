package cli

import (
	"bytes"
	"image/color"
	"os"
	"strings"
	"syscall"
	"testing"

	"gander/internal/termtest"
	"gander/internal/testenv"
	"gander/internal/testserver"
	"gander/store"
)

func (s *sandbox) onTerminal(args ...string) *termtest.Term {
	return termtest.Start(s.t, s.command(args...), termtest.Options{})
}

func (s *sandbox) expectExit(term *termtest.Term, want int) {
	s.t.Helper()
	if got := term.Wait(); got != want || len(term.Unrestored()) > 0 {
		s.t.Fatalf("status %d, want %d; not restored: %q\n%s", got, want, term.Unrestored(), term.Screen())
	}
}

// typeSecret waits until the terminal has stopped echoing.
func typeSecret(term *termtest.Term, prompt, secret string) {
	term.WaitUntil(func(screen string) bool {
		return strings.HasSuffix(strings.TrimSpace(screen), prompt) && len(term.Unrestored()) > 0
	})
	term.Burst(secret)
}

func TestAskRendersMarkdown(t *testing.T) {
	for _, config := range []string{"", "ui.theme = 'dusk'"} {
		t.Run(config, func(t *testing.T) {
			s := newSandbox(t, config)
			s.Script(testserver.Say("A **heavy** word &#27;]52;c;eA==&#7;\x1b]52;c;eA==\a\n\n", "- last"))
			term := s.onTerminal("ask", "hi")
			s.expectExit(term, 0)
			screen := term.Screen()
			if !term.Cell(term.Find("heavy")).Bold || strings.Contains(screen, "**") || strings.Contains(screen, "Waiting") ||
				strings.Count(screen, "last") != 1 || term.Clipboard() != "" {
				t.Errorf("clipboard %q, screen:\n%s", term.Clipboard(), screen)
			}
		})
	}
}

func TestCtrlCKeepsTheReplySoFar(t *testing.T) {
	s := newSandbox(t, "")
	s.Script(testserver.Reply{Chunks: []string{"So ", "far"}, Stall: true})
	term := s.onTerminal("ask", "hi")
	term.WaitFor("So far")
	term.Press("ctrl+c")
	s.expectExit(term, exitInterrupted)
	if reply := s.stored()[0].Messages[1]; reply.Status != store.Stopped || reply.Text != "So far" || strings.Count(term.Screen(), "So far") != 1 {
		t.Errorf("stored %+v\n%s", reply, term.Screen())
	}
}

func TestToolsAskEvenWithPipedInput(t *testing.T) {
	s := newSandbox(t, "tools = { camera = true, camera_command = ['test-capture'] }\nmcp.browser.command = ['test-mcp']")
	s.Script(testserver.Call("launch", `{"target":"moon"}`), testserver.Call("launch", `{"target":"mars"}`),
		testserver.Call("launch", "{}"), testserver.Call("camera", "{}"))
	cmd := s.command("ask")
	cmd.Stdin = strings.NewReader("go")
	term := termtest.Start(t, cmd, termtest.Options{})
	for _, step := range [][2]string{{"moon", "\n"}, {"mars", "a\n"}} {
		term.WaitFor(step[0])
		term.Type(step[1])
	}
	term.WaitFor("Show this to")
	if cell := term.Cell(term.Find("▀")); cell.Fg != (color.RGBA{R: 255, A: 255}) {
		t.Errorf("the capture is drawn as %+v", cell)
	}
	term.Type("Y\n")
	s.expectExit(term, 0)
	last := s.Requests()[4]
	if strings.Count(last.Text(), "did not allow") != 1 || strings.Count(last.Text(), "launch ran") != 2 || len(last.Images()) != 3 {
		t.Errorf("sent %d images and %s", len(last.Images()), last.Text())
	}
}

func TestAGuardAsks(t *testing.T) {
	s := newSandbox(t, "guards.remote_media = 'ask'\nproviders.ollama.local = false")
	for _, c := range []struct {
		typed        string
		status, sent int
	}{{"n\n", exitFailed, 0}, {"yes\n", 0, 1}} {
		term := s.onTerminal("ask", "-a", "red.png")
		term.WaitFor("Send this?")
		term.Type(c.typed)
		if s.expectExit(term, c.status); len(s.Requests()) != c.sent {
			t.Errorf("after %q there were %d requests", c.typed, len(s.Requests()))
		}
	}
}

func TestALockedPDFAsksForItsPassword(t *testing.T) {
	pdf := testenv.Shared(t, "corpus/pdf/password-libreoffice.pdf")
	s := newSandbox(t, "")
	term := s.onTerminal("ask", "-a", pdf)
	typeSecret(term, ".pdf:", "\x03")
	s.expectExit(term, exitInterrupted)

	term = s.onTerminal("ask", "-a", pdf)
	typeSecret(term, ".pdf:", "wrong\r")
	term.WaitFor("That is not it")
	typeSecret(term, ".pdf:", "openpassword\r")
	s.expectExit(term, 0)
	if !strings.Contains(s.Requests()[0].Text(), "sadipscing") || bytes.Contains(term.Raw(), []byte("openpassword")) {
		t.Errorf("sent %q\n%s", s.Requests()[0].Text(), term.Screen())
	}
}

func TestDeleteAsksFirst(t *testing.T) {
	s := newSandbox(t, "")
	s.run("ask", "Keepsake")
	id := s.stored()[0].ID
	for _, c := range []struct {
		typed        string
		status, left int
	}{{"\n", exitFailed, 1}, {"y\n", 0, 0}} {
		term := s.onTerminal("sessions", "delete", id)
		term.WaitFor("Delete “Keepsake”")
		term.Type(c.typed)
		if s.expectExit(term, c.status); len(s.stored()) != c.left {
			t.Errorf("after %q, want %d left", c.typed, c.left)
		}
	}
}

func TestAPassphraseFromTheTerminal(t *testing.T) {
	s := newSandbox(t, "")
	s.run("ask", "Keepsake")
	for _, c := range []struct {
		again  string
		status int
	}{{"slip\r", exitFailed}, {"open sesame\r", 0}} {
		term := s.onTerminal("encrypt", "--passphrase")
		typeSecret(term, "New passphrase:", "open sesame\r")
		typeSecret(term, "Once more:", c.again)
		s.expectExit(term, c.status)
	}
	term := s.onTerminal("sessions", "list")
	typeSecret(term, "history:", "open sesame\r")
	term.WaitFor("Keepsake")
	s.expectExit(term, 0)
}

func TestDoctorAsksTheTerminal(t *testing.T) {
	s := newSandbox(t, "")
	term := termtest.Start(t, s.command("doctor"), termtest.Options{Kitty: true})
	term.WaitFor("ok    graphics    kitty")
	s.expectExit(term, 0)
}

func TestTheScreenGetsItsFlags(t *testing.T) {
	s := newSandbox(t, "personas.terse.system = 'Be terse.'")
	s.Script(testserver.Say("A red strip."))
	cmd := s.command("--private", "--persona", "terse", "-m", "ollama/vision", "-a", "red.png")
	cmd.Stdin = strings.NewReader("piped words")
	term := termtest.Start(t, cmd, termtest.Options{})
	term.WaitFor("red.png")
	term.Type("what?\n")
	term.WaitFor("A red strip.")
	term.Signal(syscall.SIGTERM)
	s.expectExit(term, 0)
	if r := s.Requests()[0]; r.System != "Be terse." || len(r.Images()) != 1 || !strings.Contains(r.Text(), "piped words") {
		t.Errorf("sent %s", r.Body)
	}
	if _, err := os.Stat(s.Data()); err == nil {
		t.Error("a private chat made the data folder")
	}
}
