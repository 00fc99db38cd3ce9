package cli

import (
	"cmp"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

func (a *app) manCommand() *cobra.Command {
	return &cobra.Command{
		Use: "man", Short: "Print the manual page, for packagers", Hidden: true, Args: takes(0, 0),
		Run: func(cmd *cobra.Command, _ []string) { writeManual(a.out, cmd.Root()) },
	}
}

// documented lists a command and those under it that users are meant to see.
func documented(cmd *cobra.Command) []*cobra.Command {
	all := []*cobra.Command{cmd}
	for _, sub := range cmd.Commands() {
		if sub.IsAvailableCommand() && sub.Name() != "completion" {
			all = append(all, documented(sub)...)
		}
	}
	return all
}

// flagHelp lists a command's flags as they are typed, each with its meaning.
func flagHelp(cmd *cobra.Command) (rows [][2]string) {
	cmd.Flags().VisitAll(func(f *pflag.Flag) {
		value, usage := pflag.UnquoteUsage(f)
		typed := strings.TrimSpace("--" + f.Name + " " + value)
		if f.Shorthand != "" {
			typed = "-" + f.Shorthand + ", " + typed
		}
		if f.Name != "help" {
			rows = append(rows, [2]string{typed, usage})
		}
	})
	return rows
}

func description(cmd *cobra.Command) string { return cmp.Or(cmd.Long, cmd.Short+".") }

// environment lists the variables that are gander's own.
func environment() [][2]string {
	return [][2]string{
		{"GANDER_CONFIG", "the settings file, in place of config.toml in gander's config folder"},
		{"GANDER_DATA_DIR", "the folder of the history"},
		{passphraseVariable, "the passphrase of an encrypted history, for scripts"},
		{"NO_COLOR", "turns colour off"},
	}
}

func exitStatuses() [][2]string {
	return [][2]string{
		{"0", "success"},
		{fmt.Sprint(exitFailed), "failure, a reply that broke off included"},
		{fmt.Sprint(exitUsage), "the command line was not understood"},
		{fmt.Sprint(exitInterrupted), "stopped by Ctrl+C or a signal"},
		{fmt.Sprint(exitPipeClosed), "the reader of the output went away"},
	}
}

// writeManual writes one page for all commands. Cobra's generator writes one
// for each, and would link a Markdown and a YAML library to do it.
func writeManual(w io.Writer, root *cobra.Command) {
	escaper := strings.NewReplacer(`\`, `\e`, "-", `\-`, `"`, `\(dq`, "\n\n", "\n.PP\n\\&", "\n", "\n\\&")
	roff := func(text string) string { return `\&` + escaper.Replace(text) }
	list := func(rows [][2]string) {
		for _, row := range rows {
			fmt.Fprintf(w, ".TP\n.B %s\n%s\n", roff(row[0]), roff(row[1]))
		}
	}
	fmt.Fprintf(w, ".TH GANDER 1 \"\" \"gander %s\"\n.SH NAME\ngander \\- %s\n.SH COMMANDS\n", root.Version, strings.ToLower(root.Short))
	for _, cmd := range documented(root) {
		text := strings.ReplaceAll(roff(description(cmd)), `\&    `, ".br\n\\&    ")
		fmt.Fprintf(w, ".SS %s\n%s\n", roff(cmd.UseLine()), text)
		list(flagHelp(cmd))
		if cmd.Example != "" {
			fmt.Fprintf(w, ".PP\n.EX\n%s\n.EE\n", roff(cmd.Example))
		}
	}
	fmt.Fprintln(w, ".SH ENVIRONMENT")
	list(environment())
	fmt.Fprintln(w, ".SH EXIT STATUS")
	list(exitStatuses())
}
