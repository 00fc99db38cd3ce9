package ui

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"gander/providers"
	"gander/providers/ollama"
	"gander/ui/dialog"
	"gander/ui/draw"
)

const gettingStarted = `gander needs a model to talk to.

On this machine, in private:
  install Ollama from https://ollama.com/download

In the cloud:
  set OPENAI_API_KEY, ANTHROPIC_API_KEY or GEMINI_API_KEY,
  and start gander again`

// offerSetup helps when Ollama, or the model asked of it, is not there.
func (m *model) offerSetup(c *chat, cause error) {
	wanted := c.conv.Settings().Model
	name, fromOllama := strings.CutPrefix(wanted, "ollama/")
	if wanted != "" && !fromOllama {
		return
	}
	fetch(m, func(context.Context) (bool, error) { return ollama.Installed(), nil }, func(installed bool) {
		use := func(id string) { m.useModel(c, id, nil) }
		list := &dialog.List{Title: "Welcome to gander", Text: gettingStarted, Yield: true}
		rows := []dialog.Row{
			{Title: "Try gander with echo meanwhile", Note: "offline, not a model", Choose: func() { use(echoModel) }},
			{Title: "Look for Ollama again", Choose: func() { m.connect(c) }},
			{Title: "Choose another model", Choose: func() { m.fail(m.modelCommand("")) }},
		}
		switch name = cmp.Or(name, ollama.Suggested); {
		case errors.Is(cause, providers.ErrNoModel):
			list.Title, list.Text = "Download a model", "Ollama is running, but has no model to chat with. This one sees images, and takes about 2 GB."
			if wanted != "" {
				list.Text = "Ollama does not have " + name + " yet."
			}
			rows[1], rows[0] = rows[0], dialog.Row{Title: "Download " + name, Choose: func() { m.pull(name, use) }}
		case errors.Is(cause, providers.ErrUnreachable) && installed:
			list.Title, list.Text = "Ollama is not running", "Ollama is installed, but nothing answers at "+m.opts.Registry.Address("ollama")+"."
			rows = append([]dialog.Row{{Title: "Start Ollama", Choose: func() { m.startOllama(c) }}}, rows...)
		case wanted != "":
			return
		}
		if c == m.chat && m.dialogs.Top() == nil {
			m.dialogs.Push(list.SetRows(rows))
		}
	})
}

// await shows a progress dialog while work runs, then runs then if it worked.
func (m *model) await(progress *dialog.Progress, work func(context.Context) error, then func()) {
	m.dialogs.Push(progress)
	progress.Cancel = m.tasks.spawn(func(ctx context.Context) func() {
		err := work(ctx)
		return func() {
			if m.dialogs.Close(progress); !m.fail(err) {
				then()
			}
		}
	})
}

func (m *model) startOllama(c *chat) {
	m.notices = nil
	m.await(&dialog.Progress{Title: "Starting Ollama", Status: "It keeps running after gander quits"}, ollama.Start, func() { m.connect(c) })
}

func (m *model) pullCommand(arg string) error {
	c := m.chat
	return m.valueOrPrompt(arg, "Download a model", "The names are at https://ollama.com/search", ollama.Suggested, func(name string) error {
		m.pull(strings.TrimSpace(name), func(id string) { m.useModel(c, id, nil) })
		return nil
	})
}

// pull downloads a model, and gives its ID to then. Pulling again resumes.
func (m *model) pull(name string, then func(id string)) {
	name = strings.TrimPrefix(name, "ollama/")
	progress := &dialog.Progress{Title: "Downloading " + name, Status: "starting"}
	m.notices = nil
	var shown time.Time
	m.await(progress, func(ctx context.Context) error {
		return m.opts.Registry.Pull(ctx, "ollama/"+name, func(p providers.Progress) {
			if time.Since(shown) < redrawEvery && p.Done < p.Total {
				return
			}
			shown = time.Now()
			m.tasks.post(func() {
				if progress.Status = p.Status; p.Total > 0 {
					progress.Fraction = float64(p.Done) / float64(p.Total)
					progress.Status = fmt.Sprintf("%.0f%% · %s of %s", 100*progress.Fraction, draw.Bytes(p.Done), draw.Bytes(p.Total))
				}
			})
		})
	}, func() { then("ollama/" + name) })
	cancel := progress.Cancel
	progress.Cancel = func() {
		cancel()
		m.warn("The download is paused. /pull " + name + " resumes it")
	}
}
