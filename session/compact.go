package session

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"gander/providers"
	"gander/store"
)

const summaryInstructions = "You keep notes on a conversation so that it can go on without its transcript. " +
	"Merge the notes so far, if any, with the new excerpt into one summary of at most %d words. " +
	"Keep facts, figures, names, decisions, open questions and what each attachment showed, with its marker and number. " +
	"Reply with the summary alone."

// Compact summarises the branch, all but its last turn, so that later prompts
// are shorter. The stored messages do not change.
func (c *Conversation) Compact(ctx context.Context, w Watcher) error {
	return c.exclusively(ctx, func() error {
		k, err := c.compose(ctx, Input{})
		if err != nil {
			return err
		}
		plan, err := k.plan()
		if err != nil {
			return err
		}
		items := slices.DeleteFunc(slices.Clone(plan.Items), func(it Item) bool { return it.turn == "" })
		if len(items) == 0 {
			return errors.New("there is nothing new to summarise")
		}
		last := items[len(items)-1]
		if i := slices.IndexFunc(items, func(it Item) bool { return it.turn == last.turn }); i > 0 {
			last = items[i-1]
		}
		g := gate{conv: c, watcher: w, model: plan.Model}
		if _, err := g.confirmSharing(ctx, k.scene.Branch, &Plan{}); err != nil {
			return err
		}
		return g.summarize(ctx, k.provider, plan, last.Message)
	})
}

// summarize stores a summary of a plan's items up to a message. A history
// longer than the context is folded in an excerpt at a time.
func (g *gate) summarize(ctx context.Context, provider providers.Provider, plan *Plan, through string) error {
	whole := transcript(plan.Items, through)
	size := max(plan.target, 256) * bytesPerToken / 3
	summary := ""
	for rest := whole; rest != ""; {
		g.watcher.emit(Activity(fmt.Sprintf("summarising older turns, %d%%", 100-100*len(rest)/len(whole))))
		excerpt := prefix(rest, size)
		keep := min(size/3, 6000)
		notes, err := g.complete(ctx, provider, "summary", providers.Request{
			System:    fmt.Sprintf(summaryInstructions, keep/8),
			Messages:  userSays(providers.Text("Notes so far:\n" + summary + "\n\nNew excerpt:\n" + excerpt)),
			MaxOutput: keep / 2,
			Tokens:    textCost(summary + excerpt).tokens,
		})
		if errors.Is(err, providers.ErrOverflow) && len(excerpt) > 512 {
			size = len(excerpt) / 2
			continue
		}
		if err != nil {
			return fmt.Errorf("cannot summarise older turns: %w", err)
		}
		summary, rest = prefix(notes, 2*keep), rest[len(excerpt):]
	}
	err := g.conv.commit(ctx, store.Change{Summary: &store.Summary{Through: through, Text: summary, Model: g.model.ID(), Created: time.Now()}})
	if err == nil {
		g.watcher.emit(Notice("Older turns were summarised for the model. The transcript is unchanged"))
	}
	return err
}

// prefix is at most n bytes of s, cut between characters.
func prefix(s string, n int) string {
	if len(s) <= n {
		return s
	}
	for cut := n; cut > max(0, n-utf8.UTFMax); cut-- {
		if utf8.RuneStart(s[cut]) {
			return s[:cut]
		}
	}
	return s[:n]
}

func transcript(items []Item, through string) string {
	var (
		b       strings.Builder
		speaker providers.Role
	)
	for i, it := range items {
		if it.Role != speaker {
			speaker = it.Role
			fmt.Fprintf(&b, "\n%s:\n", speaker)
		}
		if d := it.Decision; d != nil {
			fmt.Fprintf(&b, "%s #%d\n", Marker(d.Attachment), d.Attachment.Number)
		} else {
			b.WriteString(outgoing([]providers.Part{it.Part}).Text + "\n")
		}
		if it.Message == through && (i+1 == len(items) || items[i+1].Message != through) {
			break
		}
	}
	return b.String()
}
