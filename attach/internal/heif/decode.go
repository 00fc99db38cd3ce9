package heif

import (
	"bytes"
	"errors"
	"image"
	"image/draw"
	"runtime"
	"runtime/debug"
	"slices"

	"github.com/gen2brain/avif"
	"github.com/gen2brain/heic"
	"golang.org/x/sync/errgroup"

	"gander/attach/internal/colour"
)

// serve runs in the child, and edits data as it goes.
func serve(_ struct{}, data []byte) (layout, []byte, error) {
	h, err := ReadHeader(data)
	if err != nil {
		return layout{}, nil, err
	}
	if MediaType(data) == "image/avif" {
		return decodeAVIF(data)
	}
	f, err := parse(data)
	if err != nil {
		return layout{}, nil, err
	}
	main, id := f.main(), f.mainID()
	f.detach()
	l, pix, err := f.decode(id, h.video)
	if err != nil {
		return l, nil, err
	}
	for _, layer := range main.layers {
		if it := f.known(layer.id); isAlpha(it) && it.size() == l.Size {
			return f.applyAlpha(l, pix, layer.id)
		}
	}
	return l, pix, nil
}

func decodeAVIF(data []byte) (layout, []byte, error) {
	// This compiles the decoder, which a tight limit would slow down.
	if _, err := avif.DecodeConfig(bytes.NewReader(data)); err != nil {
		return layout{}, nil, err
	}
	// The decoder's memory is copied each time it grows. A limit that is always
	// passed has the old copies collected and given back at once. On a second
	// core the collector would only spin, as it cannot interrupt the decoder.
	debug.SetMemoryLimit(64 << 20)
	runtime.GOMAXPROCS(1)
	img, err := avif.Decode(bytes.NewReader(data))
	if err != nil {
		return layout{}, nil, err
	}
	l := layout{Size: img.Bounds().Size()}
	switch img := img.(type) {
	case *image.RGBA:
		return l, img.Pix, nil
	case *image.RGBA64:
		for i := range len(img.Pix) / 2 {
			img.Pix[i] = img.Pix[2*i]
		}
		return l, img.Pix[:len(img.Pix)/2], nil
	}
	return l, nil, errors.New("unknown pixel format")
}

// detach makes every image stand alone: visible, unturned, uncropped and
// without layers. The library decodes only the main image and drops its alpha,
// but any image can now be named the main one.
func (f *container) detach() {
	for _, it := range f.items {
		it.flags[0] &^= 1
		for _, p := range it.properties {
			if kind := string(p.kind); kind == "irot" || kind == "imir" || kind == "clap" {
				clear(p.association)
			}
		}
		for _, layer := range it.layers {
			copy(layer.kind, "free")
		}
	}
}

