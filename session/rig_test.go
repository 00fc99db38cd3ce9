package session_test

import (
	"bytes"
	"context"
	"image"
	"image/color"
	"image/draw"
	_ "image/jpeg"
	"image/png"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"gander/attach"
	"gander/internal/testserver"
	"gander/providers/registry"
	"gander/session"
	"gander/store"
)

var (
	red   = color.RGBA{255, 0, 0, 255}
	green = color.RGBA{0, 255, 0, 255}
	blue  = color.RGBA{0, 0, 255, 255}
)

// A rig is an engine on a real database, talking to a scripted server.
type rig struct {
	*testing.T
	server *testserver.Server
	dir    string
	config registry.Config
	opts   session.Options
	engine *session.Engine
	conv   *session.Conversation

	notices   []string
	questions []session.Question
	// answer is nil for a program with no terminal.
	answer func(session.Question) session.Answer
}

func newRig(t *testing.T, wire string, setUp ...func(*rig)) *rig {
	t.Helper()
	r := &rig{T: t, server: testserver.New(t), dir: t.TempDir()}
	r.config = r.server.Config(wire)
	for _, f := range setUp {
		f(r)
	}
	r.restart()
	r.conv = r.engine.Start(store.Settings{Model: "test/vision"})
	return r
}

// restart is a new process on the same data.
func (r *rig) restart() {
	r.Helper()
	db, err := store.Open(r.dir, store.Options{})
	r.must(err)
	r.Cleanup(func() { db.Close() })
	models, err := registry.New(r.config)
	r.must(err)
	r.opts.Store, r.opts.Models = db, models
	r.engine = session.New(r.opts)
	if r.conv != nil {
		r.conv, err = r.engine.Open(r.Context(), r.conv.ID())
		r.must(err)
	}
}

func (r *rig) must(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

func (r *rig) use(model string) { r.conv.Configure(func(s *store.Settings) { s.Model = model }) }

func (r *rig) watcher() session.Watcher {
	w := session.Watcher{Event: func(e session.Event) {
		if n, ok := e.(session.Notice); ok {
			r.notices = append(r.notices, string(n))
		}
	}}
	if r.answer != nil {
		w.Ask = func(_ context.Context, q session.Question) session.Answer {
			r.questions = append(r.questions, q)
			return r.answer(q)
		}
	}
	return w
}

func (r *rig) answers(a session.Answer) {
	r.answer = func(session.Question) session.Answer { return a }
}

func (r *rig) try(text string, attachments ...session.Attachment) (store.Message, error) {
	return r.conv.Send(r.Context(), session.Input{Text: text, Attachments: attachments}, r.watcher())
}

func (r *rig) say(text string, attachments ...session.Attachment) store.Message {
	r.Helper()
	reply, err := r.try(text, attachments...)
	r.must(err)
	return reply
}

func (r *rig) last() testserver.Request {
	requests := r.server.Requests()
	return requests[len(requests)-1]
}

func (r *rig) file(name string, data []byte, mode store.Retention) session.Attachment {
	r.Helper()
	f, err := attach.New(r.Context(), name, data, "")
	r.must(err)
	return session.Attachment{File: f, Choices: store.Choices{Retention: mode}}
}

func (r *rig) picture(name string, c color.Color, mode store.Retention) session.Attachment {
	return r.file(name, encode(filled(64, 48, c)), mode)
}

func filled(w, h int, c color.Color) *image.RGBA {
	img := image.NewRGBA(image.Rect(0, 0, w, h))
	draw.Draw(img, img.Rect, image.NewUniform(c), image.Point{}, draw.Src)
	return img
}

func encode(img image.Image) []byte {
	var b bytes.Buffer
	_ = png.Encode(&b, img)
	return b.Bytes()
}

func (r *rig) decode(data []byte) image.Image {
	r.Helper()
	img, _, err := image.Decode(bytes.NewReader(data))
	r.must(err)
	return img
}

func colourName(c color.Color) string {
	r, g, b, _ := c.RGBA()
	return map[[3]bool]string{{true, false, false}: "red", {false, true, false}: "green", {false, false, true}: "blue"}[[3]bool{r > 0x8000, g > 0x8000, b > 0x8000}]
}

// sees checks the colours of the images in the last request.
func (r *rig) sees(want string) {
	r.Helper()
	var colours []string
	for _, data := range r.last().Images() {
		colours = append(colours, colourName(r.decode(data).At(0, 0)))
	}
	if got := strings.Join(colours, " "); got != want {
		r.Fatalf("the model sees %q, want %q, in:\n%s", got, want, r.last().Text())
	}
}

func (r *rig) has(text string, wanted ...string) {
	r.Helper()
	for _, want := range wanted {
		if !strings.Contains(text, want) {
			r.Fatalf("no %q in:\n%s", want, text)
		}
	}
}

func (r *rig) lacks(text string, unwanted ...string) {
	r.Helper()
	for _, not := range unwanted {
		if strings.Contains(text, not) {
			r.Fatalf("found %q in:\n%.2000s", not, text)
		}
	}
}

func (r *rig) told(wanted ...string) {
	r.Helper()
	r.has(strings.Join(r.notices, "\n"), wanted...)
}

// disk is the name and bytes of every file in the data folder.
func (r *rig) disk() string {
	var all strings.Builder
	r.must(filepath.WalkDir(r.dir, func(path string, d fs.DirEntry, err error) error {
		if err != nil || d.IsDir() {
			return err
		}
		data, err := os.ReadFile(path)
		all.WriteString(strings.TrimPrefix(path, r.dir) + "\n" + string(data))
		return err
	}))
	return all.String()
}

func (r *rig) branch() string {
	var texts []string
	for _, m := range r.conv.History().Branch {
		texts = append(texts, session.TextOf(m))
	}
	return strings.Join(texts, "|")
}

func equal[T comparable](tb testing.TB, what string, got, want T) {
	tb.Helper()
	if got != want {
		tb.Fatalf("%s is %v, want %v", what, got, want)
	}
}
