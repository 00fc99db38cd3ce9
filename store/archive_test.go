package store_test

import (
	"archive/zip"
	"bytes"
	"encoding/json"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"gander/attach"
	"gander/store"
)

const (
	sampleID     = "sampe00001"
	manifestName = "conversation.json"
)

type entries map[string][]byte

func sampleEntries(t testing.TB) entries {
	s := openMemory(t)
	must(s.Commit(t.Context(), sample(sampleID, "w")))
	archive := export(t, s, sampleID)
	r, e := must(zip.NewReader(bytes.NewReader(archive), int64(len(archive)))), entries{}
	for _, f := range r.File {
		e[f.Name] = must(fs.ReadFile(r, f.Name))
	}
	return e
}

func (e entries) with(name string, data []byte) entries {
	e = maps.Clone(e)
	if e[name] = data; data == nil {
		delete(e, name)
	}
	return e
}

func (e entries) edited(edit func(*store.Conversation)) entries {
	var m struct {
		Format int `json:"format"`
		store.Conversation
	}
	must(0, json.Unmarshal(e[manifestName], &m))
	edit(&m.Conversation)
	return e.with(manifestName, []byte(asJSON(m)))
}

func (e entries) zip(method uint16) []byte {
	var archive bytes.Buffer
	w := zip.NewWriter(&archive)
	for _, name := range slices.Sorted(maps.Keys(e)) {
		must(must(w.CreateHeader(&zip.FileHeader{Name: name, Method: method})).Write(e[name]))
	}
	must(0, w.Close())
	return archive.Bytes()
}

func TestExportAndImport(t *testing.T) {
	everyKind(t, func(t *testing.T, s *store.Store) {
		ctx := t.Context()
		must(s.Commit(ctx, sample(sampleID, "w")))
		check(t, s.EraseAttachment(ctx, sampleID, 2))
		want, archive := contentOf(t, s, sampleID), export(t, s, sampleID)

		clash := must(importBytes(s, archive))
		same(t, "the id was reused", clash.ID == sampleID, false)
		same(t, "beside the original", everything(t, s), []content{want, want})

		check(t, s.Delete(ctx, sampleID, clash.ID))
		same(t, "id", must(importBytes(s, archive)).ID, sampleID)
		same(t, "exported again", export(t, s, sampleID), archive)
		same(t, "hits", len(search(t, s, "wonecaption")), 1)
		sound(t, s)
	})
}

func TestAnArchiveHasAllButItsLostFiles(t *testing.T) {
	for _, spoil := range []func(*store.Store, attach.Ref) error{
		func(s *store.Store, ref attach.Ref) error { return s.Files().Delete(t.Context(), ref) },
		func(s *store.Store, ref attach.Ref) error { return s.Files().Save(t.Context(), ref, []byte("rot")) },
	} {
		ctx, s, other, change := t.Context(), openMemory(t), openMemory(t), sample(sampleID, "w")
		saved := must(s.Commit(ctx, change))
		check(t, spoil(s, saved.Attachments[0].Ref))
		var archive bytes.Buffer
		same(t, "left out", must(s.Export(ctx, sampleID, &archive)), saved.Attachments[:1])

		c := must(other.Load(ctx, must(importBytes(other, archive.Bytes())).ID))
		same(t, "title", c.Session.Title, saved.Session.Title)
		same(t, "messages", c.Messages, change.Messages)
		same(t, "the lost one", c.Attachments[0].Choices, store.Choices{Retention: store.Never, Description: saved.Attachments[0].Description})
		same(t, "the next one", must(other.Bytes(ctx, c.Attachments[1])), change.Files[1].Data)
		sound(t, other)
	}
}

