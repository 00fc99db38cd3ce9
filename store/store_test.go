package store_test

import (
	"context"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"

	"gander/attach"
	"gander/store"
)

func TestAConversationSurvivesARestart(t *testing.T) {
	ctx, dir := t.Context(), filepath.Join(t.TempDir(), "a folder #1 100% é")
	s, change := open(t, dir), sample("s", "word")
	done := must(s.Commit(ctx, change))
	check(t, s.Close())

	s = open(t, dir)
	c := must(s.Load(ctx, "s"))
	same(t, "conversation", c, store.Conversation{
		Session: done.Session, Messages: change.Messages, Attachments: done.Attachments, Summaries: []store.Summary{*change.Summary},
	})
	same(t, "revision", c.Revision, done.Revision)
	same(t, "numbered", c.Session.Numbered, 3)
	same(t, "bytes", must(s.Bytes(ctx, c.Attachments[1])), change.Files[1].Data)
	same(t, "what is kept of a Never file", c.Attachments[2], store.Attachment{
		Number: 3, Info: attach.Info{Kind: attach.KindImage}, Created: minute(3),
		Choices: store.Choices{Retention: store.Never, Description: "typed by the user"},
	})
	noTrace(t, dir, "wordnever")
	check(t, filepath.WalkDir(dir, func(path string, d fs.DirEntry, err error) error {
		if mode := must(d.Info()).Mode(); mode.Perm()&0o077 != 0 && runtime.GOOS != "windows" {
			t.Errorf("%s has mode %v", path, mode)
		}
		return err
	}))
}

func TestDocumentsReadBackWhateverTheyHold(t *testing.T) {
	everyKind(t, func(t *testing.T, s *store.Store) {
		random, alphabet := rand.New(rand.NewPCG(1, 1)), []rune("a \"\\/\n\x00\x1b<&é猫😀\u2028\ufffd'%")
		for range 100 {
			text := make([]rune, random.IntN(1<<random.IntN(14)))
			for i := range text {
				text[i] = alphabet[random.IntN(len(alphabet))]
			}
			m := message("m", "", string(text))
			must(s.Commit(t.Context(), store.Change{Session: "s", Create: true, Messages: []store.Message{m}}))
			same(t, "messages", must(s.Load(t.Context(), "s")).Messages, []store.Message{m})
		}
	})
}

func TestARefusedChangeLeavesNothing(t *testing.T) {
	ctx, dir := t.Context(), t.TempDir()
	s := open(t, dir)
	revision := must(s.Commit(ctx, sample("s", "old"))).Revision
	before := everything(t, s)
	for name, c := range map[string]store.Change{
		"missing conversation": {Session: "gone"},
		"a path for an id":     {Session: "../s", Create: true},
		"missing parent":       {Session: "s", Messages: []store.Message{message("m", "gone", "refused")}},
		"its own parent":       {Session: "s", Messages: []store.Message{message("m", "m", "refused")}},
		"a cycle":              {Session: "s", Messages: []store.Message{message("q1", "a2", "refused")}},
		"missing attachment":   {Session: "new", Create: true, Messages: []store.Message{message("m", "", "refused", 9)}},
		"missing head":         {Session: "s", Update: func(s *store.Session) { s.Head = "gone" }},
		"summary of nothing":   {Session: "s", Summary: &store.Summary{Through: "gone", Text: "refused"}},
	} {
		t.Log(name)
		c.Files = []store.NewFile{picture(4, "refused")}
		wantError(t, failure(s.Commit(ctx, c)), store.ErrNotFound)
	}
	if failure(s.Commit(ctx, store.Change{Session: "s", Files: []store.NewFile{picture(1, "refused")}})) == nil {
		t.Error("an attachment's number was given out twice")
	}
	same(t, "history", everything(t, s), before)
	same(t, "revision", must(s.Revision(ctx, "s")), revision)
	noTrace(t, dir, "refused")
	nothingLeftOver(t, s, dir)
}

