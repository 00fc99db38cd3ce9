// Package colour converts pixels to sRGB. Running each pixel through an ICC
// profile is slow, so a profile is sampled once into tables.
package colour

import (
	"bytes"
	"image"
	"math"
	"sync"

	"github.com/kovidgoyal/imaging/prism/meta/icc"

	"gander/attach/internal/resize"
)

// Transform turns a row of pixels, four bytes each, into opaque sRGB in place.
// It is nil where nothing needs doing.
type Transform func(row []byte)

// Apply converts a whole image.
func (t Transform) Apply(img *image.RGBA) {
	if t == nil {
		return
	}
	resize.Parallel(img.Rect.Dy(), func(from, to int) {
		for y := from; y < to; y++ {
			t(img.Pix[y*img.Stride:][:4*img.Rect.Dx()])
		}
	})
}

// FromICC reads an RGB or grey profile, or with cmyk set a CMYK one. Like a
// browser, it ignores a profile that is damaged or does not suit the pixels.
func FromICC(data []byte, cmyk bool) (t Transform) {
	if len(data) == 0 {
		return nil
	}
	defer func() {
		if recover() != nil {
			t = nil
		}
	}()
	p, err := icc.DecodeProfile(bytes.NewReader(data))
	if err != nil {
		return nil
	}
	switch space := p.Header.DataColorSpace; {
	case cmyk && space == icc.ColorSpaceCMYK:
		return sampleGrid(p, 4, 17)
	case cmyk:
		return nil
	case space == icc.ColorSpaceGray:
		return unlessIdentity(sampleGrey(p))
	case space == icc.ColorSpaceRGB:
		if m := sampleMatrix(p); m != nil {
			return unlessIdentity(m.convert)
		}
		return unlessIdentity(sampleGrid(p, 3, 33))
	}
	return nil
}

// unlessIdentity recognises sRGB by what a profile does, since it has many names.
func unlessIdentity(t Transform) Transform {
	if t == nil {
		return nil
	}
	probe := []byte{16, 16, 16, 255, 128, 128, 128, 255, 200, 60, 60, 255, 60, 200, 60, 255, 60, 60, 200, 255}
	got := bytes.Clone(probe)
	t(got)
	for i := range probe {
		if d := int(got[i]) - int(probe[i]); d < -1 || d > 1 {
			return t
		}
	}
	return nil
}

const linearOne = 1 << 14

// matrix holds, for each value of each channel, the linear sRGB that it adds.
type matrix [3][256][3]int32

func newMatrix(toSRGB [3][3]float64, light func(channel int, v float64) [3]float64) *matrix {
	m := new(matrix)
	for channel := range m {
		for v := range m[channel] {
			in := light(channel, float64(v)/255)
			for c, row := range toSRGB {
				m[channel][v][c] = int32(math.Round(linearOne * (row[0]*in[0] + row[1]*in[1] + row[2]*in[2])))
			}
		}
	}
	return m
}

// sampleMatrix returns nil unless the profile's channels simply add up.
func sampleMatrix(p *icc.Profile) *matrix {
	pipe, err := p.CreateTransformerToPCS(icc.RelativeColorimetricRenderingIntent, 3, true)
	if err != nil || p.Header.ProfileConnectionSpace != icc.ColorSpaceXYZ {
		return nil
	}
	xyz := func(channel int, v float64) [3]float64 {
		var in [3]float64
		in[channel] = v
		x, y, z := pipe.Transform(in[0], in[1], in[2])
		return [3]float64{x, y, z}
	}
	for _, v := range []float64{0.3, 0.7} {
		_, y, _ := pipe.Transform(v, v, v)
		if math.Abs(xyz(0, v)[1]+xyz(1, v)[1]+xyz(2, v)[1]-y) > 0.001 {
			return nil
		}
	}
	fromD50 := [3][3]float64{{3.1338561, -1.6168667, -0.4906146}, {-0.9787684, 1.9161415, 0.0334540}, {0.0719453, -0.2289914, 1.4052427}}
	return newMatrix(fromD50, xyz)
}

var gamma = sync.OnceValue(func() *[linearOne + 1]byte {
	table := new([linearOne + 1]byte)
	for i := range table {
		v := float64(i) / linearOne
		if v > 0.0031308 {
			table[i] = toByte(1.055*math.Pow(v, 1/2.4) - 0.055)
		} else {
			table[i] = toByte(12.92 * v)
		}
	}
	return table
})

func (m *matrix) convert(row []byte) {
	table := gamma()
	for ; len(row) >= 4; row = row[4:] {
		r, g, b := &m[0][row[0]], &m[1][row[1]], &m[2][row[2]]
		row[0] = table[max(0, min(linearOne, r[0]+g[0]+b[0]))]
		row[1] = table[max(0, min(linearOne, r[1]+g[1]+b[1]))]
		row[2] = table[max(0, min(linearOne, r[2]+g[2]+b[2]))]
	}
}

func toByte(v float64) byte { return byte(max(0, min(255, v*255+0.5))) }
