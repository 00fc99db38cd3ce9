//go:build unix

package e2e

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"sync/atomic"
	"syscall"
	"testing"

	"gander/internal/testserver"
	"gander/providers/ollama"
)

// closedPort is an address of the test's own that refuses connections, until
// serve is called.
func closedPort(t *testing.T) (address string, serve func(http.Handler)) {
	fd, err := syscall.Socket(syscall.AF_INET, syscall.SOCK_STREAM, 0)
	check(t, err)
	syscall.CloseOnExec(fd)
	socket := os.NewFile(uintptr(fd), "socket")
	t.Cleanup(func() { _ = socket.Close() })
	check(t, syscall.Bind(fd, &syscall.SockaddrInet4{Addr: [4]byte{127, 0, 0, 1}}))
	bound, err := syscall.Getsockname(fd)
	check(t, err)
	return fmt.Sprint("127.0.0.1:", bound.(*syscall.SockaddrInet4).Port), func(handler http.Handler) {
		check(t, syscall.Listen(fd, 16))
		listener, err := net.FileListener(socket)
		check(t, err)
		server := &http.Server{Handler: handler}
		go func() { _ = server.Serve(listener) }()
		t.Cleanup(func() { _ = server.Close() })
	}
}

func TestFirstRunOpensOnAVisionModel(t *testing.T) {
	h := newHome(t)
	h.server.SetModels(h.server.Models()[1], h.server.Models()[0])
	g := h.start()
	g.see("ollama/vision", "local", "Drop a photo")
	g.Type("h")
	g.expect("the model to be preloaded", func(string) bool { return len(h.server.Loads()) > 0 })
}

func TestFirstRunWithNothingOffersEcho(t *testing.T) {
	h := newHome(t)
	address, _ := closedPort(t)
	h.setenv("OLLAMA_HOST=" + address)
	g := h.launch()
	g.see("Welcome to gander", "ollama.com/download", "OPENAI_API_KEY")
	g.enter("hello") // the offer gives way to typing, and returns when it is needed
	g.pick("Try gander with echo")
	g.see("echo · local")
	g.drafting("hello")
	g.ask("", "This is echo")
}

func TestFirstRunStartsOllama(t *testing.T) {
	h := newHome(t)
	address, serve := closedPort(t)
	h.setenv("OLLAMA_HOST=" + address)
	h.install("ollama", `printf %s "$*" > started; while [ -e started ]; do sleep 0.1; done`)
	g := h.launch()
	g.see("Ollama is not running")
	g.pick("Start Ollama")
	g.expect("ollama serve", func(string) bool { return h.read("started") == "serve" })
	serve(h.server)
	g.see("ollama/vision")
}

func TestFirstRunPullsAModelWithCancelAndResume(t *testing.T) {
	h := newHome(t)
	h.server.SetModels()
	var pulls atomic.Int32
	cancelled := make(chan struct{})
	front := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/api/pull" || pulls.Add(1) > 1 {
			h.server.ServeHTTP(w, r)
			return
		}
		_, _ = io.Copy(io.Discard, r.Body)
		fmt.Fprintln(w, `{"status":"pulling aa","digest":"sha256:aa","total":2000000000,"completed":800000000}`)
		w.(http.Flusher).Flush()
		<-r.Context().Done()
		close(cancelled)
	}))
	t.Cleanup(front.Close)
	h.setenv("OLLAMA_HOST=" + front.URL)
	g := h.launch()
	g.pick("Download " + ollama.Suggested)
	g.see("40% · 800 MB of 2.0 GB")
	g.press("esc")
	<-cancelled
	g.see("/pull " + ollama.Suggested + " resumes it")
	g.enter("/pull " + ollama.Suggested)
	g.see("ollama/" + ollama.Suggested + " · local")
	g.ask("hello", "OK.")
}

func TestAMissingModelIsOffered(t *testing.T) {
	h := newHome(t)
	g := h.launch("-m", "ollama/heron")
	g.see("Ollama does not have heron yet")
	g.pick("Download heron")
	g.see("ollama/heron · local")
}

