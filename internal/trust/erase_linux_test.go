package trust

import (
	"database/sql"
	"maps"
	"os"
	"strings"
	"testing"

	"gander/internal/testserver"
	"gander/store"
)

// liveIn holds a conversation on the screen until it has one of everything:
// a picture with a preview and a caption, a document, a summary and a title.
func (h *home) liveIn() (screen, secrets) {
	photo, notes := h.input("xphoto.jpg", makeJPEG(1, 1200)), h.input("xnotes.txt", []byte("textwords"))
	h.Handle(func(r testserver.Request) testserver.Reply {
		switch text := r.Last().Text; {
		case strings.Contains(text, "Describe this image"):
			return testserver.Say("mycaption")
		case strings.HasSuffix(text, "myquestion") || strings.HasPrefix(text, "myquestion"):
			return testserver.Reply{Thinking: "mythinking", Chunks: []string{"myanswer"}}
		case strings.HasPrefix(text, "later"):
			return testserver.Say("re " + text)
		}
		return testserver.Say("mysummary")
	})
	s := h.screen("-a", photo, "-a", notes)
	s.waitForPicture()
	s.send("myquestion", "myanswer")
	s.WaitUntil(func(string) bool { return len(h.previews()) > 0 && len(h.scan(words("mycaption"))) > 0 })
	s.send("laterone", "re laterone")
	s.send("latertwo", "re latertwo")
	s.enter("/compact")
	s.WaitUntil(func(string) bool { return len(h.history()[0].Summaries) > 0 })
	s.WaitGone("queue a message")
	all := h.stored("myquestion", "myanswer", "mythinking", "mycaption", "mysummary", "textwords", "xphoto.jpg", anyJPEG)
	return s, h.addDerived(all.addFiles(photo, notes))
}

// withBystander returns a home whose database another gander has open, so that
// no process is the last one out, which would empty the log.
func withBystander(t *testing.T) *home {
	t.Parallel()
	h := newHome(t)
	h.run("ask", "bystander")
	other := h.screen("-c")
	t.Cleanup(func() {
		if !t.Failed() {
			h.Script(testserver.Say("still here"))
			other.send("and now?", "still here")
			other.quit()
			h.sound()
		}
	})
	return h
}

func TestErasingAConversationLeavesNothing(t *testing.T) {
	t.Parallel()
	for name, erase := range map[string]func(h *home, id string){
		"sessions delete": func(h *home, id string) { h.run("sessions", "delete", id) },
		"the screen": func(h *home, id string) {
			s := h.screen("-s", id)
			s.WaitFor("mydraft")
			s.Press("ctrl+l")
			s.WaitFor("bystander")
			s.Press("ctrl+x")
			s.agree("Delete the conversation?")
			s.WaitUntil(func(string) bool { return len(h.history()) == 1 })
			s.Press("esc")
			s.quit()
		},
	} {
		t.Run(name, func(t *testing.T) {
			h := withBystander(t)
			s, all := h.liveIn()
			s.enter("/rename mytitle")
			s.WaitFor("Renamed")
			unsent := h.input("xunsent.png", makePNG(2, 100))
			s.drop(unsent)
			s.waitForPicture()
			s.Type("mydraft")
			s.quit()
			maps.Copy(all, h.stored("mytitle", "mydraft", "laterone", "xunsent.png", anyPNG).addFiles(unsent))

			erase(h, h.history()[0].Session.ID)
			h.noTrace(all)
			if left := files(h.Data("attachments")); len(left) > 0 {
				t.Errorf("left %q", left)
			}
		})
	}
}

func TestErasingAMessageTakesWhatCameFromIt(t *testing.T) {
	h := withBystander(t)
	s, all := h.liveIn()
	for range 8 { // to the first message, which gave the title
		s.Press("alt+up")
	}
	s.Settle()
	s.Press("x")
	s.agree("Delete the message?")
	s.WaitFor("Deleted")
	h.noTrace(all)
	h.stored("re laterone")
}

func TestErasingAPictureTakesWhatCameFromIt(t *testing.T) {
	h := withBystander(t)
	s, all := h.liveIn()
	s.Press("alt+g")
	s.WaitFor("on disk")
	s.Press("ctrl+x")
	s.agree("Erase xphoto.jpg?")
	s.WaitFor("0 images")
	stays := h.stored("myquestion", "myanswer", "mythinking", "textwords", "xnotes.txt")
	maps.DeleteFunc(all, func(what string, _ []byte) bool { return stays[what] != nil || strings.HasPrefix(what, "xnotes.txt") })
	h.noTrace(all)
}

func TestPruneErasesOnlyWhatIsOld(t *testing.T) {
	h := withBystander(t)
	photo := h.input("xphoto.jpg", makeJPEG(1, 100))
	h.run("ask", "-a", photo, "myquestion")
	db := h.open()
	id := conversations(db)[0].Session.ID
	must(db.Commit(t.Context(), store.Change{Session: id, Update: func(s *store.Session) { s.Updated = s.Updated.AddDate(0, 0, -91) }}))
	check(t, db.Close())

	if listed := h.run("sessions", "prune", "--older-than", "90d", "--dry-run"); !strings.Contains(listed, id) || strings.Contains(listed, "bystander") || len(h.sound()) != 2 {
		t.Errorf("the dry run listed %q and left %d", listed, len(h.history()))
	}
	all := h.stored("myquestion", anyJPEG).addFiles(photo)
	h.run("sessions", "prune", "--older-than", "90d")
	h.noTrace(all)
	h.stored("bystander")
}

func TestErasureThatCannotFinishSaysSoAndFinishesAtTheNextStart(t *testing.T) {
	t.Parallel()
	const warning = "traces remain on disk"
	for name, erase := range map[string]func(h *home, id string){
		"sessions delete": func(h *home, id string) { h.refused(warning, "sessions", "delete", id) },
		"the screen": func(h *home, id string) {
			s := h.screen("-s", id)
			s.enter("/delete")
			s.agree("Delete the conversation?")
			s.WaitFor(warning)
			s.quit()
		},
	} {
		t.Run(name, func(t *testing.T) {
			h := withBystander(t)
			h.run("ask", "myquestion")
			id := h.history()[0].Session.ID
			// A backup program, say, in the middle of reading.
			reader := must(sql.Open("sqlite3", h.Data("gander.db")))
			defer reader.Close()
			snapshot := must(reader.Begin())
			check(t, snapshot.QueryRow("SELECT count(*) FROM slots").Scan(new(int)))

			erase(h, id)
			check(t, snapshot.Rollback())
			check(t, reader.Close())
			all := h.stored("myquestion")
			h.run("sessions", "list")
			h.noTrace(all)
		})
	}
}

func TestOnlyTheOwnerCanReadTheHistory(t *testing.T) {
	t.Parallel()
	h := newHome(t)
	h.under = []string{"sh", "-c", `umask 0; exec "$@"`, "sh"}
	h.liveIn()
	for _, path := range append(files(h.Data()), h.Data(), h.Data("attachments")) {
		if info, err := os.Stat(path); err == nil && info.Mode().Perm()&0o077 != 0 {
			t.Errorf("%s has mode %v", path, info.Mode())
		}
	}
}

func TestTheEditorsFilesAreRemoved(t *testing.T) {
	t.Parallel()
	h := newHome(t)
	h.Env = []string{"EDITOR=sh " + h.input("editor", []byte(`cp "$1" "$1.swp"; printf ' edited' >> "$1"`))}
	s := h.screen()
	s.Type("mydraft")
	s.Press("ctrl+x")
	s.WaitFor("mydraft edited")
	h.noTrace(words("mydraft"))
}
