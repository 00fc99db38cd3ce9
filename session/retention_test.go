package session_test

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"

	"gander/attach"
	"gander/internal/testenv"
	"gander/internal/testserver"
	"gander/providers"
	"gander/session"
	"gander/store"
)

func TestRetention(t *testing.T) {
	for _, tc := range []struct {
		mode                     store.Retention
		description, later, says string
	}{
		{"", "", "", "[image: heron.png] #1"},
		{session.Drop, "a grey bird", "", "[image: a grey bird] #1"},
		{session.Keep, "", "red", ""},
		{session.Never, "", "", "[image: not stored]"},
		{session.Never, "my passport", "", "[image: my passport]"},
	} {
		for _, restart := range []bool{false, true} {
			t.Run(fmt.Sprint(tc.mode, " ", tc.description, " restart=", restart), func(t *testing.T) {
				r := newRig(t, "ollama")
				a := r.picture("heron.png", red, tc.mode)
				a.Description = tc.description
				r.say("what is it?", a)
				r.sees("red")
				equal(t, "the first system prompt", r.last().System, "")
				if restart {
					r.restart()
				}
				r.say("and now?")
				r.sees(tc.later)
				r.has(r.last().Text(), tc.says)
				equal(t, "a warning not to guess", strings.Contains(r.last().System, "not visible"), tc.says != "")
				equal(t, "the original on disk", strings.Contains(r.disk(), string(a.File.Bytes())), tc.mode != session.Never)
			})
		}
	}
}

func TestModesArePerAttachment(t *testing.T) {
	r := newRig(t, "openai")
	r.say("three", r.picture("r.png", red, session.Drop), r.picture("g.png", green, session.Keep), r.picture("b.png", blue, session.Never),
		r.file("notes.txt", []byte("the gate code is 4471"), ""))
	r.sees("red green blue")
	r.say("now?")
	r.sees("green")
	r.has(r.last().Text(), "the gate code is 4471")

	r.say("look", r.conv.History().Again(1), r.conv.History().Again(2))
	r.sees("red green") // the kept one is not sent twice
	r.must(r.conv.Retain(t.Context(), 1, session.Keep))
	r.must(r.conv.Retain(t.Context(), 2, session.Drop))
	r.say("now?")
	r.sees("red")
}

func TestDontStoreLeavesNoTrace(t *testing.T) {
	r := newRig(t, "ollama")
	secret, notes := r.picture("passport-scan.png", red, session.Never), r.file("diagnosis.txt", []byte("confidential words"), session.Never)
	r.server.Handle(func(req testserver.Request) testserver.Reply {
		return testserver.Say(strings.Repeat("ok", len(req.Images())))
	})
	r.say("", secret, notes)
	r.lacks(string(r.last().Body), "passport-scan", "diagnosis")
	_, err := r.conv.Preview(t.Context(), store.Part{Attachment: 1}, 100)
	r.must(err)
	r.lacks(r.disk(), "passport-scan", "diagnosis", "confidential words", "PNG", "JFIF", "image/png", "attachments/",
		fmt.Sprintf("%x", sha256.Sum256(secret.File.Bytes())))
}

func TestRetryNeedsDontStoreBytes(t *testing.T) {
	r := newRig(t, "ollama")
	first := r.say("what?", r.picture("x.png", red, session.Never))
	_, err := r.conv.Retry(t.Context(), first.ID, r.watcher())
	r.must(err)
	r.sees("red")
	equal(t, "attachments", len(r.conv.History().Attachments), 1)

	for name, lose := range map[string]func(){"a message": func() { r.say("next") }, "a switch": func() { r.conv.Leave() }, "a restart": r.restart} {
		reply := r.say("what?", r.picture("x.png", red, session.Never))
		lose()
		sent := len(r.server.Requests())
		if _, err := r.conv.Retry(t.Context(), reply.ID, r.watcher()); !errors.Is(err, session.ErrGone) || len(r.server.Requests()) != sent {
			t.Errorf("after %s, a retry gave %v", name, err)
		}
	}
}

func TestChoosingDontStoreAfterAFailureErases(t *testing.T) {
	r := newRig(t, "ollama")
	r.server.Script(testserver.Reply{Status: 400, Error: "no"})
	a := r.picture("passport-scan.png", red, session.Drop)
	if _, err := r.try("", a); err == nil {
		t.Fatal("the turn did not fail")
	}
	a.Retention = session.Never
	r.say("", a)
	r.sees("red")
	r.lacks(r.disk(), "passport-scan", string(a.File.Bytes()))
}

func TestModelWithoutVision(t *testing.T) {
	r := newRig(t, "ollama")
	r.say("keep this", r.picture("heron.png", red, session.Keep))
	r.use("test/text")
	_, err := r.try("and this", r.picture("egret.png", blue, ""))
	if refused, ok := errors.AsType[*session.UnsupportedError](err); !ok || refused.Modality != providers.Image || refused.Name != "egret.png" {
		t.Fatalf("got %v", err)
	}
	equal(t, "messages stored", len(r.conv.History().Messages), 2)

	r.say("text only")
	r.sees("")
	r.has(r.last().Text(), "[image: heron.png]")
	r.told("cannot take heron.png")
	r.use("test/vision")
	r.say("back")
	r.sees("red")
}

