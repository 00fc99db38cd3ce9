package export

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"image"
	"image/jpeg"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"

	"gander/attach"
	"gander/session"
	"gander/store"
)

const (
	comment = "taken at home"
	markup  = "<script>alert(1)</script>"
	reply   = "**Bold** " + markup + "\n\n<div onclick=x>block</div>\n\n![pixel](https://example.com/p.png) [run](javascript:alert(1))\n\n" +
		"[note]: kept\n\n\x1b]0;title\a\u009b2J\n\n```go\nreturn \"<b>\""
)

// fixture stores a conversation with markup wherever text can go, and a photo
// with metadata.
func fixture(t *testing.T) (*session.Engine, store.Committed) {
	t.Helper()
	db, err := store.OpenMemory()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { db.Close() })
	var encoded bytes.Buffer
	if err := jpeg.Encode(&encoded, image.NewGray(image.Rect(0, 0, 64, 48)), nil); err != nil {
		t.Fatal(err)
	}
	photo := append([]byte("\xff\xd8\xff\xfe\x00\x0f"+comment), encoded.Bytes()[2:]...)
	file, err := attach.New(t.Context(), "photo", photo, "")
	if err != nil {
		t.Fatal(err)
	}
	done, err := db.Commit(t.Context(), store.Change{
		Session: store.NewID(), Create: true,
		Update: func(s *store.Session) { s.Title, s.Head = "</title>"+markup, "r" },
		Files: []store.NewFile{
			{Data: photo, Attachment: store.Attachment{Number: 1, Name: `../../x" onerror="y](z).jpg`, Info: file.Info(), Choices: store.Choices{Retention: store.Drop}}},
			{Data: photo, Attachment: store.Attachment{Number: 2, Name: "passport.jpg", Info: file.Info(), Choices: store.Choices{Retention: store.Never}}},
		},
		Messages: []store.Message{
			{ID: "q", Turn: "q", Role: store.User, Status: store.Complete, Parts: []store.Part{
				{Type: store.PartAttachment, Attachment: 1}, {Type: store.PartAttachment, Attachment: 2}, {Type: store.PartText, Text: markup},
			}},
			{ID: "old", Parent: "q", Turn: "q", Role: store.Assistant, Status: store.Complete, Parts: []store.Part{{Type: store.PartText, Text: "another branch"}}},
			{ID: "r", Parent: "q", Turn: "q", Role: store.Assistant, Status: store.CutOff, Model: "a/b", Problem: "the server left", Parts: []store.Part{
				{Type: store.PartThinking, Text: "```\n" + markup}, {Type: store.PartText, Text: reply},
			}},
		},
	})
	if err != nil {
		t.Fatal(err)
	}
	return session.New(session.Options{Store: db}), done
}

func exported(t *testing.T, e *session.Engine, id, path string) string {
	t.Helper()
	if warning, err := ToFile(t.Context(), e, id, path, false); err != nil || warning != "" {
		t.Fatal(warning, err)
	}
	return read(t, path)
}

// read also checks that only the owner can.
func read(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	if stat, _ := os.Stat(path); stat.Mode().Perm() != 0o600 && runtime.GOOS != "windows" {
		t.Errorf("%s has mode %s", path, stat.Mode())
	}
	return string(data)
}

func expect(t *testing.T, text string, present bool, pieces ...string) {
	t.Helper()
	for _, piece := range pieces {
		if strings.Contains(text, piece) != present {
			t.Errorf("holds %q: %t, in\n%s", piece, !present, text)
		}
	}
}

func expectCleanImage(t *testing.T, data []byte) {
	t.Helper()
	if header, _, err := image.DecodeConfig(bytes.NewReader(data)); err != nil || header.Width != 64 || bytes.Contains(data, []byte(comment)) {
		t.Errorf("the image is %+v, %v, or kept its metadata", header, err)
	}
}

