package providers

import (
	"cmp"
	"math"
	"time"
)

// The published ways to count media tokens.
const (
	OpenAITiles   Formula = "openai-tiles"   // a base, and a rate for each 512 px tile
	OpenAIPatches Formula = "openai-patches" // a rate for each 32 px patch
	ClaudePatches Formula = "claude-patches" // 1 for each 28 px patch
	GeminiTiles   Formula = "gemini-tiles"   // 258 for each 768 px tile
	GeminiFlat    Formula = "gemini-flat"    // by level of detail alone
)

// What media is taken to cost when nothing better is known.
const (
	defaultImageTokens = 1000
	defaultAudioTokens = 1500
	defaultFileTokens  = 2000
)

// ImageTokens estimates the cost of an image of the given size in pixels. A
// size of zero means that it is not known.
func (m Model) ImageTokens(width, height int, d Detail) int {
	if m.Tokens.Image > 0 || width <= 0 || height <= 0 {
		return cmp.Or(m.Tokens.Image, defaultImageTokens)
	}
	s := size{float64(width), float64(height)}.fit(m.Limits.ImageEdge, m.Limits.ImagePixels)
	switch m.Tokens.Formula {
	case OpenAITiles:
		return m.Tokens.Base + m.Tokens.times(s.openAITiles(d))
	case OpenAIPatches:
		return m.Tokens.times(s.cells(32))
	case ClaudePatches:
		return s.cells(28)
	case GeminiTiles:
		if max(s.w, s.h) <= 384 {
			return 258
		}
		return 258 * s.cells(min(max(min(s.w, s.h)/1.5, 256), 768))
	case GeminiFlat:
		return 1120
	}
	return defaultImageTokens
}

// AudioTokens estimates the cost of a clip. A length of zero means that it is
// not known.
func (m Model) AudioTokens(d time.Duration) int {
	if f := m.Tokens.Formula; m.Tokens.Audio == 0 && d > 0 && (f == GeminiTiles || f == GeminiFlat) {
		return int(math.Ceil(d.Seconds() * 32))
	}
	return cmp.Or(m.Tokens.Audio, defaultAudioTokens)
}

// PDFTokens estimates the cost of a PDF that is sent as it is. Services read
// both its text and a picture of each page.
func (m Model) PDFTokens(pages, textBytes int) int {
	if m.Tokens.File > 0 || pages <= 0 {
		return m.FileTokens()
	}
	text := (textBytes + 3) / 4
	switch m.Tokens.Formula {
	case "":
		return max(defaultFileTokens, text+pages*defaultImageTokens)
	case GeminiTiles:
		return pages * 258
	case GeminiFlat:
		return text + pages*560
	}
	const letterWidth, letterHeight = 935, 1210 // at 110 dots an inch
	return text + pages*m.ImageTokens(letterWidth, letterHeight, DetailAuto)
}

// FileTokens estimates the cost of any other file.
func (m Model) FileTokens() int { return cmp.Or(m.Tokens.File, defaultFileTokens) }

// times rounds up, though not for the error of floating point.
func (r TokenRule) times(cells int) int { return int(math.Ceil(r.Rate*float64(cells) - 1e-6)) }

type size struct{ w, h float64 }

// fit shrinks s to an edge and an area, of which zero means no limit.
func (s size) fit(edge, pixels int) size {
	scale := 1.0
	if edge > 0 {
		scale = min(scale, float64(edge)/max(s.w, s.h))
	}
	if pixels > 0 {
		scale = min(scale, math.Sqrt(float64(pixels)/(s.w*s.h)))
	}
	return s.times(scale)
}

func (s size) times(scale float64) size {
	return size{max(1, math.Round(s.w*scale)), max(1, math.Round(s.h*scale))}
}

// cells counts the squares that cover s.
func (s size) cells(side float64) int { return int(math.Ceil(s.w/side) * math.Ceil(s.h/side)) }

func (s size) openAITiles(d Detail) int {
	if d == DetailLow {
		return 0
	}
	s = s.fit(2048, 0)
	return s.times(min(1, 768/min(s.w, s.h))).cells(512)
}
