package markdown

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/charmbracelet/x/ansi"

	"gander/internal/plain"
	"gander/internal/testenv"
)

func TestLayout(t *testing.T) {
	for _, c := range []struct{ name, in, want string }{
		{"headings", "# One #\ntext\n\nTwo\n===", "One\n\ntext\n\nTwo"},
		{"line breaks", "one\r\ntwo  \rthree\\\nfour", "one\ntwo\nthree\nfour"},
		{"hanging list", "- alpha beta gamma delta epsilon zeta\n  - inner\n- next", "• alpha beta gamma delta\n  epsilon zeta\n  ◦ inner\n• next"},
		{"numbers", "1. a\n  - b\n1. c\n\n7) d", "1. a\n   ◦ b\n2. c\n\n7) d"},
		{"tasks", "- [x] a\n- [ ] b", "✓ a\n☐ b"},
		{"quote", "> a\nb\n>\n> - c\n\nd", "▎ a\n▎ b\n▎\n▎ • c\n\nd"},
		{"fence", "```go\n\tx := `&amp;`\n\ny\n```", "╭ go\n│     x := `&amp;`\n│\n│ y\n╰"},
		{"half a closing fence", "```\nx\n``", "╭\n│ x\n╰"},
		{"long code", "    " + strings.Repeat("x", 30), "╭\n│ " + strings.Repeat("x", 28) + "\n┆ xx\n╰"},
		{"html", "<div>\nVec<T> <std::string>\n<!-- x -->", "<div>\nVec<T> <std::string>\n<!-- x -->"},
		{"literals", ":smile: \\*a\\* &lt; `\\* &lt;`", ":smile: *a* < `\\* &lt;`"},
		{"arithmetic", "2*3*4\n\nx**2 + y**2\n\n5~10 or 20~30 ~~a~~ *b*", "2*3*4\n\nx**2 + y**2\n\n5~10 or 20~30 a b"},
		{"entities", "&#27;[2J &#x9b;1m &#x202e;a", "[2J 1m a"},
		{"link", "[a](https://b.example)", "a (https://b.example)"},
		{"link as its own label", "[http://a.io](http://a.io)", "http://a.io"},
		{"other scheme", "[a](file:///etc/passwd)", "[a](file:///etc/passwd)"},
		{"image", "![a](http://b.example)", "image: a (http://b.example)"},
		{"definition", "[a]: /b", "[a]: /b"},
		{"table", "x\n| a | b |\n|-|-:|\n| one<br>two | 1 | 2 |", "x\n\na         b\n───   ─────\none   1 | 2\ntwo"},
		{"wide table", "a|b|c\n-|-|-\nabcdefghijkl|abcdefghijkl|z", "a    abcdefghijkl\nb    abcdefghijkl\nc    z"},
		{"chinese", strings.Repeat("鷺", 15) + "。", strings.Repeat("鷺", 14) + "\n鷺。"},
	} {
		if got := ansi.Strip(strings.Join(renderAll(c.in, NewRenderer(Palette{}, 30)), "\n")); got != c.want {
			t.Errorf("%s:\n%s\nwant:\n%s", c.name, got, c.want)
		}
	}
}

func TestWhatOnlyLooksLikeMarkup(t *testing.T) {
	show := func(text string) string {
		checkStreamed(t, text, 1)
		return ansi.Strip(strings.Join(renderAll(text, NewRenderer(Palette{}, 80)), "\n"))
	}
	for _, text := range []string{
		`so \(x^2\) and \(a*b + c*d\)`, `\[ a_{i} \, b_{j} \]`, `$a_i + b_i$`, `$\{x\}_1 + \{y\}_2$`, `$$a \\ *b*$$`, `$ \{a\} $`, `open \(x`,
		"\\[\na\n=\n- b \\\\\n+ c\n\\]", "$$\n* a\n===\n$$", "\\begin{align}\na \\\\\n- b\n\\end{align}",
		"__init__.py", "pkg/__main__.py and x.__dict__", "__name__ == __FILE__", "2*3*4", "x**2 + y**2", "5~10 or 20~30", "(~5 or 6~)",
	} {
		if got := show(text); got != text {
			t.Errorf("%q shows as %q", text, got)
		}
	}
	for _, text := range []string{"$5 or **b** $10", "$HOME, **b**,$PATH", "US$ **b** CA$", "$x$ **b** $y$", "\\[\nx\n\\]\n**b**", "$$\n\n**b**"} {
		if got := show(text); strings.Contains(got, "*") {
			t.Errorf("%q shows as %q", text, got)
		}
	}
	if got := show("1. So:\n   \\[\n   - x\n   \\]\n2. __two words__"); got != "1. So:\n   \\[\n   - x\n   \\]\n2. two words" {
		t.Errorf("got %q", got)
	}
}