func TestStandInForAModelWithoutVision(t *testing.T) {
	r := newRig(t, "ollama")
	r.use("test/text")
	r.server.Script(testserver.Say("A red field."))
	standIn, err := r.conv.StandIn(t.Context(), r.picture("x.png", red, session.Never), "test/vision", r.watcher())
	r.must(err)
	r.sees("red")
	r.say("what is it?", standIn)
	r.has(r.last().Text(), "A red field.")
	r.lacks(r.disk(), "A red field.")
}

func TestMissingOrDamagedFileBecomesAMarker(t *testing.T) {
	for name, spoil := range map[string]func(string) error{
		"missing": os.Remove,
		"damaged": func(path string) error { return os.WriteFile(path, []byte("junk"), 0o600) },
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, "ollama")
			r.say("one", r.picture("heron.png", red, session.Drop), r.picture("egret.png", blue, session.Keep))
			r.must(r.conv.Retain(t.Context(), 1, session.Keep))
			r.must(spoil(r.engine.Store().Files().(attach.Locator).Path(r.conv.History().Attachment(1).Ref)))
			r.restart()
			r.say("two")
			r.sees("blue")
			r.has(r.last().Text(), "[image: heron.png]")
			r.told("heron.png is sent as a marker")
			plan, err := r.conv.Plan(t.Context(), session.Input{})
			r.must(err)
			equal(t, "what the next prompt says of it", plan.Latest()[1].Reason, session.Unreadable)
		})
	}
}

func TestKeptBytesAreStableForCaches(t *testing.T) {
	r := newRig(t, "anthropic")
	r.say("one", r.file("big.png", encode(filled(3000, 2000, red)), session.Keep))
	first := string(r.last().Images()[0])
	r.restart()
	r.say("two")
	equal(t, "the image being the same", string(r.last().Images()[0]) == first, true)
}

func TestErasingFollowsWhatWasDerived(t *testing.T) {
	r := newRig(t, "ollama")
	a := r.picture("passport-scan.png", red, session.Drop)
	r.server.Script(testserver.Say("Fine."), testserver.Say("a maroon booklet"), testserver.Call("look_again", `{"attachment":1}`), testserver.Say("Seen."), testserver.Say("summary of booklet"))
	first := r.say("", a)
	r.must(r.conv.Describe(t.Context()))
	r.say("again?")
	r.must(r.conv.Compact(t.Context(), r.watcher()))
	r.has(r.disk(), "passport-scan", "maroon booklet", "summary of booklet")

	r.must(r.conv.DeleteMessage(t.Context(), first.Turn))
	r.lacks(r.disk(), "passport-scan", "booklet", string(a.File.Bytes()), "attachments/")
	r.say("still here?")
	r.sees("")
	r.has(r.last().Text(), "again?", "[image: erased]")
}

func TestPDFModes(t *testing.T) {
	for _, tc := range []struct {
		wire, model, file, mode string
		pages                   []int
		images, pdfs            int
		says, notice            string
	}{
		{wire: "anthropic", model: "omni", file: "latex-multicolumn", pdfs: 1},
		{wire: "anthropic", model: "omni", file: "latex-book", pages: []int{2, 3}, pdfs: 1},
		{wire: "anthropic", model: "omni", file: "encrypted-no-password", images: 1, says: "encryption"},
		{wire: "ollama", model: "vision", file: "latex-multicolumn", images: 3, says: "Phasellus"},
		{wire: "ollama", model: "vision", file: "latex-multicolumn", mode: "text", says: "Phasellus"},
		{wire: "ollama", model: "vision", file: "latex-book", pages: []int{1, 2, 3, 4, 5, 6}, images: 1, says: "Topologie", notice: "over 4 pages"}, // the cover is a drawing,
		{wire: "ollama", model: "vision", file: "scan-four-rotations", images: 4},
		{wire: "ollama", model: "text", file: "google-doc", says: "Readability"},
	} {
		t.Run(fmt.Sprint(tc.model, " ", tc.file, " ", tc.mode), func(t *testing.T) {
			r := newRig(t, tc.wire)
			r.use("test/" + tc.model)
			a, err := r.engine.Attach(t.Context(), testenv.Shared(t, "corpus/pdf/"+tc.file+".pdf"), "")
			r.must(err)
			a.PDFMode, a.Pages = tc.mode, tc.pages
			r.say("read", a)
			r.restart()
			r.say("and again") // documents are kept
			for _, req := range r.server.Requests() {
				equal(t, "images", len(req.Images()), tc.images)
				equal(t, "PDFs", len(req.Messages[0].Media)-tc.images, tc.pdfs)
				r.has(req.Text(), tc.says)
			}
			r.told(tc.notice)
		})
	}
}

func TestLockedPDFIsNeverStoredOpen(t *testing.T) {
	r := newRig(t, "ollama")
	path := testenv.Shared(t, "corpus/pdf/password-libreoffice.pdf")
	if _, err := r.engine.Attach(t.Context(), path, ""); !errors.Is(err, attach.ErrPassword) {
		t.Fatalf("got %v", err)
	}
	a, err := r.engine.Attach(t.Context(), path, "openpassword")
	r.must(err)
	r.say("read", a)
	r.say("two")
	r.say("three")
	r.has(r.last().Text(), "sadipscing")
	r.lacks(r.disk(), "sadipscing", "openpassword")
	r.restart()
	r.say("four")
	r.told("password was not stored")
}
