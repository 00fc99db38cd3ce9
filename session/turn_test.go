package session_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"testing"

	"gander/internal/testserver"
	"gander/providers"
	"gander/providers/registry"
	"gander/session"
	"gander/store"
)

func TestFailedTurn(t *testing.T) {
	for name, failure := range map[string]testserver.Reply{
		"refused": {Status: 400, Error: "no"}, "cut": {Cut: true}, "empty": {}, "only thinking": {Thinking: "hm", Cut: true},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, "ollama")
			r.say("first")
			r.server.Script(failure)
			a := r.picture("x.png", red, session.Keep)
			reply, err := r.try("doomed", a)
			if err == nil || reply.Status != store.Failed || reply.Problem == "" {
				t.Fatalf("got %+v, %v", reply, err)
			}
			again := r.say("second", a)
			r.sees("red")
			r.lacks(r.last().Text(), "doomed")
			h := r.conv.History()
			question, _ := h.Message(again.Turn)
			equal(t, "alternatives", len(h.Alternatives(question)), 2)
			equal(t, "attachments", len(h.Attachments), 1)
		})
	}
}

func TestFailedRetryKeepsTheEarlierAnswer(t *testing.T) {
	r := newRig(t, "ollama")
	r.server.Script(testserver.Say("good"), testserver.Reply{Status: 400})
	first := r.say("one")
	if _, err := r.conv.Retry(t.Context(), first.ID, r.watcher()); err == nil {
		t.Fatal("the retry did not fail")
	}
	r.say("two")
	equal(t, "the branch", r.branch(), "one|good|two|OK.")
}

func TestPartialRepliesAreKept(t *testing.T) {
	r := newRig(t, "openai")
	r.server.Script(testserver.Reply{Chunks: []string{"half"}, Stall: true}, testserver.Reply{Chunks: []string{"broken"}, Reset: true},
		testserver.Reply{Chunks: []string{"long"}, Length: true})
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	stopped, _ := r.conv.Send(ctx, session.Input{Text: "a"}, session.Watcher{Event: func(e session.Event) {
		if _, ok := e.(session.Text); ok {
			stop()
		}
	}})
	equal(t, "status", stopped.Status, store.Stopped)
	broken, err := r.try("b")
	equal(t, "status", broken.Status, store.CutOff)
	equal(t, "a broken stream", errors.Is(err, providers.ErrBroken), true)
	r.has(r.say("c").Problem, "length limit")
	r.told("cut short")
	r.restart()
	equal(t, "the branch", r.branch(), "a|half|b|broken|c|long")
}

func TestAPanicKeepsTheQuestionAndTheReplySoFar(t *testing.T) {
	r := newRig(t, "ollama", func(r *rig) {
		r.opts.Tools = []session.Tool{{Name: "boom", Run: func(context.Context, *session.Call) (session.Input, error) { panic("on purpose") }}}
	})
	call := testserver.Call("boom", "{}")
	call.Chunks = []string{"half"}
	r.server.Script(call)
	defer func() {
		equal(t, "the panic", fmt.Sprint(recover()), "on purpose")
		_, live := r.conv.Live()
		equal(t, "a live reply", live, false)
		r.restart()
		equal(t, "the branch", r.branch(), "a|half")
		equal(t, "status", r.conv.History().Branch[1].Status, store.CutOff)
	}()
	r.say("a")
}

func TestQuestionIsStoredBeforeTheReplyShows(t *testing.T) {
	r := newRig(t, "ollama")
	checked := false
	_, err := r.conv.Send(t.Context(), session.Input{Text: "hello", Attachments: []session.Attachment{r.picture("x.png", red, "")}}, session.Watcher{Event: func(e session.Event) {
		if _, ok := e.(session.Text); ok {
			stored, err := r.engine.Store().Load(t.Context(), r.conv.ID())
			checked = err == nil && len(stored.Messages) == 2 && stored.Attachments[0].Stored()
		}
	}})
	r.must(err)
	equal(t, "the question being stored", checked, true)
}

func TestBranches(t *testing.T) {
	r := newRig(t, "ollama")
	r.server.Script(testserver.Say("A"), testserver.Say("B"), testserver.Say("A2"), testserver.Say("E"))
	first := r.say("one", r.picture("x.png", red, session.Drop))
	r.say("two")
	_, err := r.conv.Retry(t.Context(), first.ID, r.watcher())
	r.must(err)
	r.sees("red")
	equal(t, "the branch", r.branch(), "one|A2")

	in := r.conv.History().Redraft(r.conv.History().Branch[0])
	in.Text = "edited"
	_, err = r.conv.Send(t.Context(), in, r.watcher())
	r.must(err)
	r.sees("red")
	equal(t, "the branch", r.branch(), "edited|E")

	r.must(r.conv.Choose(t.Context(), first.ID))
	equal(t, "the branch", r.branch(), "one|A|two|B")
	r.must(r.conv.Rewrite(t.Context(), first.ID, "mine"))
	equal(t, "the branch", r.branch(), "one|mine")
	equal(t, "messages", len(r.conv.History().Messages), 8)

	original := r.conv.ID()
	r.conv, err = r.conv.Fork(t.Context(), first.ID)
	r.must(err)
	r.must(r.engine.Store().Delete(t.Context(), original))
	r.say("look", r.conv.History().Again(1))
	r.sees("red")
}

