package cli

import (
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"gander/internal/config"
	"gander/internal/export"
	"gander/internal/plain"
	"gander/store"
)

// Completion never prompts and never complains: what fails offers nothing.

func completeFlag(cmd *cobra.Command, name string, complete cobra.CompletionFunc) {
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc(name, complete))
}

func (a *app) completeSessions(cmd *cobra.Command, _ []string, typed string) ([]string, cobra.ShellCompDirective) {
	const directive, most = cobra.ShellCompDirectiveNoFileComp | cobra.ShellCompDirectiveKeepOrder, 200
	dir, err := config.DataDir()
	if err != nil || !hasHistory(dir) {
		return nil, directive
	}
	db, err := store.Open(dir, store.Options{})
	if err != nil {
		return nil, directive
	}
	defer db.Close()
	sessions, _ := db.Sessions(cmd.Context(), 0)
	var ids []string
	for _, s := range sessions {
		if strings.HasPrefix(s.ID, typed) && len(ids) < most {
			ids = append(ids, cobra.CompletionWithDesc(s.ID, export.Title(s)))
		}
	}
	return ids, directive
}

func (a *app) completeFirstSession(cmd *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
	if len(args) > 0 {
		return nil, cobra.ShellCompDirectiveNoFileComp
	}
	return a.completeSessions(cmd, args, typed)
}

func (a *app) completePersonas(*cobra.Command, []string, string) ([]string, cobra.ShellCompDirective) {
	if a.configure() != nil {
		return nil, cobra.ShellCompDirectiveNoFileComp
	}
	return slices.Sorted(maps.Keys(a.config.Personas)), cobra.ShellCompDirectiveNoFileComp
}

// completeModels offers providers first, and asks only the one that has been
// typed for its models.
func (a *app) completeModels(cmd *cobra.Command, _ []string, typed string) ([]string, cobra.ShellCompDirective) {
	if a.configure() != nil {
		return nil, cobra.ShellCompDirectiveNoFileComp
	}
	var words []string
	provider, _, chosen := strings.Cut(typed, "/")
	if !chosen {
		for _, name := range a.registry.Names() {
			words = append(words, name+"/")
		}
		return words, cobra.ShellCompDirectiveNoFileComp | cobra.ShellCompDirectiveNoSpace
	}
	ctx, cancel := context.WithTimeout(cmd.Context(), 3*time.Second)
	defer cancel()
	models, _ := a.registry.Models(ctx, provider)
	for _, m := range models {
		words = append(words, plain.Line(m.ID()))
	}
	return words, cobra.ShellCompDirectiveNoFileComp
}
