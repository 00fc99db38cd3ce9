//go:build unix

package e2e

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"gander/internal/testserver"
)

// serveTool gives the home an MCP server with the tool "paint", and counts its calls.
func (h *home) serveTool() *atomic.Int32 {
	calls := new(atomic.Int32)
	server := mcp.NewServer(&mcp.Implementation{Name: "studio", Version: "1"}, nil)
	server.AddTool(&mcp.Tool{Name: "paint", InputSchema: json.RawMessage(`{"type":"object"}`)},
		func(context.Context, *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			calls.Add(1)
			return &mcp.CallToolResult{Content: []mcp.Content{
				&mcp.TextContent{Text: "still wet"}, &mcp.ImageContent{MIMEType: "image/png", Data: stripes(64, 64, green)},
			}}, nil
		})
	site := httptest.NewServer(mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, nil))
	h.t.Cleanup(site.Close)
	h.configure(fmt.Sprintf("[mcp.studio]\nurl = %q", site.URL))
	return calls
}

func TestToolsAskFirst(t *testing.T) {
	h := newHome(t)
	calls := h.serveTool()
	g := h.chat()
	// The server starts in the background, and a turn takes the tools it has so far.
	g.expect("the tool to be offered", func(string) bool {
		n := len(h.server.Requests())
		g.enter("ready?")
		defer g.idle()
		return len(g.requests(n + 1)[n].Tools) > 0
	})
	turn := func(reply string, answer func()) {
		h.server.Script(testserver.Call("paint", `{"colour":"viridian"}`), testserver.Say(reply))
		g.enter("paint")
		answer()
		g.see(reply)
		g.idle()
	}
	answer := func(key string) func() {
		return func() {
			g.see("Run paint?", "viridian")
			g.Burst("a yarn\r") // a stray paste is no answer
			g.press(key)
		}
	}
	turn("Denied.", answer("n"))
	equal(t, "calls after denying", calls.Load(), 0)
	turn("Once.", answer("y"))
	h.sentImage(green)
	g.shows(green)
	g.lacks("still wet")
	g.press("alt+o")
	g.see("still wet")
	turn("Always.", answer("a"))
	turn("Unasked.", func() {})
	equal(t, "calls", calls.Load(), 3)
}

func TestADeadToolServerIsReportedAndTheChatGoesOn(t *testing.T) {
	h := newHome(t)
	h.install("broken", "exit 3")
	h.configure("[mcp.studio]\ncommand = ['broken']")
	g := h.chat()
	g.see("studio")
	g.ask("hello", "OK.")
}

func TestLookAgainShowsItsCrop(t *testing.T) {
	h := newHome(t)
	g := h.chat("A flag.")
	g.drop(h.picture("flag.png", red, blue))
	g.ask("what is it?", "A flag.")
	h.server.Script(testserver.Call("look_again", `{"attachment":1,"region":[0.5,0,1,1]}`), testserver.Say("Blue."))
	g.ask("its right half?", "Blue.")
	g.see("the model looked again")
	h.sentImage(blue)
	g.Resize(100, 18) // too short for the first picture as well
	g.shows(blue, red)
}

func TestACaptureIsSeenBeforeItIsSent(t *testing.T) {
	h := newHome(t)
	h.install("snap", "cat desk.png")
	h.picture("desk.png", blue)
	h.configure("[tools]\nscreenshot = true\nscreenshot_command = ['snap']")
	g := h.chat()
	for images, answer := range []string{"n", "y"} {
		h.server.Script(testserver.Call("screenshot", "{}"), testserver.Say("Answered "+answer))
		g.enter("look at my screen")
		g.see("Show this to ollama/vision?")
		g.shows(blue)
		g.press(answer)
		g.see("Answered " + answer)
		g.idle()
		equal(t, "images after "+answer, len(h.request().Images()), images)
		equal(t, "stored copies after "+answer, len(h.traces(h.read("desk.png"))), images)
	}
}

func guarded(t *testing.T, guards string) *gander {
	h := newHome(t)
	h.configure("[guards]\n" + guards + h.cloud())
	g := h.start("-m", "cloud/vision")
	g.drop(h.picture("flag.png", red))
	return g
}

func TestAGuardBlocksEvenAMessageWithoutText(t *testing.T) {
	g := guarded(t, `remote_media = "block"`)
	g.ask("", "blocked by a guard")
	g.attached("flag.png")
	equal(t, "requests", len(g.server.Requests()), 0)
}

func TestAGuardAsks(t *testing.T) {
	g := guarded(t, `remote_media = "ask"`)
	g.enter("look")
	g.see("Send this?")
	g.press("esc")
	g.drafting("look")
	equal(t, "requests after refusing", len(g.server.Requests()), 0)
	g.press("enter")
	g.see("Send this?")
	g.press("y")
	g.see("OK.")
	g.sentImage(red)
}

func TestAGuardRedacts(t *testing.T) {
	g := guarded(t, `redact = ['\d{4}']`)
	g.ask("my pin is 1234", "OK.")
	g.see("some text was redacted")
	contains(t, "the message", g.request().Last().Text, "my pin is [redacted]")
}

func TestAQuestionWaitsInItsOwnConversation(t *testing.T) {
	h := newHome(t)
	h.install("snap", "cat desk.png")
	h.picture("desk.png", blue)
	h.configure("[tools]\nscreenshot = true\nscreenshot_command = ['snap']")
	call, finish := held("Let me see.", "")
	call.Calls = testserver.Call("screenshot", "{}").Calls
	h.server.Script(call)
	g := h.chat()
	g.enter("my screen")
	g.see("Let me see.")
	g.press("ctrl+n")
	finish()
	g.see("“my screen” is waiting for your answer")
	g.press("ctrl+l")
	g.choose("my screen")
	g.see("Show this to")
	g.press("y")
	g.see("OK.")
	h.sentImage(blue)
}