func TestHTML(t *testing.T) {
	e, c := fixture(t)
	page := exported(t, e, c.Session.ID, filepath.Join(t.TempDir(), "chat.HTML"))
	expect(t, page, true, "default-src 'none'", "<strong>Bold</strong> &lt;script&gt;", "&lt;div onclick=x&gt;block", "[note]: kept",
		"[image: pixel] (https://example.com/p.png)", `<span class="keyword">return</span>`, "cut off: the server left", "not stored")
	expect(t, page, false, "<script", "<div onclick", `" onerror`, "javascript:", "\x1b", "\u009b", "passport", "another branch", "url(", "<link")
	sources := regexp.MustCompile(`src="([^"]*)"`).FindAllStringSubmatch(page, -1)
	if len(sources) != 1 || !strings.HasPrefix(sources[0][1], "data:image/") {
		t.Fatalf("sources: %q", sources)
	}
	_, encoded, _ := strings.Cut(sources[0][1], ",")
	data, _ := base64.StdEncoding.DecodeString(encoded)
	expectCleanImage(t, data)
}

func TestHTMLKeepsWhatOnlyLooksLikeMarkup(t *testing.T) {
	convert := func(text string) string {
		var out strings.Builder
		if err := newConverter().Convert([]byte(text), &out); err != nil {
			t.Fatal(err)
		}
		return out.String()
	}
	for _, text := range []string{
		`so \(x^2\) and \(a*b + c*d\)`, `\[ a_{i} \, b_{j} \]`, `$a_i + b_i$`, `$\{x\}_1 + \{y\}_2$`, `$$a \\ *b*$$`, `$ \{a\} $`, `open \(x`,
		"\\[\na\n=\n- b \\\\\n+ c\n\\]", "$$\n* a\n===\n$$", "\\begin{align}\na \\\\\n- b\n\\end{align}",
		"__init__.py", "pkg/__main__.py and x.__dict__", "__name__ == __FILE__", "2*3*4", "x**2 + y**2", "5~10 or 20~30", "(~5 or 6~)",
	} {
		expect(t, convert(text), true, text)
	}
	expect(t, convert("$<i>$ \\(<i>\\)\n\\[\n<i>\n\\]\n**b** ~~c~~"), true,
		`$&lt;i&gt;$ \(&lt;i&gt;\)`, "\\[\n&lt;i&gt;\n\\]", "<strong>b</strong> <del>c</del>")
}

func TestMarkdown(t *testing.T) {
	e, c := fixture(t)
	dir := t.TempDir()
	page := exported(t, e, c.Session.ID, filepath.Join(dir, "my chat (1).md"))
	expect(t, page, true, `# \</title\>\<script\>`, "**Bold**", "return \"<b>\"\n```\n\n> **cut off: the server left**", "``````\n```\n")
	expect(t, page, false, "\x1b", "passport", "another branch")
	link := regexp.MustCompile(`\.jpg\]\(([^ ()]+)\)\n`).FindStringSubmatch(page)
	if link == nil {
		t.Fatalf("no image in\n%s", page)
	}
	path, _ := url.PathUnescape(link[1])
	expectCleanImage(t, []byte(read(t, filepath.Join(dir, path))))
}

func TestJSONIsExactAndSafeToPrint(t *testing.T) {
	e, c := fixture(t)
	text := exported(t, e, c.Session.ID, filepath.Join(t.TempDir(), "chat.json"))
	expect(t, text, false, "\x1b", "\u009b", "passport")
	var d Document
	if err := json.Unmarshal([]byte(text), &d); err != nil {
		t.Fatal(err)
	}
	if d.ID != c.Session.ID || len(d.Messages) != 3 || d.Messages[1].Current || !d.Messages[2].Current || d.Messages[2].Text != reply {
		t.Errorf("got %+v", d)
	}
}

