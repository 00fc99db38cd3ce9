package store_test

import (
	"context"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"

	"gander/attach"
	"gander/store"
)

// Each word has a letter that random ids lack, so none can be found by chance.
func TestErasureLeavesNoTraceWhileAnotherProcessIsRunning(t *testing.T) {
	one := []string{"ooonepixels", "ooone.png", "ooonedescription", "ooonecaption", "oopreview1"}
	two := []string{"ootwopixels", "ootwo.png", "ootwodescription", "ootwocaption", "oopreview2"}
	rest := []string{"ootitle", "oosummary", "ooq1", "ooa1", "ooq2", "ooa2", "ooq3", "oodrafttext", "oodraftpixels"}
	all := slices.Concat(one, two, rest)
	ctx := t.Context()
	for name, test := range map[string]struct {
		erase func(*store.Store) error
		gone  []string
	}{
		"conversation":           {func(s *store.Store) error { return s.Delete(ctx, "s") }, all},
		"the title's message":    {func(s *store.Store) error { return s.DeleteMessages(ctx, "s", "q1") }, []string{"ooq1", "ootitle", "oosummary"}},
		"a last reference":       {func(s *store.Store) error { return s.DeleteMessages(ctx, "s", "q2") }, slices.Concat(two, []string{"ooq2", "oosummary"})},
		"another branch":         {func(s *store.Store) error { return s.DeleteMessages(ctx, "s", "q3") }, []string{"ooq3"}},
		"the title's attachment": {func(s *store.Store) error { return s.EraseAttachment(ctx, "s", 1) }, slices.Concat(one, []string{"ootitle", "oosummary"})},
	} {
		t.Run(name, func(t *testing.T) {
			dir := t.TempDir()
			s := open(t, dir)
			for _, a := range must(s.Commit(ctx, sample("s", "oo"))).Attachments[:2] {
				a.Ref.Variant = "preview"
				check(t, s.Files().Save(ctx, a.Ref, fmt.Append(nil, "oopreview", a.Number)))
			}
			d := draft("oo")
			d.Files = append(d.Files, store.DraftFile{Number: 1, Name: "ooone.png"})
			check(t, s.SaveDraft(ctx, "s", d))
			start(t, "hold", dir)
			same(t, "on disk before", onDisk(t, dir, all...), all)

			check(t, test.erase(s))
			kept := slices.DeleteFunc(slices.Clone(all), func(w string) bool { return slices.Contains(test.gone, w) })
			same(t, "on disk after", onDisk(t, dir, all...), kept)
			for _, word := range test.gone {
				same(t, "hits for "+word, len(search(t, s, word)), 0)
			}
			sound(t, s)
		})
	}
}

// With documents in an ordinary table, this finds copies that SQLite left
// behind when it rebalanced pages, in spite of secure_delete.
func TestNoStrayCopySurvivesManyRewrites(t *testing.T) {
	ctx, dir, random := t.Context(), t.TempDir(), rand.New(rand.NewPCG(3, 3))
	s := open(t, dir)
	word := func(i int) string { return fmt.Sprintf("w%05dx", i) }
	change := store.Change{Session: "s", Create: true}
	const count = 2000
	for i := range count {
		for _, n := range []int{i, max(0, i-random.IntN(30))} {
			change.Messages = append(change.Messages, message(fmt.Sprint("m", n), "", strings.Repeat(word(n)+" ", 1+random.IntN(120))))
		}
	}
	must(s.Commit(ctx, change))
	var ids, words []string
	for _, i := range random.Perm(count)[:count/2] {
		ids, words = append(ids, fmt.Sprint("m", i)), append(words, word(i))
	}
	check(t, s.DeleteMessages(ctx, "s", ids...))
	noTrace(t, dir, words...)
}

func TestErasureEmptiesTheIndexAndReusesTheRoom(t *testing.T) {
	ctx, dir := t.Context(), t.TempDir()
	s, db := open(t, dir), rawDB(t, dir)
	count := func(table string) (n int) {
		check(t, db.QueryRow("SELECT count(*) FROM "+table).Scan(&n))
		return n
	}
	var slots []int
	for range 2 {
		for _, id := range []string{"s", "t"} { // one shard each
			change := store.Change{Session: id, Create: true, Update: func(s *store.Session) { s.Created, s.Updated = minute(0), minute(0) }}
			for i := range 1100 {
				change.Messages = append(change.Messages, message(fmt.Sprint("m", i), "", fmt.Sprint(id, " word", i)))
			}
			must(s.Commit(ctx, change))
		}
		same(t, "the index has blocks", count("search_segments") > 0, true)
		check(t, s.Delete(ctx, "s"))
		same(t, "the other shard", len(search(t, s, "word")), 1100)
		check(t, s.Delete(ctx, "t"))
		same(t, "rows of the index", count("search_segments")+count("search_segdir"), 0)
		slots = append(slots, count("slots"))
	}
	same(t, "slots the second time", slots[1], slots[0])
}

