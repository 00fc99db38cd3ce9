package trust

import (
	"bytes"
	"encoding/binary"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"gander/internal/testserver"
)

func flipABit(path string) error {
	data := must(os.ReadFile(path))
	data[len(data)/2] ^= 1
	return os.WriteFile(path, data, 0o600)
}

func TestTheChatGoesOnWithoutALostFile(t *testing.T) {
	t.Parallel()
	for name, lose := range map[string]func(path string) error{"missing": os.Remove, "altered": flipABit} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			h := newHome(t)
			h.run("ask", "-a", h.input("xphoto.jpg", makeJPEG(1, 100)), "--retention", "keep", "myquestion")
			for _, variant := range h.previews() {
				check(t, os.Remove(variant))
			}
			check(t, lose(h.original(h.history()[0])))
			h.refused(`the stored copy of "xphoto.jpg"`, "doctor")

			h.Script(testserver.Say("myanswer"))
			s := h.screen("-c")
			s.send("and now?", "myanswer")
			s.WaitFor("the stored copy of")
			s.quit()
			if r := h.Requests()[1]; len(r.Images()) > 0 || !strings.Contains(r.Text(), "[image: ") {
				t.Errorf("sent %q with %d images", r.Text(), len(r.Images()))
			}
		})
	}
}

// snapshot is the bytes of the database and the attachments.
func (h *home) snapshot() map[string]string {
	all := map[string]string{}
	for _, path := range append(files(h.Data("attachments")), h.Data("gander.db")) {
		all[path] = string(must(os.ReadFile(path)))
	}
	return all
}

func TestNoCommandTouchesADamagedOrNewerDatabase(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		spoil func(db []byte) []byte
		want  string
	}{
		"newer":                    {func(db []byte) []byte { binary.BigEndian.PutUint32(db[60:], 99); return db }, "newer gander"},
		"overwritten":              {func(db []byte) []byte { return noise(1, len(db)) }, "damaged"},
		"cut short":                {func(db []byte) []byte { return db[:len(db)/2] }, "damaged"},
		"only its first page left": {func(db []byte) []byte { return slices.Concat(db[:page], noise(1, len(db)-page)) }, "damaged"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			h := newHome(t)
			h.run("ask", "-a", h.input("xphoto.jpg", makeJPEG(1, 100)), "myquestion")
			h.Env = []string{"GANDER_PASSPHRASE=" + passphrase}
			check(t, os.WriteFile(h.Data("gander.db"), c.spoil(must(os.ReadFile(h.Data("gander.db")))), 0o600))
			before := h.snapshot()
			for _, line := range []string{"ask hello", "sessions list", "sessions prune --older-than 0s", "encrypt", "decrypt", "doctor"} {
				h.refused(c.want, strings.Fields(line)...)
			}
			s := h.terminal(h.command("-c"))
			if status := s.Wait(); status != 1 || !bytes.Contains(s.Raw(), []byte(c.want)) {
				t.Errorf("exit status %d\n%s", status, s.Screen())
			}
			if !maps.Equal(h.snapshot(), before) {
				t.Error("the data folder changed")
			}
		})
	}
}

func TestAnEncryptedHistoryNeverWritesPlainContent(t *testing.T) {
	t.Parallel()
	h := newHome(t)
	old, photo, unsent := h.input("xold.jpg", makeJPEG(1, 100)), h.input("xphoto.jpg", makeJPEG(2, 1200)), h.input("xunsent.png", makePNG(3, 100))
	h.run("ask", "-a", old, "oldquestion")
	h.Env = []string{"GANDER_PASSPHRASE=" + passphrase}
	h.run("encrypt")

	h.Script(testserver.Say("myanswer"))
	tr := h.traced(func() {
		s := h.screen("-a", photo)
		s.send("myquestion", "myanswer")
		s.WaitUntil(func(string) bool { return s.KittyImages() > 0 && len(h.previews()) > 0 })
		s.enter("/search oldq")
		s.WaitFor("oldquestion")
		s.Press("esc")
		s.drop(unsent)
		s.waitForPicture()
		s.Type("mydraft")
		s.quit()
	})
	all := words("oldquestion", "myquestion", "myanswer", "mydraft", anyJPEG, anyPNG, passphrase).addFiles(old, photo, unsent)
	h.noTrace(all)
	for path, data := range tr.written {
		if found := all.in(data); len(found) > 0 {
			t.Errorf("wrote %q to %s", found, path)
		}
	}

	s := h.screen("-c")
	for _, text := range []string{"myanswer", "mydraft", "xunsent.png"} {
		s.WaitFor(text)
	}
}

func TestAWrongPassphraseOrATamperedFileChangesNothing(t *testing.T) {
	t.Parallel()
	h := newHome(t)
	h.run("ask", "-a", h.input("xphoto.jpg", makeJPEG(1, 100)), "myquestion")
	h.Env = []string{"GANDER_PASSPHRASE=" + passphrase}
	h.run("encrypt")
	check(t, flipABit(files(h.Data("attachments"))[0]))
	before := h.snapshot()
	h.refused("damaged or was altered", "decrypt")
	h.refused(`the stored copy of "xphoto.jpg"`, "doctor")
	h.Env = []string{"GANDER_PASSPHRASE=wrong"}
	h.refused("does not unlock", "ask", "-c", "hello")
	if !maps.Equal(h.snapshot(), before) || len(h.Requests()) != 1 {
		t.Error("the data folder changed, or something was sent")
	}
}
