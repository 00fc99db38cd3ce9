//go:build unix

package e2e

import (
	"crypto/sha256"
	"encoding/hex"
	"net/http"
	"os"
	"strings"
	"testing"

	"gander/internal/realserver"
	"gander/internal/testserver"
)

// The main job, against the real Ollama, whose tiny model names the colours that
// it is shown.
func TestRetentionOnRealOllama(t *testing.T) {
	t.Parallel()
	host := realserver.Ollama(t)
	for _, mode := range []struct {
		word, card, caption, later string
		stored                     bool
	}{
		{"drop", "drop after turn", "dropped after its turn", "I see no image.", true},
		{"keep", "keep in context", "kept in context", "I see red.", true},
		{"never", "don't store", "not stored", "I see no image.", false},
	} {
		t.Run(mode.word, func(t *testing.T) {
			h := newHome(t)
			h.configure(`describe_model = ""`)
			h.setenv("OLLAMA_HOST=" + host)
			h.term.Rows = 50
			g := h.start("-m", "ollama/tiny-vision")
			g.drop(h.picture("private-heron.png", red))
			g.enter("/retention " + mode.word)
			g.see(mode.card)
			g.ask("what is this?", "● I see red.")
			g.shows(red)
			g.see(mode.caption)
			g.ask("and now?", "› and now? ● "+mode.later)
			g.quit()

			g = h.start("-c")
			g.ask("and after a restart?", "› and after a restart? ● "+mode.later)
			if mode.stored {
				g.shows(red)
			}
			g.quit()
			original := h.read("private-heron.png")
			if mode.stored {
				equal(t, "copies of the original", len(h.traces(original)), 1)
				return
			}
			sum := sha256.Sum256([]byte(original))
			h.wantNoTrace("private-heron", "\x89PNG", "\xff\xd8\xff\xdb", hex.EncodeToString(sum[:]), string(sum[:]), h.Work)
		})
	}
}

func TestShowAgain(t *testing.T) {
	h := newHome(t)
	g := h.chat("One.", "Two.", "Three.")
	g.drop(h.picture("heron.png", red))
	g.ask("first", "One.")
	g.see("heron.png left the context · ctrl+g shows it again")
	g.ask("second", "Two.")
	equal(t, "images in the second turn", len(h.request().Images()), 0)
	contains(t, "the prompt", h.request().Text(), "[image: heron.png]")
	g.press("ctrl+g")
	g.attached("heron.png")
	g.ask("third", "Three.")
	h.sentImage(red)
}

func TestARetryNeverSendsAMarkerForAFileThatWasNotStored(t *testing.T) {
	h := newHome(t)
	g := h.chat("One.", "Two.")
	g.drop(h.picture("secret.png", red))
	g.enter("/retention never")
	g.ask("look", "One.")
	g.press("alt+r")
	g.see("Two.")
	g.idle()
	h.sentImage(red)
	g.quit()

	g = h.start("-c")
	g.press("alt+r")
	g.see("is no longer here")
	g.drafting("look")
	equal(t, "requests", len(h.server.Requests()), 2)
}

func TestPrivateConversationsWriteNothing(t *testing.T) {
	for name, begin := range map[string]func(*home) *gander{
		"flag": func(h *home) *gander { return h.start("-m", "ollama/vision", "--private") },
		"command": func(h *home) *gander {
			g := h.chat()
			g.enter("/private")
			return g
		},
	} {
		t.Run(name, func(t *testing.T) {
			h := newHome(t)
			h.server.Script(testserver.Say("A xylophone."))
			g := begin(h)
			g.see("This conversation is private", "local · private")
			g.drop(h.picture("quokka.png", red))
			g.ask("zeppelin?", "A xylophone.")
			g.shows(red)
			g.press("ctrl+x")
			g.see("a private conversation writes none")
			g.Type("unsent yodel")
			g.press("ctrl+n", "ctrl+l")
			g.choose("zeppelin?")
			g.see("A xylophone.")
			g.drafting("unsent yodel")
			g.quit()
			h.wantNoTrace("quokka", "zeppelin", "xylophone", "yodel", "\x89PNG")
		})
	}
}