func TestModelPickerAndSettings(t *testing.T) {
	h := newHome(t)
	g := h.chat()
	g.press("alt+m")
	g.see("image, tools", "32k", "local", "✓")
	g.choose("ollama/text")
	g.WaitGone("Models")
	g.see("ollama/text")
	g.enter("/temperature 9")
	g.see("a number from 0 to 2")
	g.press("ctrl+u")
	for _, setting := range []string{"/temperature 0,5", "/limit 77", "/system Answer in Latin", "/thinking off", "/remember keep"} {
		g.enter(setting)
	}
	g.ask("hello", "OK.")
	g.quit()

	g = h.start("-c")
	g.enter("again")
	request := g.requests(2)[1]
	contains(t, "the model", request.Model, "text")
	contains(t, "the system prompt", request.System, "Answer in Latin")
	equal(t, "the temperature", *request.Temperature, 0.5)
	equal(t, "the limit", request.MaxOutput, 77)
	g.drop(h.picture("flag.png", red))
	g.see("keep in context")
}

func TestPersonas(t *testing.T) {
	h := newHome(t)
	h.configure("[personas.receipts]\nmodel = 'ollama/omni'\nsystem = 'Give the total.'\nretention = 'never'")
	g := h.chat()
	g.enter("/persona")
	g.pick("receipts")
	g.see("ollama/omni · local · receipts")
	g.drop(h.picture("till.png", red))
	g.see("don't store")
	g.ask("this one", "OK.")
	contains(t, "the request", h.request().Model+h.request().System, "omniGive the total.")
}

func withoutVision(t *testing.T) *gander {
	h := newHome(t)
	h.server.SetModels(h.server.Models()[:2]...)
	g := h.start("-m", "ollama/text")
	g.drop(h.picture("flag.png", red))
	g.see("has no vision")
	g.enter("what is it?")
	g.see("This model cannot take flag.png")
	equal(t, "requests", len(h.server.Requests()), 0)
	return g
}

func TestNoVisionOffersAModelThatSees(t *testing.T) {
	g := withoutVision(t)
	g.pick("Send it to ollama/vision")
	g.see("OK.")
	g.sentImage(red)
}

func TestNoVisionOffersADescription(t *testing.T) {
	g := withoutVision(t)
	g.server.Script(testserver.Say("A plain red field."))
	g.pick("Have ollama/vision")
	g.attached("flag.png, described.txt")
	g.ask("", "OK.")
	contains(t, "the model", g.request().Model, "text")
	contains(t, "the message", g.request().Last().Text, "A plain red field.")
}

func TestATextModelGetsMarkersForEarlierImages(t *testing.T) {
	h := newHome(t)
	g := h.chat("One.", "Two.", "Three.")
	g.drop(h.picture("flag.png", red))
	g.press("ctrl+r")
	g.ask("first", "One.")
	g.enter("/model ollama/text")
	g.see("this model cannot take it", "! ")
	g.ask("second", "Two.")
	equal(t, "images", len(h.request().Images()), 0)
	g.enter("/model ollama/vision")
	g.see("kept in context")
	g.ask("third", "Three.")
	h.sentImage(red)
}

func TestALocalConversationAsksBeforeItLeavesTheMachine(t *testing.T) {
	h := newHome(t)
	h.configure(h.cloud())
	g := h.chat("One.", "Two.", "Three.")
	g.drop(h.picture("passport.png", red))
	g.press("ctrl+r")
	g.ask("first", "One.")
	g.enter("/model cloud/vision")
	g.see("remote")
	g.enter("second")
	g.see("Send this conversation to cloud?", "passport.png")
	g.press("enter")
	g.drafting("second")
	equal(t, "requests after refusing", len(h.server.Requests()), 1)
	g.press("enter")
	g.see("Send this conversation to cloud?")
	g.press("y")
	g.see("Two.")
	g.ask("third", "Three.")
}
