package store

import (
	"bytes"
	"context"
	"crypto/aes"
	"crypto/cipher"
	"crypto/hkdf"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"

	"filippo.io/age"
	"github.com/zalando/go-keyring"

	"gander/attach"
)

const keyringService = "gander"

// scryptCost is the base-two logarithm of the work to try one passphrase. It
// is age's default, which takes 256 MB and about a second. Tests lower it.
var scryptCost = 18

// lockedKey is a history's age identity, itself encrypted with age. It lives
// in the database, so it changes in one transaction with what it protects.
type lockedKey struct {
	file []byte
	// account names the keyring entry that opens file. Without one, a
	// passphrase does.
	account string
}

// lockKey protects key with a passphrase, or with a new keyring entry.
func lockKey(key *age.X25519Identity, passphrase string) (k lockedKey, err error) {
	var to age.Recipient
	if passphrase == "" {
		k.account = "history-" + NewID()
		to, err = newKeyringEntry(k.account)
	} else {
		var r *age.ScryptRecipient
		if r, err = age.NewScryptRecipient(passphrase); err == nil {
			r.SetWorkFactor(scryptCost)
		}
		to = r
	}
	if err != nil {
		return k, err
	}
	var file bytes.Buffer
	w, err := age.Encrypt(&file, to)
	if err != nil {
		return k, err
	}
	_, err = io.WriteString(w, key.String())
	err = errors.Join(err, w.Close())
	k.file = file.Bytes()
	return k, err
}

func newKeyringEntry(account string) (age.Recipient, error) {
	secret, err := age.GenerateX25519Identity()
	if err != nil {
		return nil, err
	}
	if err := keyring.Set(keyringService, account, secret.String()); err != nil {
		return nil, fmt.Errorf("cannot use the system keyring: %w. Use a passphrase instead", err)
	}
	return secret.Recipient(), nil
}

// discard removes a keyring entry that no longer protects anything. One that
// stays behind is harmless.
func (k lockedKey) discard() {
	if k.account != "" {
		_ = keyring.Delete(keyringService, k.account)
	}
}

func (k lockedKey) opener(passphrase func() (string, error)) (age.Identity, error) {
	if k.account != "" {
		secret, err := keyring.Get(keyringService, k.account)
		if err != nil {
			return nil, fmt.Errorf("%w, and the system keyring did not give its key: %w. Unlock the keyring and try again", ErrLocked, err)
		}
		id, err := age.ParseX25519Identity(secret)
		if err != nil {
			return nil, k.wrong()
		}
		return id, nil
	}
	var phrase string
	if passphrase != nil {
		var err error
		if phrase, err = passphrase(); err != nil {
			return nil, fmt.Errorf("%w: %w", ErrLocked, err)
		}
	}
	if phrase == "" {
		return nil, fmt.Errorf("%w. Give its passphrase", ErrLocked)
	}
	return age.NewScryptIdentity(phrase)
}

func (k lockedKey) wrong() error {
	if k.account != "" {
		return fmt.Errorf("%w. Restore the keyring entry %q of %s", ErrWrongKey, k.account, keyringService)
	}
	return fmt.Errorf("%w. Check the passphrase and try again", ErrWrongKey)
}

func (k lockedKey) open(passphrase func() (string, error)) (*age.X25519Identity, error) {
	opener, err := k.opener(passphrase)
	if err != nil {
		return nil, err
	}
	r, err := age.Decrypt(bytes.NewReader(k.file), opener)
	if errors.As(err, new(*age.NoIdentityMatchError)) {
		return nil, k.wrong()
	}
	var text []byte
	if err == nil {
		text, err = io.ReadAll(r)
	}
	if err != nil {
		return nil, damaged(fmt.Errorf("cannot read its key: %w", err))
	}
	return age.ParseX25519Identity(string(text))
}

// lockedKey returns a key with no file if the history is not encrypted.
func (s *Store) lockedKey(ctx context.Context) (k lockedKey, err error) {
	err = s.connected(ctx, func(t *tx) { t.row("SELECT key, keyring FROM encryption").scan(&k.file, &k.account) })
	return k, err
}

// unlock makes an encrypted history readable, and leaves any other alone.
func (s *Store) unlock(passphrase func() (string, error)) error {
	locked, err := s.lockedKey(context.Background())
	if err != nil || locked.file == nil {
		return err
	}
	key, err := locked.open(passphrase)
	if err != nil {
		return err
	}
	return s.useKey(key)
}

// useKey encrypts files with age, and documents with AES-GCM under a derived
// key, since age's key exchange for each would make a search take minutes.
func (s *Store) useKey(key *age.X25519Identity) error {
	secret, err := hkdf.Key(sha256.New, []byte(key.String()), nil, "gander documents", 32)
	if err != nil {
		return err
	}
	block, err := aes.NewCipher(secret)
	if err != nil {
		return err
	}
	s.files, s.index = attach.NewEncryptedStore(s.rawFiles, key), noIndex{}
	s.codec.aead, err = cipher.NewGCMWithRandomNonce(block)
	return err
}
