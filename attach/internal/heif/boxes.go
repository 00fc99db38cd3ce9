package heif

import (
	"errors"
	"io"
	"iter"
	"slices"
)

// cursor reads big-endian fields. Past the end it gives zeros, and notes it.
type cursor struct {
	rest  []byte
	short bool
}

func (c *cursor) take(n uint64) []byte {
	if n > uint64(len(c.rest)) {
		c.rest, c.short = nil, true
		return nil
	}
	field := c.rest[:n]
	c.rest = c.rest[n:]
	return field
}

func (c *cursor) uint(size uint64) uint64 {
	var v uint64
	for _, b := range c.take(size) {
		v = v<<8 | uint64(b)
	}
	return v
}

// version reads the version and flags that open a full box.
func (c *cursor) version() (version, flags uint64) { return c.uint(1), c.uint(3) }

// width is the size of a field that later versions of a box made wider.
func width(wide bool) uint64 {
	if wide {
		return 4
	}
	return 2
}

// box's slices alias the file, so that writing to them edits it.
type box struct{ kind, body []byte }

func (c *cursor) boxes() iter.Seq[box] {
	return func(yield func(box) bool) {
		for len(c.rest) >= 8 {
			size, kind := c.uint(4), c.take(4)
			switch size {
			case 0:
				size = uint64(len(c.rest))
			case 1:
				size = c.uint(8) - 16
			default:
				size -= 8
			}
			if body := c.take(size); c.short || !yield(box{kind, body}) {
				return
			}
		}
	}
}

// item is an image, a tile or a block of metadata.
type item struct {
	kind       string
	flags      []byte // its lowest bit hides the item
	extents    [][]byte
	properties []property
	tiles      []uint64
	layers     []link // such as alpha
}

type property struct {
	box
	association []byte // zeros detach the property from the item
}

type link struct {
	id   uint64
	kind []byte
}

func (it *item) property(kind string) *cursor {
	for _, p := range it.properties {
		if string(p.kind) == kind {
			return &cursor{rest: p.body}
		}
	}
	return nil
}

// head is the start of the item's data, which is all that is read here.
func (it *item) head() *cursor {
	if len(it.extents) == 0 {
		return &cursor{}
	}
	return &cursor{rest: it.extents[0]}
}

// container is the table of contents of a file.
type container struct {
	data    []byte
	primary []byte // the field that holds the main image's id
	items   map[uint64]*item
}

func parse(data []byte) (*container, error) {
	f := &container{data: data, items: map[uint64]*item{}}
	meta := map[string][]byte{}
	top := cursor{rest: data}
	for b := range top.boxes() {
		if string(b.kind) == "meta" {
			c := cursor{rest: b.body}
			c.version()
			for child := range c.boxes() {
				meta[string(child.kind)] = child.body
			}
			break
		}
	}
	pitm := cursor{rest: meta["pitm"]}
	version, _ := pitm.version()
	f.primary = pitm.take(width(version > 0))
	f.readItems(&cursor{rest: meta["iinf"]})
	f.readReferences(&cursor{rest: meta["iref"]})
	f.readProperties(&cursor{rest: meta["iprp"]})
	switch {
	case top.short || !f.readLocations(&cursor{rest: meta["iloc"]}, meta["idat"]):
		return nil, io.ErrUnexpectedEOF
	case f.main() == nil:
		return nil, errors.New("it holds no still image")
	}
	return f, nil
}

func (f *container) mainID() uint64 { return (&cursor{rest: f.primary}).uint(uint64(len(f.primary))) }
func (f *container) main() *item    { return f.items[f.mainID()] }

// known returns a throwaway item for an id that the file never declared.
func (f *container) known(id uint64) *item {
	if it := f.items[id]; it != nil {
		return it
	}
	return &item{}
}

func (f *container) readItems(c *cursor) {
	const maxItems = 1 << 16
	version, _ := c.version()
	c.take(width(version > 0))
	for b := range c.boxes() {
		e := cursor{rest: b.body}
		version, flags := e.uint(1), e.take(3)
		id := e.uint(width(version > 2))
		e.take(2)
		if kind := e.take(4); !e.short && len(f.items) < maxItems {
			f.items[id] = &item{kind: string(kind), flags: flags[2:]}
		}
	}
}

func (f *container) readReferences(c *cursor) {
	version, _ := c.version()
	size := width(version > 0)
	for b := range c.boxes() {
		e := cursor{rest: b.body}
		from := e.uint(size)
		for n := e.uint(2); n > 0 && !e.short; n-- {
			switch to := e.uint(size); string(b.kind) {
			case "dimg":
				f.known(from).tiles = append(f.known(from).tiles, to)
			case "auxl":
				f.known(to).layers = append(f.known(to).layers, link{from, b.kind})
			}
		}
	}
}

func (f *container) readProperties(c *cursor) {
	var all []box
	for b := range c.boxes() {
		e := cursor{rest: b.body}
		if string(b.kind) == "ipco" {
			all = slices.Collect(e.boxes())
			continue
		}
		version, flags := e.version()
		size := 1 + flags&1
		for n := e.uint(4); n > 0 && !e.short; n-- {
			it := f.known(e.uint(width(version > 0)))
			for range e.uint(1) {
				field := e.take(size)
				index := (&cursor{rest: field}).uint(size) &^ (1 << (8*size - 1))
				if index >= 1 && index <= uint64(len(all)) {
					it.properties = append(it.properties, property{all[index-1], field})
				}
			}
		}
	}
}

// readLocations reports whether all the data that the file promises is there.
func (f *container) readLocations(c *cursor, inline []byte) bool {
	version, _ := c.version()
	sizes := c.uint(2)
	offsetSize, lengthSize, baseSize, indexSize := sizes>>12, sizes>>8&15, sizes>>4&15, sizes&15
	if version == 0 {
		indexSize = 0
	}
	for n := c.uint(width(version > 1)); n > 0 && !c.short; n-- {
		it, source := f.known(c.uint(width(version > 1))), f.data
		if version > 0 && c.uint(2)&15 == 1 {
			source = inline
		}
		c.take(2)
		base := c.uint(baseSize)
		for n := c.uint(2); n > 0 && !c.short && lengthSize > 0; n-- {
			c.take(indexSize)
			data := cursor{rest: source}
			data.take(base + c.uint(offsetSize))
			it.extents = append(it.extents, data.take(c.uint(lengthSize)))
			if data.short {
				return false
			}
		}
	}
	return true
}
