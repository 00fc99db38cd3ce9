package storetest_test

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"testing"

	"filippo.io/age"

	"gander/attach"
	"gander/attach/storetest"
)

func newKey(t *testing.T) *age.X25519Identity {
	key, err := age.GenerateX25519Identity()
	if err != nil {
		t.Fatal(err)
	}
	return key
}

func TestFileStore(t *testing.T) {
	storetest.Run(t, func(t *testing.T) attach.Store { return attach.NewFileStore(filepath.Join(t.TempDir(), "a", "b")) })
}

func TestMemoryStore(t *testing.T) {
	storetest.Run(t, func(*testing.T) attach.Store { return attach.NewMemoryStore() })
}

func TestEncryptedStore(t *testing.T) {
	storetest.Run(t, func(t *testing.T) attach.Store {
		return attach.NewEncryptedStore(attach.NewFileStore(t.TempDir()), newKey(t))
	})
}

func TestFileStoreStaysInItsFolder(t *testing.T) {
	parent := t.TempDir()
	outside := filepath.Join(parent, "outside")
	if err := os.WriteFile(outside, nil, 0o600); err != nil {
		t.Fatal(err)
	}
	s := attach.NewFileStore(filepath.Join(parent, "store"))
	for _, name := range []string{"", ".", "..", "../outside", `a\b`, "A", "a.b"} {
		for _, r := range []attach.Ref{{Session: name, ID: "outside"}, {Session: "s", ID: name}} {
			_, err := s.Load(t.Context(), r)
			if err == nil || s.Save(t.Context(), r, nil) == nil || s.Delete(t.Context(), r) == nil || s.Path(r) != "" {
				t.Errorf("%q was accepted", r)
			}
		}
		if s.DeleteForSession(t.Context(), name) == nil {
			t.Errorf("session %q was accepted", name)
		}
	}
	if entries, _ := os.ReadDir(parent); len(entries) != 1 {
		t.Errorf("the parent folder now holds %v", entries)
	}
}

func TestEncryptedStoreNoticesTampering(t *testing.T) {
	ctx, inner := t.Context(), attach.NewMemoryStore()
	s := attach.NewEncryptedStore(inner, newKey(t))
	a, b := attach.Ref{Session: "s", ID: "a"}, attach.Ref{Session: "s", ID: "b"}
	if err := s.Save(ctx, a, []byte("private pixels")); err != nil {
		t.Fatal(err)
	}
	sealed, _ := inner.Load(ctx, a)
	if bytes.Contains(sealed, []byte("pixels")) {
		t.Error("the bytes are stored in the clear")
	}
	refused := func(what string, s attach.Store, r attach.Ref, stored []byte) {
		err := inner.Save(ctx, r, stored)
		if err == nil {
			_, err = s.Load(ctx, r)
		}
		if !errors.Is(err, attach.ErrDamaged) {
			t.Errorf("%s: %v; want ErrDamaged", what, err)
		}
	}
	refused("another file's bytes", s, b, sealed)
	refused("another key", attach.NewEncryptedStore(inner, newKey(t)), a, sealed)
	for i := range sealed {
		refused("cut off", s, a, sealed[:i])
		flipped := bytes.Clone(sealed)
		flipped[i] ^= 1
		refused("a flipped bit", s, a, flipped)
	}
}