func TestEveryWriteRaisesTheRevision(t *testing.T) {
	ctx, s := t.Context(), openMemory(t)
	revision := must(s.Commit(ctx, sample("s", "w"))).Revision
	for _, write := range []func() error{
		func() error { return failure(s.Commit(ctx, store.Change{Session: "s"})) },
		func() error { return failure(s.UpdateAttachment(ctx, "s", 1, func(*store.Attachment) {})) },
		func() error { return s.EraseAttachment(ctx, "s", 1) },
		func() error { return s.DeleteMessages(ctx, "s", "q3") },
	} {
		check(t, write())
		revision++
		same(t, "revision", must(s.Revision(ctx, "s")), revision)
	}
}

func TestListsAndPrefixes(t *testing.T) {
	everyKind(t, func(t *testing.T, s *store.Store) {
		ctx := t.Context()
		for i, id := range []string{"ab", "abc", "abd"} {
			m := message("m", "", "said in "+id, 1)
			m.Created = minute(i)
			f := picture(1, id+"x")
			f.Created = minute(i)
			must(s.Commit(ctx, store.Change{
				Session: id, Create: true, Update: func(s *store.Session) { s.Updated = minute(-i) },
				Messages: []store.Message{m}, Files: []store.NewFile{f, {Data: []byte("not a picture")}},
			}))
		}
		same(t, "an exact id", must(s.Session(ctx, "ab")).ID, "ab")
		same(t, "in capitals", must(s.Session(ctx, "ABD")).ID, "abd")
		if _, err := s.Session(ctx, "a"); err == nil || !strings.Contains(err.Error(), "several") {
			t.Errorf("an ambiguous prefix gave %v", err)
		}
		for _, id := range []string{"", "%", "b"} {
			wantError(t, failure(s.Session(ctx, id)), store.ErrNotFound)
		}
		list := must(s.Sessions(ctx, 2))
		same(t, "latest", []any{len(list), list[0].ID, list[1].ID}, []any{2, "ab", "abc"})
		same(t, "inputs", must(s.Inputs(ctx, 2)), []string{"said in abd", "said in abc"})

		pictures := func(session, filter string, limit int) (found []string) {
			for _, p := range must(s.Pictures(ctx, session, filter, limit)) {
				found = append(found, p.Session+"/"+p.Message)
			}
			return found
		}
		same(t, "pictures", pictures("", "", 0), []string{"abd/m", "abc/m", "ab/m"})
		same(t, "limited", pictures("", " ", 1), []string{"abd/m"})
		same(t, "of one conversation", pictures("abc", "", 0), []string{"abc/m"})
		same(t, "filtered", pictures("", "ABXCAP", 1), []string{"ab/m"})
		files, size, err := s.DiskUse(ctx, "ab")
		same(t, "disk use", []any{files, size, err}, []any{2, len(picture(1, "abx").Data) + len("not a picture"), nil})

		check(t, s.Delete(ctx, "ab", "abc"))
		same(t, "a unique prefix", must(s.Session(ctx, "a")).ID, "abd")
	})
}

func TestUpdateAttachment(t *testing.T) {
	ctx, dir := t.Context(), t.TempDir()
	s := open(t, dir)
	want := must(s.Commit(ctx, sample("s", "w"))).Attachments[0]
	want.Retention, want.Caption = store.Drop, "a heron"
	same(t, "attachment", must(s.UpdateAttachment(ctx, "s", 1, func(a *store.Attachment) {
		a.Retention, a.Caption, a.Ref, a.Number = store.Drop, "a heron", attach.Ref{}, 7
	})), want)
	same(t, "hits", []int{len(search(t, s, "heron")), len(search(t, s, "wonecaption"))}, []int{1, 0})

	same(t, "caption of a Never file", must(s.UpdateAttachment(ctx, "s", 3, func(a *store.Attachment) { a.Caption = "x" })).Caption, "")
	if failure(s.UpdateAttachment(ctx, "s", 3, func(a *store.Attachment) { a.Retention = store.Keep })) == nil {
		t.Error("a file that was never stored is now kept")
	}
	same(t, "stored", must(s.UpdateAttachment(ctx, "s", 1, func(a *store.Attachment) { a.Retention = store.Never })).Stored(), false)
	noTrace(t, dir, "wonepixels", "wone.png", "heron", want.SHA256, "wtitle")

	check(t, s.EraseAttachment(ctx, "s", 2))
	wantError(t, failure(s.UpdateAttachment(ctx, "s", 2, func(a *store.Attachment) { a.Caption = "late" })), store.ErrNotFound)
	sound(t, s)
}

