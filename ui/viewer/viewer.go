// Package viewer shows images and PDF pages on the whole screen, with zoom, a
// comparison with what the model gets, and a region to select.
package viewer

import (
	"context"
	"image"
	"strings"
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
	// box is the selection, in fractions of what shows. It is zero if none.
	box      attach.Region
	backdrop *backdrop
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
	v.settled, v.backdrop = nil, new(backdrop)
}

func (v *Viewer) fit() { v.zoom, v.centre, v.box = 1, [2]float64{0.5, 0.5}, attach.Region{} }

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
	v.zoom, v.box = max(1, min(v.zoom*factor, mostZoom)), attach.Region{}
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
		v.anchor, v.box = image.Pt(msg.X, msg.Y).Sub(v.at.Min), attach.Region{}
		v.dragging = !v.comparing
	case tea.MouseMotionMsg:
		if v.dragging {
			v.dragTo(image.Pt(msg.X, msg.Y).Sub(v.at.Min))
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
		closing := !v.selecting()
		v.box = attach.Region{}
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
		v.comparing, v.box = !v.comparing, attach.Region{}
	case "s":
		v.comparing, v.box = false, attach.Region{0.25, 0.25, 0.75, 0.75}
	case "a", "enter":
		if key == "a" || v.selecting() {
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
	switch {
	case v.selecting():
		v.nudge(by, strings.HasPrefix(key, "shift+") || key != strings.ToLower(key))
	case v.zoom > 1:
		v.centre[0] += float64(by.X) * (v.shown[2] - v.shown[0]) / 5
		v.centre[1] += float64(by.Y) * (v.shown[3] - v.shown[1]) / 5
	case by.X != 0:
		v.step(by.X)
	}
}
