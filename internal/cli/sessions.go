package cli

import (
	"context"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"gander/internal/export"
	"gander/session"
	"gander/store"
	"gander/ui/draw"
)

func (a *app) sessionsCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "sessions",
		Short: "Manage stored conversations",
		Long:  "Manages stored conversations. Wherever an ID is needed, its first few\ncharacters will do.",
		Args:  takes(0, 0),
		RunE:  func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	cmd.AddCommand(
		a.listCommand(), a.showCommand(), a.searchCommand(), a.renameCommand(),
		a.deleteCommand(), a.pruneCommand(), a.exportCommand(), a.importCommand(),
	)
	return cmd
}

// withHistory is run, for a command that reads or edits what is stored.
func (a *app) withHistory(work func(ctx context.Context, e *session.Engine, args []string) error) func(*cobra.Command, []string) error {
	return a.run(func(ctx context.Context, args []string) error {
		db, err := a.openHistory(ctx, false)
		if err != nil {
			return err
		}
		return work(ctx, session.New(session.Options{Store: db, Models: a.registry}), args)
	})
}

// withSession is withHistory, for a command whose first argument is an id.
func (a *app) withSession(work func(ctx context.Context, e *session.Engine, s store.Session, rest []string) error) func(*cobra.Command, []string) error {
	return a.withHistory(func(ctx context.Context, e *session.Engine, args []string) error {
		s, err := find(ctx, e.Store(), args[0])
		if err != nil {
			return err
		}
		return work(ctx, e, s, args[1:])
	})
}

func (a *app) listCommand() *cobra.Command {
	var (
		asJSON bool
		limit  uint
	)
	cmd := &cobra.Command{
		Use: "list", Short: "List conversations, the latest first",
		Args: takes(0, 0), ValidArgsFunction: cobra.NoFileCompletions,
		RunE: a.withHistory(func(ctx context.Context, e *session.Engine, _ []string) error {
			sessions, err := e.Store().Sessions(ctx, int(limit))
			switch {
			case err != nil:
				return err
			case asJSON:
				return export.JSON(a.out, append([]store.Session{}, sessions...))
			case len(sessions) == 0:
				a.notice("there are no conversations yet")
			default:
				a.listSessions(sessions)
			}
			return nil
		}),
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print a JSON array")
	cmd.Flags().UintVarP(&limit, "limit", "n", 0, "list only the latest `N`")
	return cmd
}

func (a *app) listSessions(sessions []store.Session) {
	rows := [][]string{{"ID", "UPDATED", "MODEL", "TITLE"}}
	for _, s := range sessions {
		rows = append(rows, []string{s.ID, s.Updated.Local().Format(timeLayout), s.Settings.Model, export.Title(s)})
	}
	a.table(rows)
}

func (a *app) showCommand() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use: "show ID", Short: "Print a conversation",
		Long: "Prints the current branch of a conversation, with each attachment's retention.\nWith --json it prints every branch.",
		Args: takes(1, 1), ValidArgsFunction: a.completeFirstSession,
		RunE: a.withSession(func(ctx context.Context, e *session.Engine, s store.Session, _ []string) error {
			c, err := e.Open(ctx, s.ID)
			if err != nil {
				return err
			}
			if asJSON {
				return export.JSON(a.out, export.NewDocument(c.History()))
			}
			a.show(c.History())
			return nil
		}),
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print a JSON object")
	return cmd
}

func (a *app) show(h *session.History) {
	a.printf("%s (%s)\n", export.Title(h.Session), h.Session.ID)
	replies := a.markdownWriter()
	for _, entry := range export.Transcript(h) {
		a.printf("\n── %s · %s\n", entry.Speaker, entry.Time.Format(timeLayout))
		for _, b := range entry.Blocks {
			switch {
			case b.Kind == export.Attachment:
				a.printf("[%s · %s]\n", b.Title, b.Text)
			case b.Kind == export.Aside:
				a.printf("[%s]\n%s\n", b.Title, indent(b.Text, "  │ "))
			case entry.User:
				a.printf("%s\n", b.Text)
			default:
				_, _ = io.WriteString(replies, b.Text) // a.out keeps the error
				replies.Close()
			}
		}
		if entry.Problem != "" {
			a.printf("[%s]\n", entry.Problem)
		}
	}
	if others := len(h.Messages) - len(h.Branch); others > 0 {
		a.printf("\n(%s on other branches; --json shows them)\n", draw.Count(others, "more message"))
	}
}

func (a *app) renameCommand() *cobra.Command {
	return &cobra.Command{
		Use: "rename ID TITLE", Short: "Change a conversation's title",
		Args: takes(2, many), ValidArgsFunction: a.completeFirstSession,
		RunE: a.withSession(func(ctx context.Context, e *session.Engine, s store.Session, title []string) error {
			return e.Rename(ctx, s.ID, strings.Join(title, " "))
		}),
	}
}
