//go:build !unix

package graphics

import (
	"image"
	"os"
)

// windowCell returns zero: only the terminal itself knows its cell size here.
func windowCell(*os.File, image.Point) image.Point { return image.Point{} }