func TestTurnsInOneConversationDoNotInterleave(t *testing.T) {
	r := newRig(t, "ollama")
	r.server.Handle(func(req testserver.Request) testserver.Reply { return testserver.Say("re ", req.Last().Text) })
	r.say("start")
	var group sync.WaitGroup
	for i := range 4 {
		r.restart()
		conv := r.conv
		group.Go(func() {
			for n := range 5 {
				if _, err := conv.Send(t.Context(), session.Input{Text: fmt.Sprint(i, "-", n)}, session.Watcher{}); err != nil {
					t.Error(err)
				}
			}
		})
	}
	group.Wait()
	r.restart()
	texts := strings.Split(r.branch(), "|")
	equal(t, "messages on the branch", len(texts), 42)
	for i := 0; i < len(texts); i += 2 {
		equal(t, "the reply", texts[i+1], "re "+texts[i])
	}
}

func TestAReplyDoesNotBringBackADeletedConversation(t *testing.T) {
	r := newRig(t, "ollama")
	gate := make(chan struct{})
	r.server.Script(testserver.Reply{Chunks: []string{"secret", " words"}, Gate: gate, GateAfter: 1})
	remove := sync.OnceFunc(func() {
		r.must(r.engine.Store().Delete(t.Context(), r.conv.ID()))
		close(gate)
	})
	_, err := r.conv.Send(t.Context(), session.Input{Text: "a secret", Attachments: []session.Attachment{r.picture("x.png", red, session.Keep)}},
		session.Watcher{Event: func(session.Event) { remove() }})
	equal(t, "the turn noticing", errors.Is(err, session.ErrDeleted), true)
	r.lacks(r.disk(), "secret", "attachments/")
}

func withRemote(r *rig) {
	remote := r.server.Endpoint("ollama")
	remote.Local = new(false)
	r.config.Providers["cloud"] = remote
}

func TestSharingAsksOnce(t *testing.T) {
	r := newRig(t, "ollama", withRemote)
	first := r.say("private", r.picture("kept.png", red, session.Keep), r.picture("dropped.png", blue, session.Drop))
	r.use("cloud/vision")
	_, unasked := r.try("go")
	r.answers(session.No)
	_, sendErr := r.try("go")
	_, retryErr := r.conv.Retry(t.Context(), first.ID, r.watcher())
	for _, err := range []error{unasked, sendErr, retryErr, r.conv.Compact(t.Context(), r.watcher())} {
		equal(t, "declined", errors.Is(err, session.ErrDeclined), true)
	}
	equal(t, "requests", len(r.server.Requests()), 1)
	r.has(r.questions[0].Detail, "these files: kept.png", "could ask to see, with no further question: dropped.png")

	r.answers(session.Yes)
	r.say("go")
	r.restart()
	r.say("more")
	equal(t, "questions", len(r.questions), 4)
}

func TestAStoppedLlamaServerIsNoReasonToUseTheCloud(t *testing.T) {
	ollama, llama := testserver.New(t), testserver.New(t)
	ollama.Close()
	r := newRig(t, "openai", func(r *rig) {
		r.config.Providers["ollama"] = registry.Endpoint{BaseURL: ollama.URL}
		r.config.Providers["llamacpp"] = registry.Endpoint{BaseURL: llama.URL + "/v1"}
	})
	r.use("llamacpp/vision")
	r.say("at home")
	llama.Close()
	r.conv = r.engine.Start(store.Settings{})
	_, err := r.try("private")
	equal(t, "refusing", errors.Is(err, session.ErrWouldLeave), true)
	equal(t, "requests to the cloud", len(r.server.Requests()), 0)
}

func TestAStoppedOllamaIsNoReasonToUseTheCloud(t *testing.T) {
	ollama := testserver.New(t)
	installed := false
	r := newRig(t, "openai", func(r *rig) {
		r.config.Providers["ollama"] = registry.Endpoint{BaseURL: ollama.URL}
		r.config.HasOllama = func() bool { return installed }
	})
	askAnyone := func() error {
		r.conv = r.engine.Start(store.Settings{})
		_, err := r.try("private")
		return err
	}
	r.must(askAnyone())
	ollama.Close()
	equal(t, "refusing after Ollama was used", errors.Is(askAnyone(), session.ErrWouldLeave), true)
	equal(t, "requests to the cloud", len(r.server.Requests()), 0)

	r.use("test/vision")
	r.say("by choice")
	r.must(askAnyone())
	installed = true
	equal(t, "refusing while it is installed", errors.Is(askAnyone(), providers.ErrUnreachable), true)
	equal(t, "requests to the cloud", len(r.server.Requests()), 2)
}