var (
	sgr       = regexp.MustCompile("\x1b\\[[0-9;]*m")
	hyperlink = regexp.MustCompile("\x1b]8;(?:id=[0-9]+;(?i:https?|mailto):[!-~]*|;)\a")
)

// checkLine checks all that is promised of a rendered line.
func checkLine(t *testing.T, line string, width int) {
	t.Helper()
	text := hyperlink.ReplaceAllString(sgr.ReplaceAllString(line, ""), "")
	styles, links := sgr.FindAllString(line, -1), hyperlink.FindAllString(line, -1)
	switch {
	case text != plain.Line(text):
		t.Fatalf("not clean: %q", line)
	case cellsOf(text) > width:
		t.Fatalf("wider than %d: %q", width, line)
	case strings.HasSuffix(line, " "):
		t.Fatalf("padded: %q", line)
	case styles != nil && styles[len(styles)-1] != ansi.ResetStyle, links != nil && links[len(links)-1] != ansi.ResetHyperlink():
		t.Fatalf("left open: %q", line)
	}
}

// checkStreamed checks that text in random chunks renders as it does whole.
func checkStreamed(t *testing.T, text string, seed uint64) {
	t.Helper()
	random := rand.New(rand.NewPCG(seed, 1))
	width := minWidth + random.IntN(80)
	r := NewRenderer([]Palette{dark, {}}[random.IntN(2)], width)
	want := renderAll(text, r)
	for _, line := range want {
		checkLine(t, line, width)
	}
	var (
		d   Doc
		out strings.Builder
	)
	w := NewWriter(&out, r)
	for at := 0; at < len(text); {
		end := min(len(text), at+1+random.IntN(8+len(text)/50))
		d.Set(text[:end])
		fmt.Fprint(w, text[at:end])
		for i := range d.Len() {
			if len(d.Lines(i, r)) == 0 || d.Offset(i) >= end || i > 0 && d.Offset(i) < d.Offset(i-1) {
				t.Fatalf("block %d of %q is empty or out of place", i, text[:end])
			}
		}
		at = end
	}
	if got := linesOf(&d, r); !slices.Equal(got, want) {
		t.Fatalf("%q streamed:\n%q\nwhole:\n%q", text, got, want)
	}
	if err := w.Close(); err != nil || strings.TrimSuffix(out.String(), "\n") != strings.Join(want, "\n") {
		t.Fatalf("%q written (%v):\n%q\nwhole:\n%q", text, err, out.String(), want)
	}
}

func TestCommonMarkExamples(t *testing.T) {
	data, err := os.ReadFile(testenv.Shared(t, "corpus/text/commonmark-spec.json"))
	if err != nil {
		t.Fatal(err)
	}
	var examples []struct{ Markdown string }
	if err := json.Unmarshal(data, &examples); err != nil || len(examples) == 0 {
		t.Fatal("no examples: ", err)
	}
	entity, word := regexp.MustCompile(`&#?\w+;`), regexp.MustCompile(`[a-zA-Z]{2,}`)
	for i, e := range examples {
		checkStreamed(t, e.Markdown, uint64(i))
		shown := ansi.Strip(strings.Join(renderAll(e.Markdown, NewRenderer(dark, 200)), "\n"))
		for _, w := range word.FindAllString(entity.ReplaceAllString(e.Markdown, " "), -1) {
			if !strings.Contains(shown, w) {
				t.Errorf("%q lost %q: %q", e.Markdown, w, shown)
			}
		}
	}
}

func TestRandomTextStreams(t *testing.T) {
	parts := []string{
		"\n", "\n", "\n\n", "\r\n", "\r", " ", "  ", "\t", "- ", "1. ", "> ", "# ", "```", "```go\n", "/*", "*/", "---", "**", "*", "`",
		"|", "a|b\n-|-\n", "heron ", "鷺鷥", "👩‍🔬", "❤️", "e\u0301", "[a](http://b.example/鷺)", "&#27;", "\x1b[2J", "\xff", "<br>",
		strings.Repeat("x|y\n", 20), strings.Repeat("long ", 30),
	}
	for seed := range uint64(300) {
		random := rand.New(rand.NewPCG(seed, 2))
		var text strings.Builder
		for range 40 {
			text.WriteString(parts[random.IntN(len(parts))])
		}
		checkStreamed(t, text.String(), seed)
	}
}

