package cli

import (
	"context"
	"image"
	"os"
	"strings"

	"github.com/charmbracelet/colorprofile"
	"github.com/charmbracelet/x/ansi"

	"gander/attach"
	"gander/ui/draw"
)

// preview draws a capture in half blocks, so that the user can see what they are
// asked to share. They need no answer from the terminal, and no file on disk.
func (c *console) preview(ctx context.Context, file *attach.File) {
	info := file.Info()
	c.notice("captured %s, %d×%d, %s", file.Name(), info.Width, info.Height, draw.Bytes(info.Size))
	out := colorprofile.NewWriter(os.Stderr, os.Environ())
	if out.Profile < colorprofile.ANSI256 {
		return
	}
	if picture, err := file.Pixels(ctx, 0, attach.Region{}, min(columns(os.Stderr), readableWidth)-1); err == nil {
		c.print(out, halfBlocks(picture))
	}
}

func halfBlocks(picture image.Image) string {
	var text strings.Builder
	b := picture.Bounds()
	for y := b.Min.Y; y < b.Max.Y; y += 2 {
		for x := b.Min.X; x < b.Max.X; x++ {
			text.WriteString(ansi.Style{}.ForegroundColor(picture.At(x, y)).BackgroundColor(picture.At(x, min(y+1, b.Max.Y-1))).String() + "▀")
		}
		text.WriteString(ansi.ResetStyle + "\n")
	}
	return text.String()
}
