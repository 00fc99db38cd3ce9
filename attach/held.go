package attach

import (
	"runtime/debug"
	"slices"
	"sync"
	"time"
)

// Full-size pixels are kept for a while after each use, because a preview, a
// rendition and a zoom tend to follow one another.
const (
	holdBytes = 80 << 20
	holdTime  = 20 * time.Second
)

// held bounds the decoded pixels of all Files together.
var held holder

type holder struct {
	mu    sync.Mutex
	files []holding // least recently used first
}

type holding struct {
	file   *File
	bytes  int
	expiry *time.Timer
}

// touch records a use of f's pixels, and drops the oldest others that no
// longer fit.
func (h *holder) touch(f *File, bytes int) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.remove(f)
	h.files = append(h.files, holding{f, bytes, time.AfterFunc(holdTime, func() { h.expire(f) })})
	total := 0
	for _, e := range h.files {
		total += e.bytes
	}
	for total > holdBytes && len(h.files) > 1 {
		oldest := h.files[0]
		total -= oldest.bytes
		h.remove(oldest.file)
		oldest.file.decoded.forget()
	}
}

func (h *holder) has(f *File) bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	return slices.ContainsFunc(h.files, func(e holding) bool { return e.file == f })
}

// drop frees f's pixels, and reports whether they were the last ones held.
func (h *holder) drop(f *File) (last bool) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.remove(f)
	f.decoded.forget()
	return len(h.files) == 0
}

func (h *holder) expire(f *File) {
	if h.drop(f) {
		// An idle program collects no garbage for minutes.
		debug.FreeOSMemory()
	}
}

func (h *holder) remove(f *File) {
	if i := slices.IndexFunc(h.files, func(e holding) bool { return e.file == f }); i >= 0 {
		h.files[i].expiry.Stop()
		h.files = slices.Delete(h.files, i, i+1)
	}
}
