package graphics

import (
	"cmp"
	"image"
	"image/color"
	"slices"
)

const (
	paletteSize = 256
	shadeBits   = 6 // a channel; sixel itself has only 101 levels
)

// A shade is the pixels that agree in the top bits of every channel.
type shade struct {
	key   int32
	count float64
	sum   [3]float64
}

func shadeKey(pixel []byte) int32 {
	const drop = 8 - shadeBits
	return int32(pixel[0]>>drop)<<(2*shadeBits) | int32(pixel[1]>>drop)<<shadeBits | int32(pixel[2]>>drop)
}

// A cluster is the shades that share a palette entry.
type cluster struct {
	shades []shade
	mean   [3]float64
	axis   int     // the channel with the largest squared error
	loss   float64 // that error
}

func newCluster(shades []shade) cluster {
	c := cluster{shades: shades}
	var count float64
	var sum, squares [3]float64
	for _, s := range shades {
		count += s.count
		for ch, v := range s.sum {
			sum[ch] += v
			squares[ch] += v * v / s.count
		}
	}
	for ch := range sum {
		c.mean[ch] = sum[ch] / count
		if loss := squares[ch] - sum[ch]*c.mean[ch]; loss > c.loss && len(shades) > 1 {
			c.axis, c.loss = ch, loss
		}
	}
	return c
}

// split divides a cluster of two or more shades at its mean.
func (c cluster) split() (low, high cluster) {
	n := 0
	for i, s := range c.shades {
		if s.sum[c.axis] < c.mean[c.axis]*s.count {
			c.shades[i], c.shades[n] = c.shades[n], s
			n++
		}
	}
	n = min(max(n, 1), len(c.shades)-1)
	return newCluster(c.shades[:n]), newCluster(c.shades[n:])
}

// quantize reduces an opaque image to a palette, by splitting the cluster with
// the most error until the palette is full.
func quantize(m *image.NRGBA) *image.Paletted {
	table := make([]int32, 1<<(3*shadeBits)) // by key: one more than the shade's index
	var shades []shade
	for pixel := range slices.Chunk(m.Pix, 4) {
		key := shadeKey(pixel)
		if table[key] == 0 {
			shades = append(shades, shade{key: key})
			table[key] = int32(len(shades))
		}
		s := &shades[table[key]-1]
		s.count++
		for ch := range s.sum {
			s.sum[ch] += float64(pixel[ch])
		}
	}
	clusters := []cluster{newCluster(shades)}
	for len(clusters) < paletteSize && clusters[0].loss > 0 {
		low, high := clusters[0].split()
		clusters[0] = low
		clusters = append(clusters, high)
		slices.SortFunc(clusters, func(a, b cluster) int { return cmp.Compare(b.loss, a.loss) })
	}
	out := image.NewPaletted(m.Rect, nil)
	for i, c := range clusters {
		out.Palette = append(out.Palette, color.RGBA{uint8(c.mean[0] + 0.5), uint8(c.mean[1] + 0.5), uint8(c.mean[2] + 0.5), 255})
		for _, s := range c.shades {
			table[s.key] = int32(i) // from here on, the palette index
		}
	}
	for i := range out.Pix {
		out.Pix[i] = uint8(table[shadeKey(m.Pix[4*i:])])
	}
	return out
}
