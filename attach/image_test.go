package attach_test

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"image"
	"image/color"
	"image/draw"
	"image/gif"
	"math"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"

	"github.com/disintegration/imaging"
	"github.com/gen2brain/avif"
	"golang.org/x/image/bmp"
	"golang.org/x/image/tiff"

	"gander/attach"
	"gander/attach/internal/exif"
)

func TestEveryOrientationComesOutUpright(t *testing.T) {
	store := []func(image.Image) *image.NRGBA{
		imaging.Clone, imaging.FlipH, imaging.Rotate180, imaging.FlipV,
		imaging.Transpose, imaging.Rotate90, imaging.Transverse, imaging.Rotate270,
	}
	for i, turn := range store {
		stored, block := turn(quarters(301, 203)), exifBlock(byte(i+1))
		for format, data := range map[string][]byte{
			"jpeg": withSegment(asJPEG(stored), 0xe1, append([]byte("Exif\x00\x00"), block...)),
			"png":  withChunk(asPNG(stored), "eXIf", block),
		} {
			t.Run(fmt.Sprint(format, i+1), func(t *testing.T) {
				f := attached(t, data)
				if info := f.Info(); info.Width != 301 || info.Height != 203 || !info.GPS {
					t.Errorf("got %+v", info)
				}
				for _, edge := range []int{0, 200, 140, 60} {
					wantQuarters(t, shown(t, must(f.Images(t.Context(), attach.Spec{MaxEdge: edge}))[0]))
					wantQuarters(t, must(f.Pixels(t.Context(), 0, attach.Region{}, edge)))
				}
				crop := shown(t, must(f.Crop(t.Context(), 0, attach.Region{0.6, 0.1, 0.9, 0.4}, usual)))
				if wantColour(t, crop, 0.5, 0.5, green); crop.Bounds().Size() != image.Pt(90, 61) {
					t.Errorf("the crop is %v", crop.Bounds())
				}
			})
		}
	}
}

func TestOtherFormats(t *testing.T) {
	src := quarters(200, 160)
	deep, inks := image.NewNRGBA64(src.Rect), image.NewCMYK(src.Rect)
	draw.Draw(deep, src.Rect, src, image.Point{}, draw.Src)
	draw.Draw(inks, src.Rect, src, image.Point{}, draw.Src)
	frame := image.NewPaletted(src.Rect, color.Palette{red, green, blue, white})
	draw.Draw(frame, src.Rect, src, image.Point{}, draw.Src)
	var asBMP, asTIFF, inkTIFF, asGIF bytes.Buffer
	must(0, errors.Join(
		bmp.Encode(&asBMP, src),
		tiff.Encode(&asTIFF, deep, nil),
		tiff.Encode(&inkTIFF, (*image.NRGBA)(inks), nil),
		gif.EncodeAll(&asGIF, &gif.GIF{Image: []*image.Paletted{frame, image.NewPaletted(src.Rect, frame.Palette)}, Delay: []int{1, 1}}),
	))
	for name, data := range map[string][]byte{
		"BMP": asBMP.Bytes(), "TIFF": asTIFF.Bytes(), "GIF": asGIF.Bytes(), "16-bit PNG": asPNG(deep),
		"CMYK TIFF": exif.First(inkTIFF.Bytes()).With(map[uint16]uint16{exif.Photometric: 5}),
	} {
		t.Run(name, func(t *testing.T) {
			wantQuarters(t, sent(t, data, usual))
			if notes := attached(t, data).Info().Notes(); (len(notes) == 1) != (name == "GIF") {
				t.Errorf("notes: %q", notes)
			}
		})
	}
}

func TestTransparentAVIF(t *testing.T) {
	t.Parallel()
	src := quarters(64, 48)
	paint(src, image.Rect(32, 24, 64, 48), color.Transparent)
	var b bytes.Buffer
	must(0, avif.Encode(&b, src, avif.Options{Quality: 90}))
	wantQuarters(t, sent(t, b.Bytes(), usual))
}

func TestHDRIsToneMapped(t *testing.T) {
	const pq, hlg = 16, 18
	for _, tc := range []struct{ transfer, stored, want uint8 }{
		// Black, an 18% grey card and paper white as ITU-R BT.2408 places them, and a highlight.
		{pq, 0, 0}, {pq, 97, 101}, {pq, 148, 240}, {pq, 192, 252},
		{hlg, 0, 0}, {hlg, 97, 101}, {hlg, 191, 240}, {hlg, 255, 253},
	} {
		flat := image.NewNRGBA(image.Rect(0, 0, 8, 8))
		paint(flat, flat.Rect, color.Gray{tc.stored})
		got := sent(t, withChunk(asPNG(flat), "cICP", []byte{9, tc.transfer, 0, 1}), usual).At(4, 4)
		if distance(got, color.Gray{tc.want}) > 2 {
			t.Errorf("%+v is sent as %v", tc, got)
		}
	}
}

