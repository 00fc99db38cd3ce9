package session_test

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"image"
	"image/color"
	"image/draw"
	"regexp"
	"strings"
	"testing"

	"gander/internal/testenv"
	"gander/internal/testserver"
	"gander/providers"
	"gander/session"
	"gander/store"
)

func (r *rig) tool(name string, run func(*session.Call) (session.Input, error)) session.Tool {
	return session.Tool{Name: name, Run: func(_ context.Context, call *session.Call) (session.Input, error) { return run(call) }}
}

func (r *rig) snap() session.Tool {
	return r.tool("snap", func(*session.Call) (session.Input, error) {
		return session.Input{Text: "taken", Attachments: []session.Attachment{r.picture("snap.png", blue, "")}}, nil
	})
}

func calls(names ...string) (reply testserver.Reply) {
	for _, name := range names {
		reply.Calls = append(reply.Calls, providers.ToolCall{Name: name, Arguments: json.RawMessage(`{}`)})
	}
	return reply
}

func TestLookAgainGetsTheOriginalsPixels(t *testing.T) {
	// One-pixel stripes in a corner turn grey in the shrunken photo.
	photo := filled(4000, 3000, red)
	for x := 3000; x < 3400; x++ {
		draw.Draw(photo, image.Rect(x, 1500, x+1, 1800), image.NewUniform([]color.RGBA{green, blue}[x%2]), image.Point{}, draw.Src)
	}
	data := encode(photo)
	for _, wire := range testserver.Wires {
		t.Run(wire, func(t *testing.T) {
			r := newRig(t, wire)
			r.say("hello")
			equal(t, "tools before there is a picture", len(r.last().Tools), 0)
			r.say("what is it?", r.file("plate.png", data, session.Drop))
			r.restart()
			r.server.Script(testserver.Call("look_again", `{"attachment":1,"region":[0.75,0.5,0.85,0.6]}`), testserver.Say("Stripes."))
			r.say("read the serial number")
			r.has(r.last().Text(), "[image: plate.png] #1")
			equal(t, "images", len(r.last().Images()), 1)
			crop := r.decode(r.last().Images()[0])
			equal(t, "the crop's size", crop.Bounds().Size(), image.Pt(400, 300))
			equal(t, "its pixels", colourName(crop.At(100, 100))+" "+colourName(crop.At(101, 100)), "green blue")

			r.say("thanks")
			r.sees("")
			equal(t, "attachments", len(r.conv.History().Attachments), 1)
		})
	}
}

func TestLookAgainRefusals(t *testing.T) {
	r := newRig(t, "ollama")
	r.say("four", r.picture("a.png", red, ""), r.picture("b.png", green, session.Never), r.picture("c.png", blue, ""), r.file("d.txt", []byte("text"), ""))
	r.must(r.conv.Erase(t.Context(), 3))
	for arguments, want := range map[string]string{
		`{"attachment":2}`: "not stored", `{"attachment":3}`: "erased", `{"attachment":4}`: "not an image",
		`{"attachment":9}`: "no attachment #9", `{"attachment":-1}`: "no attachment", `{}`: "must look like",
		`{"attachment":1,"region":[0,0,800,600]}`: "fractions", `{"attachment":1,"region":[0.5,0.5,0.5,0.9]}`: "x0 < x1",
	} {
		r.server.Script(testserver.Call("look_again", arguments))
		r.say("look")
		r.has(r.last().Last().Text, want)
		r.sees("")
	}
	r.server.Script(testserver.Call("look_again", `{"attachment":"1"}`))
	r.say("look")
	r.sees("red")
}

func TestLookAgainShowsAPDFsPage(t *testing.T) {
	r := newRig(t, "ollama")
	a, err := r.engine.Attach(t.Context(), testenv.Shared(t, "corpus/pdf/latex-multicolumn.pdf"), "")
	r.must(err)
	a.PDFMode = "text"
	r.server.Script(testserver.Call("look_again", `{"attachment":1,"page":9}`), testserver.Call("look_again", `{"attachment":1,"page":3}`))
	r.say("read", a)
	r.has(r.last().Text(), "has 3 pages")
	equal(t, "images", len(r.last().Images()), 1)
}