func TestNothingIsReplacedUnasked(t *testing.T) {
	e, c := fixture(t)
	dir := t.TempDir()
	path := filepath.Join(dir, "chat.md")
	first := exported(t, e, c.Session.ID, path)
	if err := os.WriteFile(path, []byte("mine"), 0o600); err != nil {
		t.Fatal(err)
	}
	if _, err := ToFile(t.Context(), e, c.Session.ID, path, false); !errors.Is(err, fs.ErrExist) || read(t, path) != "mine" {
		t.Errorf("got %v", err)
	}
	if _, err := ToFile(t.Context(), e, c.Session.ID, path, true); err != nil || read(t, path) != first {
		t.Errorf("overwriting: %v", err)
	}
	os.Remove(path)
	if _, err := ToFile(t.Context(), e, c.Session.ID, path, false); !errors.Is(err, fs.ErrExist) {
		t.Errorf("with only the images there: %v", err)
	}
	if left, _ := os.ReadDir(dir); len(left) != 1 || left[0].Name() != "chat_files" {
		t.Errorf("a failed export left %v", left)
	}
}

func TestAMissingFileIsNamedAndTheRestExported(t *testing.T) {
	e, c := fixture(t)
	if err := e.Store().Files().Delete(t.Context(), c.Attachments[0].Ref); err != nil {
		t.Fatal(err)
	}
	for name, holds := range map[string]string{"chat.html": "not exported: ", "chat.md": "not exported: ", "chat.zip": "conversation.json"} {
		path := filepath.Join(t.TempDir(), name)
		warning, err := ToFile(t.Context(), e, c.Session.ID, path, false)
		if err != nil {
			t.Fatal(err)
		}
		expect(t, warning, true, "left out", "#1 "+c.Attachments[0].Name)
		expect(t, read(t, path), true, holds)
	}
}

func TestManyImagesKeepTheirPlaces(t *testing.T) {
	const count = 2*figuresAhead + 3
	e, _ := fixture(t)
	change := store.Change{Session: store.NewID(), Create: true, Update: func(s *store.Session) { s.Head = "q" }}
	question := store.Message{ID: "q", Turn: "q", Role: store.User, Status: store.Complete}
	for n := 1; n <= count; n++ {
		var photo bytes.Buffer
		if err := jpeg.Encode(&photo, image.NewGray(image.Rect(0, 0, n, 8)), nil); err != nil {
			t.Fatal(err)
		}
		info := attach.Info{Kind: attach.KindImage, MediaType: "image/jpeg", Width: n, Height: 8}
		change.Files = append(change.Files, store.NewFile{Data: photo.Bytes(), Attachment: store.Attachment{Number: n, Info: info}})
		question.Parts = append(question.Parts, store.Part{Type: store.PartAttachment, Attachment: n}, store.Part{Type: store.PartText, Text: "and"})
	}
	change.Messages = []store.Message{question}
	if _, err := e.Store().Commit(t.Context(), change); err != nil {
		t.Fatal(err)
	}
	dir := t.TempDir()
	page := exported(t, e, change.Session, filepath.Join(dir, "chat.html"))
	links := regexp.MustCompile(`!\[\\#(\d+) image\]\((.*)\)`).FindAllStringSubmatch(exported(t, e, change.Session, filepath.Join(dir, "chat.md")), -1)
	if len(links) != count {
		t.Fatalf("%d images", len(links))
	}
	for i, link := range links {
		header, err := jpeg.DecodeConfig(strings.NewReader(read(t, filepath.Join(dir, link[2]))))
		if err != nil || header.Width != i+1 || link[1] != fmt.Sprint(i+1) {
			t.Errorf("image %d is %q, %d wide: %v", i+1, link[0], header.Width, err)
		}
		var found bool
		if _, page, found = strings.Cut(page, fmt.Sprintf(`width="%d" height="8" alt="#%[1]d image"`, i+1)); !found {
			t.Fatalf("image %d is out of place in the page", i+1)
		}
	}
}