func TestFlatteningKeepsArtworkVisible(t *testing.T) {
	for name, inks := range map[string][]color.Color{"black": {color.Black}, "white": {color.White}, "both": {color.Black, color.White}, "red": {red}} {
		logo := image.NewNRGBA(image.Rect(0, 0, 600, 300))
		for i, ink := range inks {
			paint(logo, image.Rect(100+200*i, 100, 200+200*i, 200), ink)
		}
		img := sent(t, asPNG(logo), usual)
		for i, ink := range inks {
			if wantColour(t, img, float64(150+200*i)/600, 0.5, ink); distance(img.At(0, 0), ink) < 100 {
				t.Errorf("%s: %v is lost on %v", name, ink, img.At(0, 0))
			}
		}
	}
}

func TestOnlyDrawingsStayLossless(t *testing.T) {
	drawing := quarters(600, 400)
	if e := meanError(t, drawing, sent(t, asPNG(drawing), usual)); e != 0 {
		t.Errorf("a drawing is off by %v", e)
	}
	if r := must(attached(t, asPNG(grainy(600, 400))).Images(t.Context(), usual))[0]; r.MediaType != "image/jpeg" {
		t.Errorf("a photo goes as %s", r.MediaType)
	}
}

func TestFilesThatFitLoseOnlyTheirMetadata(t *testing.T) {
	photo, drawing := asJPEG(grainy(300, 200)), asPNG(quarters(300, 200))
	for _, c := range []struct{ tagged, want []byte }{
		{append(withSegment(withSegment(photo, 0xfe, []byte(secret)), 0xe1, append([]byte("Exif\x00\x00"), exifBlock(1)...)), secret...), photo},
		{append(withChunk(drawing, "tEXt", []byte("Comment\x00"+secret)), secret...), drawing},
	} {
		original := bytes.Clone(c.tagged)
		f := attached(t, c.tagged)
		if got := must(f.Images(t.Context(), usual))[0]; !bytes.Equal(got.Data, c.want) {
			t.Errorf("the %s was changed", got.MediaType)
		}
		if !bytes.Equal(f.Bytes(), original) {
			t.Error("the original was changed")
		}
	}
}

func TestAPNGWithADamagedOptionalChunkOpens(t *testing.T) {
	drawing := asPNG(quarters(300, 200))
	for _, kind := range []string{"tEXt", "iCCP", "pHYs"} {
		data := withChunk(drawing, kind, []byte("123456789"))
		data[bytes.Index(data, []byte("123456789"))] ^= 1
		wantQuarters(t, sent(t, data, usual))
	}
}

func TestAPreviewIsTheSameAfterThePixelsAreReleased(t *testing.T) {
	f := attached(t, withSegment(asJPEG(quarters(3000, 2000)), 0xe1, append([]byte("Exif\x00\x00"), exifBlock(6)...)))
	must(f.Images(t.Context(), usual))
	before := must(f.Pixels(t.Context(), 0, attach.Region{}, 300))
	f.Release()
	if after := must(f.Pixels(t.Context(), 0, attach.Region{}, 300)); after.Bounds() != before.Bounds() || meanError(t, before, after) > 2 {
		t.Errorf("the preview went from %v to another picture of %v", before.Bounds(), after.Bounds())
	}
}

func TestSteppingDown(t *testing.T) {
	f := attached(t, asJPEG(grainy(1200, 800)))
	r := must(f.Images(t.Context(), attach.Spec{MaxBytes: 30_000}))[0]
	if shown(t, r); !r.Reduced || len(r.Data) > 30_000 || !slices.Contains([]int{900, 675, 506, 379, 284}, r.Width) {
		t.Errorf("got %d px, %d bytes, reduced %v", r.Width, len(r.Data), r.Reduced)
	}
	_, err := f.Images(t.Context(), attach.Spec{MaxBytes: 300})
	wantError(t, err, "even at 256×171")
}

func TestLongScreenshotIsTiledInOrder(t *testing.T) {
	page := image.NewGray(image.Rect(0, 0, 400, 6000))
	for i := range page.Pix {
		page.Pix[i] = byte(i / 400 / 24) // a shade names its row
	}
	tiles := must(attached(t, asPNG(page)).Images(t.Context(), usual))
	reached := 1
	for i, tile := range tiles {
		img := shown(t, tile).(*image.Gray)
		if top := int(img.Pix[0]); tile.Width != 400 || top >= reached {
			t.Errorf("tile %d is %d wide and starts at %d, after %d", i, tile.Width, top, reached)
		}
		reached = int(img.Pix[len(img.Pix)-1])
	}
	if len(tiles) != 5 || reached != 249 {
		t.Errorf("%d tiles reach %d", len(tiles), reached)
	}
}

func randomLength(rng *rand.Rand, most float64) int { return int(math.Pow(most, rng.Float64())) }

func randomSpec(rng *rand.Rand) attach.Spec {
	return attach.Spec{MaxEdge: rng.IntN(2) * randomLength(rng, 4000), MaxPixels: rng.IntN(2) * randomLength(rng, 4e6)}
}