func TestDescriptions(t *testing.T) {
	r := newRig(t, "ollama")
	typed := r.picture("typed.png", green, session.Drop)
	typed.Description = "my words"
	r.say("look", r.picture("heron.png", red, session.Drop), r.picture("secret.png", blue, session.Never), r.picture("kept.png", blue, session.Keep), typed)

	ctx, cancel := context.WithCancel(t.Context())
	r.server.Script(testserver.Reply{Chunks: []string{"A re"}, Sent: func(int) { cancel() }, Stall: true}, testserver.Say("A red\n[square]."))
	equal(t, "giving way", r.conv.Describe(ctx), context.Canceled)
	r.must(r.conv.Describe(t.Context()))
	r.sees("red")
	r.say("look again", r.conv.History().Again(1))
	r.must(r.conv.Describe(t.Context()))
	r.say("next")
	r.has(r.last().Text(), "[image: A red (square).] #1", "[image: my words]")
	equal(t, "requests", len(r.server.Requests()), 5)
}

func TestRemoteModelsDescribeOnlyIfConfigured(t *testing.T) {
	for describer, want := range map[string]int{"": 1, "cloud/vision": 2, session.NoDescriber: 1} {
		r := newRig(t, "ollama", withRemote, func(r *rig) {
			r.opts.Describer = describer
			r.config.Providers["ollama"] = registry.Endpoint{BaseURL: r.server.URL, Local: new(false)}
		})
		r.use("cloud/vision")
		r.say("look", r.picture("heron.png", red, ""))
		r.must(r.conv.Describe(t.Context()))
		equal(t, "requests with describer "+describer, len(r.server.Requests()), want)
	}
}

func TestPreloadSendsNoContent(t *testing.T) {
	r := newRig(t, "ollama")
	in := session.Input{Text: strings.Repeat("secret ", 4000)}
	r.must(r.conv.Preload(t.Context(), in))
	r.say(in.Text)
	loads := r.server.Loads()
	load := loads[len(loads)-1]
	r.lacks(string(load.Body), "secret")
	equal(t, "num_ctx", load.NumCtx, r.last().NumCtx)
	equal(t, "a raised window", load.NumCtx > 4096, true)
}

func summarising(r *rig) {
	r.server.Handle(func(req testserver.Request) testserver.Reply {
		if strings.Contains(req.System, "keep notes") {
			return testserver.Say("NOTES")
		}
		return testserver.Say("OK.")
	})
}

func TestLongHistoryIsSummarised(t *testing.T) {
	r := newRig(t, "ollama", summarising, func(r *rig) { r.server.SetContext(4096) })
	for i := range 30 {
		r.say(fmt.Sprintf("<%d> %s", i, strings.Repeat("word ", 200)))
	}
	r.has(r.last().Text(), "NOTES", "<29>")
	r.lacks(r.last().Text(), "<0>")
	r.told("summarised")
	h := r.conv.History()
	equal(t, "stored messages", len(h.Branch), 60)
	if n := len(h.Summaries); n < 2 || n > 5 {
		t.Errorf("%d summaries: they should come in a few batches", n)
	}

	// Another branch from before the first summary does not get it.
	_, err := r.conv.Retry(t.Context(), h.Branch[3].ID, r.watcher())
	r.must(err)
	r.has(r.last().Text(), "<0>")
	r.lacks(r.last().Text(), "NOTES")
}

func TestOverflowCompactsOnceAndRetries(t *testing.T) {
	for _, wire := range testserver.Wires {
		t.Run(wire, func(t *testing.T) {
			r := newRig(t, wire, summarising, func(r *rig) { r.server.SetWindow(32768) })
			for i := range 6 {
				r.say(fmt.Sprintf("<%d> %s", i, strings.Repeat("word ", 200)))
			}
			r.server.Script(testserver.Reply{Overflow: true})
			r.say("go on")
			r.has(r.last().Text(), "NOTES", "go on")

			r.server.Handle(func(testserver.Request) testserver.Reply { return testserver.Reply{Overflow: true} })
			r.conv = r.engine.Start(store.Settings{Model: "test/vision"})
			before := len(r.server.Requests())
			_, err := r.try("nothing to compact")
			equal(t, "the overflow being reported", errors.Is(err, providers.ErrOverflow), true)
			equal(t, "requests", len(r.server.Requests()), before+1)
		})
	}
}

func TestMessageTooLargeIsRefusedBeforeSending(t *testing.T) {
	r := newRig(t, "ollama")
	r.say("hello")
	_, err := r.try("read", r.file("big.txt", []byte(strings.Repeat("word ", 100_000)), ""))
	equal(t, "too large", errors.Is(err, session.ErrTooLarge), true)
	equal(t, "requests", len(r.server.Requests()), 1)
	r.say("still fine")
}
