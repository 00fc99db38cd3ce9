package markdown

import (
	"fmt"
	"strings"
	"testing"
)

// BenchmarkStream is ten seconds of a reply at 25 updates a second, with the
// last 40 lines drawn each time.
func BenchmarkStream(b *testing.B) {
	var prose strings.Builder
	for i := 0; prose.Len() < 40_000; i++ {
		prose.WriteString(strings.ReplaceAll(sample, "Bird", fmt.Sprint("Bird", i)))
	}
	for name, text := range map[string]string{"markdown": prose.String(), "fence": hostile(2000)["fence"]} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				var d Doc
				r := NewRenderer(dark, 100)
				for update := 1; update <= 250; update++ {
					d.Set(text[:len(text)*update/250])
					for i, lines := d.Len()-1, 0; i >= 0 && lines < 40; i-- {
						lines += len(d.Lines(i, r))
					}
				}
			}
		})
	}
}

// BenchmarkHostile splits 10,000 lines, and renders one block of them.
func BenchmarkHostile(b *testing.B) {
	for name, text := range hostile(10_000) {
		var d Doc
		b.Run(name+"/set", func(b *testing.B) {
			for b.Loop() {
				new(Doc).Set(text)
			}
		})
		b.Run(name+"/block", func(b *testing.B) {
			d.Set(text)
			for b.Loop() {
				d.Lines(d.Len()/2, NewRenderer(dark, 100))
			}
		})
	}
}
