package colour

import (
	"github.com/kovidgoyal/imaging/prism/meta/icc"
)

// sampler gives the sRGB of a colour in the profile's space, or is nil.
func sampler(p *icc.Profile, channels int) func(in [4]float64) [3]byte {
	pipe, err := p.CreateTransformerToSRGB(icc.RelativeColorimetricRenderingIntent, true, channels, true, false, true)
	if err != nil {
		return nil
	}
	src, dst := make([]float64, 4), make([]float64, 4)
	return func(in [4]float64) [3]byte {
		copy(src, in[:])
		pipe.TransformGeneral(dst, src)
		return [3]byte{toByte(dst[0]), toByte(dst[1]), toByte(dst[2])}
	}
}

func sampleGrey(p *icc.Profile) Transform {
	sample := sampler(p, 1)
	if sample == nil {
		return nil
	}
	var curve [256]byte
	for v := range curve {
		curve[v] = sample([4]float64{float64(v) / 255})[1]
	}
	return func(row []byte) {
		for ; len(row) >= 4; row = row[4:] {
			row[0], row[1], row[2] = curve[row[0]], curve[row[1]], curve[row[2]]
		}
	}
}

// grid holds the sRGB of evenly spaced colours, the first channel varying fastest.
type grid struct {
	channels, points int
	colours          [][3]byte
}

func sampleGrid(p *icc.Profile, channels, points int) Transform {
	sample := sampler(p, channels)
	if sample == nil {
		return nil
	}
	total := 1
	for range channels {
		total *= points
	}
	g := grid{channels, points, make([][3]byte, total)}
	for i := range g.colours {
		var in [4]float64
		for c, rest := 0, i; c < channels; c, rest = c+1, rest/points {
			in[c] = float64(rest%points) / float64(points-1)
		}
		g.colours[i] = sample(in)
	}
	return g.convert
}

// convert interpolates within a simplex: from the cell's near corner it steps
// along each axis in turn, starting with the one that the colour is furthest along.
func (g grid) convert(row []byte) {
	type axis struct{ fraction, step int }
	for ; len(row) >= 4; row = row[4:] {
		var axes [5]axis
		at, step := 0, 1
		for c := range g.channels {
			position := int(row[c]) * (g.points - 1)
			cell := min(position/255, g.points-2)
			at += cell * step
			next, i := axis{position - cell*255, step}, c
			for ; i > 0 && axes[i-1].fraction < next.fraction; i-- {
				axes[i] = axes[i-1]
			}
			axes[i] = next
			step *= g.points
		}
		red, green, blue, before := 127, 127, 127, 255
		for _, a := range axes[:g.channels+1] {
			corner, weight := g.colours[at], before-a.fraction
			red += weight * int(corner[0])
			green += weight * int(corner[1])
			blue += weight * int(corner[2])
			at, before = at+a.step, a.fraction
		}
		row[0], row[1], row[2], row[3] = byte(red/255), byte(green/255), byte(blue/255), 255
	}
}
