package picture

import (
	"image"

	"github.com/disintegration/imaging"

	"gander/attach/internal/resize"
)

// orientation is EXIF's number, from 1 to 8. Zero means upright too.
type orientation int

const upright orientation = 1

// Stored pixels become upright by reversing their x and y as these say, and
// then swapping the two.
func (o orientation) reversesX() bool { return o == 2 || o == 3 || o == 7 || o == 8 }
func (o orientation) reversesY() bool { return o == 3 || o == 4 || o == 6 || o == 7 }
func (o orientation) swaps() bool     { return o >= 5 }

// size converts a stored size to an upright one, or back.
func (o orientation) size(p image.Point) image.Point {
	if o.swaps() {
		return image.Pt(p.Y, p.X)
	}
	return p
}

// stored finds a part of the upright image among pixels stored within bounds.
func (o orientation) stored(part, bounds image.Rectangle) image.Rectangle {
	r := image.Rectangle{o.size(part.Min), o.size(part.Max)}
	if o.reversesX() {
		r.Min.X, r.Max.X = bounds.Dx()-r.Max.X, bounds.Dx()-r.Min.X
	}
	if o.reversesY() {
		r.Min.Y, r.Max.Y = bounds.Dy()-r.Max.Y, bounds.Dy()-r.Min.Y
	}
	return r.Add(bounds.Min)
}

// target makes pixels written in stored order land upright in a plane of the given size.
func (o orientation) target(plane []byte, size image.Point) resize.Target {
	steps := o.size(image.Pt(1, size.X))
	t := resize.Target{Pix: plane, Size: o.size(size), StepX: steps.X, StepY: steps.Y}
	if o.reversesX() {
		t.Origin += (t.Size.X - 1) * t.StepX
		t.StepX = -t.StepX
	}
	if o.reversesY() {
		t.Origin += (t.Size.Y - 1) * t.StepY
		t.StepY = -t.StepY
	}
	return t
}

func (o orientation) apply(img *image.NRGBA) *image.NRGBA {
	if o <= upright {
		return img
	}
	return [...]func(image.Image) *image.NRGBA{
		2: imaging.FlipH, 3: imaging.Rotate180, 4: imaging.FlipV,
		5: imaging.Transpose, 6: imaging.Rotate270, 7: imaging.Transverse, 8: imaging.Rotate90,
	}[o](img)
}