func TestToolImagesOnEveryWire(t *testing.T) {
	for _, wire := range testserver.Wires {
		t.Run(wire, func(t *testing.T) {
			r := newRig(t, wire)
			r.conv.AddTool(r.snap())
			r.conv.AddTool(r.tool("broken", func(*session.Call) (session.Input, error) { return session.Input{}, errors.New("lens cap on") }))
			r.server.Script(calls("snap", "broken", "nonesuch"))
			reply := r.say("go", r.picture("mine.png", red, session.Drop))
			r.sees("red blue") // a dropped image lasts for every round of its turn
			r.has(r.last().Text(), "taken", "lens cap on", "no tool called")
			r.has(r.conv.History().Digest(reply.Parts[3].Parts), "[image:image/png:", "b]\ntaken")
			r.restart() // and the tools are gone
			r.use("test/text")
			r.say("next")
			r.sees("")
			r.has(r.last().Text(), "[image: snap.png]", "[called snap")
		})
	}
}

func TestGeneratedImagesAreStored(t *testing.T) {
	r := newRig(t, "gemini")
	r.server.Script(testserver.Reply{Images: [][]byte{encode(filled(8, 8, green)), []byte("\x89PNG\r\n\x1a\njunk")}})
	r.say("draw")
	r.told("cannot be kept")
	r.restart()
	r.must(r.conv.Retain(t.Context(), 1, session.Keep))
	r.say("what did you draw?")
	r.sees("green")
}

func TestFollowUpsAndEndingARound(t *testing.T) {
	r := newRig(t, "openai")
	r.conv.AddTool(r.snap())
	r.conv.AddTool(r.tool("queue", func(call *session.Call) (session.Input, error) {
		call.Queue(session.Input{Text: "here it is", Attachments: []session.Attachment{r.picture("q.png", green, "")}})
		call.EndRound()
		return session.Input{}, nil
	}))
	r.conv.AddTool(r.tool("finish", func(call *session.Call) (session.Input, error) {
		call.EndRound()
		return session.Input{Text: "done"}, nil
	}))
	r.server.Script(calls("queue", "snap"), calls("finish"))
	equal(t, "status", r.say("go").Status, store.Complete)
	r.sees("green")
	r.has(r.last().Text(), "skipped")
	equal(t, "the follow-up's speaker", r.last().Last().Role, providers.RoleUser)
	equal(t, "requests", len(r.server.Requests()), 2)
}

func TestRoundsAreCapped(t *testing.T) {
	r := newRig(t, "ollama", func(r *rig) {
		r.opts.MaxRounds = 3
		r.opts.BeforeTurn = func(context.Context, *session.Conversation) ([]session.Tool, error) {
			return []session.Tool{r.snap()}, nil
		}
	})
	r.server.Handle(func(testserver.Request) testserver.Reply { return calls("snap") })
	r.has(r.say("go").Problem, "3 rounds")
	equal(t, "requests", len(r.server.Requests()), 3)
}

func TestCancellingATool(t *testing.T) {
	r := newRig(t, "anthropic")
	ctx, stop := context.WithCancel(t.Context())
	r.conv.AddTool(session.Tool{Name: "slow", Run: func(ctx context.Context, _ *session.Call) (session.Input, error) {
		stop()
		<-ctx.Done()
		return session.Input{}, ctx.Err()
	}})
	waiting := calls("slow")
	waiting.Chunks = []string{"Let me see."}
	r.server.Script(waiting)
	reply, _ := r.conv.Send(ctx, session.Input{Text: "go"}, r.watcher())
	equal(t, "status", reply.Status, store.Stopped)
	r.say("next")
	r.has(r.last().Text(), "cancelled") // every call needs a result
}

func TestThinkingReturnsOnlyWithinItsTurn(t *testing.T) {
	r := newRig(t, "anthropic")
	r.use("test/omni")
	r.conv.AddTool(r.snap())
	thoughtful := calls("snap")
	thoughtful.Thinking, thoughtful.Signature = "let me think", "sig-1"
	r.server.Script(thoughtful)
	r.say("go", r.picture("mine.png", red, "")) // so that the tools on offer do not change between rounds
	equal(t, "the signature", r.last().Messages[1].Signature, "sig-1")
	r.say("next")
	r.lacks(string(r.last().Body), "sig-1", "let me think")
}

func TestApproval(t *testing.T) {
	r := newRig(t, "ollama")
	runs := 0
	tool := r.tool("risky", func(*session.Call) (session.Input, error) {
		runs++
		return session.Input{Text: "ran"}, nil
	})
	tool.Confirm = true
	r.conv.AddTool(tool)
	call := func() {
		r.server.Script(testserver.Call("risky", `{"path":"/etc"}`))
		r.say("go")
	}
	call()
	r.told("no terminal")
	for _, answer := range []session.Answer{session.No, session.Yes, session.Always, session.No} {
		r.answers(answer)
		call()
	}
	equal(t, "runs", runs, 3)
	equal(t, "questions", len(r.questions), 3)
	r.has(r.questions[0].Detail, `"path": "/etc"`)
}

