// Package audio measures WAV and MP3 files without decoding them.
package audio

import (
	"bytes"
	"encoding/binary"
	"errors"
	"math"
	"time"
)

var (
	errCutOff  = errors.New("the recording is cut off. Download or copy it again")
	errNoSound = errors.New("the file holds no sound that can be read. Export it again as WAV or MP3")
)

// WAV gives the length of a file that begins with a RIFF WAVE header.
func WAV(data []byte) (time.Duration, error) {
	var bytesPerSecond int64
	for rest := data[min(12, len(data)):]; len(rest) >= 8; {
		kind, size, body := string(rest[:4]), int64(binary.LittleEndian.Uint32(rest[4:])), rest[8:]
		// A recorder that writes to a pipe cannot go back to fill in the size.
		if kind == "data" && (size == 0 || size >= math.MaxInt32-0xffff) {
			size = int64(len(body))
		}
		switch {
		case size > int64(len(body)):
			return 0, errCutOff
		case kind == "fmt " && size >= 12:
			bytesPerSecond = int64(binary.LittleEndian.Uint32(body[8:]))
		case kind == "data" && (size == 0 || bytesPerSecond == 0):
			return 0, errNoSound
		case kind == "data":
			return time.Duration(size * int64(time.Second) / bytesPerSecond), nil
		}
		rest = body[min(size+size&1, int64(len(body))):]
	}
	return 0, errCutOff
}

// IsMP3 reports whether MP3 frames follow any tags.
func IsMP3(data []byte) bool {
	sound := bytes.TrimLeft(skipTags(data), "\x00")
	size, _ := frame(sound)
	if size == 0 || size > len(sound) {
		return false
	}
	next, _ := frame(sound[size:])
	return next > 0
}

// MP3 adds up a file's frames.
func MP3(data []byte) (time.Duration, error) {
	var total time.Duration
	frames, promised := 0, 0
	for rest := skipTags(data); len(rest) > 0; {
		size, length := frame(rest)
		if size > len(rest) {
			break
		}
		if size > 0 {
			if frames == 0 {
				promised = promisedFrames(rest[:size])
			}
			frames++
			total += length
		}
		rest = rest[max(1, size):]
	}
	switch {
	case frames == 0:
		return 0, errNoSound
	case frames < promised-promised/50-1: // encoders count a little differently
		return 0, errCutOff
	}
	return total, nil
}

func skipTags(data []byte) []byte {
	for len(data) >= 10 && bytes.HasPrefix(data, []byte("ID3")) {
		size := 10 + (int(data[6]&127)<<21 | int(data[7]&127)<<14 | int(data[8]&127)<<7 | int(data[9]&127))
		data = data[min(size, len(data)):]
	}
	return data
}

// frame reads a layer III header. The size is zero if there is none.
func frame(b []byte) (size int, length time.Duration) {
	if len(b) < 4 || b[0] != 0xff || b[1]&0xe6 != 0xe2 {
		return 0, 0
	}
	version, speed := b[1]>>3&3, b[2]>>4
	rate := [4]int{44100, 48000, 32000}[b[2]>>2&3] >> [4]int{2, 31, 1, 0}[version]
	samples, kbps := 576, [16]int{0, 8, 16, 24, 32, 40, 48, 56, 64, 80, 96, 112, 128, 144, 160}[speed]
	if mpeg1 := version == 3; mpeg1 {
		samples, kbps = 1152, [16]int{0, 32, 40, 48, 56, 64, 80, 96, 112, 128, 160, 192, 224, 256, 320}[speed]
	}
	if rate == 0 || kbps == 0 {
		return 0, 0
	}
	return samples*kbps*125/rate + int(b[2]>>1&1), time.Duration(samples) * time.Second / time.Duration(rate)
}

// promisedFrames reads the count that most encoders put in the first frame.
func promisedFrames(first []byte) int {
	for _, tag := range []string{"Xing", "Info"} {
		if _, fields, ok := bytes.Cut(first[:min(len(first), 52)], []byte(tag)); ok && len(fields) >= 8 && fields[3]&1 != 0 {
			return int(binary.BigEndian.Uint32(fields[4:]))
		}
	}
	return 0
}
