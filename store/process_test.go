package store_test

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/zalando/go-keyring"

	"gander/store"
)

var kills = flag.Int("kills", 40, "how many processes TestKilledAtRandom kills")

const roleVariable = "GANDER_STORE_TEST_ROLE"

// roles are what this test binary does when it is started as a child.
var roles = map[string]func(dir string) error{
	"read": printFolder, "hold": holdTurn, "turns": takeTurns,
	"stream": streamForever, "delete": deleteForever, "import": importForever, "encrypt": convertForever,
}

func TestMain(m *testing.M) {
	keyring.MockInit()
	store.CheapenPassphrases()
	if role := os.Getenv(roleVariable); role != "" {
		if err := roles[role](os.Args[1]); err != nil {
			fmt.Fprintln(os.Stderr, err)
			os.Exit(1)
		}
		return
	}
	m.Run()
}

func child(role, dir string, args ...string) *exec.Cmd {
	cmd := exec.Command(must(os.Executable()), append([]string{dir}, args...)...)
	cmd.Env = append(os.Environ(), roleVariable+"="+role, "GORACE=atexit_sleep_ms=0")
	return cmd
}

// process is a child that has said it is ready.
type process struct {
	*exec.Cmd
	in     io.Closer
	out    *bufio.Reader
	stderr bytes.Buffer
}

func start(t *testing.T, role, dir string, args ...string) *process {
	t.Helper()
	p := &process{Cmd: child(role, dir, args...)}
	p.in, p.out, p.Stderr = must(p.StdinPipe()), bufio.NewReader(must(p.StdoutPipe())), &p.stderr
	check(t, p.Start())
	t.Cleanup(func() { p.kill() })
	if _, err := p.out.ReadString('\n'); err != nil {
		p.kill()
		t.Fatalf("%s did not start: %s", role, &p.stderr)
	}
	return p
}

// kill returns the words that the child printed.
func (p *process) kill() []string {
	_ = p.Process.Kill()
	out, _ := io.ReadAll(p.out)
	_ = p.Wait()
	return strings.Fields(string(out))
}

func ready() { fmt.Println("ready") }

func awaitParent() { _, _ = io.Copy(io.Discard, os.Stdin) }

func childStore(dir string) *store.Store { return must(store.Open(dir, withPassphrase(passphrase))) }

// turn adds a question with a picture and a streamed reply at the head.
func turn(s *store.Store, session string, during func(question string)) error {
	ctx := context.Background()
	defer must(s.Lock(ctx, session))()
	c, err := s.Load(ctx, session)
	if err != nil && !errors.Is(err, store.ErrNotFound) {
		return err
	}
	number := c.Session.Numbered + 1
	question := message(store.NewID(), c.Session.Head, "what is this?", number)
	reply := message(store.NewID(), question.ID, "it is")
	reply.Role, reply.Status, reply.Turn = store.Assistant, store.Streaming, question.ID
	must(s.Commit(ctx, store.Change{
		Session: session, Create: true, Update: func(s *store.Session) { s.Head = reply.ID },
		Files: []store.NewFile{picture(number, "turn")}, Messages: []store.Message{question, reply},
	}))
	during(question.ID)
	for _, reply.Status = range []store.Status{store.Streaming, store.Complete} {
		reply.Parts[0].Text += strings.Repeat(" more", 100)
		must(s.Commit(ctx, store.Change{Session: session, Messages: []store.Message{reply}}))
	}
	return nil
}

func holdTurn(dir string) error {
	return turn(childStore(dir), "held", func(string) { ready(); awaitParent() })
}

const turnsEach = 4

func takeTurns(dir string) error {
	ready()
	awaitParent()
	ctx, s := context.Background(), childStore(dir)
	for range turnsEach {
		scratch := store.NewID()
		err := errors.Join(s.Tidy(ctx), turn(s, os.Args[2], func(string) {}), failure(s.Commit(ctx, sample(scratch, "scratch"))))
		if err != nil {
			return err
		}
		if err := s.Delete(ctx, scratch); err != nil && !errors.Is(err, store.ErrErasurePending) {
			return err
		}
	}
	return s.Close()
}

func forever(step func() error) error {
	ready()
	for {
		if err := step(); err != nil {
			return err
		}
	}
}

func streamForever(dir string) error {
	s := childStore(dir)
	return forever(func() error { return turn(s, "streamed", func(id string) { fmt.Println(id) }) })
}

func deleteForever(dir string) error {
	ctx, s := context.Background(), childStore(dir)
	return forever(func() error {
		id := "doomed-" + store.NewID()
		must(s.Commit(ctx, sample(id, "doomed")))
		return errors.Join(s.SaveDraft(ctx, id, draft("doomed")), s.EraseAttachment(ctx, id, 1),
			s.DeleteMessages(ctx, id, "q2"), failure(s.TakeDraft(ctx, id)), s.Delete(ctx, id))
	})
}