func TestARefusedCaptureIsNeitherSentNorStored(t *testing.T) {
	r := newRig(t, "ollama")
	camera := r.snap()
	camera.Review = true
	r.conv.AddTool(camera)
	for _, tc := range []struct {
		answer session.Answer
		sees   string
	}{{session.No, ""}, {session.Always, "blue"}, {session.No, ""}} {
		r.answers(tc.answer)
		r.server.Script(calls("snap"))
		r.say("go")
		r.sees(tc.sees)
	}
	equal(t, "files shown", len(r.questions[0].Files), 1)
	equal(t, "attachments", len(r.conv.History().Attachments), 1)
}

func TestRemoteMediaGuard(t *testing.T) {
	for _, tc := range []struct {
		action session.Action
		answer func(session.Question) session.Answer
		want   error
	}{
		{session.Allow, nil, nil}, {session.Flag, nil, nil}, {session.Block, nil, session.ErrBlocked}, {session.Ask, nil, session.ErrBlocked},
		{session.Ask, func(session.Question) session.Answer { return session.No }, session.ErrDeclined},
		{session.Ask, func(session.Question) session.Answer { return session.Yes }, nil},
	} {
		r := newRig(t, "ollama", withRemote, func(r *rig) { r.opts.Guards = []session.Guard{session.RemoteMedia(tc.action)} })
		r.say("", r.picture("local.png", red, ""))
		r.conv, r.answer = r.engine.Start(store.Settings{Model: "cloud/vision"}), tc.answer
		_, err := r.try("", r.picture("x.png", red, "")) // with no text at all
		if !errors.Is(err, tc.want) || (err != nil) != (len(r.server.Requests()) == 1) {
			t.Errorf("%s gave %v after %d requests", tc.action, err, len(r.server.Requests()))
		}
		equal(t, "a notice", len(r.notices) == 1, tc.action == session.Flag)
	}
}

func TestGuardsSeeToolResults(t *testing.T) {
	r := newRig(t, "ollama", withRemote, func(r *rig) { r.opts.Guards = []session.Guard{session.RemoteMedia(session.Block)} })
	r.say("look", r.picture("x.png", red, session.Drop))
	r.use("cloud/vision")
	r.answers(session.Yes)
	r.conv.AddTool(r.snap())
	r.server.Script(calls("snap"), testserver.Call("look_again", `{"attachment":1}`))
	r.say("go")
	r.sees("")
	equal(t, "refusals", strings.Count(r.last().Text(), "blocked by a guard"), 2)
	r.say("the chat goes on")
}

func TestRedactor(t *testing.T) {
	r := newRig(t, "ollama", func(r *rig) { r.opts.Guards = []session.Guard{session.Redactor(regexp.MustCompile(`AKIA\w+`))} })
	r.conv.Configure(func(s *store.Settings) { s.System = "AKIA0" })
	r.conv.AddTool(r.tool("env", func(*session.Call) (session.Input, error) { return session.Input{Text: "key=AKIA3"}, nil }))
	notes := r.file("notes.txt", []byte("AKIA2"), "")
	r.server.Script(calls("env"))
	r.say("my key is AKIA1", notes, r.picture("AKIA4.png", red, ""))
	r.say("more")
	r.must(r.conv.Compact(t.Context(), r.watcher()))
	for _, req := range r.server.Requests() {
		r.lacks(string(req.Body), "AKIA")
	}
	r.has(r.server.Requests()[0].Text(), "my key is [redacted]")
	r.has(r.disk(), "my key is AKIA1", "AKIA2")
}

func TestTraceHoldsNoContent(t *testing.T) {
	var trace bytes.Buffer
	r := newRig(t, "ollama", func(r *rig) { r.opts.Trace = &trace })
	r.conv.AddTool(r.snap())
	r.server.Script(calls("snap"), testserver.Reply{Chunks: []string{"an answer"}, Usage: providers.Usage{Input: 71, Output: 3}})
	r.say("a question", r.picture("passport.png", red, session.Never))
	var events []string
	for line := range strings.Lines(trace.String()) {
		var parsed struct{ Event string }
		r.must(json.Unmarshal([]byte(line), &parsed))
		events = append(events, parsed.Event)
	}
	equal(t, "events", strings.Join(events, " "), "request tool round request round")
	r.has(trace.String(), `"kind":"image","type":"image/png","size":`, `"input_tokens":71`)
	r.lacks(trace.String(), "passport", "snap.png", "a question", "an answer", "taken")
}
