package attach

import (
	"bytes"
	"context"
	"io"

	"filippo.io/age"
)

// NewEncryptedStore returns a store that keeps age files in inner. Each holds
// its own Ref on a first line, so that one file cannot pass for another. Load
// fails with [ErrDamaged] for an altered file or another key.
//
// Keep key's recipient secret too: whoever knows it can write such files.
func NewEncryptedStore(inner Store, key *age.X25519Identity) Store {
	return encryptedStore{Store: inner, key: key}
}

type encryptedStore struct {
	Store
	key *age.X25519Identity
}

func (r Ref) line() []byte { return []byte(r.Session + "/" + r.ID + "/" + r.Variant + "\n") }

func (s encryptedStore) Save(ctx context.Context, ref Ref, data []byte) error {
	sealed := bytes.NewBuffer(make([]byte, 0, len(data)+len(data)/1024+1024))
	w, err := age.Encrypt(sealed, s.key.Recipient())
	if err != nil {
		return err
	}
	if _, err := io.Copy(w, io.MultiReader(bytes.NewReader(ref.line()), bytes.NewReader(data))); err != nil {
		return err
	}
	if err := w.Close(); err != nil {
		return err
	}
	return s.Store.Save(ctx, ref, sealed.Bytes())
}

func (s encryptedStore) Load(ctx context.Context, ref Ref) ([]byte, error) {
	sealed, err := s.Store.Load(ctx, ref)
	if err != nil {
		return nil, err
	}
	r, err := age.Decrypt(bytes.NewReader(sealed), s.key)
	if err != nil {
		return nil, ErrDamaged
	}
	plain, err := io.ReadAll(r)
	data, ok := bytes.CutPrefix(plain, ref.line())
	if err != nil || !ok {
		return nil, ErrDamaged
	}
	return data, nil
}
