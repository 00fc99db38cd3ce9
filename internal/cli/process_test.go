package cli

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"

	"gander/internal/realserver"
	"gander/internal/testhome"
	"gander/internal/testserver"
	"gander/store"
)

func TestSixteenAtOnce(t *testing.T) {
	s := newSandbox(t, `model = "ollama/vision"`)
	s.Handle(func(r testserver.Request) testserver.Reply {
		_, number, _ := strings.Cut(r.Last().Text, "question")
		return testserver.Say("re: question", number)
	})
	together := func(args func(i int) []string) {
		var running sync.WaitGroup
		for i := range 16 {
			running.Go(func() {
				question := fmt.Sprint("question ", i)
				if got := s.run(append(args(i), "ask", question)...); got != "re: "+question {
					t.Errorf("%s got %q", question, got)
				}
			})
		}
		running.Wait()
	}
	together(func(int) []string { return []string{"--attach=red.png"} })
	shared := s.stored()[0].ID
	together(func(i int) []string {
		if i < 2 {
			return []string{"--session=" + shared}
		}
		return nil
	})

	all := s.stored()
	if len(all) != 30 {
		t.Errorf("%d conversations, want 30", len(all))
	}
	for _, d := range all {
		if n := len(d.Messages); d.ID == shared && n != 6 || d.ID != shared && n != 2 {
			t.Fatalf("%s has %d messages", d.ID, n)
		}
		for i, m := range d.Messages {
			if !m.Current || m.Status != store.Complete || i%2 == 1 && m.Text != "re: "+d.Messages[i-1].Text {
				t.Errorf("message %d of %s is %+v", i, d.ID, m)
			}
		}
	}
	s.run("doctor")
}

func TestSlowPipedInputIsAwaited(t *testing.T) {
	s := newSandbox(t, "")
	cmd := s.command("ask", "Summarise")
	in, _ := cmd.StdinPipe()
	notices, _ := cmd.StderrPipe()
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	if notice, _ := bufio.NewReader(notices).ReadString('\n'); !strings.Contains(notice, "waiting for piped input") {
		t.Errorf("got %q", notice)
	}
	fmt.Fprint(in, "\uFEFFlate\r\nlines\r\n")
	in.Close()
	if err := cmd.Wait(); err != nil {
		t.Fatal(err)
	}
	if got := s.Requests()[0].Last().Text; got != "Summarise\n\nlate\nlines" {
		t.Errorf("sent %q", got)
	}
}

func TestInputThatCannotBeReadIsNotTakenForNone(t *testing.T) {
	s := newSandbox(t, "")
	ask := func(path string, mode int) error {
		in, err := os.OpenFile(path, mode, 0)
		if err != nil {
			t.Fatal(err)
		}
		defer in.Close()
		cmd := s.command("ask", "Summarise")
		cmd.Stdin = in
		_, err = testhome.Output(cmd)
		return err
	}
	if err := ask(s.Work, os.O_RDONLY); err == nil || !strings.Contains(err.Error(), "cannot read the piped input") || len(s.Requests()) > 0 {
		t.Errorf("a folder gave %v, and %d requests", err, len(s.Requests()))
	}
	if err := ask(os.DevNull, os.O_WRONLY); err != nil && runtime.GOOS != "windows" {
		t.Errorf("as nohup leaves it: %v", err)
	}
}

func TestAReaderThatLeavesStopsTheReply(t *testing.T) {
	s := newSandbox(t, "")
	gate := make(chan struct{})
	s.Script(testserver.Reply{Chunks: []string{"one\n", "two\n"}, Gate: gate, GateAfter: 1, Stall: true})
	var notices strings.Builder
	cmd := s.command("ask", "count")
	cmd.Stderr = &notices
	out, _ := cmd.StdoutPipe()
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	if _, err := io.ReadFull(out, make([]byte, 4)); err != nil {
		t.Fatal(err)
	}
	out.Close()
	close(gate)
	if _ = cmd.Wait(); cmd.ProcessState.ExitCode() != exitPipeClosed || notices.Len() > 0 {
		t.Errorf("%v: %s", cmd.ProcessState, &notices)
	}
	if reply := s.stored()[0].Messages[1]; reply.Status != store.Stopped || reply.Text != "one\ntwo\n" {
		t.Errorf("stored %+v", reply)
	}
}

// Each command is a new process, so every follow-up comes after a restart.
func TestRetentionOnRealOllama(t *testing.T) {
	s := newSandbox(t, `model = "ollama/tiny-vision"`)
	s.Ollama = realserver.Ollama(t)
	for _, c := range []struct{ mode, later string }{{"never", "I see no image."}, {"drop", "I see no image."}, {"keep", "I see red."}} {
		if got := s.run("ask", "-a", "red.png", "--retention", c.mode, "Colour?"); got != "I see red." {
			t.Errorf("%s: first %q", c.mode, got)
		}
		if got := s.run("ask", "-c", "And now?"); got != c.later {
			t.Errorf("%s: later %q, want %q", c.mode, got, c.later)
		}
		kept, _ := filepath.Glob(s.Data("attachments", s.stored()[0].ID, "*"))
		if len(kept) == 0 != (c.mode == "never") {
			t.Fatalf("%s: stored %q", c.mode, kept)
		}
		if len(kept) > 0 {
			if original, _ := os.ReadFile(kept[0]); !bytes.Equal(original, redPicture()) {
				t.Errorf("%s: the stored original differs", c.mode)
			}
		}
	}
	if got := s.run("models"); !strings.Contains(got, "ollama/tiny-text") {
		t.Errorf("models:\n%s", got)
	}
}
