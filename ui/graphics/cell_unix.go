//go:build unix

package graphics

import (
	"image"
	"os"

	"golang.org/x/sys/unix"
)

// windowCell returns the cell size that the kernel knows, or zero. last is
// what it returned before.
func windowCell(tty *os.File, last image.Point) image.Point {
	size, err := unix.IoctlGetWinsize(int(tty.Fd()), unix.TIOCGWINSZ)
	if err != nil || size.Col == 0 || size.Row == 0 {
		return image.Point{}
	}
	return divideWindow(image.Pt(int(size.Xpixel), int(size.Ypixel)), image.Pt(int(size.Col), int(size.Row)), last)
}

// divideWindow is for terminals that do not tell their cell size, as xterm by
// default does not. Its pixels include a border and a part of a row, which in
// a low window add up to a pixel for each row. So the last size stands for as
// long as it explains the window.
func divideWindow(pixels, cells, last image.Point) image.Point {
	cell := plausibleCell(pixels.X/cells.X, pixels.Y/cells.Y)
	const borders = 4
	if spare := pixels.Y - cells.Y*last.Y; cell.X == last.X && spare >= 0 && spare < last.Y+borders {
		return last
	}
	return cell
}
