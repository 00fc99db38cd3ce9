package cli

import (
	"cmp"
	"context"
	"errors"
	"os"
	"runtime"
	"slices"

	"github.com/spf13/cobra"

	"gander/store"
	"gander/ui"
)

const spareThreads = 8

func (a *app) chatCommand() *cobra.Command {
	var f chatFlags
	cmd := &cobra.Command{
		Use:   "gander",
		Short: "Chat with a model about pictures and documents",
		Long: `Opens the chat screen. Drop a photo, screenshot or PDF on it, ask a local or
cloud model, and choose for each file what is remembered.`,
		Example: `  gander
  gander -a receipt.jpg -m ollama/qwen3-vl
  gander -c
  git diff | gander`,
		Args:              takes(0, 0),
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE:              a.run(func(ctx context.Context, _ []string) error { return a.chat(ctx, &f) }),
	}
	a.addChatFlags(cmd, &f)
	return cmd
}

func (a *app) chat(ctx context.Context, f *chatFlags) error {
	if err := a.config.CheckScreen(); err != nil {
		return err
	}
	if !isTerminal(os.Stdout) {
		return errors.New("the chat screen needs a terminal. In scripts and pipes, use `gander ask`")
	}
	notices := make(chan string, 64)
	a.background = func(problem string) {
		select {
		case notices <- problem:
		default: // the screen has closed, or has plenty to show
		}
	}
	o := a.config.Screen()
	o.Registry, o.Notices = a.registry, notices
	o.Attach = slices.DeleteFunc(f.attach, func(source string) bool { return source == piped })
	o.Defaults.Retention = f.retention

	var err error
	if o.Piped, err = a.readPiped(ctx, "waiting for piped input"); err != nil {
		return err
	}
	engine := a.engineOptions()
	engine.BeforeTurn = a.startServers(a.background).Tools
	if o.Conversation, err = a.converse(ctx, f, engine); err != nil {
		return err
	}
	o.Conversation.Configure(func(s *store.Settings) { s.Retention = cmp.Or(f.retention, s.Retention) })
	if f.private {
		o.Private = o.Conversation.Engine()
	} else {
		o.Engine = o.Conversation.Engine()
	}
	// With a thread to spare, a key is not queued behind image work: the system's
	// scheduler favours a thread that has been waiting, and Go's does not.
	runtime.GOMAXPROCS(runtime.NumCPU() + spareThreads)
	// The screen handles signals itself, so that it can save the draft.
	return ui.Run(context.WithoutCancel(ctx), o)
}
