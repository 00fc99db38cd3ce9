package store_test

import (
	"bytes"
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"image"
	"image/png"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"gander/attach"
	"gander/store"
)

const passphrase = "correct horse"

func withPassphrase(p string) store.Options {
	return store.Options{Passphrase: func() (string, error) { return p, nil }}
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func failure[T any](_ T, err error) error { return err }

func wantError(t testing.TB, err, want error) {
	t.Helper()
	if !errors.Is(err, want) {
		t.Fatalf("got error %v, want %v", err, want)
	}
}

func asJSON(v any) string { return string(must(json.Marshal(v))) }

func same[T any](t testing.TB, what string, got, want T) {
	t.Helper()
	if asJSON(got) != asJSON(want) {
		t.Fatalf("%s:\n got %s\nwant %s", what, asJSON(got), asJSON(want))
	}
}

func open(t testing.TB, dir string) *store.Store {
	t.Helper()
	s, err := store.Open(dir, withPassphrase(passphrase))
	check(t, err)
	t.Cleanup(func() { s.Close() })
	return s
}

func openMemory(t testing.TB) *store.Store {
	s := must(store.OpenMemory())
	t.Cleanup(func() { s.Close() })
	return s
}

func openEncrypted(t testing.TB, dir string) *store.Store {
	check(t, store.Encrypt(t.Context(), dir, passphrase, nil))
	return open(t, dir)
}

// everyKind runs a test on a plain, an encrypted and a private history.
func everyKind(t *testing.T, test func(*testing.T, *store.Store)) {
	t.Run("plain", func(t *testing.T) { test(t, open(t, t.TempDir())) })
	t.Run("encrypted", func(t *testing.T) { test(t, openEncrypted(t, t.TempDir())) })
	t.Run("private", func(t *testing.T) { test(t, openMemory(t)) })
}

// rawDB opens the database as another program would.
func rawDB(t testing.TB, dir string) *sql.DB {
	db := must(sql.Open("sqlite3", filepath.Join(dir, "gander.db")))
	t.Cleanup(func() { db.Close() })
	return db
}

func minute(n int) time.Time { return time.Date(2026, 1, 1, 0, n, 0, 0, time.UTC) }

func message(id, parent, text string, attachments ...int) store.Message {
	m := store.Message{ID: id, Parent: parent, Turn: id, Role: store.User, Status: store.Complete, Created: minute(0)}
	m.Parts = []store.Part{{Type: store.PartText, Text: text}}
	for _, n := range attachments {
		m.Parts = append(m.Parts, store.Part{Type: store.PartAttachment, Attachment: n})
	}
	return m
}

// picture returns a real PNG that ends with word, which stands for its pixels.
func picture(number int, word string) store.NewFile {
	var data bytes.Buffer
	must(0, png.Encode(&data, image.NewGray(image.Rect(0, 0, 3, 2))))
	data.WriteString(word + "pixels")
	f := must(attach.New(context.Background(), word+".png", data.Bytes(), ""))
	return store.NewFile{Data: f.Bytes(), Attachment: store.Attachment{
		Number: number, Name: f.Name(), Info: f.Info(), Created: minute(number),
		Choices: store.Choices{Retention: store.Keep, Description: word + "description"},
		Caption: word + "caption", CaptionBy: "echo/echo",
	}}
}

// sample is a conversation with some of everything. Its texts begin with word.
//
//	q1 (1) ─ a1 ─ q2 (1, 2) ─ a2     summary through a2, title from q1 and 1
//	          └── q3 (3, not stored)
func sample(id, word string) store.Change {
	never := picture(3, word+"never")
	never.Retention, never.Description = store.Never, "typed by the user"
	reply := func(id, parent string) store.Message {
		m := message(id, parent, word+id+" <b>é</b>")
		m.Role, m.Turn, m.Model, m.Usage = store.Assistant, parent, "echo/echo", store.Usage{Input: 3, Output: 4, Cost: 0.25}
		m.Parts = append(m.Parts,
			store.Part{Type: store.PartThinking, Text: word + id + "thought", Signature: "sig"},
			store.Part{Type: store.PartToolCall, CallID: "c", Tool: "look", Arguments: []byte(`{"at":[1,2]}`)},
			store.Part{Type: store.PartToolResult, CallID: "c", Parts: []store.Part{{Type: store.PartText, Text: word + id + "result"}}})
		return m
	}
	return store.Change{
		Session: id, Create: true,
		Update: func(s *store.Session) {
			s.Title, s.TitleFrom, s.TitleFromAttachment = word+"title", "q1", 1
			s.Head, s.Created, s.Updated = "a2", minute(0), minute(5)
		},
		Files: []store.NewFile{picture(1, word+"one"), picture(2, word+"two"), never},
		Messages: []store.Message{
			message("q1", "", word+"q1", 1), reply("a1", "q1"), message("q2", "a1", word+"q2", 1, 2), reply("a2", "q2"),
			message("q3", "a1", word+"q3", 3),
		},
		Summary: &store.Summary{Through: "a2", Text: word + "summary", Model: "echo/echo", Created: minute(6)},
	}
}

func draft(word string) store.Draft {
	f := picture(0, word+"draft")
	return store.Draft{Text: word + "drafttext", Files: []store.DraftFile{{Name: f.Name, Info: f.Info, Choices: f.Choices, Data: f.Data}}}
}

// content is a conversation with its bytes, and without its random names.
type content struct {
	store.Conversation
	Data [][]byte
}

func contentOf(t testing.TB, s *store.Store, id string) (c content) {
	t.Helper()
	c.Conversation = must(s.Load(t.Context(), id))
	c.Session.ID = ""
	for i, a := range c.Attachments {
		if a.Stored() {
			c.Data = append(c.Data, must(s.Bytes(t.Context(), a)))
		}
		c.Attachments[i].Ref = attach.Ref{}
	}
	return c
}

func everything(t testing.TB, s *store.Store) (all []content) {
	t.Helper()
	for _, session := range must(s.Sessions(t.Context(), 0)) {
		all = append(all, contentOf(t, s, session.ID))
	}
	return all
}

func sound(t testing.TB, s *store.Store) {
	t.Helper()
	if problems, err := s.Verify(t.Context()); err != nil || problems != nil {
		t.Fatalf("Verify: %q, %v", problems, err)
	}
}

// readFolder returns every file under dir. It reads them in a child process,
// because closing the database's file here would drop SQLite's locks on it.
func readFolder(t testing.TB, dir string) (files map[string][]byte) {
	t.Helper()
	out, err := child("read", dir).Output()
	check(t, err)
	check(t, json.Unmarshal(out, &files))
	return files
}

func printFolder(dir string) error {
	files := map[string][]byte{}
	err := fs.WalkDir(os.DirFS(dir), ".", func(path string, d fs.DirEntry, err error) error {
		if err == nil && !d.IsDir() {
			files[path], err = os.ReadFile(filepath.Join(dir, path))
		}
		return err
	})
	return errors.Join(err, json.NewEncoder(os.Stdout).Encode(files))
}

// onDisk returns those of words that any file under dir has in it or its name.
func onDisk(t testing.TB, dir string, words ...string) []string {
	t.Helper()
	files := readFolder(t, dir)
	return slices.DeleteFunc(slices.Clone(words), func(word string) bool {
		for path, data := range files {
			if strings.Contains(path, word) || bytes.Contains(data, []byte(word)) {
				return false
			}
		}
		return true
	})
}

func noTrace(t testing.TB, dir string, words ...string) {
	t.Helper()
	if found := onDisk(t, dir, words...); len(found) > 0 {
		t.Fatalf("still on disk: %q", found)
	}
}

// nothingLeftOver checks that there is no note, lock or file without a row.
func nothingLeftOver(t testing.TB, s *store.Store, dir string) {
	t.Helper()
	recorded, _, err := s.DiskUse(t.Context(), "")
	check(t, err)
	files := must(filepath.Glob(filepath.Join(dir, "attachments", "*", "*")))
	files = slices.DeleteFunc(files, func(path string) bool { return filepath.Ext(path) == ".preview" })
	others := append(must(filepath.Glob(filepath.Join(dir, "pending", "*"))), must(filepath.Glob(filepath.Join(dir, "locks", "*")))...)
	if len(files) != recorded || len(others) > 0 {
		t.Fatalf("%d files are recorded, and the folder holds %q and %q", recorded, files, others)
	}
}

func search(t testing.TB, s *store.Store, query string) (hits []store.Hit) {
	t.Helper()
	for hit, err := range s.Search(t.Context(), query, 0) {
		check(t, err)
		hits = append(hits, hit)
	}
	return hits
}

func export(t testing.TB, s *store.Store, id string) []byte {
	var archive bytes.Buffer
	check(t, failure(s.Export(t.Context(), id, &archive)))
	return archive.Bytes()
}

func importBytes(s *store.Store, archive []byte) (store.Session, error) {
	return s.Import(context.Background(), bytes.NewReader(archive), int64(len(archive)))
}
