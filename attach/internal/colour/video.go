package colour

import "image"

// Video describes YCbCr as video codecs write it. The zero value is JPEG's
// kind, which is the only one that Go's image package knows.
type Video struct {
	Matrix  int  // its ITU-T H.273 number
	Limited bool // black is 16 and white 235
}

// ToJPEG rewrites img, whose bounds start at the origin, as JPEG's YCbCr.
func (v Video) ToJPEG(img *image.YCbCr) {
	if v.Limited {
		stretch(img.Y, 16, 0, 219)
		stretch(img.Cb, 128, 128, 224)
		stretch(img.Cr, 128, 128, 224)
	}
	// What Cb and Cr add to the new Y, Cb and Cr, in 4096ths.
	var m [3][2]int
	switch v.Matrix {
	case 1: // BT.709
		m = [3][2]int{{416, 803}, {4054, -453}, {-297, 4028}}
	case 9: // BT.2020
		m = [3][2]int{{483, 433}, {4077, -244}, {-344, 3999}}
	default:
		return
	}
	mix := func(row [2]int, base byte, i int) byte {
		return byte(max(0, min(255, int(base)+(row[0]*(int(img.Cb[i])-128)+row[1]*(int(img.Cr[i])-128)+2048)>>12)))
	}
	for y := range img.Rect.Max.Y {
		row := img.Y[y*img.YStride:][:img.Rect.Max.X]
		for x := range row {
			row[x] = mix(m[0], row[x], img.COffset(x, y))
		}
	}
	for i := range img.Cb {
		img.Cb[i], img.Cr[i] = mix(m[1], 128, i), mix(m[2], 128, i)
	}
}

// stretch moves the value from to to, and widens span steps to 255.
func stretch(plane []byte, from, to, span float64) {
	var table [256]byte
	for v := range table {
		table[v] = toByte((float64(v)-from)/span + to/255)
	}
	for i, v := range plane {
		plane[i] = table[v]
	}
}
