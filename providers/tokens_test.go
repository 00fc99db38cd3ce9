package providers_test

import (
	"testing"
	"time"

	"gander/providers"
)

func TestImageTokens(t *testing.T) {
	for _, tt := range []struct {
		rule          providers.TokenRule
		width, height int
		detail        providers.Detail
		want          int
	}{
		{providers.TokenRule{}, 640, 480, "", 1000},
		{providers.TokenRule{Formula: providers.OpenAITiles, Base: 85, Rate: 170}, 1024, 1024, "", 765},
		{providers.TokenRule{Formula: providers.OpenAITiles, Base: 85, Rate: 170}, 2048, 4096, providers.DetailHigh, 1105},
		{providers.TokenRule{Formula: providers.OpenAITiles, Base: 85, Rate: 170}, 4096, 8192, providers.DetailLow, 85},
		{providers.TokenRule{Formula: providers.OpenAIPatches, Rate: 1.2}, 1024, 1024, "", 1229},
		{providers.TokenRule{Formula: providers.OpenAIPatches, Rate: 1.2}, 1600, 1600, "", 3000},
		{providers.TokenRule{Formula: providers.ClaudePatches}, 1000, 1000, "", 1296},
		{providers.TokenRule{Formula: providers.ClaudePatches}, 0, 0, "", 1000},
		{providers.TokenRule{Formula: providers.ClaudePatches, Image: 7}, 1000, 1000, "", 7},
		{providers.TokenRule{Formula: providers.GeminiTiles}, 384, 384, "", 258},
		{providers.TokenRule{Formula: providers.GeminiTiles}, 960, 540, "", 6 * 258},
		{providers.TokenRule{Formula: providers.GeminiFlat}, 10, 10, "", 1120},
	} {
		if got := (providers.Model{Tokens: tt.rule}).ImageTokens(tt.width, tt.height, tt.detail); got != tt.want {
			t.Errorf("%+v: got %d", tt, got)
		}
	}
}

func TestOtherTokens(t *testing.T) {
	counts := func(rule providers.TokenRule) []int {
		m := providers.Model{Tokens: rule}
		return []int{m.AudioTokens(time.Minute), m.PDFTokens(1, 40), m.PDFTokens(10, 4000), m.FileTokens()}
	}
	equal(t, "unknown", counts(providers.TokenRule{}), []int{1500, 2000, 11000, 2000})
	equal(t, "Gemini", counts(providers.TokenRule{Formula: providers.GeminiFlat}), []int{1920, 570, 6600, 2000})
	equal(t, "flat", counts(providers.TokenRule{Formula: providers.GeminiFlat, Audio: 5, File: 6}), []int{5, 6, 6, 6})
}
