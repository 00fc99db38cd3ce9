package store_test

import (
	"errors"
	"os"
	"path/filepath"
	"testing"

	"github.com/zalando/go-keyring"

	"gander/attach"
	"gander/internal/storetest"
	"gander/store"
)

// closedSample leaves a plain history with a preview and drafts in a folder.
func closedSample(t *testing.T, word string) (dir string, all []content) {
	ctx, dir := t.Context(), t.TempDir()
	s := open(t, dir)
	ref := must(s.Commit(ctx, sample("s", word))).Attachments[0].Ref
	ref.Variant = "preview"
	check(t, s.Files().Save(ctx, ref, []byte(word+"preview")))
	check(t, errors.Join(s.SaveDraft(ctx, "", draft(word)), s.SaveDraft(ctx, "s", draft(word))))
	all = everything(t, s)
	check(t, s.Close())
	return dir, all
}

func TestEncryptAndDecrypt(t *testing.T) {
	for _, phrase := range []string{passphrase, ""} {
		ctx := t.Context()
		dir, want := closedSample(t, "private")
		check(t, store.Encrypt(ctx, dir, phrase, nil))
		noTrace(t, dir, "private", "AGE-SECRET-KEY", want[0].Attachments[0].SHA256)
		wantError(t, store.Encrypt(ctx, dir, "another", nil), store.ErrEncrypted)

		asked := false
		options := store.Options{Passphrase: func() (string, error) { asked = true; return phrase, nil }}
		s := must(store.Open(dir, options))
		same(t, "encrypted, and asked", []bool{s.Encrypted(), asked}, []bool{true, phrase != ""})
		same(t, "history", everything(t, s), want)
		same(t, "draft", must(s.TakeDraft(ctx, "")).Files[0].Data, draft("private").Files[0].Data)
		ref := must(s.Commit(ctx, sample("t", "privatelater"))).Attachments[0].Ref
		ref.Variant = "preview"
		check(t, s.Files().Save(ctx, ref, []byte("privatepreview")))
		noTrace(t, dir, "private")
		var indexed int
		db := rawDB(t, dir)
		check(t, errors.Join(db.QueryRow("SELECT count(*) FROM search_segdir").Scan(&indexed), db.Close()))
		same(t, "segments of the index", indexed, 0)
		want, hits := everything(t, s), search(t, s, "private")
		check(t, s.Close())

		for range 2 {
			check(t, store.Decrypt(ctx, dir, options))
		}
		s = must(store.Open(dir, store.Options{}))
		same(t, "history", everything(t, s), want)
		same(t, "hits", search(t, s, "private"), hits)
		same(t, "draft", must(s.TakeDraft(ctx, "s")).Files[0].Data, draft("private").Files[0].Data)
		sound(t, s)
		nothingLeftOver(t, s, dir)
		check(t, s.Close())
	}
}

func TestAWrongKeyChangesNothing(t *testing.T) {
	dir, _ := closedSample(t, "w")
	check(t, store.Encrypt(t.Context(), dir, passphrase, nil))
	before := readFolder(t, dir)
	wantError(t, failure(store.Open(dir, store.Options{})), store.ErrLocked)
	wantError(t, failure(store.Open(dir, withPassphrase(""))), store.ErrLocked)
	wantError(t, failure(store.Open(dir, withPassphrase("wrong"))), store.ErrWrongKey)
	wantError(t, store.Decrypt(t.Context(), dir, withPassphrase("wrong")), store.ErrWrongKey)
	same(t, "folder", readFolder(t, dir), before)
}

func TestAKeyringThatFails(t *testing.T) {
	defer keyring.MockInit()
	dir, _ := closedSample(t, "w")
	before, broken := readFolder(t, dir), errors.New("no keyring")
	keyring.MockInitWithError(broken)
	wantError(t, store.Encrypt(t.Context(), dir, "", nil), broken)
	same(t, "folder", readFolder(t, dir), before)

	keyring.MockInit()
	check(t, store.Encrypt(t.Context(), dir, "", nil))
	keyring.MockInit() // an empty one
	wantError(t, failure(store.Open(dir, store.Options{})), store.ErrLocked)
}

func TestTamperingIsNoticedAndChangesNothing(t *testing.T) {
	const slotOf = "(SELECT slot FROM documents WHERE key = ?)"
	for name, tamper := range map[string]func(dir string){
		"a document overwritten by another": func(dir string) {
			db := rawDB(t, dir)
			must(db.Exec("UPDATE slots SET body = (SELECT body FROM slots WHERE id = "+slotOf+") WHERE id = "+slotOf, "q1", "q3"))
			check(t, db.Close())
		},
		"a file cut short": func(dir string) {
			check(t, os.Truncate(must(filepath.Glob(dir + "/attachments/s/*"))[0], 220))
		},
	} {
		t.Log(name)
		dir, _ := closedSample(t, "private")
		check(t, store.Encrypt(t.Context(), dir, passphrase, nil))
		tamper(dir)
		before := readFolder(t, dir)
		if err := store.Decrypt(t.Context(), dir, withPassphrase(passphrase)); !errors.Is(err, store.ErrDamaged) {
			wantError(t, err, attach.ErrDamaged)
		}
		same(t, "folder", readFolder(t, dir), before)
		s := open(t, dir)
		same(t, "problems", len(must(s.Verify(t.Context()))), 1)
		check(t, s.Delete(t.Context(), "s"))
		sound(t, s)
	}
}

func TestConversionRefusesWhileAnotherProcessRuns(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	p := start(t, "hold", dir)
	wantError(t, store.Encrypt(t.Context(), dir, passphrase, nil), store.ErrInUse)
	p.kill()
	check(t, store.Encrypt(t.Context(), dir, passphrase, nil))
	check(t, store.Decrypt(t.Context(), dir, store.Options{Passphrase: func() (string, error) {
		wantError(t, failure(store.Open(dir, withPassphrase(passphrase))), store.ErrInUse)
		return passphrase, nil
	}}))
}

func TestEncryptingWithOnesOwnStore(t *testing.T) {
	ctx, dir, options := t.Context(), t.TempDir(), withPassphrase(passphrase)
	options.Files = attach.NewMemoryStore()
	s := must(store.Open(dir, options))
	must(s.Commit(ctx, sample("s", "w")))
	check(t, s.Close())
	wantError(t, store.Encrypt(ctx, dir, passphrase, nil), os.ErrNotExist)
	check(t, store.Encrypt(ctx, dir, passphrase, options.Files))
	s = must(store.Open(dir, options))
	defer s.Close()
	sound(t, s)
}

func TestDecryptingDealsTheIndexIntoShards(t *testing.T) {
	ctx, dir := t.Context(), t.TempDir()
	s := openEncrypted(t, dir)
	must(storetest.Fill(ctx, s, storetest.Size{Conversations: 10, Messages: 2500, Images: 2}))
	want := search(t, s, storetest.Word(300))
	check(t, s.Close())
	check(t, store.Decrypt(ctx, dir, withPassphrase(passphrase)))
	same(t, "hits", search(t, open(t, dir), storetest.Word(300)), want)
	var shards int
	check(t, rawDB(t, dir).QueryRow("SELECT count(*) FROM shards WHERE entries > 0").Scan(&shards))
	same(t, "shards, and some hits", []any{shards, len(want) > 10}, []any{3, true})
}
