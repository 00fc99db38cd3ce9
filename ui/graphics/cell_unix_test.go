//go:build unix

package graphics

import (
	"image"
	"testing"
)

func TestCellSurvivesResizingAndFollowsTheFont(t *testing.T) {
	const borders = 4 // xterm's
	last := image.Pt(9, 19)
	for height := 100; height < 1200; height++ {
		if last = divideWindow(image.Pt(700, height), image.Pt(77, (height-borders)/19), last); last != image.Pt(9, 19) {
			t.Fatalf("%d pixels high: got %v", height, last)
		}
	}
	for _, cell := range []image.Point{{8, 17}, {9, 18}, {9, 20}, {10, 20}} {
		if got := divideWindow(image.Pt(80*cell.X+borders, 24*cell.Y+borders), image.Pt(80, 24), last); got != cell {
			t.Errorf("a font of %v: got %v", cell, got)
		}
	}
}