// decode puts an image together from its tiles, several at a time. That takes
// a fifth of the memory of leaving it to the library.
func (f *container) decode(id uint64, video colour.Video) (layout, []byte, error) {
	it := f.known(id)
	tiles, columns := []uint64{id}, 1
	if it.kind == "grid" {
		c := it.head()
		c.take(2)
		rows := int(c.uint(1)) + 1
		tiles, columns = it.tiles, int(c.uint(1))+1
		if len(tiles) != rows*columns {
			return layout{}, nil, errors.New("some of its tiles are missing")
		}
	}
	first, err := f.decodeTile(tiles[0])
	if err != nil {
		return layout{}, nil, err
	}
	l := layout{Size: it.size()}
	if planar, ok := first.(*image.YCbCr); ok {
		l.Planar, l.Ratio = true, planar.SubsampleRatio
	}
	whole, pix := l.image(nil)
	place(whole, first, image.Point{})

	step := first.Bounds().Size()
	var group errgroup.Group
	group.SetLimit(min(runtime.NumCPU(), 8))
	for i := 1; i < len(tiles); i++ {
		group.Go(func() error {
			tile, err := f.decodeTile(tiles[i])
			if err == nil {
				place(whole, tile, image.Pt(i%columns*step.X, i/columns*step.Y))
			}
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return l, nil, err
	}
	if l.Planar {
		video.ToJPEG(whole.(*image.YCbCr))
	}
	return l, pix, nil
}

// decodeTile shows the library a copy of the file whose main image is id.
func (f *container) decodeTile(id uint64) (image.Image, error) {
	file := bytes.Clone(f.data)
	set := func(field []byte, value uint64) {
		at := cap(f.data) - cap(field)
		for i := range field {
			file[at+len(field)-1-i] = byte(value >> (8 * i))
		}
	}
	set(f.primary, id)
	if heic.Dynamic() == nil {
		return heic.Decode(bytes.NewReader(file))
	}

	// The library's WebAssembly build has two faults. It allows no room for the
	// padding of narrow planes, unless it is told that they are wider.
	size := f.known(id).size()
	narrow := size.X > 0 && size.X < 2*minStride
	if narrow {
		set(f.known(id).property("ispe").rest[4:8], 2*minStride)
	}
	img, err := heic.Decode(bytes.NewReader(file))
	if err != nil {
		return nil, err
	}
	if narrow {
		relay(img, size)
		img = img.(canvas).SubImage(image.Rectangle{Max: size})
	}
	// And it overwrites an image's first bytes, for which the next row's will do.
	if pix, stride := firstPlane(img); len(*pix) > *stride {
		copy((*pix)[:24], (*pix)[*stride:])
	}
	return img, nil
}

const minStride = 64

func firstPlane(img image.Image) (pix *[]byte, stride *int) {
	switch img := img.(type) {
	case *image.YCbCr:
		return &img.Y, &img.YStride
	case *image.Gray:
		return &img.Pix, &img.Stride
	case *image.NRGBA:
		return &img.Pix, &img.Stride
	}
	rgba := img.(*image.RGBA)
	return &rgba.Pix, &rgba.Stride
}

// relay finds a narrow image's planes where the decoder really put them.
func relay(img image.Image, size image.Point) {
	padded := func(width, depth int) int { return (max(minStride, width+width&1)*depth + 15) &^ 15 }
	_, stride := firstPlane(img)
	*stride = padded(size.X, *stride/(2*minStride))
	if planar, ok := img.(*image.YCbCr); ok {
		chroma := chromaSize(size, planar.SubsampleRatio)
		planar.CStride = padded(chroma.X, 1)
		planar.Cb = slices.Concat(planar.Y, planar.Cb, planar.Cr)[planar.YStride*size.Y:]
		planar.Cr = planar.Cb[planar.CStride*chroma.Y:]
	}
}

func place(whole, tile image.Image, at image.Point) {
	area := tile.Bounds().Add(at).Intersect(whole.Bounds())
	dst, planar := whole.(*image.YCbCr)
	if !planar {
		draw.Draw(whole.(draw.Image), area, tile, image.Point{}, draw.Src)
		return
	}
	src := tile.(*image.YCbCr)
	for y := range area.Dy() {
		copy(dst.Y[dst.YOffset(at.X, at.Y+y):][:area.Dx()], src.Y[y*src.YStride:])
	}
	chroma := chromaSize(area.Size(), dst.SubsampleRatio)
	for y := range chroma.Y {
		to := dst.COffset(at.X, at.Y) + y*dst.CStride
		copy(dst.Cb[to:][:chroma.X], src.Cb[y*src.CStride:])
		copy(dst.Cr[to:][:chroma.X], src.Cr[y*src.CStride:])
	}
}

func (f *container) applyAlpha(l layout, pix []byte, id uint64) (layout, []byte, error) {
	alphaLayout, alphaPix, err := f.decode(id, colour.Video{})
	if err != nil {
		return l, nil, err
	}
	step := 4
	if alphaLayout.Planar {
		step = 1
	}
	src, _ := l.image(pix)
	mask := image.NewAlpha(src.Bounds())
	for i := range mask.Pix {
		mask.Pix[i] = alphaPix[i*step]
	}
	dst := image.NewRGBA(src.Bounds())
	draw.DrawMask(dst, dst.Rect, src, image.Point{}, mask, image.Point{}, draw.Src)
	return layout{Size: l.Size}, dst.Pix, nil
}
