package trust

import (
	"bytes"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"gander/internal/testserver"
	"gander/session"
	"gander/store"
)

var (
	kills = flag.Int("kills", 40, "how many times to kill gander")
	seed  = flag.Uint64("seed", 1, "the seed of the moments of killing")
)

// A victim is a command that is killed again and again, each time in a fresh
// copy of one history.
type victim struct {
	*home
	template string
	before   []store.Conversation
	photos   []string
}

func newVictim(t *testing.T) *victim {
	t.Parallel()
	v := &victim{home: newHome(t), template: t.TempDir()}
	for i := range byte(4) {
		v.photos = append(v.photos, v.input(fmt.Sprintf("xphoto%d.jpg", i), makeJPEG(i, 300)))
	}
	v.run("ask", "-a", v.input("kept.png", makePNG(9, 50)), "bystander")
	v.run(attaching(v.photos, "ask", "myquestion")...)
	v.before = v.sound()
	check(t, os.CopyFS(v.template, os.DirFS(v.Data())))
	return v
}

// attempt starts a command, and kills it a delay after the file at cue exists.
// It returns how long the command lived from then on.
func (v *victim) attempt(cmd *exec.Cmd, cue string, delay time.Duration) (lived time.Duration, killed bool) {
	check(v.t, os.RemoveAll(v.Data()))
	check(v.t, os.CopyFS(v.Data(), os.DirFS(v.template)))
	check(v.t, cmd.Start())
	ended := make(chan error, 1)
	go func() { ended <- cmd.Wait() }()
	for len(ended) == 0 && len(must(filepath.Glob(v.Data(cue)))) == 0 {
		time.Sleep(200 * time.Microsecond)
	}
	start := time.Now()
	defer time.AfterFunc(delay, func() { _ = cmd.Process.Kill() }).Stop()
	err := <-ended
	if killed = cmd.ProcessState.Sys().(syscall.WaitStatus).Signal() == syscall.SIGKILL; !killed {
		check(v.t, err)
	}
	return time.Since(start), killed
}

// kill kills a command for its share of -kills, in percent. After each it
// starts gander again, checks that the history is sound, and has judge check
// the rest and name the outcome. A run that ends before its kill is not counted.
func (v *victim) kill(share int, cue string, args []string, judge func(after []store.Conversation, printed string) string) {
	random, outcomes := rand.New(rand.NewPCG(*seed, 0)), map[string]int{}
	window, _ := v.attempt(v.command(args...), cue, patience)
	count := max(1, *kills*share/100)
	for done, tries := 0, 0; done < count; tries++ {
		if tries > 50+10*count {
			v.t.Fatal("the command keeps ending before it is killed")
		}
		var printed bytes.Buffer
		cmd := v.command(args...)
		cmd.Stdout = &printed
		lived, killed := v.attempt(cmd, cue, time.Duration(random.Float64()*float64(window)))
		if !killed {
			window = lived
			continue
		}
		done, window = done+1, window+window/10 // so that it keeps reaching the end
		v.run("sessions", "list")
		outcomes[judge(v.sound(), printed.String())]++
	}
	v.t.Logf("%d kills with seed %d: %v", count, *seed, outcomes)
}

func (v *victim) expect(ok bool, format string, args ...any) {
	v.t.Helper()
	if !ok {
		v.t.Fatalf(format, args...)
	}
}

// added returns the conversation that is new, if any. The old must be as they were.
func (v *victim) added(after []store.Conversation) (c store.Conversation, found bool) {
	v.t.Helper()
	extra := len(after) - len(v.before)
	v.expect((extra == 0 || extra == 1) && reflect.DeepEqual(after[extra:], v.before), "the history changed: %+v", after)
	return after[0], extra == 1
}

// judgeTurn is the judge of a new conversation with one question.
func (v *victim) judgeTurn(attachments int, reply string) func([]store.Conversation, string) string {
	return func(after []store.Conversation, printed string) string {
		c, found := v.added(after)
		if !found {
			v.expect(printed == "", "a reply had begun, and its question is lost")
			v.noTrace(words("newquestion"))
			return "not begun"
		}
		v.expect(session.TextOf(c.Messages[0]) == "newquestion" && len(c.Attachments) == attachments && len(c.Messages) == 2, "stored %+v", c)
		status, text := c.Messages[1].Status, session.TextOf(c.Messages[1])
		v.expect(status == store.Complete && text == reply || status == store.CutOff && text != "" && strings.HasPrefix(reply, text) ||
			status == store.Failed && text == "", "the reply is %s with %q", status, text)
		if status == store.Failed && printed != "" {
			return "failed after text was shown"
		}
		return string(status)
	}
}

