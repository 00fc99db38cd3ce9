package viewer

import (
	"context"
	"fmt"
	"image"

	"gander/attach"
	"gander/ui/dialog"
	"gander/ui/draw"
	"gander/ui/graphics"
	"gander/ui/theme"
)

// A picture is a source at a size in cells.
type picture struct {
	source graphics.Source
	size   image.Point
}

const header = 2

// View implements [dialog.Dialog].
func (v *Viewer) View(t *theme.Theme, screen image.Point) dialog.View {
	item, room := v.items[v.index], screen.Sub(image.Pt(0, header))
	lines := make([]string, max(header, screen.Y))
	lines[0] = " " + draw.Spread(t.Title.On(draw.Label(item.Name, screen.X)), t.Muted.On(v.status()), screen.X-2)
	if v.comparing {
		room.X = (screen.X - 2) / 2
		lines[1] = t.Muted.On(draw.Pad(draw.Centre("original", room.X), room.X+2) + draw.Centre(v.modelLabel(), room.X))
	}
	for i, p := range v.pictures(room) {
		corner := room.Sub(p.size).Div(2)
		if i == 0 {
			v.at = image.Rectangle{corner, corner.Add(p.size)}.Add(image.Pt(0, header))
		}
		for y, line := range v.screen.Lines(p.source, p.size.X, p.size.Y) {
			lines[header+corner.Y+y] += draw.Spaces(corner.X) + line + draw.Spaces(min(room.X+2, screen.X-i*(room.X+2))-corner.X-p.size.X)
		}
	}
	if v.screen.Protocol() == graphics.None {
		lines[len(lines)/2] = t.Muted.On(draw.Centre("Pictures are off in this terminal. Press o to open it in the system's viewer", screen.X))
	}
	hints := Keys()
	if v.selecting() {
		hints = []draw.Hint{{Key: "enter", Does: "attach the selection"}, {Key: "←↑↓→", Does: "move"}, {Key: "shift+←↑↓→", Does: "resize"}, {Key: "esc", Does: "cancel"}}
	}
	return dialog.View{Lines: lines, Width: screen.X, Hints: hints}
}

func (v *Viewer) status() string {
	item := v.items[v.index]
	var place, page, zoom string
	if len(v.items) > 1 {
		place = fmt.Sprintf("%d of %d", v.index+1, len(v.items))
	}
	if v.page > 0 {
		page = fmt.Sprint("page ", v.page)
	}
	if v.zoom > 1 {
		zoom = fmt.Sprintf("%.1f×", v.zoom)
	}
	return draw.Join(zoom, page, draw.Facts(item.Info), place)
}

func (v *Viewer) modelLabel() string {
	item := v.items[v.index]
	tiles := item.Info.Tiles(item.Spec)
	label := fmt.Sprintf("what the model gets: %d×%d", tiles[0].X, tiles[0].Y)
	if len(tiles) > 1 {
		label += fmt.Sprintf(", tile %d of %d", v.tile(len(tiles))+1, len(tiles))
	}
	return label
}

func (v *Viewer) tile(tiles int) int {
	along, info := v.centre[1], v.items[v.index].Info
	if info.Width > info.Height {
		along = v.centre[0]
	}
	return min(tiles-1, int(along*float64(tiles)))
}

// pictures works out what shows at this zoom. Until that has loaded, the last
// pictures stay, so that zooming does not blink.
func (v *Viewer) pictures(room image.Point) []picture {
	item, cell := v.items[v.index], v.screen.Cell()
	if room.X < 1 || room.Y < 1 || v.screen.Protocol() == graphics.None {
		return nil
	}
	whole := [2]float64{float64(max(1, item.Info.Width)), float64(max(1, item.Info.Height))}
	window := [2]float64{float64(room.X * cell.X), float64(room.Y * cell.Y)}
	scale := min(window[0]/whole[0], window[1]/whole[1]) * v.zoom
	var extent [2]float64
	for axis := range 2 {
		share := min(1, window[axis]/(whole[axis]*scale))
		v.centre[axis] = max(share/2, min(v.centre[axis], 1-share/2))
		v.shown[axis], v.shown[axis+2] = max(0, v.centre[axis]-share/2), min(1, v.centre[axis]+share/2)
		extent[axis] = whole[axis] * scale * share
	}
	cols, rows := v.screen.Fit(int(extent[0]), int(extent[1]), room.X, room.Y)
	wanted := []picture{{v.highlighted(v.source(false)), image.Pt(cols, rows)}}
	if v.comparing {
		wanted = append(wanted, picture{v.source(true), image.Pt(cols, rows)})
	}
	ready := true
	for _, p := range wanted {
		ready = v.screen.Ready(p.source, cols, rows) && ready
	}
	if ready || len(v.settled) != len(wanted) || !v.settled[0].size.In(image.Rectangle{Max: room.Add(image.Pt(1, 1))}) {
		v.settled = wanted
	}
	return v.settled
}

func (v *Viewer) source(asSent bool) graphics.Source {
	item, load, page, region := v.items[v.index], v.file, v.page, v.shown
	tile := v.tile(len(item.Info.Tiles(item.Spec)))
	return graphics.Source{
		Key: item.Key + fmt.Sprint("view", page, region, asSent),
		Load: func(ctx context.Context, maxEdge int) (image.Image, error) {
			file, err := load()
			if err != nil {
				return nil, err
			}
			if asSent {
				return sentPixels(ctx, file, item.Spec, page, tile, region, maxEdge)
			}
			return file.Pixels(ctx, page, region, maxEdge)
		},
	}
}

// sentPixels decodes the very bytes that a model gets.
func sentPixels(ctx context.Context, file *attach.File, spec attach.Spec, page, tile int, region attach.Region, maxEdge int) (image.Image, error) {
	var err error
	sent := make([]attach.Rendition, 1)
	if page > 0 {
		sent[0], err = file.Page(ctx, page, spec)
	} else {
		sent, err = file.Images(ctx, spec)
	}
	if err != nil {
		return nil, err
	}
	if len(sent) > 1 {
		region = attach.Region{}
	}
	rendition, err := attach.New(ctx, file.Name(), sent[min(tile, len(sent)-1)].Data, "")
	if err != nil {
		return nil, err
	}
	defer rendition.Release()
	return rendition.Pixels(ctx, 0, region, maxEdge)
}
