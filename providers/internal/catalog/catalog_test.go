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

// The figures are the vendors' own.
func TestPublishedFigures(t *testing.T) {
	for name, want := range map[string][2]int{ // context, and tokens for 1024×1024
		"gpt-4o":       {128000, 85 + 4*170},
		"gpt-4o-mini":  {128000, 2833 + 4*5667},
		"gpt-4.1-mini": {1047576, 1659},
		"gpt-5":        {272000, 70 + 4*140},
		"gpt-5.1":      {272000, 70 + 4*140},
		"gpt-5-nano":   {272000, 1536},
		"gpt-5.2-chat": {111616, 1229},
		"gpt-5.4":      {922000, 1229},
		"gpt-5.4-mini": {272000, 1229},
		"o3":           {200000, 75 + 4*150},
		"o4-mini":      {200000, 1762},

		"claude-haiku-4-5":                   {200000, 37 * 37},
		"claude-haiku-5-5":                   {1000000, 37 * 37},
		"global.anthropic.claude-sonnet-4-6": {1000000, 37 * 37},
		"us.anthropic.claude-opus-4-6-v1":    {1000000, 37 * 37},
	} {
		m, _ := Lookup(providers.Service{URL: &url.URL{Host: "localhost"}}, name)
		if got := [2]int{m.Context, m.ImageTokens(1024, 1024, providers.DetailAuto)}; got != want {
			t.Errorf("%s: got %v, want %v", name, got, want)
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
