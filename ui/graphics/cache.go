package graphics

import (
	"cmp"
	"context"
	"image"
	"maps"
	"slices"
	"strings"
)

// The cache may exceed its limits only by what the current frame shows.
const (
	maxEntries = 128
	maxBytes   = 48 << 20
	maxLoads   = 2
)

type entryKey struct {
	source string
	box    image.Point
	format format
}

// An entry is one source at one size: waiting, loading, shown or failed.
type entry struct {
	entryKey
	id     int
	load   func(context.Context, int) (image.Image, error)
	born   int                // the frame that first asked for it
	used   int                // the frame that last did
	cancel context.CancelFunc // set once loading has begun
	done   bool
	pic    *picture // nil until done, and after a failure
	text   []string // the stand-in, then the half blocks or the failure
	kitty  []string // the placeholders
}

func (e *entry) ready() bool {
	return e.done && (e.kitty == nil || e.pic.upload.held.Load())
}

// loaded is the outcome of a load: no picture means that it failed.
type loaded struct {
	entry *entry
	pic   *picture
}

// A cache holds prepared pictures, least recently used out first, and loads
// those that the latest frame asked for.
type cache struct {
	entries map[entryKey]*entry
	byID    map[int]*entry
	wanted  []*entry // asked for since the last frame
	waiting []*entry // not done
	frame   int
	lastID  int
	bytes   int
	loading int
	results chan loaded
	ids     kittyIDs
	discard func(*upload) // removes an image from the terminal
}

func newCache(discard func(*upload)) cache {
	return cache{
		entries: map[entryKey]*entry{},
		byID:    map[int]*entry{},
		frame:   1,
		results: make(chan loaded, maxLoads),
		ids:     newKittyIDs(),
		discard: discard,
	}
}

// want returns the entry for a source, and counts it as part of the next frame.
func (c *cache) want(src Source, box image.Point, f format) *entry {
	key := entryKey{src.Key, box, f}
	e := c.entries[key]
	if e == nil {
		c.lastID++
		e = &entry{entryKey: key, id: c.lastID, load: src.Load, born: c.frame}
		c.entries[key], c.byID[e.id] = e, e
		c.waiting = append(c.waiting, e)
	}
	if e.used != c.frame {
		e.used = c.frame
		c.wanted = append(c.wanted, e)
	}
	return e
}

// lines returns a slice that the caller may change.
func (c *cache) lines(e *entry) []string {
	if e.kitty != nil && e.ready() {
		return slices.Clone(e.kitty)
	}
	if e.text == nil {
		e.text = c.standIn(e)
	}
	return slices.Clone(e.text)
}

func (c *cache) standIn(e *entry) []string {
	for _, other := range c.entries {
		if other.source == e.source && other.pic != nil {
			return other.pic.standIn(e.box, e.format)
		}
	}
	return notice("…", e.box)
}

// endFrame drops the work that the frame no longer wants and starts what it
// does. It returns the kitty images that the frame needs.
func (c *cache) endFrame() (uploads []*upload) {
	c.waiting = slices.DeleteFunc(c.waiting, func(e *entry) bool {
		if !e.done && e.used != c.frame {
			c.remove(e)
		}
		return e.done || c.byID[e.id] == nil
	})
	slices.SortStableFunc(c.waiting, func(a, b *entry) int { return cmp.Compare(b.born, a.born) })
	for _, e := range c.waiting {
		if e.cancel == nil && c.loading < maxLoads {
			c.start(e)
		}
	}
	c.evict()
	for _, e := range c.wanted {
		if e.kitty != nil && c.byID[e.id] != nil {
			uploads = append(uploads, e.pic.upload)
		}
	}
	c.wanted = nil
	c.frame++
	return uploads
}

func (c *cache) start(e *entry) {
	ctx, cancel := context.WithCancel(context.Background())
	src := Source{e.source, e.load}
	e.cancel, e.load = cancel, nil // the function may hold a whole file
	c.loading++
	go func() {
		defer cancel()
		pic, _ := prepare(ctx, src, e.box, e.format) // the box has no room for a reason
		c.results <- loaded{e, pic}
	}()
}

func (c *cache) finish(result loaded) {
	c.loading--
	e, pic := result.entry, result.pic
	if c.byID[e.id] == nil {
		return
	}
	e.done, e.pic = true, pic
	if pic == nil {
		e.text = notice("can't show", e.box)
		return
	}
	c.bytes += pic.cost
	rows := pic.blocks
	if e.format.protocol.driver().paints {
		rows = tagged(rows, e.id)
	}
	e.text = centred(rows, pic.size.X, e.box)
	if pic.upload != nil && c.ids.assign(pic.upload) {
		e.kitty = centred(pic.upload.placeholders(), pic.size.X, e.box)
	}
}

func (c *cache) evict() {
	full := func() bool { return len(c.entries) > maxEntries || c.bytes > maxBytes }
	if !full() {
		return
	}
	oldestFirst := func(a, b *entry) int { return cmp.Compare(a.used, b.used) }
	for _, e := range slices.SortedFunc(maps.Values(c.entries), oldestFirst) {
		if e.used == c.frame || !full() {
			return
		}
		c.remove(e)
	}
}

func (c *cache) forget(prefix string) {
	for _, e := range c.entries {
		if strings.HasPrefix(e.source, prefix) {
			c.remove(e)
		}
	}
}

func (c *cache) remove(e *entry) {
	if c.byID[e.id] == nil {
		return
	}
	delete(c.entries, e.entryKey)
	delete(c.byID, e.id)
	if e.cancel != nil {
		e.cancel()
	}
	if e.pic != nil {
		c.bytes -= e.pic.cost
	}
	if e.kitty != nil {
		c.discard(e.pic.upload)
		c.ids.release(e.pic.upload)
	}
}
