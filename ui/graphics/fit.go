package graphics

import (
	"image"
	"math"
)

const (
	// tinyRows is the height of the square that a tiny picture is enlarged to fill.
	tinyRows = 3
	// maxSpan is the most rows or columns that kitty's placeholders can number.
	maxSpan = 297
)

// fit returns the cells for a picture at its own size, or less if room is short.
func fit(pixels, room, cell image.Point) image.Point {
	scale := max(1, float64(tinyRows*cell.Y)/float64(max(pixels.X, pixels.Y)))
	room.Y = min(room.Y, round(scale*float64(pixels.Y)/float64(cell.Y)))
	room.X = min(room.X, int(math.Ceil(scale*float64(pixels.X)/float64(cell.X))))
	return fill(pixels, room, cell)
}

// fill returns the most cells within room that have the picture's shape. Rows
// are settled first because they are the coarser unit.
func fill(pixels, room, cell image.Point) image.Point {
	colsPerRow := float64(pixels.X) * float64(cell.Y) / (float64(pixels.Y) * float64(cell.X))
	cols, rows := min(room.X, maxSpan), min(room.Y, maxSpan)
	if round(float64(rows)*colsPerRow) > cols {
		rows = round(float64(cols) / colsPerRow)
	}
	return image.Pt(min(cols, round(float64(rows)*colsPerRow)), rows)
}

func round(v float64) int { return max(1, int(math.Round(v))) }
