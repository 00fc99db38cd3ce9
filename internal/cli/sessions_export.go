package cli

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"

	"github.com/spf13/cobra"

	"gander/internal/export"
	"gander/session"
	"gander/store"
)

func (a *app) exportCommand() *cobra.Command {
	var (
		path  string
		force bool
	)
	cmd := &cobra.Command{
		Use: "export ID -o FILE", Short: "Write a conversation to a file",
		Long: `Writes a conversation in the format that the file's extension names:

    .md    the current branch, with its images in a folder beside it
    .html  the current branch, as one page that loads nothing
    .json  every branch, without the files
    .zip   every branch and every original file, for import

Images in .md and .html have no metadata. A .zip holds the originals, GPS
positions included. No export is encrypted.`,
		Example: "  gander sessions export 7k2 -o heron.html",
		Args: func(cmd *cobra.Command, args []string) error {
			if path == "" {
				return errors.New("export needs a file to write. Add one, as in -o chat.html")
			}
			return takes(1, 1)(cmd, args)
		},
		ValidArgsFunction: a.completeFirstSession,
		RunE: a.withSession(func(ctx context.Context, e *session.Engine, s store.Session, _ []string) error {
			warning, err := export.ToFile(ctx, e, s.ID, path, force)
			if warning != "" {
				a.notice("%s", warning)
			}
			if errors.Is(err, fs.ErrExist) && !force {
				return fmt.Errorf("%w. Choose another name, or add --force to replace it", err)
			}
			return err
		}),
	}
	cmd.Flags().StringVarP(&path, "output", "o", "", "the `FILE` to write")
	cmd.Flags().BoolVarP(&force, "force", "f", false, "replace the file if it exists")
	return cmd
}

func (a *app) importCommand() *cobra.Command {
	return &cobra.Command{
		Use: "import FILE", Short: "Add a conversation from a .zip export",
		Long: `Adds the conversation in a .zip export, and prints its id. It never replaces a
conversation, and refuses a damaged archive whole.`,
		Args: takes(1, 1),
		RunE: a.run(func(ctx context.Context, args []string) error { return a.importArchive(ctx, localPath(args[0])) }),
	}
}

func (a *app) importArchive(ctx context.Context, path string) error {
	stat, err := os.Stat(path)
	if err != nil || !stat.Mode().IsRegular() {
		return fmt.Errorf("%s is not a file. Give the path of a .zip that `gander sessions export` wrote", path)
	}
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	db, err := a.openHistory(ctx, true)
	if err != nil {
		return err
	}
	s, err := db.Import(ctx, file, stat.Size())
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	a.notice("imported “%s”", export.Title(s))
	a.printf("%s\n", s.ID)
	return nil
}
