package draw

import (
	"fmt"
	"strconv"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"

	"gander/attach"
	"gander/store"
	"gander/ui/theme"
)

// Retention names a mode, with a sign so that colour is not the only clue.
func Retention(t *theme.Theme, mode store.Retention) string {
	switch mode {
	case store.Keep:
		return t.Good.On("● keep in context")
	case store.Never:
		return t.Warning.On("○ don't store")
	default:
		return t.Reply.On("◐ drop after turn")
	}
}

// Facts sums up a file, as in "4032×3024 · 4.2 MB".
func Facts(info attach.Info) string {
	if info.Size == 0 {
		return ""
	}
	extent := ""
	switch info.Kind {
	case attach.KindImage:
		extent = fmt.Sprintf("%d×%d", info.Width, info.Height)
	case attach.KindPDF:
		extent = Count(info.Pages(), "page")
	case attach.KindAudio:
		extent = info.Duration.Round(time.Second).String()
	case attach.KindText, attach.KindOffice, attach.KindFile:
	}
	return Join(extent, Bytes(info.Size))
}

// Pictured reports whether a kind of file has a preview.
func Pictured(info attach.Info) bool {
	return info.Kind == attach.KindImage || info.Kind == attach.KindPDF
}

// Bytes words a size, as in "4.2 MB".
func Bytes(n int64) string { return humanize.Bytes(uint64(max(0, n))) }

// Count words a number of things, as in "3 pages".
func Count(n int, noun string) string { return english.Plural(n, noun, "") }

// Tokens shortens a count, as in "1.2k".
func Tokens(n int) string {
	switch {
	case n < 1000:
		return strconv.Itoa(n)
	case n < 10_000:
		return fmt.Sprintf("%.1fk", float64(n)/1e3)
	case n < 1_000_000:
		return fmt.Sprintf("%dk", n/1000)
	default:
		return fmt.Sprintf("%.1fM", float64(n)/1e6)
	}
}

// Cost words a price in dollars, and is empty for none.
func Cost(dollars float64) string {
	switch {
	case dollars <= 0:
		return ""
	case dollars < 0.1:
		return fmt.Sprintf("$%.4f", dollars)
	default:
		return fmt.Sprintf("$%.2f", dollars)
	}
}

// Ago words a moment in the past.
func Ago(t time.Time) string {
	if time.Since(t) < time.Minute {
		return "just now"
	}
	return humanize.Time(t)
}
