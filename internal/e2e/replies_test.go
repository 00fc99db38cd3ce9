//go:build unix

package e2e

import (
	"bytes"
	"net/http"
	"strconv"
	"strings"
	"testing"

	"gander/internal/testserver"
)

func TestEchoReportsWhatWasSent(t *testing.T) {
	h := newHome(t)
	g := h.start("-m", "echo")
	g.drop(h.picture("flag.png", red))
	g.ask("hello", "This is echo, not a model")
	g.see("320×240", "─── hello ───")
}

func TestEscStopsAReplyAndKeepsItsText(t *testing.T) {
	h := newHome(t)
	reply, _ := held("It began well", " and ended badly.")
	h.server.Script(reply)
	g := h.chat()
	g.enter("tell me")
	g.see("It began well")
	g.press("esc")
	g.see("stopped")
	g.quit()
	h.start("-c").see("It began well", "stopped")
}

func TestTypingAndScrollingStayLiveDuringAReply(t *testing.T) {
	h := newHome(t)
	reply, finish := held(numbered(60), "The end.")
	h.server.Script(reply)
	g := h.chat()
	g.enter("count")
	g.see("line 60.")
	g.Type("meanwhile")
	g.drafting("meanwhile")
	g.press("pgup")
	g.see("line 40.", "more below")
	finish()
	g.idle()
	g.see("line 40.")
	g.Wheel(10, 5, -60)
	g.see("› count")
	g.press("ctrl+end")
	g.see("The end.")
	g.drafting("meanwhile")
}

func TestAMessageQueuesBehindAReply(t *testing.T) {
	h := newHome(t)
	reply, finish := held("One", " done.")
	h.server.Script(reply, testserver.Say("Two."))
	g := h.chat()
	g.enter("first")
	g.see("● One")
	g.enter("second")
	g.see("second queued")
	equal(t, "requests while it waits", len(h.server.Requests()), 1)
	finish()
	g.see("One done. › second ● Two.")
}

func TestStoppingGivesAQueuedMessageBack(t *testing.T) {
	h := newHome(t)
	reply, _ := held("One", "")
	h.server.Script(reply)
	g := h.chat()
	g.enter("first")
	g.see("● One")
	g.enter("second")
	g.press("esc")
	g.drafting("second")
	equal(t, "requests", len(h.server.Requests()), 1)
}

func TestAReplyGoesOnInAnotherConversation(t *testing.T) {
	h := newHome(t)
	reply, finish := held("Slowly", " but surely.")
	h.server.Script(reply, testserver.Say("At once."))
	g := h.chat()
	g.enter("tortoise")
	g.see("Slowly")
	g.press("ctrl+n")
	g.ask("hare", "At once.")
	g.press("ctrl+l")
	g.see("replying")
	g.press("esc")
	finish()
	g.see("A reply has finished in “tortoise”")
	g.press("ctrl+l")
	g.choose("tortoise")
	g.see("Slowly but surely.")
}

func TestThinkingFolds(t *testing.T) {
	h := newHome(t)
	h.server.Script(testserver.Reply{Thinking: "Let me ponder.", Chunks: []string{"Forty-two."}})
	g := h.start("-m", "ollama/omni")
	g.ask("the answer?", "Forty-two.")
	g.lacks("ponder")
	g.Click(g.Find("▸ thinking"))
	g.see("Let me ponder.")
	g.press("alt+o")
	g.WaitGone("ponder")
}

func TestAReplyNotifiesOnlyAWindowOutOfFocus(t *testing.T) {
	h := newHome(t)
	g := h.chat("One.")
	g.ask("first", "One.")
	equal(t, "notified in focus", bytes.Contains(g.Raw(), []byte("\x1b]9;")), false)
	g.Blur()
	g.ask("second", "OK.")
	g.wrote("\x1b]9;gander: A reply has finished")
}

func TestAFailureKeepsTheDraftAndSendingAgainMakesASibling(t *testing.T) {
	h := newHome(t)
	h.server.Script(testserver.Reply{Status: http.StatusBadRequest, Error: "the runner fell over"})
	g := h.chat("A flag.")
	g.drop(h.picture("flag.png", red))
	g.ask("what is it?", "the runner fell over")
	g.drafting("what is it?")
	g.attached("flag.png")
	g.ask("", "A flag.")
	g.see("‹ 2/2 ›")
	h.sentImage(red)
	equal(t, "messages in the prompt", len(h.request().Messages), 1)
}

func TestBrokenRepliesKeepTheirText(t *testing.T) {
	h := newHome(t)
	h.server.Script(testserver.Reply{Chunks: []string{"Half a"}, Cut: true}, testserver.Reply{Chunks: []string{"Too long"}, Length: true})
	g := h.chat()
	g.ask("first", "Half a cut off")
	g.ask("second", "Too long")
	g.see("limit")
}

