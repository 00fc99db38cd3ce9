package picture

import (
	"bytes"
	"image"
	"image/png"
	"math/rand/v2"
	"testing"
)

func TestAPNGOfAnyWidthHoldsTheSamePixels(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for width := 1; width <= 40; width++ {
		img := image.NewRGBA(image.Rect(0, 0, width, 3))
		for i := range img.Pix {
			if img.Pix[i] = byte(random.Uint32()); i%4 == 3 {
				img.Pix[i] = 0xff
			}
		}
		var out bytes.Buffer
		if err := encodePNG(&out, img); err != nil {
			t.Fatal(err)
		}
		if got, err := png.Decode(&out); err != nil || !bytes.Equal(got.(*image.RGBA).Pix, img.Pix) {
			t.Errorf("%d pixels across came back changed: %v", width, err)
		}
	}
}
