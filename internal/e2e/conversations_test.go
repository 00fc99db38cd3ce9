//go:build unix

package e2e

import (
	"strings"
	"testing"
)

func TestConversationList(t *testing.T) {
	h := newHome(t)
	g := h.chat("They wade.", "They dive.")
	g.drop(h.picture("heron.png", red))
	g.ask("herons", "They wade.")
	g.press("ctrl+n")
	g.ask("grebes", "They dive.")
	g.enter("/rename Lake birds")
	g.see("─── Lake birds")

	g.press("ctrl+l")
	g.see("Lake birds", "herons")
	g.press("down", "ctrl+r", "ctrl+u")
	g.enter("Waders")
	g.WaitGone("Rename")
	g.choose("Waders")
	g.see("They wade.")

	g.press("ctrl+l")
	g.Type("Waders")
	g.see("▌ Waders")
	g.press("ctrl+x")
	g.see("Delete the conversation?")
	g.press("y")
	g.see("No conversations match")
	g.press("esc")
	g.see("Drop a photo")
	g.quit()
	h.wantNoTrace("Waders", "heron", "They wade", "\x89PNG")
}

func TestDeletingAConversationStopsItsReply(t *testing.T) {
	h := newHome(t)
	reply, _ := held("Quixotic", "")
	h.server.Script(reply)
	g := h.chat()
	g.enter("windmills")
	g.see("Quixotic")
	g.enter("/delete")
	g.Blur()
	g.press("y")
	g.see("Deleted")
	g.quit()
	equal(t, "news of the deleted reply", strings.Contains(string(g.Raw()), "did not finish"), false)
	h.wantNoTrace("windmills", "Quixotic")
}

func TestSearchJumpsToTheMessage(t *testing.T) {
	h := newHome(t)
	g := h.chat(numbered(30)+"Meet at the Café Müller, in 東京都.\n\n"+numbered(30)+"The end.", "Nothing.")
	g.ask("where?", "The end.")
	g.press("ctrl+n")
	g.ask("other", "Nothing.")
	g.press("ctrl+s")
	for _, query := range []string{"東京", `"cafe`, "MULL"} {
		g.press("ctrl+u")
		g.see("image descriptions and file names")
		g.Type(query)
		g.see("Café Müller")
	}
	g.press("enter")
	g.WaitGone("Search")
	equal(t, "the match is marked", g.Cell(g.Find("Müller")).Reverse, true)
}

func TestFind(t *testing.T) {
	h := newHome(t)
	g := h.chat("A needle.\n\n" + numbered(60))
	g.ask("haystack", "line 60.")
	g.enter("/find thimble")
	g.see("Nothing found")
	g.press("ctrl+u")
	g.Type("needle")
	g.see("▌ A needle.")
	g.press("enter")
	g.see("more below", "A needle.")
}

func TestEditingAndRetryingMakeBranches(t *testing.T) {
	h := newHome(t)
	g := h.chat("Paris.", "Rome.", "Roma.", "Urbs.")
	g.ask("capital of France", "Paris.")
	g.press("alt+e")
	g.see("editing")
	g.press("ctrl+w")
	g.ask("Italy", "Rome.")
	equal(t, "the prompt", strings.TrimSpace(h.request().Text()), "capital of Italy")
	g.press("alt+r")
	g.see("Roma. ‹ 2/2 ›")
	g.idle()
	g.press("tab", "m")
	g.choose("ollama/text")
	g.see("Urbs. ‹ 3/3 › · ollama/text")
	g.idle()

	g.press("tab", "left")
	g.see("Roma.")
	g.press("up", "left")
	g.see("capital of France", "Paris.")
	g.quit()
	h.start("-c").see("Paris.")
}

func TestEditingAReply(t *testing.T) {
	h := newHome(t)
	g := h.chat("Sydney.")
	g.ask("capital of Australia", "Sydney.")
	g.press("tab", "e", "ctrl+u")
	g.ask("Canberra.", "● Canberra. ‹ 2/2 ›")
	g.ask("sure?", "OK.")
	equal(t, "the reply in the prompt", h.request().Messages[1].Text, "Canberra.")
}

func TestAForkHasItsOwnFiles(t *testing.T) {
	h := newHome(t)
	g := h.chat("One.", "Two.")
	g.drop(h.picture("flag.png", red))
	g.ask("first", "One.")
	g.ask("second", "Two.")
	g.press("tab", "up", "up", "f")
	g.see("This is a fork", "One.")
	g.lacks("Two.")
	equal(t, "copies of the file", len(h.traces(h.read("flag.png"))), 2)
}

func TestDeletingAMessage(t *testing.T) {
	h := newHome(t)
	g := h.chat("One.", "Indiscreet.")
	g.ask("first", "One.")
	g.ask("my password", "Indiscreet.")
	g.press("tab", "up", "x")
	g.see("Delete the message?")
	g.press("y")
	g.see("Deleted", "One.")
	g.lacks("Indiscreet.")
	g.press("up")
	g.drafting("first")
	g.quit()
	h.wantNoTrace("my password", "Indiscreet")
}

func TestCopying(t *testing.T) {
	const reply = "Use **this** wisely:\n\n```go\nif x {\n\treturn\n}\n```\n\nor\n\n```sh\nmake all\n```"
	h := newHome(t)
	g := h.chat(reply)
	g.ask("how?", "make all")
	g.press("alt+y")
	g.copied(reply)
	g.press("alt+k")
	g.see("Copy which block?")
	g.press("enter")
	g.copied("if x {\n\treturn\n}")
	x, y := g.Find("this wisely")
	g.Drag(x, y, x+len("this wisely")-1, y)
	g.copied("this wisely")
	g.press("tab")
	g.see("b code")
	g.press("up", "c")
	g.copied("how?")
}

func TestExport(t *testing.T) {
	h := newHome(t)
	g := h.chat("They wade.")
	g.drop(h.picture("heron.png", red))
	g.ask("herons", "They wade.")
	for name, want := range map[string]string{"out.md": "They wade.", "out.html": "data:image/", "out.json": `"They wade."`, "out.zip": "PK"} {
		g.enter("/export " + name)
		g.see("Saved " + name)
		contains(t, name, h.read(name), want)
	}
	g.enter("/export out.md")
	g.see("Replace the file?")
}

func TestSearchFindsOtherBranches(t *testing.T) {
	h := newHome(t)
	g := h.chat("A bittern.", "An egret.")
	g.ask("which bird?", "A bittern.")
	g.press("alt+r")
	g.see("An egret.")
	g.idle()
	g.enter("/search bittern")
	g.see("A bittern.")
	g.press("enter")
	g.see("‹ 1/2 ›", "A bittern.")
}

func TestAConversationDeletedElsewhereKeepsTheDraft(t *testing.T) {
	h := newHome(t)
	g := h.chat("One.")
	g.ask("first", "One.")
	other := h.start("-c")
	other.enter("/delete")
	other.press("y")
	other.see("Deleted")
	g.ask("second", "deleted elsewhere")
	g.drafting("second")
	g.press("ctrl+n")
	g.see("Drop a photo")
	g.drafting("second")
}
