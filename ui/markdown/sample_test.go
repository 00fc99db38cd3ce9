package markdown

import (
	"image/color"
	"strings"
)

func rgb(hex uint32) color.Color {
	return color.RGBA{uint8(hex >> 16), uint8(hex >> 8), uint8(hex), 0xff}
}

var dark = Palette{
	Muted: rgb(0x9099a8), Faint: rgb(0x4b5261), Accent: rgb(0x7fc8b6), Link: rgb(0x82b1ff),
	Code: rgb(0xe5c08a), CodeBackground: rgb(0x23272f), Keyword: rgb(0xc49df0), String: rgb(0xa3cf8c),
	Number: rgb(0xe8a572), Function: rgb(0x82b1ff), Comment: rgb(0x788192), Added: rgb(0x8fd18a), Removed: rgb(0xf08a8a),
}

// sample has most of what replies have. It spells a backtick as ´.
var sample = strings.ReplaceAll(`# Grey heron

The bird is a **grey heron** (*Ardea cinerea*), standing in ~~deep~~ shallow water. See [the guide](https://birds.example/heron) or run ´gander inspect´ on a Vec<T>.

## How to tell

1. **Neck.** It folds into an S in flight, unlike a crane's, which stays straight out in front.
   - black stripe above the eye
   - 灰色の翼と黄色いくちばし 🐦
2. **Legs.** Long and trailing.

- [x] photographed
- [ ] ringed

> Herons stand still for minutes at a time, waiting for a fish to come within reach.

´´´go
/* Count returns how many
   herons were seen. */
func Count(birds []Bird) int {
	return len(slices.DeleteFunc(birds, func(b Bird) bool { return b.Name != "heron" })) + 0
}
´´´

### Similar birds

| Bird | Span, cm | How it differs |
|---|--:|---|
| Grey heron | 185 | Grey back, and a white head with a black crest |
| **Egret** | 95 | All white |

---

´´´diff
-crane
+heron
´´´
`, "´", "`")

func linesOf(d *Doc, r *Renderer) (lines []string) {
	for i := range d.Len() {
		lines = append(lines, d.Lines(i, r)...)
	}
	return lines
}

func renderAll(text string, r *Renderer) []string {
	var d Doc
	d.Set(text)
	return linesOf(&d, r)
}