func TestABadArchiveIsRefusedWhole(t *testing.T) {
	dir, good := t.TempDir(), sampleEntries(t)
	s := open(t, dir)
	crowd := maps.Clone(good)
	for i := range 20_001 {
		crowd[fmt.Sprint(i)] = nil
	}
	refused := func(want string, archive []byte) {
		t.Helper()
		if _, err := importBytes(s, archive); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	refused("not a valid zip", nil)
	refused("not a valid zip", good.zip(zip.Store)[:900])
	refused("checksum", bytes.Replace(good.zip(zip.Store), []byte("wtwopixels"), []byte("wtwopixelz"), 1))
	refused("twice", bytes.ReplaceAll(good.zip(zip.Store), []byte("attachments/2"), []byte("attachments/1")))
	refused("too many files", crowd.zip(zip.Store))
	for want, e := range map[string]entries{
		"json: it is missing":      good.with(manifestName, nil),
		"2: it is missing":         good.with("attachments/2", nil),
		"does not match its hash":  good.with("attachments/2", []byte("other")),
		"far more than its own":    good.with("attachments/2", make([]byte, 70_000_000)),
		"more than 1000000 values": good.with(manifestName, []byte(`{"messages":[`+strings.Repeat("{},", 600_000)+"{}]}")),
		"not gander's":             good.with(manifestName, []byte(`{}`)),
		"Update gander":            good.with(manifestName, []byte(`{"format":2,"messages":7}`)),
		"after its parent":         good.edited(func(c *store.Conversation) { c.Messages[0].Parent = "a2" }),
		"repeated or empty":        good.edited(func(c *store.Conversation) { c.Messages[4].ID = "q1" }),
		"attachment 1, which":      good.edited(func(c *store.Conversation) { c.Attachments = c.Attachments[1:] }),
		"last message":             good.edited(func(c *store.Conversation) { c.Session.Head = "gone" }),
		"a summary ends":           good.edited(func(c *store.Conversation) { c.Summaries[0].Through = "gone" }),
		`"\x1b[2J" is not valid`:   good.edited(func(c *store.Conversation) { c.Messages[4].ID = "\x1b[2J" }),
		`"q1" is not valid`:        good.edited(func(c *store.Conversation) { c.Messages[0].Role = "system" }),
		"attachment 1 is not":      good.edited(func(c *store.Conversation) { c.Attachments[0].Retention = "sometimes" }),
	} {
		refused(want, e.zip(zip.Deflate))
	}
	same(t, "history", len(everything(t, s)), 0)
	nothingLeftOver(t, s, dir)
}

func TestImportTrustsNothing(t *testing.T) {
	ctx, parent := t.Context(), t.TempDir()
	s := open(t, parent+"/data")
	mine := must(s.Commit(ctx, sample("mine", "mine"))).Attachments[0]
	session := must(importBytes(s, sampleEntries(t).with("../outside", []byte("x")).edited(func(c *store.Conversation) {
		c.Session.ID, c.Session.SharedWith, c.Session.Numbered = "../../outside", []string{"openai"}, 0
		a := &c.Attachments[0]
		a.Name, a.Ref, a.URL, a.Pages = "../../outside", mine.Ref, "https://example.com/a.png", []int{-1, 5}
		a.Info = attach.Info{Kind: attach.KindPDF, Width: -1, PageText: []int{1}}
		c.Attachments[2].Ref, c.Attachments[2].SHA256 = mine.Ref, mine.SHA256
		c.Messages[3].Status = store.Streaming
	}).zip(zip.Deflate)))

	c := must(s.Load(ctx, session.ID))
	a := c.Attachments[0]
	same(t, "info", a.Info, picture(1, "wone").Info)
	same(t, "claims", []any{len(session.SharedWith), session.Numbered, a.Ref.Session, a.URL, len(a.Pages), c.Attachments[2].Stored(), c.Messages[3].Status},
		[]any{0, 3, session.ID, "", 0, false, store.CutOff})
	same(t, "beside the data folder", len(must(os.ReadDir(parent))), 1)
	check(t, s.Delete(ctx, session.ID))
	sound(t, s)
}

// FuzzImport changes a whole archive, or its manifest behind a good checksum.
func FuzzImport(f *testing.F) {
	good := sampleEntries(f)
	f.Add(good.zip(zip.Store), true)
	f.Add(good[manifestName], false)
	s := openMemory(f)
	f.Fuzz(func(t *testing.T, data []byte, whole bool) {
		if !whole {
			data = good.with(manifestName, data).zip(zip.Store)
		}
		if session, err := importBytes(s, data); err == nil {
			sound(t, s)
			again := must(importBytes(s, export(t, s, session.ID)))
			same(t, "imported again", contentOf(t, s, again.ID), contentOf(t, s, session.ID))
			check(t, s.Delete(t.Context(), session.ID, again.ID))
		}
		files, _, err := s.DiskUse(t.Context(), "")
		same(t, "left behind", []any{len(everything(t, s)), files, err}, []any{0, 0, nil})
	})
}
