//go:build linux

package main

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
)

type unit int

const (
	absent unit = iota // nothing was measured
	inMilliseconds
	inBytes
	perSecond
)

// A figure is one measurement.
type figure struct {
	value float64
	unit  unit
	over  bool // the run was cut short, so value is a lower bound
	note  string
}

func took(d time.Duration) figure {
	return figure{value: max(0, d.Seconds()*1000), unit: inMilliseconds}
}

func weighs(bytes float64) figure { return figure{value: bytes, unit: inBytes} }

func (f figure) atLeast(over bool) figure {
	f.over = over
	return f
}

func (f figure) less(d time.Duration) figure {
	f.value -= took(d).value
	return f
}

func (f figure) String() string {
	var text string
	switch {
	case f.unit == absent:
		return f.note
	case f.unit == inBytes:
		text = humanize.SIWithDigits(f.value, 1, "B")
	case f.unit == perSecond:
		text = fmt.Sprintf("%.0f a second", f.value)
	case f.value >= 1000:
		text = fmt.Sprintf("%.2f s", f.value/1000)
	case f.value >= 20:
		text = fmt.Sprintf("%.0f ms", f.value)
	default:
		text = fmt.Sprintf("%.1f ms", f.value)
	}
	if f.over {
		text = "over " + text
	}
	if f.note != "" {
		text += ", " + f.note
	}
	return text
}

// percentile goes by nearest rank, so the result is one of the figures. A run
// that gave none spoils them all.
func percentile(figures []figure, p float64) figure {
	if len(figures) == 0 {
		return figure{}
	}
	if i := slices.IndexFunc(figures, func(f figure) bool { return f.unit == absent }); i >= 0 {
		return figures[i]
	}
	sorted := slices.SortedFunc(slices.Values(figures), func(a, b figure) int { return cmp.Compare(a.value, b.value) })
	return sorted[int(math.Ceil(p/100*float64(len(sorted))))-1]
}

func median(figures []figure) figure { return percentile(figures, 50) }

func ratio(a, b figure) string {
	if a.unit == absent || b.unit == absent || b.value == 0 {
		return ""
	}
	if b.over {
		return fmt.Sprintf("under %.2g", a.value/b.value)
	}
	return fmt.Sprintf("%.3g", a.value/b.value)
}

func verdict(met bool) string {
	if met {
		return "met"
	}
	return "**missed**"
}

func printRow(cells ...string) { fmt.Println("| " + strings.Join(cells, " | ") + " |") }

func printHeader(cells ...string) {
	printRow(cells...)
	printRow(slices.Repeat([]string{"---"}, len(cells))...)
}
