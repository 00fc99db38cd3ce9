// Package viewer shows images and PDF pages on the whole screen, with zoom, a
// comparison with what the model gets, and a region to select.
package viewer

import (
	"context"
	"image"
	"sync"

	tea "charm.land/bubbletea/v2"

	"gander/attach"
	"gander/ui/dialog"
	"gander/ui/draw"
	"gander/ui/graphics"
)

// Item is something to view.
type Item struct {
	Name string
	Info attach.Info
	// Key starts the keys of its pictures.
	Key string
	// Spec is the size at which the model gets it.
	Spec attach.Spec
	Load func(context.Context) (*attach.File, error)
	// Attach, Open and Save act on the item. page is zero for an image.
	Attach func(page int, r attach.Region)
	Open   func()
	Save   func()
}

// Keys are the viewer's keys, the most useful first.
func Keys() []draw.Hint {
	return []draw.Hint{
		{Key: "+ -", Does: "zoom"}, {Key: "n p", Does: "browse"}, {Key: "s", Does: "select"},
		{Key: "c", Does: "compare"}, {Key: "o", Does: "open"}, {Key: "w", Does: "save"},
		{Key: "←↑↓→", Does: "pan"}, {Key: "0", Does: "fit"}, {Key: "a", Does: "attach what shows"},
		{Key: "esc", Does: "close"},
	}
}

// Viewer is a [dialog.Dialog] that fills the screen.
type Viewer struct {
	screen *graphics.Screen
	items  []Item
	index  int
	page   int // from 1, or zero for an image
	file   func() (*attach.File, error)
	done   func()

	zoom      float64
	centre    [2]float64
	comparing bool
	// box is the selection, in the cells of the picture. It is empty if none.
	box      image.Rectangle
	anchor   image.Point
	dragging bool

	// Of the last view:
	shown   attach.Region
	at      image.Rectangle
	settled []picture
}

// New opens a viewer on items[index].
func New(screen *graphics.Screen, items []Item, index int) *Viewer {
	v := &Viewer{screen: screen, items: items, done: func() {}}
	v.show(index, false)
	return v
}

func (v *Viewer) show(index int, lastPage bool) {
	v.done()
	item := v.items[index]
	ctx, cancel := context.WithCancel(context.Background())
	file := sync.OnceValues(func() (*attach.File, error) { return item.Load(ctx) })
	v.index, v.file, v.done = index, file, func() {
		cancel()
		v.screen.Forget(item.Key + "view")
		go func() {
			if f, err := file(); err == nil {
				f.Release()
			}
		}()
	}
	if v.page = min(1, item.Info.Pages()); lastPage {
		v.page = item.Info.Pages()
	}
	v.fit()
	v.settled = nil
}

func (v *Viewer) fit() { v.zoom, v.centre, v.box = 1, [2]float64{0.5, 0.5}, image.Rectangle{} }

// step turns a page, or moves to the next item after the last one.
func (v *Viewer) step(by int) {
	if page := v.page + by; v.page > 0 && page >= 1 && page <= v.items[v.index].Info.Pages() {
		v.page = page
		v.fit()
	} else if index := v.index + by; index >= 0 && index < len(v.items) {
		v.show(index, by < 0)
	}
}

const (
	zoomStep = 1.5
	mostZoom = 32
)

func (v *Viewer) zoomBy(factor float64) {
	v.zoom, v.box = max(1, min(v.zoom*factor, mostZoom)), image.Rectangle{}
}

// Update implements [dialog.Dialog].
func (v *Viewer) Update(msg tea.Msg) (done bool) {
	switch msg := msg.(type) {
	case tea.KeyPressMsg:
		if done = v.press(msg.String()); done {
			v.done()
		}
	case tea.MouseWheelMsg:
		v.zoomBy(1 - 0.2*float64(dialog.WheelStep(msg)))
	case tea.MouseClickMsg:
		v.anchor, v.box = image.Pt(msg.X, msg.Y).Sub(v.at.Min), image.Rectangle{}
		v.dragging = !v.comparing
	case tea.MouseMotionMsg:
		if v.dragging {
			box := image.Rectangle{v.anchor, image.Pt(msg.X, msg.Y).Sub(v.at.Min)}.Canon()
			box.Max = box.Max.Add(image.Pt(1, 1))
			v.box = box.Intersect(image.Rectangle{Max: v.at.Size()})
		}
	case tea.MouseReleaseMsg:
		v.dragging = false
	}
	return done
}

func (v *Viewer) press(key string) (done bool) {
	item := v.items[v.index]
	switch key {
	case "esc", "q", "ctrl+c":
		closing := v.box.Empty()
		v.box = image.Rectangle{}
		return closing
	case "+", "=":
		v.zoomBy(zoomStep)
	case "-":
		v.zoomBy(1 / zoomStep)
	case "0":
		v.fit()
	case "n", "space", "pgdown":
		v.step(1)
	case "p", "pgup":
		v.step(-1)
	case "c":
		v.comparing, v.box = !v.comparing, image.Rectangle{}
	case "s":
		size := v.at.Size()
		v.comparing, v.box = false, image.Rectangle{size.Div(4), size.Sub(size.Div(4))}
	case "a", "enter":
		if key == "a" || !v.box.Empty() {
			item.Attach(v.page, v.selection())
			return true
		}
	case "o":
		item.Open()
	case "w":
		item.Save()
	default:
		v.arrow(key)
	}
	return false
}

// arrow moves or resizes the selection, or pans, or turns the page.
func (v *Viewer) arrow(key string) {
	var by image.Point
	switch key {
	case "left", "shift+left", "h", "H":
		by.X = -1
	case "right", "shift+right", "l", "L":
		by.X = 1
	case "up", "shift+up", "k", "K":
		by.Y = -1
	case "down", "shift+down", "j", "J":
		by.Y = 1
	}
	resize := len(key) > len("right") || key[0] < 'a'
	switch bounds := (image.Rectangle{Max: v.at.Size()}); {
	case !v.box.Empty():
		box := v.box.Add(by)
		if resize {
			box.Min = v.box.Min
		}
		if box.In(bounds) && !box.Empty() {
			v.box = box
		}
	case v.zoom > 1:
		v.centre[0] += float64(by.X) * (v.shown[2] - v.shown[0]) / 5
		v.centre[1] += float64(by.Y) * (v.shown[3] - v.shown[1]) / 5
	case by.X != 0:
		v.step(by.X)
	}
}

// selection is the region inside the box, or all that shows if there is none.
func (v *Viewer) selection() attach.Region {
	if v.box.Empty() {
		return v.shown
	}
	r, size := v.shown, v.at.Size()
	x := func(cell int) float64 { return min(1, r[0]+(r[2]-r[0])*float64(cell)/float64(size.X)) }
	y := func(cell int) float64 { return min(1, r[1]+(r[3]-r[1])*float64(cell)/float64(size.Y)) }
	return attach.Region{x(v.box.Min.X), y(v.box.Min.Y), x(v.box.Max.X), y(v.box.Max.Y)}
}
