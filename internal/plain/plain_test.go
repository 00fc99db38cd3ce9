package plain

import (
	"strings"
	"testing"
	"unicode/utf8"
)

var cases = []struct{ in, text, line string }{
	{"heron 鷺 👩‍🔬 \u200fשלום", "heron 鷺 👩‍🔬 \u200fשלום", "heron 鷺 👩‍🔬 \u200fשלום"},
	{"a\r\nb\rc\nd\te\u2028f", "a\nb\nc\nd\te\nf", "a b c d e f"},
	{"\x1b[31mred\x1b]52;c;eA==\a", "[31mred]52;c;eA==", "[31mred]52;c;eA=="},
	{"a\x00\b\x7f\u009b\u0085b", "ab", "ab"},
	{"photo\u202egnp.exe\u2066", "photognp.exe", "photognp.exe"},
	{"a\U0010EEEEb", "ab", "ab"},
	{"\xc2\x00\x9b", "\ufffd\ufffd", "\ufffd\ufffd"},
}

func TestTextAndLine(t *testing.T) {
	for _, c := range cases {
		if text, line := Text(c.in), Line(c.in); text != c.text || line != c.line {
			t.Errorf("%q gave %q and %q, want %q and %q", c.in, text, line, c.text, c.line)
		}
	}
}

func TestCleanTextDoesNotAllocate(t *testing.T) {
	if n := testing.AllocsPerRun(10, func() { _, _ = Text("a\tb\n鷺 \ufffd"), Line("鷺.png") }); n != 0 {
		t.Errorf("%v allocations", n)
	}
}

func FuzzText(f *testing.F) {
	for _, c := range cases {
		f.Add(c.in[:2], c.in[2:])
	}
	f.Fuzz(func(t *testing.T, a, b string) {
		got := Text(a) + Text(b)
		if !utf8.ValidString(got) || Text(got) != got || strings.ContainsAny(Line(a), "\n\t") {
			t.Fatalf("not clean: %q", got)
		}
		for _, r := range got {
			if r < ' ' && r != '\n' && r != '\t' || r >= 0x7f && r <= 0x9f || r == 0x202e || r == 0x10eeee {
				t.Fatalf("%U survived in %q", r, got)
			}
		}
		if utf8.ValidString(a) && !strings.HasSuffix(a, "\r") && got != Text(a+b) {
			t.Fatalf("pieces gave %q, the whole %q", got, Text(a+b))
		}
	})
}