func TestTilesStayWithinLimits(t *testing.T) {
	rng := rand.New(rand.NewPCG(3, 4))
	for range 50_000 {
		info := attach.Info{Kind: attach.KindImage, Width: randomLength(rng, 1e5), Height: randomLength(rng, 1e5), Lossless: rng.IntN(2) == 0}
		s := randomSpec(rng)
		tiles := info.Tiles(s)
		if len(tiles) < 1 || len(tiles) > 16 {
			t.Fatalf("%+v, %+v: %d tiles", info, s, len(tiles))
		}
		for _, p := range tiles {
			if !p.In(image.Rect(1, 1, info.Width+1, info.Height+1)) || s.MaxEdge > 0 && max(p.X, p.Y) > s.MaxEdge || s.MaxPixels > 0 && p.X*p.Y > s.MaxPixels {
				t.Fatalf("%+v, %+v: %v", info, s, p)
			}
		}
	}
}

func TestTilesAgreeWithImages(t *testing.T) {
	rng := rand.New(rand.NewPCG(5, 6))
	for i := range 150 {
		src := quarters(randomLength(rng, 400), randomLength(rng, 4000))
		data := []func(image.Image) []byte{asPNG, asJPEG}[i%2](src)
		if i%4 == 1 {
			data = withSegment(data, 0xe1, append([]byte("Exif\x00\x00"), exifBlock(byte(1+rng.IntN(8)))...))
		}
		f, s := attached(t, data), randomSpec(rng)
		if i%3 == 0 {
			s = attach.Spec{MaxEdge: 520 + rng.IntN(500)}
		}
		again := must(attach.Restore("again", data, f.Info()).Images(t.Context(), s))
		var sizes []image.Point
		for k, r := range must(f.Images(t.Context(), s)) {
			sizes = append(sizes, shown(t, r).Bounds().Size())
			if !bytes.Equal(r.Data, again[k].Data) {
				t.Errorf("%v, %+v: other bytes after a restart", src.Rect, s)
			}
		}
		if want := f.Info().Tiles(s); !slices.Equal(sizes, want) {
			t.Errorf("%v, %+v: got %v, want %v", src.Rect, s, sizes, want)
		}
		x, y := rng.Float64()*0.99, rng.Float64()*0.99
		shown(t, must(f.Crop(t.Context(), 0, attach.Region{x, y, min(1, x+0.01+rng.Float64()), 1}, s)))
	}
}

func TestShrinkingMatchesTheReference(t *testing.T) {
	src := imaging.Resize(grainy(111, 77), 1111, 777, imaging.Linear)
	for _, data := range [][]byte{asJPEG(src), asPNG(src)} {
		f := attached(t, data)
		for _, edge := range []int{1000, 500, 333, 100} {
			got := must(f.Pixels(t.Context(), 0, attach.Region{}, edge))
			if e := meanError(t, got, imaging.Resize(src, edge, got.Bounds().Dy(), imaging.CatmullRom)); e > 2 {
				t.Errorf("%s at %d px is off by %.1f", f.Info().MediaType, edge, e)
			}
		}
	}
}

func TestRenditionsAreSharedAndOutliveRelease(t *testing.T) {
	f, s := attached(t, asJPEG(grainy(900, 600))), attach.Spec{MaxEdge: 500}
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := f.Images(cancelled, s); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
	var wg sync.WaitGroup
	var results [8][]attach.Rendition
	for i := range results {
		wg.Go(func() {
			results[i] = must(f.Images(t.Context(), s))
			f.Release()
		})
	}
	wg.Wait()
	for _, r := range results {
		if &r[0].Data[0] != &must(f.Images(t.Context(), s))[0].Data[0] {
			t.Error("made twice")
		}
	}
	if img := must(f.Pixels(t.Context(), 0, attach.Region{}, 90)); img.Bounds().Size() != image.Pt(90, 60) {
		t.Errorf("after Release: %v", img.Bounds())
	}
}

func TestBadCrops(t *testing.T) {
	f := attached(t, asPNG(quarters(40, 40)))
	for r, words := range map[attach.Region]string{
		{10, 10, 30, 30}: "not pixels", {math.NaN(), 0, 1, 1}: "out of range", {0.5, 0, 0.2, 1}: "left < right", {0, 0.5, 1, 0.5}: "empty",
	} {
		_, err := f.Crop(t.Context(), 0, r, usual)
		wantError(t, err, words)
	}
	_, err := f.Crop(t.Context(), 3, attach.Region{}, usual)
	wantError(t, err, "no page 3")
}

func TestPixelBombsAreRefusedFromTheHeader(t *testing.T) {
	small := asPNG(quarters(8, 8))
	size := binary.BigEndian.AppendUint32(binary.BigEndian.AppendUint32(nil, 20_000), 20_000)
	photo := asJPEG(quarters(8, 8))
	copy(photo[bytes.Index(photo, []byte{0xff, 0xc0})+5:], "\x4e\x20\x4e\x20")
	for _, bomb := range [][]byte{
		slices.Concat(small[:8], pngChunk("IHDR", append(size, small[24:29]...)), small[33:]),
		photo,
		[]byte("GIF89a\x20\x4e\x20\x4e\x00\x00\x00;"),
	} {
		_, err := attach.New(t.Context(), "bomb", bomb, "")
		wantError(t, err, "bomb: 20000×20000 is past the limit of 200 megapixels")
	}
}
