package catalog

import (
	"fmt"
	"net/url"
	"testing"

	"gander/providers"
)

func TestLookup(t *testing.T) {
	for name, want := range map[string]string{ // known, input, thinking, prices
		"gpt-4":                       "true [] false {0 0 0 0}",
		"gpt-4all":                    "false [image] false {0 0 0 0}",
		"gpt-4-turbo-preview":         "true [] false {0 0 0 0}",
		"gpt-4o-audio-preview":        "true [audio] false {0 0 0 0}",
		"GPT-4o-2024-08-06":           "true [image pdf] false {2.5 10 1.25 2.5}",
		"o3-mini":                     "true [] true {1.1 4.4 0.55 1.1}",
		"anthropic/claude-sonnet-4.5": "true [image pdf] true {3 15 0.3 3.75}",
		"gemini-3.7-flash":            "true [image pdf audio file] true {0.75 3.75 0.075 0.75}",

		"us.anthropic.claude-haiku-4-5-20251001-v1:0": "true [image pdf] true {1 5 0.1 1.25}",
	} {
		m, known := Lookup(providers.Service{URL: &url.URL{Host: "remote.test"}}, name)
		if got := fmt.Sprint(known, m.Input, m.Thinking, m.Price); got != want {
			t.Errorf("%s: got %s, want %s", name, got, want)
		}
	}
}

func TestNoFamilyHidesAnother(t *testing.T) {
	all := families()
	for i, later := range all {
		for _, earlier := range all[:i] {
			if earlier.matches(later.prefix) {
				t.Errorf("%s comes after %s, and can never match", later.prefix, earlier.prefix)
			}
		}
	}
}
