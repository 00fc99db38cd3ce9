package viewer

import (
	"context"
	"fmt"
	"image"
	"image/color"
	"image/draw"
	"sync"

	"gander/attach"
	"gander/ui/graphics"
)

func (v *Viewer) selecting() bool { return v.box != attach.Region{} }

// dragTo selects from the anchor to a cell of the picture.
func (v *Viewer) dragTo(cell image.Point) {
	cells, size := image.Rectangle{v.anchor, cell}.Canon(), v.at.Size()
	cells.Max = cells.Max.Add(image.Pt(1, 1))
	if cells = cells.Intersect(image.Rectangle{Max: size}); !cells.Empty() {
		width, height := float64(size.X), float64(size.Y)
		v.box = attach.Region{float64(cells.Min.X) / width, float64(cells.Min.Y) / height, float64(cells.Max.X) / width, float64(cells.Max.Y) / height}
	}
}

// nudge moves the selection, or only its far corner, by some cells.
func (v *Viewer) nudge(by image.Point, resize bool) {
	cells := [2]int{v.at.Dx(), v.at.Dy()}
	for axis, direction := range [2]int{by.X, by.Y} {
		cell := 1 / float64(max(1, cells[axis]))
		step, near, far := cell*float64(direction), &v.box[axis], &v.box[axis+2]
		if resize {
			*far = min(1, max(*near+cell, *far+step))
		} else {
			step = max(-*near, min(step, 1-*far))
			*near, *far = *near+step, *far+step
		}
	}
}

// selection is the region inside the box, or all that shows if there is none.
func (v *Viewer) selection() attach.Region {
	r := v.shown
	if v.selecting() {
		for i, fraction := range v.box {
			axis := i % 2
			r[i] = min(1, v.shown[axis]+(v.shown[axis+2]-v.shown[axis])*fraction)
		}
	}
	return r
}

// highlighted draws the selection into a picture. Text drawn over the picture
// would cost it its pixels in most terminals.
func (v *Viewer) highlighted(whole graphics.Source) graphics.Source {
	if !v.selecting() {
		return whole
	}
	box, behind := v.box, v.backdrop
	return graphics.Source{Key: whole.Key + fmt.Sprint(box), Load: func(ctx context.Context, maxEdge int) (image.Image, error) {
		pixels, err := behind.load(ctx, whole, maxEdge)
		if err != nil {
			return nil, err
		}
		return highlight(pixels, box), nil
	}}
}

// highlight frames a region of a picture, and shades the rest.
func highlight(pixels image.Image, r attach.Region) image.Image {
	size, origin := pixels.Bounds().Size(), pixels.Bounds().Min
	width, height := float64(size.X), float64(size.Y)
	inside := image.Rect(int(r[0]*width), int(r[1]*height), int(r[2]*width), int(r[3]*height))
	out := image.NewRGBA(image.Rectangle{Max: size})
	draw.Draw(out, out.Rect, pixels, origin, draw.Src)
	draw.Draw(out, out.Rect, image.NewUniform(color.NRGBA{A: 150}), image.Point{}, draw.Over)
	draw.Draw(out, inside.Inset(-max(1, size.X/400)), image.White, image.Point{}, draw.Src)
	draw.Draw(out, inside, pixels, origin.Add(inside.Min), draw.Src)
	return out
}

// A backdrop keeps the picture under the selection, so that moving the
// selection does not decode it again.
type backdrop struct {
	mu     sync.Mutex
	key    string
	pixels image.Image
}

func (b *backdrop) load(ctx context.Context, source graphics.Source, maxEdge int) (image.Image, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if key := fmt.Sprint(source.Key, " ", maxEdge); key != b.key {
		// The next move cancels ctx, and will need the same pixels.
		pixels, err := source.Load(context.WithoutCancel(ctx), maxEdge)
		if err != nil {
			return nil, err
		}
		b.key, b.pixels = key, pixels
	}
	return b.pixels, nil
}
