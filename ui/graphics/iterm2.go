package graphics

import (
	"bytes"
	"encoding/base64"
	"image"
	"image/jpeg"

	"github.com/charmbracelet/x/ansi"
	"github.com/charmbracelet/x/ansi/iterm2"
)

func suitsITerm2(t *terminal) bool {
	return !t.inTmux && (t.is("iterm2") || t.is("wezterm") || t.is("konsole"))
}

func prepareITerm2(p *picture, pixels *image.NRGBA) {
	p.cost += len(pixels.Pix)
	p.paintWith(250_000, func(r image.Rectangle) string { return encodeITerm2(pixels, r, p.cell) })
}

// encodeITerm2 returns the sequence that paints r, a whole number of cells of
// an opaque image, at the cursor.
func encodeITerm2(m *image.NRGBA, r image.Rectangle, cell image.Point) string {
	// Opaque NRGBA is also valid RGBA, for which the encoder has a fast path.
	rgba := image.RGBA(*m)
	var file bytes.Buffer
	_ = jpeg.Encode(&file, rgba.SubImage(r), &jpeg.Options{Quality: 90}) // fails only past 65,535 pixels a side
	return ansi.ITerm2(iterm2.File{
		Inline:            true,
		IgnoreAspectRatio: true,
		Size:              int64(file.Len()),
		Width:             iterm2.Cells(r.Dx() / cell.X),
		Height:            iterm2.Cells(r.Dy() / cell.Y),
		Content:           base64.StdEncoding.AppendEncode(nil, file.Bytes()),
	})
}