func TestServerDown(t *testing.T) {
	h := newHome(t)
	g := h.chat()
	h.server.Close()
	g.enter("anyone there?")
	g.see(strings.TrimPrefix(h.server.URL, "http://"))
	g.drafting("anyone there?")
}

func TestWrongKey(t *testing.T) {
	h := newHome(t)
	h.configure(h.cloud())
	h.server.Script(testserver.Reply{Status: http.StatusUnauthorized, Error: "Incorrect API key: " + testserver.Key})
	g := h.start("-m", "cloud/vision")
	g.see("cloud/vision · remote")
	g.ask("hello", testserver.KeyEnv)
	g.drafting("hello")
	g.lacks(testserver.Key)
	g.quit()
	h.wantNoTrace(testserver.Key)
}

func TestEscapeSequencesNeverReachTheTerminal(t *testing.T) {
	const attack = "\x1b]52;c;b3duZWQ=\a\x1b]0;owned\a\u009b31m"
	h := newHome(t)
	h.server.Script(testserver.Reply{Thinking: attack, Chunks: []string{
		"A\x1b", attack[1:], " &#27;]0;owned&#7; [link](http://a.example/&#27;]0;owned&#7;)\n\n```\n" + attack + "\n```\n\nDone.",
	}})
	g := h.start("-m", "ollama/omni")
	h.picture("flag"+attack+".png", red)
	g.press("ctrl+o")
	g.choose("flag")
	g.attached("flag")
	g.ask("", "Done.")
	g.press("alt+o")
	for _, screen := range []struct{ key, shows string }{
		{"ctrl+l", "Conversations"}, {"alt+g", "1 image"}, {"alt+x", "The next request"}, {"alt+i", "zoom"},
	} {
		g.press(screen.key)
		g.see(screen.shows)
		g.press("esc")
	}
	g.enter("/search flag")
	g.see("just now")
	for _, sequence := range []string{"\x1b]52;", "\x1b]0;owned", "\u009b"} {
		equal(t, strconv.Quote(sequence)+" was written", bytes.Contains(g.Raw(), []byte(sequence)), false)
	}
}

func TestMonstrousRepliesDoNotFreezeTheScreen(t *testing.T) {
	for name, reply := range map[string]string{
		"deep nesting": strings.Repeat("> - ", 5000) + strings.Repeat("[*", 5000),
		"1 MB line":    strings.Repeat("x", 1<<20),
		"10,000 rows":  "| a | b |\n| - | - |\n" + strings.Repeat("| one | two |\n", 10_000),
	} {
		t.Run(name, func(t *testing.T) {
			h := newHome(t)
			g := h.chat(reply + "\n\nThe end.")
			g.ask("go on", "The end.")
			g.press("pgup", "ctrl+home")
			g.see("› go on")
			g.Resize(60, 20)
			g.Type("alive")
			g.drafting("alive")
		})
	}
}

func TestARateLimitIsWaitedOutInView(t *testing.T) {
	h := newHome(t)
	h.configure(h.cloud())
	h.server.Script(testserver.Reply{Status: http.StatusTooManyRequests, RetryAfter: "30"})
	g := h.start("-m", "cloud/vision")
	g.enter("hello")
	g.see("30")
	g.press("esc")
	g.drafting("hello")
}

func TestRetryingAFailureUsesUpItsDraft(t *testing.T) {
	h := newHome(t)
	h.server.Script(testserver.Reply{Status: http.StatusBadRequest, Error: "not now"})
	g := h.chat()
	g.drop(h.picture("flag.png", red))
	g.ask("hello", "not now")
	g.press("alt+r")
	g.see("OK.")
	g.idle()
	g.drafting("Ask anything")
	h.sentImage(red)
}

func TestRetryingAFailureKeepsWhatWasAddedToTheDraft(t *testing.T) {
	h := newHome(t)
	h.server.Script(testserver.Reply{Status: http.StatusBadRequest, Error: "not now"})
	g := h.chat()
	g.ask("hello", "not now")
	g.drop(h.picture("afterthought.png", red))
	g.press("alt+r")
	g.see("OK.")
	g.idle()
	g.attached("afterthought.png")
}

func TestAFailureInAnotherConversationKeepsItsDraft(t *testing.T) {
	h := newHome(t)
	gate := make(chan struct{})
	h.server.Script(testserver.Reply{Gate: gate, Error: "out of memory"})
	g := h.chat()
	g.enter("doomed")
	g.requests(1)
	g.press("ctrl+n")
	g.see("Drop a photo")
	close(gate)
	g.see("A reply did not finish in “doomed”")
	g.press("ctrl+l")
	g.choose("doomed")
	g.see("out of memory")
	g.drafting("doomed")
}