func FuzzStream(f *testing.F) {
	for part := range strings.SplitSeq(sample, "\n\n") {
		f.Add(part, uint64(0))
	}
	f.Add("> 1. a|b\n>    -|-\n>    `c`|[d](mailto:e)\n\n    f", uint64(1))
	f.Fuzz(checkStreamed)
}

// hostile is input whose whole would be slow to render, at about n lines.
func hostile(n int) map[string]string {
	numbered := func(format string) string {
		var b strings.Builder
		for i := range n {
			fmt.Fprintf(&b, format, i)
		}
		return b.String()
	}
	return map[string]string{
		"fence":     "```go\n" + numbered("\tq := fmt.Sprintf(\"%%d\", %d) // note\n"),
		"list":      numbered("- **q** %d\n"),
		"table":     "a|b|c\n-|-|-\n" + numbered("%d|*q*|some more text\n"),
		"line":      numbered("q %d " + strings.Repeat("word ", 19)),
		"word":      strings.Repeat("q"+strings.Repeat("鷺", 33), n),
		"code line": "```js\n" + numbered("q('%d');"),
		"quotes":    strings.Repeat(strings.Repeat("> - ", 25)+"q\n", n),
		"brackets":  strings.Repeat("[*q_`](", n),
	}
}

func TestHugeInputIsBoundedAndWhole(t *testing.T) {
	const n = 1000
	for name, text := range hostile(n) {
		var d Doc
		d.Set(text)
		for _, e := range d.entries {
			if len(e.text) > maxLine+1 || strings.Count(e.text, "\n") > maxPieceLines {
				t.Fatalf("%s: a block of %d bytes", name, len(e.text))
			}
		}
		if got := strings.Count(strings.Join(linesOf(&d, NewRenderer(dark, 60)), ""), "q"); got != n {
			t.Errorf("%s: %d of %d shown", name, got, n)
		}
		checkStreamed(t, text[:min(len(text), 3*maxLine)], 7)
	}
}

func TestTablePiecesShareWidths(t *testing.T) {
	lines := renderAll("a|b\n-|-\n"+strings.Repeat("1|x\n", 100)+"1234567|x", NewRenderer(Palette{}, 40))
	for _, line := range lines[2:] {
		if strings.Index(line, "x") != 7+columnGap {
			t.Fatalf("out of line: %q", line)
		}
	}
}

func TestHighlightingCrossesPieces(t *testing.T) {
	r := NewRenderer(dark, 40)
	lines := renderAll("```python\ns = '''\n"+strings.Repeat("for\n", 40)+"'''\nfor x in y: pass\n```", r)
	if inside, after := lines[40], lines[43]; !strings.Contains(inside, string(r.pens.str)+"for") || !strings.Contains(after, string(r.pens.keyword)+"for") {
		t.Errorf("in the string %q, after it %q", inside, after)
	}
}

func TestFinishedBlocksRenderOnce(t *testing.T) {
	var d Doc
	r := NewRenderer(dark, 40)
	d.Set("one\n\ntw")
	first := d.Lines(0, r)
	if d.Set("one\n\ntwo\n\nthree"); &d.Lines(0, r)[0] != &first[0] {
		t.Error("a finished block was rendered again")
	}
	if d.Set("other"); !slices.Equal(linesOf(&d, r), []string{"other"}) {
		t.Errorf("replaced text gave %q", linesOf(&d, r))
	}
}

func TestCodeBlocks(t *testing.T) {
	long := strings.Repeat("\tline\n", 50) + strings.Repeat("x ", maxLine)
	got := CodeBlocks("1. Run:\n   ```make\n   a:\n   \tb\x1b\n   ```\n\n~~~\n" + long + "\n~~~\n\n    c\n\n    d\n\n```sh\nopen")
	if want := []Code{{"make", "a:\n\tb"}, {"", long}, {"", "c\n\nd"}, {"sh", "open"}}; !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestWrap(t *testing.T) {
	got := Wrap("# one two\x1b three\n\n\ta\tb\nabcdefghijkl 鷺鷺鷺鷺鷺", 10)
	if want := []string{"# one two", "three", "", "    a   b", "abcdefghij", "kl 鷺鷺鷺", "鷺鷺"}; !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}
