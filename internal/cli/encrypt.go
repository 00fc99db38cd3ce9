package cli

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"gander/internal/config"
	"gander/store"
)

func (a *app) encryptCommand() *cobra.Command {
	var typed bool
	cmd := &cobra.Command{
		Use:   "encrypt",
		Short: "Encrypt the history at rest",
		Long: `Encrypts the history: messages, titles, drafts, attachments and previews. Close
other ganders first. It is safe to interrupt, and needs room for a second copy
of the attachments.

The key is kept in the system keyring, or behind a passphrase if you give
--passphrase or set GANDER_PASSPHRASE. Without it the history cannot be read.`,
		Args: takes(0, 0), ValidArgsFunction: cobra.NoFileCompletions,
		RunE: a.run(func(ctx context.Context, _ []string) error { return a.encrypt(ctx, typed) }),
	}
	cmd.Flags().BoolVar(&typed, "passphrase", false, "ask for a passphrase, and leave the keyring alone")
	return cmd
}

func (a *app) encrypt(ctx context.Context, typed bool) error {
	dir, err := config.DataDir()
	if err != nil {
		return err
	}
	passphrase, key := os.Getenv(passphraseVariable), "Keep the passphrase safe: nothing else can unlock it"
	if passphrase == "" && typed {
		if passphrase, err = a.newPassphrase(ctx); err != nil {
			return err
		}
	}
	a.status("Encrypting…")
	err = store.Encrypt(ctx, dir, passphrase, nil)
	if passphrase == "" {
		key = "Its key is in the system keyring, so a backup of the folder alone cannot be read"
		if err != nil && ctx.Err() == nil && !errors.Is(err, store.ErrInUse) && !errors.Is(err, store.ErrEncrypted) {
			return fmt.Errorf("%w. `gander encrypt --passphrase` needs no keyring", err)
		}
	}
	if err == nil {
		a.printf("The history in %s is encrypted.\n%s.\n", dir, key)
	}
	return err
}

func (a *app) newPassphrase(ctx context.Context) (string, error) {
	if !interactive() {
		return "", fmt.Errorf("there is no terminal to ask for a passphrase on. Set %s", passphraseVariable)
	}
	passphrase, err := a.secret(ctx, "New passphrase: ")
	if err != nil {
		return "", err
	}
	if passphrase == "" {
		return "", errors.New("the passphrase is empty, so nothing was encrypted. Try again with a few words")
	}
	again, err := a.secret(ctx, "Once more: ")
	if err == nil && again != passphrase {
		err = errors.New("the passphrases differ, so nothing was encrypted. Try again")
	}
	return passphrase, err
}

func (a *app) decryptCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "decrypt",
		Short: "Turn encryption off",
		Long:  "Stores the history unencrypted again. Close other ganders first. It is safe to\ninterrupt.",
		Args:  takes(0, 0), ValidArgsFunction: cobra.NoFileCompletions,
		RunE: a.run(func(ctx context.Context, _ []string) error {
			dir, err := config.DataDir()
			if err == nil && hasHistory(dir) {
				err = store.Decrypt(ctx, dir, a.unlocking(ctx))
			}
			if err == nil {
				a.printf("The history in %s is now unencrypted.\n", dir)
			}
			return err
		}),
	}
}