func TestFork(t *testing.T) {
	everyKind(t, func(t *testing.T, s *store.Store) {
		ctx, change := t.Context(), sample("s", "w")
		must(s.Commit(ctx, change))
		wantError(t, failure(s.Fork(ctx, "s", "gone")), store.ErrNotFound)
		long, short := must(s.Fork(ctx, "s", "a2")), must(s.Fork(ctx, "s", "q3"))
		check(t, s.Delete(ctx, "s"))

		c := contentOf(t, s, long.ID)
		same(t, "messages", c.Messages, change.Messages[:4])
		same(t, "bytes", c.Data, [][]byte{change.Files[0].Data, change.Files[1].Data})
		same(t, "summaries", len(c.Summaries), 1)
		c = contentOf(t, s, short.ID)
		same(t, "the other branch", []any{c.Session.Head, len(c.Messages), len(c.Attachments), c.Attachments[1].Number, len(c.Summaries)},
			[]any{"q3", 3, 2, 3, 0})
		sound(t, s)
	})
}

func TestDraftsStackAndAreErasedWhenTaken(t *testing.T) {
	for _, session := range []string{"", "s"} {
		ctx, dir := t.Context(), t.TempDir()
		s, other := open(t, dir), open(t, dir)
		must(s.Commit(ctx, sample("s", "w")))
		second := draft("second")
		second.Files = append(second.Files, store.DraftFile{Name: "secret.png", Data: []byte("secret"), Choices: store.Choices{Retention: store.Never}})
		check(t, s.SaveDraft(ctx, session, draft("first")))
		check(t, other.SaveDraft(ctx, session, second))
		noTrace(t, dir, "secret")
		sound(t, s)

		for _, word := range []string{"second", "first"} {
			d := must(s.TakeDraft(ctx, session))
			same(t, "draft", d, draft(word))
			same(t, "bytes", d.Files[0].Data, draft(word).Files[0].Data)
			noTrace(t, dir, word)
		}
		before := readFolder(t, dir)["gander.db-wal"]
		same(t, "no draft", must(s.TakeDraft(ctx, session)), store.Draft{})
		check(t, s.Tidy(ctx))
		same(t, "the log", readFolder(t, dir)["gander.db-wal"], before)
		nothingLeftOver(t, s, dir)
		wantError(t, s.SaveDraft(ctx, "deleted", draft("late")), store.ErrNotFound)
		noTrace(t, dir, "latedraft")
	}
}

func TestLostFilesAreNamedAndTheRestGoesOn(t *testing.T) {
	ctx, dir := t.Context(), t.TempDir()
	s, files := open(t, dir), attach.NewFileStore(filepath.Join(dir, "attachments"))
	saved := must(s.Commit(ctx, sample("s", "w"))).Attachments
	check(t, s.SaveDraft(ctx, "", draft("w")))
	check(t, files.DeleteForSession(ctx, "drafts"))
	check(t, os.Remove(files.Path(saved[0].Ref)))
	check(t, os.WriteFile(files.Path(saved[1].Ref), []byte("rot"), 0o600))

	wantError(t, failure(s.Bytes(ctx, saved[0])), attach.ErrNotFound)
	wantError(t, failure(s.Bytes(ctx, saved[1])), attach.ErrDamaged)
	must(rawDB(t, dir).Exec("DELETE FROM documents WHERE key = 'a1'"))
	report := strings.Join(must(s.Verify(ctx)), "\n")
	for _, want := range []string{"wone.png", "wtwo.png", "wdraft.png", `parent \"a1\"`} {
		if !strings.Contains(fmt.Sprintf("%q", report), want) {
			t.Errorf("Verify does not mention %s:\n%s", want, report)
		}
	}
	d, err := s.TakeDraft(ctx, "")
	wantError(t, err, attach.ErrNotFound)
	same(t, "draft", d, store.Draft{Text: "wdrafttext"})
	forked := must(s.Load(ctx, must(s.Fork(ctx, "s", "q1")).ID)).Attachments[0]
	same(t, "in a fork", forked.Choices, store.Choices{Retention: store.Never, Description: saved[0].Description})
}

