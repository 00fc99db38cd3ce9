// Package cli is gander's command line. Each command has a file, and builds
// what it needs from an [app]: nothing is opened that a command does not use.
//
// Results go to standard output and everything else to standard error. Text
// from models, files and servers passes through package plain on its way to
// either.
package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"runtime/debug"
	"slices"
	"syscall"

	"github.com/spf13/cobra"

	_ "gander/internal/cli/startup" // for its init
	"gander/internal/plain"
)

// The exit statuses. The last two are what a shell reports for those signals.
const (
	exitFailed      = 1
	exitUsage       = 2
	exitInterrupted = 130
	exitPipeClosed  = 141
)

// version is set for a release, with
// -ldflags "-X gander/internal/cli.version=1.2.3".
var version string

func currentVersion() string {
	if info, ok := debug.ReadBuildInfo(); ok && version == "" {
		return cmp.Or(info.Main.Version, "(devel)")
	}
	return version
}

// Main runs the command in os.Args, and returns its exit status.
func Main() int {
	// A closed pipe then fails a write, and the reply so far is still saved.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	ctx, stopSignals := signal.NotifyContext(context.Background(),
		slices.DeleteFunc([]os.Signal{os.Interrupt, syscall.SIGHUP, syscall.SIGTERM}, signal.Ignored)...)
	defer stopSignals()
	context.AfterFunc(ctx, stopSignals) // a second signal ends gander at once

	a := &app{out: &output{to: os.Stdout}}
	defer a.close()
	root := a.rootCommand()
	root.SetOut(a.out)
	cmd, err := root.ExecuteContextC(ctx)
	switch err = cmp.Or(a.out.err, err); {
	case err == nil:
		return 0
	case errors.Is(a.out.err, syscall.EPIPE):
		return exitPipeClosed
	case errors.Is(err, context.Canceled):
		return exitInterrupted
	case !a.running:
		a.notice("%s. See `%s --help`", plain.Line(err.Error()), cmd.CommandPath())
		return exitUsage
	}
	a.notice("%v", err)
	return exitFailed
}

func (a *app) rootCommand() *cobra.Command {
	root := a.chatCommand()
	root.Version, root.SilenceErrors, root.SilenceUsage = currentVersion(), true, true
	root.AddCommand(
		a.askCommand(), a.sessionsCommand(), a.inspectCommand(), a.modelsCommand(),
		a.doctorCommand(), a.encryptCommand(), a.decryptCommand(), a.manCommand(),
	)
	return root
}

// run adapts a command's work to cobra. Errors before it are errors of usage.
func (a *app) run(work func(ctx context.Context, args []string) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		a.running = true
		if err := a.configure(); err != nil {
			return err
		}
		return work(cmd.Context(), args)
	}
}

// takes checks the number of arguments, and shows the usage if it is wrong.
func takes(least, most int) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		switch {
		case len(args) < least:
			return fmt.Errorf("something is missing. Write it as `%s %s`", cmd.Parent().CommandPath(), cmd.Use)
		case len(args) <= most:
			return nil
		case !cmd.HasSubCommands():
			return fmt.Errorf("%q is one argument too many", args[most])
		}
		cmd.SuggestionsMinimumDistance = 2
		if near := cmd.SuggestionsFor(args[0]); len(near) > 0 {
			return fmt.Errorf("%q is not a command. The nearest is `%s %s`", args[0], cmd.CommandPath(), near[0])
		}
		if !cmd.HasParent() {
			return fmt.Errorf("%q is not a command. Attach a file with `gander -a FILE`, or ask with `gander ask PROMPT`", args[0])
		}
		return fmt.Errorf("%q is not a command", args[0])
	}
}

// many is any number of arguments.
const many = 1 << 30

// output remembers the first failed write, so that commands can print freely
// and gander still exits with an error.
type output struct {
	to  io.Writer
	err error
}

func (o *output) Write(p []byte) (n int, err error) {
	if o.err == nil {
		n, o.err = o.to.Write(p)
	}
	return n, o.err
}
