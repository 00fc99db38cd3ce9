package trust

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"syscall"
	"testing"

	"gander/internal/testserver"
	"gander/providers"
	"gander/providers/registry"
	"gander/session"
	"gander/store"
	"gander/ui"
)

func (s screen) restored() {
	s.t.Helper()
	if left := s.Unrestored(); len(left) > 0 || s.KittyImages() > 0 {
		s.t.Errorf("left %q and %d pictures on the terminal", left, s.KittyImages())
	}
}

func TestASignalRestoresTheTerminalAndKeepsReplyAndDraft(t *testing.T) {
	t.Parallel()
	for _, signal := range []syscall.Signal{syscall.SIGTERM, syscall.SIGHUP, syscall.SIGINT, syscall.SIGQUIT} {
		t.Run(signal.String(), func(t *testing.T) {
			t.Parallel()
			h := newHome(t)
			h.Script(testserver.Reply{Chunks: []string{"half an answer"}, Stall: true})
			s := h.screen("-a", h.input("photo.jpg", makeJPEG(1, 100)))
			s.enter("myquestion")
			s.WaitFor("half an answer")
			s.waitForPicture()
			s.Type("mydraft")
			s.WaitFor("mydraft")
			s.Signal(signal)
			s.Wait()
			s.restored()
			h.stored("half an answer", "mydraft")
		})
	}
}

const panicVariable = "GANDER_TEST_PANIC"

// runPanicking is the chat screen, with a guard, tool or provider that panics.
func runPanicking(where string) int {
	models := must(registry.New(registry.Config{Getenv: os.Getenv}))
	o := session.Options{Store: must(store.Open(os.Getenv("GANDER_DATA_DIR"), store.Options{})), Models: models}
	switch where {
	case "guard":
		o.Guards = []session.Guard{func(context.Context, session.Outgoing) session.Verdict { panic("on purpose") }}
	case "tool":
		o.Tools = []session.Tool{{Name: "boom", Run: func(context.Context, *session.Call) (session.Input, error) { panic("on purpose") }}}
	default:
		o.Models = panickingModels{models}
	}
	engine := session.New(o)
	err := ui.Run(context.Background(), ui.Options{Engine: engine, Registry: models, Conversation: engine.Start(store.Settings{Model: "ollama/vision"})})
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		return 1
	}
	return 0
}

type panickingModels struct{ session.Models }

func (m panickingModels) Resolve(ctx context.Context, id string) (providers.Provider, providers.Model, error) {
	provider, model, err := m.Models.Resolve(ctx, id)
	return panickingProvider{provider}, model, err
}

type panickingProvider struct{ providers.Provider }

func (panickingProvider) Stream(context.Context, providers.Request, func(providers.Event)) (providers.Result, error) {
	panic("on purpose")
}

func TestAPanicRestoresTheTerminalAndKeepsTheMessage(t *testing.T) {
	t.Parallel()
	for _, where := range []string{"guard", "tool", "provider"} {
		t.Run(where, func(t *testing.T) {
			t.Parallel()
			h := newHome(t)
			h.Script(testserver.Call("boom", "{}"))
			h.Env = []string{panicVariable + "=" + where}
			cmd := h.command()
			cmd.Path = must(os.Executable())
			s := h.terminal(cmd)
			s.WaitFor("% of ")
			s.enter("myquestion")
			if status := s.Wait(); status == 0 || !bytes.Contains(s.Raw(), []byte("on purpose")) {
				t.Errorf("exit status %d\n%s", status, s.Screen())
			}
			s.restored()
			h.stored("myquestion")
			h.sound()
		})
	}
}
