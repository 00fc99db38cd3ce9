package colour

import "math"

// Named is a colour space that a file names by its ITU-T H.273 numbers instead
// of carrying a profile. The zero value is sRGB.
type Named struct{ Primaries, Transfer int }

// The transfer functions of HDR.
const pq, hlg = 16, 18

// HDR reports whether pixels can be brighter than white.
func (n Named) HDR() bool { return n.Transfer == pq || n.Transfer == hlg }

// ToSRGB handles wide gamuts and HDR.
func (n Named) ToSRGB() Transform {
	toSRGB := [3][3]float64{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}
	switch {
	case n.Primaries == 9: // BT.2020
		toSRGB = [3][3]float64{{1.6605, -0.5876, -0.0728}, {-0.1246, 1.1329, -0.0083}, {-0.0182, -0.1006, 1.1187}}
	case n.Primaries == 12: // Display P3
		toSRGB = [3][3]float64{{1.2249, -0.2249, 0}, {-0.0421, 1.0421, 0}, {-0.0196, -0.0786, 1.0983}}
	case !n.HDR():
		return nil
	}
	return newMatrix(toSRGB, func(channel int, v float64) (rgb [3]float64) {
		rgb[channel] = n.light(v)
		return rgb
	}).convert
}

// light gives the linear light of a channel's value, both from 0 to 1.
func (n Named) light(v float64) float64 {
	switch {
	case n.Transfer == pq:
		p := math.Pow(v, 1/78.84375)
		return toneMap(10_000 * math.Pow(max(0, p-0.8359375)/(18.8515625-18.6875*p), 1/0.1593017578125))
	case n.Transfer == hlg:
		scene := v * v / 3
		if v > 0.5 {
			scene = (math.Exp((v-0.55991073)/0.17883277) + 0.28466892) / 12
		}
		return toneMap(1000 * math.Pow(scene, 1.2))
	case v > 0.04045:
		return math.Pow((v+0.055)/1.055, 2.4)
	}
	return v / 12.92
}

// toneMap keeps shadows and mid-tones as they are, and squeezes all that is
// brighter into the rest of the range.
func toneMap(nits float64) float64 {
	const paperWhite, knee = 203, 0.75
	light := nits / paperWhite
	if over := light - knee; over > 0 {
		return knee + (1-knee)*over/(over+1-knee)
	}
	return light
}
