package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"gander/internal/export"
	"gander/providers"
	"gander/ui/draw"
)

// listingTime is how long a provider gets to list its models.
const listingTime = 15 * time.Second

func (a *app) modelsCommand() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "models",
		Short: "List the models that you can use",
		Long: `Lists the models of Ollama and of each provider that has a key or is in the
config. Prices are US dollars for a million tokens, in and out.`,
		Args: takes(0, 0),
		RunE: a.run(func(ctx context.Context, _ []string) error { return a.models(ctx, asJSON) }),
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print a JSON array")
	cmd.AddCommand(&cobra.Command{
		Use:     "pull NAME",
		Short:   "Download a model for Ollama",
		Long:    "Downloads a model for Ollama. Ctrl+C stops it, and the same command resumes.",
		Example: "  gander models pull qwen3-vl:2b",
		Args:    takes(1, 1), ValidArgsFunction: cobra.NoFileCompletions,
		RunE: a.run(func(ctx context.Context, args []string) error { return a.pull(ctx, args[0]) }),
	})
	return cmd
}

// A listing is one provider's answer.
type listing struct {
	provider string
	models   []providers.Model
	err      error
}

// listModels asks every provider at once.
func (a *app) listModels(ctx context.Context) []listing {
	ctx, cancel := context.WithTimeout(ctx, listingTime)
	defer cancel()
	names := a.registry.Names()
	all := make([]listing, len(names))
	var asking sync.WaitGroup
	for i, name := range names {
		asking.Go(func() {
			models, err := a.registry.Models(ctx, name)
			if errors.Is(err, context.DeadlineExceeded) {
				err = fmt.Errorf("%s did not answer within %s. Check its address and the network", name, listingTime)
			}
			all[i] = listing{name, models, err}
		})
	}
	asking.Wait()
	return all
}

// A modelInfo is what --json prints of a model.
type modelInfo struct {
	ID          string   `json:"id"`
	Provider    string   `json:"provider"`
	Name        string   `json:"name"`
	Input       []string `json:"input"`
	Tools       bool     `json:"tools"`
	Thinking    bool     `json:"thinking"`
	Local       bool     `json:"local"`
	Context     int      `json:"context"`
	InputPrice  float64  `json:"input_price,omitempty"`
	OutputPrice float64  `json:"output_price,omitempty"`
}

func newModelInfo(m providers.Model) modelInfo {
	info := modelInfo{
		ID: m.ID(), Provider: m.Provider, Name: m.Name, Input: []string{"text"}, Tools: m.Tools, Thinking: m.Thinking,
		Local: m.Local, Context: m.Context, InputPrice: m.Price.Input, OutputPrice: m.Price.Output,
	}
	for _, kind := range m.Input {
		info.Input = append(info.Input, string(kind))
	}
	return info
}

func (m modelInfo) row() []string {
	where, price, can := "remote", "unknown", strings.Join(m.Input, " ")
	if m.Local {
		where, price = "local", "free"
	}
	if m.InputPrice+m.OutputPrice > 0 {
		price = "$" + humanize.FtoaWithDigits(m.InputPrice, 3) + " / $" + humanize.FtoaWithDigits(m.OutputPrice, 3)
	}
	if m.Tools {
		can += " tools"
	}
	return []string{m.ID, can, humanize.Comma(int64(m.Context)), price, where}
}

func (a *app) models(ctx context.Context, asJSON bool) error {
	listings := a.listModels(ctx)
	if ctx.Err() != nil {
		return ctx.Err()
	}
	infos, rows := []modelInfo{}, [][]string{{"MODEL", "TAKES", "CONTEXT", "PRICE", "WHERE"}}
	answered := false
	for _, l := range listings {
		if l.err != nil {
			a.notice("%v", l.err)
		}
		answered = answered || l.err == nil && l.provider != "echo"
		for _, m := range l.models {
			info := newModelInfo(m)
			infos, rows = append(infos, info), append(rows, info.row())
		}
	}
	var err error
	if !answered {
		err = errors.New("no provider answered. Run `gander doctor` to see how to set one up")
	}
	if asJSON {
		return cmp.Or(export.JSON(a.out, infos), err)
	}
	a.table(rows)
	return err
}

func (a *app) pull(ctx context.Context, name string) error {
	live, told := drawable(os.Stderr), ""
	err := a.registry.Pull(ctx, name, func(p providers.Progress) {
		if live {
			a.status(progressLine(p))
			return
		}
		// A log gets a line for each step, and each tenth of the download.
		step := p.Status
		if p.Total > 0 && p.Done < p.Total {
			step = fmt.Sprintf("%d%% of %s", p.Done*10/p.Total*10, draw.Bytes(p.Total))
		}
		if step != told {
			told = step
			a.notice("%s", step)
		}
	})
	if ctx.Err() != nil {
		a.notice("stopped. Run the same command to resume")
		return ctx.Err()
	}
	if err == nil {
		a.printf("%s is ready\n", name)
	}
	return err
}

func progressLine(p providers.Progress) string {
	const width = 24
	if p.Total <= 0 {
		return p.Status
	}
	done := min(max(p.Done, 0), p.Total)
	filled := int(float64(done) / float64(p.Total) * width)
	return fmt.Sprintf("%s%s %3d%%  %s of %s  %s", strings.Repeat("█", filled), strings.Repeat("░", width-filled),
		done*100/p.Total, draw.Bytes(done), draw.Bytes(p.Total), p.Status)
}
