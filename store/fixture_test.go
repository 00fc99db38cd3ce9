package store_test

import (
	"encoding/json"
	"errors"
	"flag"
	"os"
	"path/filepath"
	"testing"

	"gander/store"
)

var update = flag.Bool("update", false, "write the fixtures of the current format in testdata")

// currentFixtures changes with the schema or the archive format. Earlier
// folders stay as they are.
const currentFixtures = "testdata/v1"

func writeFixtures(t *testing.T) {
	ctx, plain, encrypted := t.Context(), currentFixtures+"/plain", currentFixtures+"/encrypted"
	check(t, os.RemoveAll(currentFixtures))
	s := open(t, plain)
	must(s.Commit(ctx, sample(sampleID, "w")))
	check(t, errors.Join(
		s.SaveDraft(ctx, sampleID, draft("w")),
		os.WriteFile(currentFixtures+"/archive.zip", export(t, s, sampleID), 0o600),
		os.WriteFile(currentFixtures+"/content.json", []byte(asJSON(contentOf(t, s, sampleID))), 0o600),
		s.Close(),
		os.CopyFS(encrypted, os.DirFS(plain)),
		store.Encrypt(ctx, encrypted, passphrase, nil),
		os.Remove(plain+"/gander.lock"), os.Remove(encrypted+"/gander.lock")))
}

func TestEveryReleasedFormatOpensWhole(t *testing.T) {
	if *update {
		writeFixtures(t)
	}
	versions := must(filepath.Glob("testdata/v*"))
	same(t, "there are fixtures", len(versions) > 0, true)
	for _, version := range versions {
		var want content
		check(t, json.Unmarshal(must(os.ReadFile(version+"/content.json")), &want))
		whole := func(s *store.Store) {
			same(t, version, contentOf(t, s, sampleID), want)
			same(t, "hits", len(search(t, s, "wonecap")), 1)
			sound(t, s)
		}
		for _, kind := range []string{"plain", "encrypted"} {
			dir := t.TempDir()
			check(t, os.CopyFS(dir, os.DirFS(filepath.Join(version, kind))))
			s := open(t, dir)
			whole(s)
			same(t, "encrypted", s.Encrypted(), kind == "encrypted")
			same(t, "draft", must(s.TakeDraft(t.Context(), sampleID)).Text, "wdrafttext")
		}
		s := openMemory(t)
		must(importBytes(s, must(os.ReadFile(version+"/archive.zip"))))
		whole(s)
	}
}
