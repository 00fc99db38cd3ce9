// Package resize shrinks rows of bytes on all cores, in integer arithmetic, so
// that the result does not depend on how the work is shared out.
package resize

import (
	"encoding/binary"
	"image"
	"math"
	"runtime"
	"sync"
)

// Parallel calls work on stretches of 0..n that together cover it. A panic in
// work is raised again in the caller.
func Parallel(n int, work func(from, to int)) {
	parts := max(1, min(runtime.NumCPU(), n/16))
	panics := make(chan any, parts)
	var wg sync.WaitGroup
	for i := range parts {
		wg.Go(func() {
			defer func() {
				if cause := recover(); cause != nil {
					panics <- cause
				}
			}()
			work(i*n/parts, (i+1)*n/parts)
		})
	}
	wg.Wait()
	if len(panics) > 0 {
		panic(<-panics)
	}
}

// Rows gives row y of an image. It may fill and return scratch, which has the
// length of a row.
type Rows func(y int, scratch []byte) []byte

// Factor is the whole number by which Box should shrink from, on the way to to.
func Factor(from, to image.Point) int {
	return max(1, min(from.X/to.X, from.Y/to.Y, 2048))
}

// Box averages k×k blocks of an image with 1 or 4 bytes to a pixel. Blocks at
// the right and bottom edges may be smaller.
func Box(rows Rows, size image.Point, channels, k int) ([]byte, image.Point) {
	out := image.Pt((size.X+k-1)/k, (size.Y+k-1)/k)
	stride := out.X * channels
	pix := make([]byte, stride*out.Y)
	Parallel(out.Y, func(from, to int) {
		a, b := make([]byte, size.X*channels), make([]byte, size.X*channels)
		sums := make([]uint32, len(a))
		for y := from; y < to; y++ {
			dst := pix[y*stride:][:stride]
			top, bottom := y*k, min(y*k+k, size.Y)
			switch k {
			case 1:
				copy(dst, rows(y, a))
			case 2:
				halve(dst, rows(top, a), rows(bottom-1, b), channels)
			default:
				clear(sums)
				for sy := top; sy < bottom; sy++ {
					for i, v := range rows(sy, a)[:len(sums)] {
						sums[i] += uint32(v)
					}
				}
				average(dst, sums, channels, k, bottom-top)
			}
		}
	})
	return pix, out
}

// halve averages two rows into one of half the length, eight bytes at a time.
func halve(dst, a, b []byte, channels int) {
	const even, half = 0x00ff00ff00ff00ff, 0x0002000200020002
	le := binary.LittleEndian
	for ; len(a) >= 8 && len(b) >= 8 && len(dst) >= 4; dst, a, b = dst[4:], a[8:], b[8:] {
		p, q := le.Uint64(a), le.Uint64(b)
		lo, hi := p&even+q&even, p>>8&even+q>>8&even
		if channels == 1 {
			v := (lo + hi + half) >> 2 & even
			v |= v >> 8
			le.PutUint32(dst, uint32(v&0xffff|v>>16&0xffff0000))
		} else {
			le.PutUint32(dst, uint32((lo+lo>>32+half)>>2&even|(hi+hi>>32+half)>>2&even<<8))
		}
	}
	for i := range dst {
		left := i/channels*2*channels + i%channels
		right := left + channels
		if right >= len(a) {
			right = left
		}
		dst[i] = byte((int(a[left]) + int(a[right]) + int(b[left]) + int(b[right]) + 2) >> 2)
	}
}

func average(dst []byte, sums []uint32, channels, k, rows int) {
	for ; len(dst) > 0; dst = dst[channels:] {
		block := sums[:min(len(sums), k*channels)]
		sums = sums[len(block):]
		count := uint32(len(block) / channels * rows)
		for c := range channels {
			sum := count / 2
			for i := c; i < len(block); i += channels {
				sum += block[i]
			}
			dst[c] = byte(sum / count)
		}
	}
}

// Window is a part of a plane. Its edges may fall inside pixels, as they do in
// the subsampled planes of a cropped photo.
type Window struct{ X0, Y0, X1, Y1 float64 }

