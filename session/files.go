package session

import (
	"context"
	"errors"
	"maps"
	"strconv"
	"strings"
	"sync"

	"gander/attach"
	"gander/providers"
	"gander/store"
)

// fileCache holds the files of the latest turn and the payloads of the latest
// prompt, so that memory follows the prompt and not the history.
type fileCache struct {
	mu       sync.Mutex
	files    map[int]*attach.File
	payloads map[string][]providers.Part
	measured map[string]int
}

func (fc *fileCache) hold(number int, f *attach.File) {
	fc.mu.Lock()
	defer fc.mu.Unlock()
	if fc.files == nil {
		fc.files = map[int]*attach.File{}
	}
	fc.files[number] = f
}

func (fc *fileCache) held(number int) *attach.File {
	fc.mu.Lock()
	defer fc.mu.Unlock()
	return fc.files[number]
}

// numberOf is the number under which f was last sent, or zero.
func (fc *fileCache) numberOf(f *attach.File) int {
	fc.mu.Lock()
	defer fc.mu.Unlock()
	found := 0
	for number, held := range fc.files {
		if held == f {
			found = max(found, number)
		}
	}
	return found
}

func (fc *fileCache) payload(key string) []providers.Part {
	fc.mu.Lock()
	defer fc.mu.Unlock()
	return fc.payloads[key]
}

func (fc *fileCache) sizes() map[string]int {
	fc.mu.Lock()
	defer fc.mu.Unlock()
	return maps.Clone(fc.measured)
}

// retain keeps only the files that keep accepts, and replaces the payloads.
func (fc *fileCache) retain(keep func(int, *attach.File) bool, payloads map[string][]providers.Part) {
	fc.mu.Lock()
	defer fc.mu.Unlock()
	for number, f := range fc.files {
		go f.Release() // which may wait for a decoder
		if keep == nil || !keep(number, f) {
			delete(fc.files, number)
		}
	}
	fc.payloads = payloads
	if fc.measured == nil {
		fc.measured = map[string]int{}
	}
	for key, parts := range payloads {
		fc.measured[key] = payloadBytes(parts)
	}
}

func (fc *fileCache) forget(number int) {
	fc.mu.Lock()
	defer fc.mu.Unlock()
	delete(fc.files, number)
	maps.DeleteFunc(fc.payloads, func(key string, _ []providers.Part) bool {
		return strings.HasPrefix(key, strconv.Itoa(number)+"-")
	})
}

// File returns an attachment's original. It fails with [ErrGone] if that was
// erased, or was not stored and is no longer in memory.
func (c *Conversation) File(ctx context.Context, number int) (*attach.File, error) {
	return c.file(ctx, c.History().Attachment(number))
}

// Held returns an attachment if it is in memory, as those of the latest turn
// are, and nil otherwise.
func (c *Conversation) Held(number int) *attach.File { return c.files.held(number) }

func (c *Conversation) file(ctx context.Context, a store.Attachment) (*attach.File, error) {
	if f := c.files.held(a.Number); f != nil && !a.Erased {
		return f, nil
	}
	return c.engine.File(ctx, a)
}

// File loads the original of a stored attachment.
func (e *Engine) File(ctx context.Context, a store.Attachment) (*attach.File, error) {
	if !a.Stored() {
		return nil, goneError(a)
	}
	if a.Info.Locked {
		return nil, errors.New("its password was not stored. Attach the file again to unlock it")
	}
	data, err := e.opts.Store.Bytes(ctx, a)
	if err != nil {
		return nil, err
	}
	return attach.Restore(a.Name, data, a.Info), nil
}
