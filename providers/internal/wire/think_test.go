package wire

import (
	"testing"

	"gander/providers"
)

func TestThinkTagsSplitAnywhere(t *testing.T) {
	for reply, want := range map[string][2]string{
		"<think>hmm</think>answer":                 {"hmm", "answer"},
		"\n<think>\na<b </th é<</think>\n\nx  y\n": {"a<b </th é<", "x  y\n"},
		"<think>\n\n</think>\n\nanswer":            {"", "answer"},
		"<think>a</think><think>b</think>":         {"a", "<think>b</think>"},
		"<think>cut off</thi":                      {"cut off</thi", ""},
		"Use <think>a</think>":                     {"", "Use <think>a</think>"},
		"  <thing>":                                {"", "  <thing>"},
		"<thin":                                    {"", "<thin"},
	} {
		for i := range len(reply) {
			for j := i; j <= len(reply); j++ {
				var got [2]string
				tags := ThinkTags{To: func(e providers.Event) {
					if text, ok := e.(providers.Text); ok {
						got[1] += string(text)
					} else {
						got[0] += e.(providers.Thinking).Text
					}
				}}
				for _, piece := range []string{reply[:i], reply[i:j], reply[j:]} {
					tags.Emit(providers.Text(piece))
				}
				if tags.Flush(); got != want {
					t.Fatalf("%q split at %d and %d: got %q, want %q", reply, i, j, got, want)
				}
			}
		}
	}
}
