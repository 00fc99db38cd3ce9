//go:build linux

package main

import (
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"syscall"
	"time"

	"gander/internal/testhome"
	"gander/internal/testserver"
)

// A stage is one run of one program: a server, an empty folder for its history,
// and a home folder that it keeps from run to run, caches and all.
type stage struct {
	*bench
	program    *program
	server     *testserver.Server
	url, model string // what the program talks to
	home, dir  string
	scratch    *testhome.Home // in dir
	graphics   string
	terminals  []*terminal

	// The rest is for the wide suite.
	encrypt bool
	// lasted and cpu describe the work that was timed last.
	lasted time.Duration
	cpu    figure
	// typing, if set, is how long to type during that work, to find worstKey.
	typing   time.Duration
	worstKey figure
}

// perform runs work on a new stage. A failure is logged, and gives no figures.
func (b *bench) perform(name string, p *program, work func(*stage) []figure) (figures []figure) {
	s := &stage{
		bench: b, program: p, model: "vision", graphics: "kitty",
		home: filepath.Join(b.temp, "home", p.name), dir: must(os.MkdirTemp(b.temp, "run-")),
	}
	defer os.RemoveAll(s.dir)
	s.newServer()
	s.scratch = must(testhome.New(s.dir, s.url))
	defer func() { s.server.Close() }()
	err := attempt(func() { figures = work(s) })
	if err != nil {
		b.failed = true
		log.Printf("%s, %s: %v", name, p.name, err)
	} else if b.verbose {
		log.Printf("%s, %s: %v", name, p.name, figures)
	}
	for i, t := range s.terminals {
		if i == len(s.terminals)-1 && (err != nil || b.verbose) {
			log.Println(strings.TrimRight(t.screen(), "\n"))
		}
		t.stop()
	}
	return figures
}

// newServer starts afresh with a server that has had no request.
func (s *stage) newServer() {
	if s.server != nil {
		s.server.Close()
	}
	s.server = testserver.Start()
	s.url = s.server.URL
	s.server.SetContext(contextTokens)
	s.server.Handle(func(testserver.Request) testserver.Reply { return testserver.Say(shortReply) })
}

// timeDecoding returns a function that tells how long the server has spent on
// decoding requests before it answered, which is no part of a program's time.
func (s *stage) timeDecoding() func() time.Duration {
	var spent atomic.Int64
	s.server.Handle(func(r testserver.Request) testserver.Reply {
		spent.Add(int64(time.Since(r.At)))
		return testserver.Say(shortReply)
	})
	return func() time.Duration { return time.Duration(spent.Load()) }
}

// failedRun stands for a figure that a run did not give.
func failedRun() figure { return figure{note: "failed"} }

// command runs the program with nothing of the user's environment but PATH.
func (s *stage) command(args ...string) *exec.Cmd {
	check(os.MkdirAll(s.home, 0o700))
	s.scratch.Ollama = s.url
	s.scratch.Env = append(s.program.configure(s), "HOME="+s.home, "DO_NOT_TRACK=1", "TERM=xterm-256color", "COLORTERM=truecolor")
	return s.scratch.Adopt(exec.Command(s.program.path, args...))
}

// write makes a file in the stage's folder, and returns its path.
func (s *stage) write(name, text string) string {
	path := filepath.Join(s.dir, name)
	check(os.MkdirAll(filepath.Dir(path), 0o700))
	check(os.WriteFile(path, []byte(text), 0o600))
	return path
}

func (s *stage) start(args ...string) *terminal {
	t := startTerminal(s.command(args...), s.graphics)
	s.terminals = append(s.terminals, t)
	return t
}

// piped times a command whose output goes into a pipe.
func (s *stage) piped(args ...string) figure {
	f, _ := s.capture(args...)
	return f
}

// capture is piped, and also returns the output.
func (s *stage) capture(args ...string) (figure, string) {
	cmd := s.command(args...)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	began := time.Now()
	out := output(cmd)
	ran := time.Since(began)
	s.cpu = took(cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime() + process(cmd.Process.Pid).orphansCPU())
	return took(ran), out
}

// chat opens the program, and waits until it is ready and at rest.
func (s *stage) chat(args ...string) *terminal {
	t := s.start(append(s.program.chat(s), args...)...)
	t.firstEcho()
	t.settle()
	return t
}

// startUp is the median time until a key echoes, of several starts.
func (s *stage) startUp() figure {
	return medianOf(func() figure {
		t := s.start(s.program.chat(s)...)
		defer t.stop()
		return took(t.firstEcho().Sub(t.began))
	})
}

// medianOf steadies a measurement that takes only milliseconds.
func medianOf(measure func() figure) figure {
	figures := make([]figure, 5)
	for i := range figures {
		figures[i] = measure()
	}
	return median(figures)
}

// compose pastes text, and waits until Enter would no longer count as part of it.
func (t *terminal) compose(text string) {
	t.awaitText(t.send(pasted(text)), text[max(0, len(text)-6):])
	time.Sleep(25 * time.Millisecond)
}

// asks reports whether a request is the user's question, and not one for a
// title, a description or a summary.
func (s *stage) asks(r testserver.Request) bool {
	return r.Model == s.model && strings.Contains(r.Last().Text, question)
}

// request waits until the server has the user's question.
func (s *stage) request(t *terminal) (found testserver.Request) {
	t.poll("the request", 5*time.Millisecond, func() bool {
		for _, r := range s.server.Requests() {
			if s.asks(r) {
				found = r
			}
		}
		return found.Body != nil
	})
	return found
}

// tenTurns holds a conversation with a photo in turns 1, 4 and 7, and returns
// the time from each Enter to the whole reply. The user pauses after dropping a
// photo, and half as long again after its reply.
func (s *stage) tenTurns(t *terminal, pause time.Duration) (waited time.Duration) {
	for turn := 1; turn <= 10; turn++ {
		photo := turn%3 == 1 && turn < 10
		if photo {
			t.send(pasted(s.program.drop(s.photo(turn / 3))))
			time.Sleep(pause)
		}
		waited += t.turn(turn)
		if photo && strings.Contains(replyTo(turn, t.screen()), "no image") {
			fail("the model saw no photo in turn %d", turn)
		}
		if photo {
			time.Sleep(pause * 3 / 2)
		}
		if s.program.repl { // it reads no keys until its prompt is back
			t.firstEcho()
		}
	}
	return waited
}

func mark(turn int) string { return fmt.Sprintf("q%04dq", turn) }

// turn asks a numbered question, and returns the time from Enter to its reply.
func (t *terminal) turn(n int) time.Duration {
	t.compose(question + " " + mark(n))
	sent := t.send(enter)
	return t.await(sent, "the reply to "+mark(n), func(screen string) bool { return strings.Contains(replyTo(n, screen), ".") }).Sub(sent)
}

// replyTo is what follows "I see", with which both servers begin their replies.
func replyTo(turn int, screen string) string {
	_, after, _ := strings.Cut(screen, mark(turn))
	_, reply, _ := strings.Cut(after, "I see")
	line, _, _ := strings.Cut(reply, "\n")
	return line
}
