package markdown

import (
	"math/rand/v2"
	"strings"
	"testing"
)

// brokenLine is code that no language would accept.
func brokenLine(random *rand.Rand) string {
	parts := strings.Split("a|Z|1|鷺| | |if |def |class |(|)|[|]|{|}|<|>|\"|'|`|\\|/|*|#|$|%|@|:|;|=|.|,|-|?|!|&|~|<<", "|")
	var line strings.Builder
	for range 1 + random.IntN(20) {
		line.WriteString(parts[random.IntN(len(parts))])
	}
	return line.String()
}

// A lexer that loops forever fails this test by its timeout.
func TestEveryLexerReadsBrokenLines(t *testing.T) {
	for language := range strings.FieldsSeq(languages) {
		random := rand.New(rand.NewPCG(1, 3))
		for range 50 {
			if line := brokenLine(random); len(NewRenderer(dark, 80).tokens(language, line)) == 0 {
				t.Fatalf("%s gave nothing for %q", language, line)
			}
		}
	}
}

func TestMaskEscapes(t *testing.T) {
	if got, want := maskEscapes(`"\\\\\n\t\"\\\鷺" \`), `"\\\\\n\txxxxx鷺" \`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestCommonLabelsAreHighlighted(t *testing.T) {
	for label := range strings.FieldsSeq("Go golang py JavaScript tsx sh shell zsh console yml c++ c# rs Dockerfile makefile md latex patch") {
		if lexerNames()[languageName(label)] == nil {
			t.Errorf("no lexer for %s", label)
		}
	}
}
