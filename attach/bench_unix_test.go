//go:build unix

package attach_test

import (
	"syscall"
	"testing"

	"gander/attach"
	_ "gander/internal/cli/startup" // collect garbage as the program does
)

// measure also reports CPU time, counting child processes that have ended.
func measure(b *testing.B, work func()) (cpuMS float64) {
	cpu := func() (ns int64) {
		for _, who := range []int{syscall.RUSAGE_SELF, syscall.RUSAGE_CHILDREN} {
			var usage syscall.Rusage
			must(0, syscall.Getrusage(who, &usage))
			ns += usage.Utime.Nano() + usage.Stime.Nano()
		}
		return ns
	}
	b.ReportAllocs()
	before := cpu()
	for b.Loop() {
		work()
	}
	cpuMS = float64(cpu()-before) / 1e6 / float64(b.N)
	b.ReportMetric(cpuMS, "cpu-ms/op")
	return cpuMS
}

func BenchmarkBytesToRendition(b *testing.B) {
	for _, c := range [][2]string{
		{"JPEG12MPRotated", "jpeg/phone-12mp-gps.jpg"},
		{"Progressive17MP", "jpeg/progressive-17mp-notes.jpg"},
		{"PNG3744", "screenshot/terminal-3744.png"},
		{"HEIC12MP", "heic/iphone-rotated-arrow.heic"},
	} {
		b.Run(c[0], func(b *testing.B) {
			data := corpus(b, c[1])
			if c[0] == "JPEG12MPRotated" {
				data = withSegment(data, 0xe1, append([]byte("Exif\x00\x00"), exifBlock(6)...))
			}
			measure(b, func() {
				f := must(attach.New(b.Context(), "a", data, ""))
				must(f.Images(b.Context(), usual))
				f.Release()
			})
		})
	}
}

func BenchmarkPassThrough(b *testing.B) {
	f := attached(b, corpus(b, "jpeg/phone-12mp-gps.jpg"))
	measure(b, func() { must(attach.Restore("a", f.Bytes(), f.Info()).Images(b.Context(), attach.Spec{})) })
}

// The difference between these two is the cost of a matrix profile.
func BenchmarkProfile(b *testing.B) {
	for _, name := range []string{"srgb", "displayp3"} {
		b.Run(name, func(b *testing.B) {
			f := attached(b, corpus(b, "jpeg/pizza-"+name+".jpg"))
			measure(b, func() { must(f.Pixels(b.Context(), 0, attach.Region{}, 0)) })
		})
	}
}

func BenchmarkZoom(b *testing.B) {
	f := attached(b, corpus(b, "jpeg/phone-12mp-gps.jpg"))
	measure(b, func() { must(f.Pixels(b.Context(), 0, attach.Region{0.2, 0.2, 0.7, 0.7}, 1200)) })
}

func BenchmarkPDF(b *testing.B) {
	book := attached(b, corpus(b, "pdf/latex-book.pdf"))
	book.Release()
	b.Run("Open", func(b *testing.B) {
		data := corpus(b, "pdf/google-doc.pdf")
		measure(b, func() { must(attach.New(b.Context(), "a", data, "")).Release() })
	})
	b.Run("Open117PagesOfText", func(b *testing.B) {
		measure(b, func() { must(attach.New(b.Context(), "a", book.Bytes(), "")).Release() })
	})
	b.Run("Draw", eachPage(book, func(b *testing.B, f *attach.File, page int) {
		must(f.Pixels(b.Context(), page, attach.Region{}, usual.MaxEdge))
	}))
	b.Run("DrawAndEncode", eachPage(book, func(b *testing.B, f *attach.File, page int) { must(f.Page(b.Context(), page, usual)) }))
}

// eachPage reports the cost of a page, with its share of opening the document.
func eachPage(book *attach.File, work func(b *testing.B, f *attach.File, page int)) func(*testing.B) {
	return func(b *testing.B) {
		pages := book.Info().Pages()
		cpu := measure(b, func() {
			f := attach.Restore("a", book.Bytes(), book.Info())
			for page := range pages {
				work(b, f, page+1)
			}
			f.Release()
		})
		b.ReportMetric(cpu/float64(pages), "cpu-ms/page")
	}
}