func TestDeletingMessagesMendsTheTree(t *testing.T) {
	ctx, s, random := t.Context(), openMemory(t), rand.New(rand.NewPCG(5, 5))
	for range 50 {
		id, parents, ids := store.NewID(), map[string]string{}, []string{""}
		change := store.Change{Session: id, Create: true, Update: func(s *store.Session) { s.Head = "m11" }}
		uses := map[string]int{}
		for i := range 12 {
			name := fmt.Sprint("m", i)
			parents[name], uses[name] = ids[random.IntN(len(ids))], 1+i%4
			ids, change.Messages = append(ids, name), append(change.Messages, message(name, parents[name], "text", uses[name]))
		}
		for n := range 4 {
			change.Files = append(change.Files, picture(n+1, "p"))
		}
		must(s.Commit(ctx, change))
		doomed := slices.DeleteFunc(ids[1:], func(string) bool { return random.IntN(3) == 0 })
		check(t, s.DeleteMessages(ctx, id, doomed...))

		nearest := func(m string) string {
			for slices.Contains(doomed, m) {
				m = parents[m]
			}
			return m
		}
		c, firstUse := must(s.Load(ctx, id)), map[int]string{}
		same(t, "head and count", []any{c.Session.Head, len(c.Messages)}, []any{nearest("m11"), 12 - len(doomed)})
		for _, m := range slices.Backward(c.Messages) {
			same(t, "parent", m.Parent, nearest(parents[m.ID]))
			firstUse[uses[m.ID]] = m.ID
		}
		gallery := map[int]string{}
		for _, p := range must(s.Pictures(ctx, id, "", 0)) {
			gallery[p.Number] = p.Message
		}
		if !maps.Equal(gallery, firstUse) {
			t.Fatalf("pictures are at %v, want %v", gallery, firstUse)
		}
	}
	sound(t, s)
}

func TestLateWritesBringNothingBack(t *testing.T) {
	ctx, dir := t.Context(), t.TempDir()
	s := open(t, dir)
	ref := must(s.Commit(ctx, sample("s", "w"))).Attachments[0].Ref
	check(t, s.EraseAttachment(ctx, "s", 1))
	same(t, "tombstone", must(s.Load(ctx, "s")).Attachments[0], store.Attachment{Number: 1, Info: attach.Info{Kind: attach.KindImage}, Erased: true})

	ref.Variant = "preview"
	wantError(t, s.Files().Save(ctx, ref, []byte("belated")), attach.ErrNotFound)
	must(s.Commit(ctx, store.Change{Session: "s", Update: func(s *store.Session) { s.Title, s.TitleFromAttachment = "belated", 1 }}))
	must(s.Commit(ctx, store.Change{Session: "s", Update: func(s *store.Session) { s.Title, s.TitleFrom = "belated", "gone" }}))
	check(t, s.SaveDraft(ctx, "s", store.Draft{Text: "again", Files: []store.DraftFile{{Number: 1, Name: "belated.png"}}}))
	noTrace(t, dir, "belated")

	wantError(t, s.Delete(ctx, "s", "gone"), store.ErrNotFound)
	check(t, s.Delete(ctx, "s"))
	wantError(t, failure(s.Commit(ctx, store.Change{Session: "s"})), store.ErrNotFound)
	nothingLeftOver(t, s, dir)
}

func TestErasureThatAReaderBlocksFinishesLater(t *testing.T) {
	t.Parallel()
	ctx, dir := t.Context(), t.TempDir()
	s := open(t, dir)
	must(s.Commit(ctx, sample("s", "private")))
	reader := must(rawDB(t, dir).Begin())
	check(t, reader.QueryRow("SELECT count(*) FROM slots").Scan(new(int)))

	wantError(t, s.Delete(ctx, "s"), store.ErrErasurePending)
	wantError(t, failure(s.Load(ctx, "s")), store.ErrNotFound)
	same(t, "traces", onDisk(t, dir, "privateq1"), []string{"privateq1"})
	check(t, reader.Rollback())
	check(t, open(t, dir).Tidy(ctx))
	noTrace(t, dir, "private")
	nothingLeftOver(t, s, dir)
}

// afterSave calls a function once a file is saved and has no row yet.
type afterSave struct {
	attach.Store
	then func()
}

func (a afterSave) Save(ctx context.Context, ref attach.Ref, data []byte) error {
	defer a.then()
	return a.Store.Save(ctx, ref, data)
}

func TestTidyLeavesAnotherWritersFilesAlone(t *testing.T) {
	ctx, dir := t.Context(), t.TempDir()
	other := open(t, dir)
	files := afterSave{attach.NewFileStore(dir + "/attachments"), sync.OnceFunc(func() { check(t, other.Tidy(ctx)) })}
	s := must(store.Open(dir, store.Options{Files: files}))
	defer s.Close()
	must(s.Commit(ctx, sample("s", "w")))
	sound(t, other)
}
