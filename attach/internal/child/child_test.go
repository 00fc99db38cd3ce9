package child

import (
	"context"
	"errors"
	"os"
	"strings"
	"testing"
)

const puppet Service[string, string] = "puppet"

func init() {
	puppet.Serve(func(order string, body []byte) (string, []byte, error) {
		switch order {
		case "hang":
			select {}
		case "crash":
			panic(order)
		case "fail":
			return "", nil, errors.New("as asked")
		}
		os.Stdout.WriteString("a library's chatter")
		return strings.Join(os.Environ(), " "), body, nil
	})
}

func start(t *testing.T) *Process[string, string] {
	p, err := puppet.Start()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(p.Close)
	return p
}

func TestChildAnswersAndHasNoKeys(t *testing.T) {
	t.Setenv("OPENAI_API_KEY", "fake")
	p := start(t)
	if _, _, err := p.Call(t.Context(), "fail", nil); err == nil || err.Error() != "as asked" {
		t.Errorf("got %v", err)
	}
	env, body, err := p.Call(t.Context(), "echo", []byte("hello"))
	if err != nil || string(body) != "hello" || strings.Contains(env, "OPENAI") {
		t.Errorf("got %q, %q, %v", env, body, err)
	}
}

func TestCancellingKills(t *testing.T) {
	p := start(t)
	ctx, cancel := context.WithCancel(t.Context())
	go cancel()
	if _, _, err := p.Call(ctx, "hang", nil); !errors.Is(err, context.Canceled) || p.Running() {
		t.Errorf("got %v, running %v", err, p.Running())
	}
}

func TestCrashIsAnError(t *testing.T) {
	if _, _, err := start(t).Call(t.Context(), "crash", nil); !errors.Is(err, ErrDied) {
		t.Errorf("got %v", err)
	}
}

func TestBusyChildEndsWhenItsParentsPipeCloses(t *testing.T) {
	p := start(t)
	if err := errors.Join(send(p.in, "hang", nil), p.in.(interface{ Close() error }).Close()); err != nil {
		t.Fatal(err)
	}
	<-p.exited
	if !p.cmd.ProcessState.Success() {
		t.Errorf("ended with %v", p.cmd.ProcessState)
	}
}
