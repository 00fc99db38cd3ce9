package transcript

import (
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"gander/providers"
	"gander/providers/echo"
	"gander/session"
	"gander/store"
	"gander/ui/graphics"
	"gander/ui/theme"
)

// parrot is a model that thinks its prompt's last text, and then says it.
type parrot struct{ echo.Provider }

func (p parrot) Resolve(ctx context.Context, _ string) (providers.Provider, providers.Model, error) {
	model, err := p.Model(ctx, "parrot")
	return p, model, err
}

func (parrot) Default(context.Context) (string, error) { return "test/parrot", nil }

func (parrot) SelfHosted(string) bool { return false }

func (parrot) Stream(_ context.Context, req providers.Request, emit func(providers.Event)) (providers.Result, error) {
	text := req.Messages[len(req.Messages)-1].Parts[0].(providers.Text)
	emit(providers.Thinking{Text: string(text)})
	emit(text)
	return providers.Result{Stop: providers.StopDone}, nil
}

// prose is Markdown in which no word comes twice.
func prose(random *rand.Rand, word *int) string {
	words := func(most int) string {
		var all []string
		for range 1 + random.IntN(most) {
			*word++
			all = append(all, fmt.Sprint("w", *word))
		}
		return strings.Join(all, " ")
	}
	var blocks []string
	for range 1 + random.IntN(4) {
		blocks = append(blocks, []func() string{
			func() string { return words(12) },
			func() string { return words(600) },
			func() string { return "- " + words(20) + "\n- " + words(3) },
			func() string { return "```\n" + strings.ReplaceAll(words(60), " ", "\n") + "\n```" },
			func() string { return "| " + words(2) + " | 語 |\n|-|-|\n| " + words(9) + " | b |" },
		}[random.IntN(5)]())
	}
	return strings.Join(blocks, "\n\n")
}

func conversation(t *testing.T, random *rand.Rand) *session.Conversation {
	db, err := store.OpenMemory()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = db.Close() })
	conv, word := session.New(session.Options{Store: db, Models: parrot{}}).Start(store.Settings{}), 0
	for range 1 + random.IntN(4) {
		if _, err := conv.Send(t.Context(), session.Input{Text: prose(random, &word)}, session.Watcher{}); err != nil {
			t.Fatal(err)
		}
	}
	return conv
}

func TestAnyViewIsAContiguousSliceOfTheWhole(t *testing.T) {
	colours, _ := theme.Load("mono", nil, true)
	screen := graphics.New(os.Stdout, graphics.None)
	for seed := range uint64(12) {
		random := rand.New(rand.NewPCG(seed, 0))
		conv := conversation(t, random)
		view, branch := New(conv, &colours, screen), conv.History().Branch
		// offset is where the view should start, or -1 where any place will do.
		width, height, offset := 60, 12, -1
		for step := range 60 {
			switch some := branch[random.IntN(len(branch))].ID; random.IntN(10) {
			case 0:
				width, height, offset = 20+random.IntN(80), 1+random.IntN(40), -1
			case 1:
				view.Fold(some)
				offset = -1
			case 2:
				view.Reveal(some, "")
				offset = -1
			case 3:
				view.Step(random.IntN(3) - 1)
				offset = -1
			case 4:
				view.Rewind()
				offset = 0
			case 5:
				view.Follow()
				offset = 1 << 30
			default:
				by := random.IntN(101) - 50
				if view.Scroll(by); offset >= 0 {
					offset = max(0, offset+by)
				}
			}
			fresh := New(conv, &colours, screen)
			fresh.selected, fresh.unfolded = view.selected, view.unfolded
			whole, shown := fresh.View(width, 1<<20), view.View(width, height)
			last := max(0, len(whole)-height)
			at := func(i int) bool { return slices.Equal(shown, whole[i:min(len(whole), i+height)]) }
			offset = min(offset, last)
			found := offset >= 0 && at(offset)
			for i := 0; offset < 0 && i <= last && !found; i++ {
				found = at(i)
			}
			if !found || view.Following() && !at(last) {
				t.Fatalf("seed %d, step %d: at %d×%d, from line %d of %d, the view shows\n%s", seed, step, width, height, offset, len(whole), strings.Join(shown, "\n"))
			}
		}
	}
}
