package cli

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"gander/internal/export"
	"gander/internal/plain"
	"gander/session"
	"gander/store"
)

// A found is a conversation with what a search matched in it.
type found struct {
	ID      string    `json:"id"`
	Title   string    `json:"title"`
	Updated time.Time `json:"updated"`
	Matches []match   `json:"matches"`
}

type match struct {
	Message string `json:"message,omitempty"` // empty for the title
	Snippet string `json:"snippet"`
}

func (a *app) searchCommand() *cobra.Command {
	var (
		asJSON bool
		limit  uint
	)
	cmd := &cobra.Command{
		Use: "search WORDS", Short: "Find conversations by their words",
		Long: `Finds conversations by their messages, titles, file names and image
descriptions. Each word may be the start of one; letter case and accents do not
matter.`,
		Example: "  gander sessions search heron nest",
		Args:    takes(1, many), ValidArgsFunction: cobra.NoFileCompletions,
		RunE: a.withHistory(func(ctx context.Context, e *session.Engine, words []string) error {
			results, err := a.search(ctx, e.Store(), strings.Join(words, " "), int(limit))
			if err != nil {
				return err
			}
			if asJSON {
				return export.JSON(a.out, results)
			}
			a.listFound(results)
			return nil
		}),
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print a JSON array")
	cmd.Flags().UintVarP(&limit, "limit", "n", 100, "stop after `N` conversations, the latest first; 0 for all")
	return cmd
}

func (a *app) search(ctx context.Context, db *store.Store, query string, limit int) ([]*found, error) {
	results, byID := []*found{}, map[string]*found{}
	for hit, err := range db.Search(ctx, query, 0) {
		if err != nil {
			return nil, err
		}
		s := hit.Session
		if byID[s.ID] == nil {
			if limit > 0 && len(results) == limit {
				a.notice("more conversations match than these %d. Add words, or --limit 0 for all", limit)
				break
			}
			byID[s.ID] = &found{ID: s.ID, Title: s.Title, Updated: s.Updated}
			results = append(results, byID[s.ID])
		}
		byID[s.ID].Matches = append(byID[s.ID].Matches, match{hit.Message, hit.Snippet})
	}
	return results, nil
}

func (a *app) listFound(results []*found) {
	const shown = 3
	if len(results) == 0 {
		a.notice("nothing matches")
	}
	for _, r := range results {
		a.printf("%s  %s  %s\n", r.ID, r.Updated.Local().Format(timeLayout), plain.Line(r.Title))
		matches := slices.DeleteFunc(r.Matches, func(m match) bool { return m.Message == "" || m.Snippet == r.Title })
		for _, m := range matches[:min(len(matches), shown)] {
			a.printf("    %s\n", plain.Line(m.Snippet))
		}
		if len(matches) > shown {
			a.printf("    and %d more\n", len(matches)-shown)
		}
	}
}
