package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/spf13/cobra"

	"gander/internal/export"
	"gander/session"
	"gander/store"
	"gander/ui/draw"
)

func (a *app) deleteCommand() *cobra.Command {
	var yes bool
	cmd := &cobra.Command{
		Use: "delete ID...", Short: "Erase conversations and their files",
		Long: "Erases conversations, with their attachments and drafts. On a terminal it asks\nfirst.",
		Args: takes(1, many), ValidArgsFunction: a.completeSessions,
		RunE: a.withHistory(func(ctx context.Context, e *session.Engine, ids []string) error {
			var doomed []store.Session
			for _, id := range ids {
				s, err := find(ctx, e.Store(), id)
				if err != nil {
					return err
				}
				if !slices.ContainsFunc(doomed, func(other store.Session) bool { return other.ID == s.ID }) {
					doomed = append(doomed, s)
				}
			}
			return a.erase(ctx, e.Store(), doomed, yes)
		}),
	}
	cmd.Flags().BoolVarP(&yes, "yes", "y", false, "do not ask first")
	return cmd
}

func (a *app) erase(ctx context.Context, db *store.Store, doomed []store.Session, agreed bool) error {
	what := draw.Count(len(doomed), "conversation")
	if len(doomed) == 1 {
		what = "“" + export.Title(doomed[0]) + "”"
	}
	if !agreed && isTerminal(os.Stdin) && interactive() && !a.confirm(ctx, "Delete "+what+", with any attachments? This cannot be undone.") {
		return cmp.Or(ctx.Err(), errors.New("nothing was deleted"))
	}
	ids := make([]string, len(doomed))
	for i, s := range doomed {
		ids[i] = s.ID
	}
	if err := db.Delete(ctx, ids...); err != nil {
		return err
	}
	a.notice("deleted %s", draw.Count(len(doomed), "conversation"))
	return nil
}

func (a *app) pruneCommand() *cobra.Command {
	var (
		olderThan   age
		dryRun, yes bool
	)
	cmd := &cobra.Command{
		Use: "prune --older-than AGE", Short: "Erase conversations that have not been used for a time",
		Long: `Lists and erases the conversations whose last message is older than AGE: a
number followed by s, min, h, d, w, mo (30 days) or y (365 days). On a terminal
it asks first.`,
		Example: "  gander sessions prune --older-than 90d --dry-run",
		Args: func(cmd *cobra.Command, args []string) error {
			if !cmd.Flags().Changed("older-than") {
				return errors.New("prune needs an age. Add one, as in --older-than 90d")
			}
			return takes(0, 0)(cmd, args)
		},
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: a.withHistory(func(ctx context.Context, e *session.Engine, _ []string) error {
			sessions, err := e.Store().Sessions(ctx, 0)
			if err != nil {
				return err
			}
			old := slices.DeleteFunc(sessions, func(s store.Session) bool { return time.Since(s.Updated).Seconds() < olderThan.seconds })
			if len(old) == 0 {
				a.notice("no conversation is older than %s", olderThan.text)
				return nil
			}
			a.listSessions(old)
			if dryRun {
				a.notice("this would delete %s", draw.Count(len(old), "conversation"))
				return nil
			}
			return a.erase(ctx, e.Store(), old, yes)
		}),
	}
	cmd.Flags().Var(&olderThan, "older-than", "how long a conversation must have been idle, as in 90d")
	cmd.Flags().BoolVar(&dryRun, "dry-run", false, "list them, and delete nothing")
	cmd.Flags().BoolVarP(&yes, "yes", "y", false, "do not ask first")
	return cmd
}

// An age is a flag's length of time.
type age struct {
	text    string
	seconds float64
}

func (g *age) String() string { return g.text }
func (g *age) Type() string   { return "AGE" }

// Set refuses a bare number, and "m": minutes taken for months would erase
// nearly everything.
func (g *age) Set(text string) error {
	const day = 24 * 3600
	units := map[string]float64{
		"s": 1, "second": 1, "min": 60, "minute": 60, "h": 3600, "hour": 3600, "d": day, "day": day,
		"w": 7 * day, "week": 7 * day, "mo": 30 * day, "month": 30 * day, "y": 365 * day, "year": 365 * day,
	}
	digits := strings.TrimRightFunc(text, unicode.IsLetter)
	name := strings.ToLower(text[len(digits):])
	unit := cmp.Or(units[name], units[strings.TrimSuffix(name, "s")])
	n, err := strconv.ParseUint(strings.TrimSpace(digits), 10, 32)
	if err != nil || unit == 0 {
		return fmt.Errorf("%q is not an age. Write a whole number and s, min, h, d, w, mo or y, as in 90d", text)
	}
	g.text, g.seconds = text, float64(n)*unit
	return nil
}
