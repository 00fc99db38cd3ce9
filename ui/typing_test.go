package ui

import (
	"math/rand/v2"
	"os"
	"testing"
	"time"

	tea "charm.land/bubbletea/v2"
	uv "github.com/charmbracelet/ultraviolet"

	"gander/attach/drop"
	"gander/providers/registry"
	"gander/session"
	"gander/store"
)

// A real terminal cannot make the screen's thread wait between two keys, as a
// busy machine does, so this test plays Bubble Tea's part.
func TestAStallDoesNotSplitAnUnbracketedPaste(t *testing.T) {
	db, err := store.OpenMemory()
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	models, err := registry.New(registry.Config{Getenv: func(string) string { return "" }})
	if err != nil {
		t.Fatal(err)
	}
	in, feed, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	defer in.Close()
	defer feed.Close()
	engine, random := session.New(session.Options{Store: db, Models: models}), rand.New(rand.NewPCG(1, 2))
	for range 25 {
		o := Options{Engine: engine, Registry: models, Conversation: engine.Start(store.Settings{Model: "echo/echo"})}
		m, err := newModel(t.Context(), o, &keyboard{File: in})
		if err != nil {
			t.Fatal(err)
		}
		update := func(msg tea.Msg) {
			m.Update(msg)
			m.View()
		}
		update(tea.WindowSizeMsg{Width: 80, Height: 24})
		m.chat.composer.SetText("draft")
		keys := make([]rune, 2+random.IntN(5))
		for i := range keys {
			keys[i] = []rune("\r\r\taé語")[random.IntN(6)]
		}
		paste := string(keys)
		if _, err := feed.WriteString(paste); err != nil {
			t.Fatal(err)
		}
		buffer := make([]byte, 4096)
		n, err := m.terminal.keyboard.Read(buffer)
		if err != nil {
			t.Fatal(err)
		}
		for read := buffer[:n]; len(read) > 0; {
			n, event := new(uv.EventDecoder).Decode(read)
			if key, ok := event.(uv.KeyPressEvent); ok {
				event = tea.KeyPressMsg(key)
			}
			update(event)
			if read = read[n:]; random.IntN(2) == 0 {
				time.Sleep(burstGap + time.Millisecond)
				update(wake{})
			}
		}
		m.flushBurst()
		m.tasks.finish()
		if got, want := m.chat.composer.Text(), "draft"+drop.Normalize(paste); got != want || m.typing.held != nil {
			t.Fatalf("%q left the draft as %q, want %q", paste, got, want)
		}
		if m.typing.shown != paste { // or a long one would be folded without its start
			t.Fatalf("of %q, only %q counts as pasted", paste, m.typing.shown)
		}
	}
}