// opened is the cue that gander has opened the history.
const opened = "gander.db-wal"

func TestKilledWhileAttaching(t *testing.T) {
	v := newVictim(t)
	v.kill(30, opened, attaching(v.photos, "ask", "newquestion"), v.judgeTurn(len(v.photos), "OK."))
}

func TestKilledWhileStreaming(t *testing.T) {
	v := newVictim(t)
	// Long enough to be saved on the way.
	reply := testserver.Reply{Chunks: slices.Repeat([]string{"word."}, 70), Pace: 20 * time.Millisecond}
	v.Handle(func(testserver.Request) testserver.Reply { return reply })
	v.kill(15, opened, []string{"ask", "newquestion"}, v.judgeTurn(0, strings.Join(reply.Chunks, "")))
}

func TestKilledWhileDeleting(t *testing.T) {
	v := newVictim(t)
	all := words("myquestion").addFiles(v.photos...)
	v.kill(25, opened, []string{"sessions", "delete", v.before[0].Session.ID}, func(after []store.Conversation, _ string) string {
		if reflect.DeepEqual(after, v.before) {
			return "whole"
		}
		v.expect(reflect.DeepEqual(after, v.before[1:]), "left %+v", after)
		v.noTrace(all)
		return "erased"
	})
}

// content is a conversation without what names its place in the store.
func content(c store.Conversation) store.Conversation {
	c.Session.ID, c.Revision, c.Attachments = "", 0, slices.Clone(c.Attachments)
	for i := range c.Attachments {
		c.Attachments[i].Ref.Session, c.Attachments[i].Ref.ID = "", ""
	}
	return c
}

func sameContent(a, b store.Conversation) bool { return reflect.DeepEqual(content(a), content(b)) }

func TestKilledWhileImporting(t *testing.T) {
	v := newVictim(t)
	archive := filepath.Join(v.inputs, "chat.zip")
	v.run("sessions", "export", v.before[0].Session.ID, "-o", archive)
	v.kill(25, opened, []string{"sessions", "import", archive}, func(after []store.Conversation, printed string) string {
		if printed == "" && reflect.DeepEqual(after, v.before) {
			return "not imported"
		}
		v.expect(slices.EqualFunc(after, append(v.before[:1:1], v.before...), sameContent), "left %+v", after)
		return "imported"
	})
}

// Its share is small because each try of a passphrase takes about a second.
func TestKilledWhileEncrypting(t *testing.T) {
	v := newVictim(t)
	v.Env = []string{"GANDER_PASSPHRASE=" + passphrase}
	all := words("myquestion", "bystander", anyJPEG, anyPNG).addFiles(v.photos...)
	v.kill(5, "pending/*", []string{"encrypt"}, func(after []store.Conversation, _ string) string {
		v.expect(slices.EqualFunc(after, v.before, sameContent), "left %+v", after)
		if plain, err := store.Open(v.Data(), store.Options{}); err == nil {
			check(t, plain.Close())
			return "plain"
		}
		v.noTrace(all)
		return "encrypted"
	})
}

func TestAReplyCutOffByAKillIsMarkedAndRetried(t *testing.T) {
	t.Parallel()
	h := newHome(t)
	h.Script(testserver.Reply{Chunks: []string{"half an answer"}, Stall: true}, testserver.Say("the whole answer"))
	s := h.screen("-a", h.input("photo.jpg", makeJPEG(1, 100)))
	s.enter("myquestion")
	s.WaitUntil(func(string) bool { return len(h.scan(words("half an answer"))) > 0 })
	s.Signal(syscall.SIGKILL)
	s.Wait()

	s = h.screen("-c")
	s.WaitFor("half an answer")
	s.WaitFor("cut off")
	s.Press("alt+r")
	s.WaitFor("the whole answer")
	s.quit()
	if retry := h.Requests()[1]; len(retry.Images()) != 1 || !strings.Contains(retry.Text(), "myquestion") || len(h.sound()[0].Messages) != 3 {
		t.Errorf("the retry sent %q with %d images", retry.Text(), len(retry.Images()))
	}
}