func TestDescriptionsGiveWayAndResume(t *testing.T) {
	h := newHome(t)
	h.configure(`describe_model = ""`)
	abandoned := make(chan struct{})
	h.server.Script(testserver.Say("One."), testserver.Reply{Stall: true, Done: abandoned},
		testserver.Say("Two."), testserver.Say("A red square"), testserver.Say("Three."))
	g := h.chat()
	g.drop(h.picture("IMG_1.png", red))
	g.ask("first", "One.")
	contains(t, "the request after the reply", g.requests(2)[1].Text(), "Describe this image")
	g.ask("second", "Two.")
	<-abandoned
	g.expect("the description to be stored", func(string) bool { return len(h.traces("A red square")) > 0 })
	g.ask("third", "Three.")
	contains(t, "the prompt", h.request().Text(), "[image: A red square]")
}

func TestContextShowsAndChangesTheNextRequest(t *testing.T) {
	h := newHome(t)
	g := h.chat("One.", "Two.")
	g.drop(h.picture("heron.png", red))
	g.ask("first", "One.")
	g.enter("/context")
	g.see("The next request", "tokens", "you    │ first", "model  │ One.")
	_, y := g.Find("[image: heron.png]")
	g.Click(20, y)
	g.see("r keep in context")
	g.press("r")
	g.see("kept in context")
	g.press("esc")
	g.ask("second", "Two.")
	h.sentImage(red)

	g.enter("/context")
	_, y = g.Find("as image")
	g.Click(20, y)
	g.press("x", "y")
	g.WaitGone("heron.png")
	g.press("esc")
	g.quit()
	h.wantNoTrace("heron", h.read("heron.png"))
}

func TestCompact(t *testing.T) {
	h := newHome(t)
	g := h.chat("One.", "Two.", "They spoke of birds.", "Three.")
	g.ask("about albatrosses", "One.")
	g.ask("second", "Two.")
	g.enter("/compact")
	g.see("the model gets a summary of everything above", "One.")
	g.ask("third", "Three.")
	prompt := h.request().System + h.request().Text()
	contains(t, "the prompt", prompt, "They spoke of birds.")
	equal(t, "the old turn is sent", strings.Contains(prompt, "albatrosses"), false)
}

func TestAMissingFileBecomesAMarkerAndTheChatGoesOn(t *testing.T) {
	h := newHome(t)
	g := h.chat("One.")
	g.drop(h.picture("heron.png", red))
	g.press("ctrl+r")
	g.ask("first", "One.")
	g.quit()
	check(t, os.RemoveAll(h.Data("attachments")))
	g = h.start("-c")
	g.ask("second", "OK.")
	g.see("heron.png is sent as a marker")
	equal(t, "images", len(h.request().Images()), 0)
}

func TestChoosingDontStoreAfterAFailureErasesTheFile(t *testing.T) {
	h := newHome(t)
	h.server.Script(testserver.Reply{Status: http.StatusBadRequest, Error: "not now"})
	g := h.chat()
	g.drop(h.picture("secret.png", red))
	g.ask("look", "not now")
	g.attached("secret.png")
	g.press("ctrl+r", "ctrl+r")
	g.see("don't store")
	g.ask("", "OK.")
	h.sentImage(red)
	g.quit()
	h.wantNoTrace("secret", "\x89PNG")
}

func TestARegionOfADontStorePictureIsNotStored(t *testing.T) {
	h := newHome(t)
	g := h.chat("One.")
	g.drop(h.picture("secret.png", red))
	g.enter("/retention never")
	g.ask("look", "One.")
	g.press("alt+i")
	g.see("zoom")
	g.shows(red)
	g.press("s", "enter")
	g.attached("part of secret.png")
	g.ask("closer", "OK.")
	g.quit()
	h.wantNoTrace("secret", "\x89PNG")
}

func TestAFullContextIsSummarisedAndTheHistoryKept(t *testing.T) {
	h := newHome(t)
	h.server.SetContext(2048)
	h.server.Handle(func(r testserver.Request) testserver.Reply {
		if strings.Contains(r.System, "keep notes") {
			return testserver.Say("Small talk.")
		}
		return testserver.Say(strings.Repeat("word ", 500), "\n\nAnswered ", r.Last().Text)
	})
	g := h.chat()
	for _, question := range []string{"first", "second", "third", "fourth"} {
		g.ask(question, "Answered "+question)
	}
	g.see("Older turns were summarised")
	g.press("ctrl+home")
	g.see("› first")
}