// Target is where a plane's pixels go: (x, y) is Pix[Origin+x*StepX+y*StepY].
// Negative or swapped steps mirror and rotate at no cost.
type Target struct {
	Pix                  []byte
	Size                 image.Point
	Origin, StepX, StepY int
}

// Plane resamples a window of one 8-bit plane: a box filter takes it most of
// the way, and Catmull-Rom the rest.
func Plane(dst Target, pix []byte, stride int, w Window) {
	x0, y0 := math.Floor(w.X0), math.Floor(w.Y0)
	size := image.Pt(int(math.Ceil(w.X1)-x0), int(math.Ceil(w.Y1)-y0))
	pix = pix[int(y0)*stride+int(x0):]
	k := Factor(size, dst.Size)
	if k > 1 {
		pix, size = Box(func(y int, row []byte) []byte { return pix[y*stride:][:len(row)] }, size, 1, k)
		stride = size.X
	}
	across := newFilter((w.X0-x0)/float64(k), (w.X1-x0)/float64(k), size.X, dst.Size.X)
	down := newFilter((w.Y0-y0)/float64(k), (w.Y1-y0)/float64(k), size.Y, dst.Size.Y)

	Parallel(dst.Size.Y, func(from, to int) {
		row := make([]int32, size.X)
		for y := from; y < to; y++ {
			blend(row, pix[down[y].first*stride:], stride, down[y].weights)
			at := dst.Origin + y*dst.StepY
			for _, t := range across {
				sum := int32(1 << (2*weightBits - 1))
				src := row[t.first:][:len(t.weights)]
				for i, weight := range t.weights {
					sum += weight * src[i]
				}
				dst.Pix[at] = byte(max(0, min(255, sum>>(2*weightBits))))
				at += dst.StepX
			}
		}
	})
}

// blend sets row to a weighted sum of the rows that start at pix.
func blend(row []int32, pix []byte, stride int, weights []int32) {
	clear(row)
	i := 0
	for ; i+2 < len(weights); i += 3 {
		a, b, c := pix[i*stride:][:len(row)], pix[(i+1)*stride:][:len(row)], pix[(i+2)*stride:][:len(row)]
		wa, wb, wc := weights[i], weights[i+1], weights[i+2]
		for x := range row {
			row[x] += wa*int32(a[x]) + wb*int32(b[x]) + wc*int32(c[x])
		}
	}
	for ; i < len(weights); i++ {
		weight := weights[i]
		for x, v := range pix[i*stride:][:len(row)] {
			row[x] += weight * int32(v)
		}
	}
}

// weightBits leaves room in an int32 for two passes over 8-bit values.
const weightBits = 10

// taps are the source pixels that make up one output pixel.
type taps struct {
	first   int
	weights []int32
}

func newFilter(from, to float64, length, n int) []taps {
	step := (to - from) / float64(n)
	spread := max(1, step)
	filter := make([]taps, n)
	var exact []float64
	for i := range filter {
		centre := from + (float64(i)+0.5)*step - 0.5
		first := max(0, int(math.Ceil(centre-2*spread)))
		last := min(length-1, int(math.Floor(centre+2*spread)))
		exact = exact[:0]
		total := 0.0
		for x := first; x <= last; x++ {
			total += catmullRom(math.Abs(float64(x)-centre) / spread)
			exact = append(exact, total)
		}
		// Rounding the running total makes the weights add up exactly.
		weights := make([]int32, len(exact))
		var before int32
		for j, upTo := range exact {
			rounded := int32(math.Round(upTo / total * (1 << weightBits)))
			weights[j], before = rounded-before, rounded
		}
		for weights[0] == 0 {
			first, weights = first+1, weights[1:]
		}
		for weights[len(weights)-1] == 0 {
			weights = weights[:len(weights)-1]
		}
		filter[i] = taps{first, weights}
	}
	return filter
}

func catmullRom(x float64) float64 {
	if x < 1 {
		return (1.5*x-2.5)*x*x + 1
	}
	return ((-0.5*x+2.5)*x-4)*x + 2
}