func importForever(dir string) error {
	s := childStore(dir)
	var archive bytes.Buffer
	must(s.Export(context.Background(), "kept", &archive))
	return forever(func() error { return failure(importBytes(s, archive.Bytes())) })
}

func convertForever(dir string) error {
	ctx := context.Background()
	return forever(func() error {
		return errors.Join(store.Decrypt(ctx, dir, withPassphrase(passphrase)), store.Encrypt(ctx, dir, passphrase, nil))
	})
}

func TestKilledAtRandom(t *testing.T) {
	ctx, dir, random := t.Context(), t.TempDir(), rand.New(rand.NewPCG(7, 7))
	s := open(t, dir)
	must(s.Commit(ctx, sample("kept", "keepsake")))
	want := contentOf(t, s, "kept")
	check(t, s.Close())
	for i := range *kills {
		role := []string{"stream", "delete", "import", "encrypt"}[i%4]
		p := start(t, role, dir)
		time.Sleep(time.Duration(random.IntN(40_000)) * time.Microsecond) // the random moment
		begun := p.kill()
		if p.stderr.Len() > 0 {
			t.Fatalf("%s failed by itself: %s", role, &p.stderr)
		}
		s := open(t, dir)
		sound(t, s)
		if len(begun) > 0 {
			c := must(s.Load(ctx, "streamed"))
			for _, id := range begun {
				if !strings.Contains(asJSON(c.Messages), `"id":"`+id) {
					t.Fatalf("kill %d lost message %s", i, id)
				}
			}
			if strings.Contains(asJSON(c.Messages), string(store.Streaming)) {
				t.Fatalf("kill %d left a reply streaming", i)
			}
		}
		check(t, s.Tidy(ctx))
		nothingLeftOver(t, s, dir)
		survivor := false
		for _, session := range must(s.Sessions(ctx, 0)) {
			if strings.HasPrefix(session.ID, "doomed") {
				survivor = true
			} else if session.ID != "streamed" {
				same(t, "a conversation or its import", contentOf(t, s, session.ID), want)
			}
		}
		if role == "delete" && !survivor {
			noTrace(t, dir, "doomedq", "doomedone", "doomedtwo", "doomeddraft")
		} else if role == "encrypt" && s.Encrypted() {
			noTrace(t, dir, "keepsake")
		}
		for _, session := range must(s.Sessions(ctx, 0)) {
			if session.ID != "kept" {
				check(t, s.Delete(ctx, session.ID))
			}
		}
		same(t, "hits", len(search(t, s, "keepsakeq2")), 1)
		check(t, s.Close())
	}
}

func TestSixteenProcessesOnANewFolder(t *testing.T) {
	dir := t.TempDir() + "/new"
	var all []*process
	for i := range 16 {
		all = append(all, start(t, "turns", dir, "s"+strconv.Itoa(max(i, 1)))) // two share s1
	}
	for _, p := range all {
		p.in.Close()
	}
	for _, p := range all {
		if err := p.Wait(); err != nil {
			t.Errorf("%v: %s", err, &p.stderr)
		}
	}
	s, total := open(t, dir), 0
	for _, c := range everything(t, s) {
		parent := ""
		for _, m := range c.Messages {
			if m.Parent != parent || m.Status != store.Complete || m.Role == store.Assistant && m.Turn != parent {
				t.Fatalf("turns were interleaved: %s", asJSON(c.Messages))
			}
			parent = m.ID
			total++
		}
	}
	same(t, "messages", total, 16*turnsEach*2)
	check(t, s.Tidy(t.Context()))
	sound(t, s)
	nothingLeftOver(t, s, dir)
	noTrace(t, dir, "scratch")
}

func TestACrashReleasesTheTurnAndCutsOffItsReply(t *testing.T) {
	for _, repair := range []string{"lock", "tidy"} {
		ctx, dir := t.Context(), t.TempDir()
		p, s := start(t, "hold", dir), open(t, dir)
		status := func() store.Status { return must(s.Load(ctx, "held")).Messages[1].Status }

		check(t, s.Tidy(ctx))
		same(t, "while it runs", status(), store.Streaming)
		brief, cancel := context.WithTimeout(ctx, 10*time.Millisecond)
		wantError(t, failure(s.Lock(brief, "held")), context.DeadlineExceeded)
		cancel()
		same(t, "hits while it streams", len(search(t, s, "it")), 0)

		p.kill()
		same(t, "after the crash", status(), store.CutOff)
		if repair == "lock" {
			unlock := must(s.Lock(ctx, "held"))
			same(t, "in the next turn", status(), store.CutOff)
			unlock()
		} else {
			check(t, s.Tidy(ctx))
		}
		same(t, "hits once it is cut off", len(search(t, s, "it")), 1)
		nothingLeftOver(t, s, dir)
	}
}