func TestGoroutinesTakeTurns(t *testing.T) {
	everyKind(t, func(t *testing.T, s *store.Store) {
		var wg sync.WaitGroup
		for range 8 {
			wg.Go(func() {
				if err := turn(s, "s", func(string) { search(t, s, "what") }); err != nil {
					t.Error(err)
				}
			})
		}
		wg.Wait()
		messages := must(s.Load(t.Context(), "s")).Messages
		same(t, "messages", len(messages), 16)
		for i, m := range messages[1:] {
			same(t, "parent", m.Parent, messages[i].ID)
		}
	})
}

func TestAReplyThatNeverBeganComesBackFailed(t *testing.T) {
	s := openMemory(t)
	must(s.Commit(t.Context(), store.Change{Session: "s", Create: true, Messages: []store.Message{{ID: "m", Status: store.Streaming}}}))
	same(t, "status", must(s.Load(t.Context(), "s")).Messages[0].Status, store.Failed)
}

func TestCancellingLosesNothing(t *testing.T) {
	everyKind(t, func(t *testing.T, s *store.Store) {
		must(s.Commit(t.Context(), sample("s", "w")))
		before := everything(t, s)
		ctx, cancel := context.WithCancel(t.Context())
		change := sample("t", "w")
		change.Update = func(*store.Session) { cancel() }
		wantError(t, failure(s.Commit(ctx, change)), context.Canceled)
		same(t, "history", everything(t, s), before)
	})
}

func TestABadDatabaseIsReportedAndUntouched(t *testing.T) {
	sql := func(statement string) func(dir, path string) {
		return func(dir, _ string) {
			db := rawDB(t, dir)
			must(db.Exec(statement))
			check(t, db.Close())
		}
	}
	for want, spoil := range map[string]func(dir, path string){
		"newer gander":          sql("PRAGMA user_version = 99"),
		"not gander's database": sql("PRAGMA application_id = 0; PRAGMA user_version = 0; PRAGMA journal_mode = DELETE"),
		"not a database":        func(_, path string) { check(t, os.WriteFile(path, []byte(strings.Repeat("junk", 2000)), 0o600)) },
		"damaged":               func(_, path string) { check(t, os.Truncate(path, 6000)) },
	} {
		dir := t.TempDir()
		s := open(t, dir)
		must(s.Commit(t.Context(), sample("s", "w")))
		check(t, s.Close())
		spoil(dir, filepath.Join(dir, "gander.db"))
		before := readFolder(t, dir)
		if _, err := store.Open(dir, store.Options{}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("Open: %v; want %q", err, want)
		}
		same(t, "folder", readFolder(t, dir), before)
	}
}

// At a start, Tidy runs while the conversation is being loaded.
func TestTidyNeverPassesForARunningTurn(t *testing.T) {
	ctx, dir := t.Context(), t.TempDir()
	s := open(t, dir)
	for range 30 {
		id, reply := store.NewID(), message("m", "", "half")
		reply.Status = store.Streaming
		must(s.Commit(ctx, store.Change{Session: id, Create: true, Messages: []store.Message{reply}}))
		check(t, os.WriteFile(filepath.Join(dir, "locks", "turn-"+id), nil, 0o600))
		tidied := make(chan error, 1)
		go func() { tidied <- s.Tidy(ctx) }()
		for len(tidied) == 0 {
			same(t, "status", must(s.Load(ctx, id)).Messages[0].Status, store.CutOff)
		}
		check(t, <-tidied)
	}
}
