//go:build unix

package graphics

import (
	"image"
	"os"

	"golang.org/x/sys/unix"
)

// windowCell returns the cell size that the kernel knows, or zero.
func windowCell(tty *os.File) image.Point {
	size, err := unix.IoctlGetWinsize(int(tty.Fd()), unix.TIOCGWINSZ)
	if err != nil || size.Col == 0 || size.Row == 0 {
		return image.Point{}
	}
	return plausibleCell(int(size.Xpixel/size.Col), int(size.Ypixel/size.Row))
}
