// Package exif reads the few TIFF tags that matter here, from a TIFF file or
// from the EXIF block of another format. What is damaged reads as absent.
package exif

import (
	"bytes"
	"encoding/binary"
	"slices"
)

// Tags of a TIFF directory.
const (
	SubfileType  = 254
	Photometric  = 262
	Orientation  = 274
	ExtraSamples = 338
	ICCProfile   = 34675

	gpsDirectory = 34853
	gpsLatitude  = 2
)

const entrySize = 12

type byteOrder interface {
	binary.ByteOrder
	binary.AppendByteOrder
}

// Directory is one table of tags. The zero Directory is empty.
type Directory struct {
	data    []byte
	order   byteOrder
	entries []byte
	next    uint32
}

// First returns the directory that describes the main image.
func First(data []byte) Directory {
	d := Directory{data: bytes.TrimPrefix(data, []byte("Exif\x00\x00")), order: binary.BigEndian}
	if len(d.data) < 8 {
		return Directory{}
	}
	if d.data[0] == 'I' {
		d.order = binary.LittleEndian
	}
	return d.at(d.order.Uint32(d.data[4:]))
}

func (d Directory) at(offset uint32) Directory {
	if offset < 8 || int64(offset)+2 > int64(len(d.data)) {
		return Directory{}
	}
	rest := d.data[offset+2:]
	size := min(int(d.order.Uint16(d.data[offset:])), len(rest)/entrySize) * entrySize
	d.entries, d.next = rest[:size], 0
	if len(rest) >= size+4 {
		d.next = d.order.Uint32(rest[size:])
	}
	return d
}

func (d Directory) entry(tag uint16) []byte {
	for e := range slices.Chunk(d.entries, entrySize) {
		if d.order.Uint16(e) == tag {
			return e
		}
	}
	return nil
}

// Number is the value of a tag that holds one, or else zero.
func (d Directory) Number(tag uint16) uint32 {
	const short = 3
	switch e := d.entry(tag); {
	case e == nil:
		return 0
	case d.order.Uint16(e[2:]) == short:
		return uint32(d.order.Uint16(e[8:]))
	default:
		return d.order.Uint32(e[8:])
	}
}

// Bytes is the value of a tag that holds more than four bytes.
func (d Directory) Bytes(tag uint16) []byte {
	e := d.entry(tag)
	if e == nil {
		return nil
	}
	size, offset := int64(d.order.Uint32(e[4:])), int64(d.order.Uint32(e[8:]))
	if offset+size > int64(len(d.data)) {
		return nil
	}
	return d.data[offset : offset+size]
}

// HasPosition reports whether the image says where it was taken.
func (d Directory) HasPosition() bool {
	return d.at(d.Number(gpsDirectory)).entry(gpsLatitude) != nil
}

// IsThumbnail reports a reduced copy of another image in the file.
func (d Directory) IsThumbnail() bool { return d.Number(SubfileType)&1 != 0 }

// HasNextPage reports whether another full image follows this one.
func (d Directory) HasNextPage() bool {
	next := d.at(d.next)
	return len(next.entries) > 0 && !next.IsThumbnail()
}

// With returns a copy of the file whose first directory is d with some tags
// set to small numbers.
func (d Directory) With(values map[uint16]uint16) []byte {
	entries := slices.DeleteFunc(slices.Collect(slices.Chunk(d.entries, entrySize)), func(e []byte) bool {
		_, replaced := values[d.order.Uint16(e)]
		return replaced
	})
	for tag, value := range values {
		e := d.order.AppendUint16(d.order.AppendUint16(nil, tag), 3)
		e = d.order.AppendUint16(d.order.AppendUint32(e, 1), value)
		entries = append(entries, append(e, 0, 0))
	}
	slices.SortFunc(entries, func(a, b []byte) int { return int(d.order.Uint16(a)) - int(d.order.Uint16(b)) })
	file := slices.Concat(d.data, d.order.AppendUint16(nil, uint16(len(entries))), slices.Concat(entries...), make([]byte, 4))
	d.order.PutUint32(file[4:], uint32(len(d.data)))
	return file
}
