package session

import (
	"slices"
	"strings"
	"sync"

	"gander/store"
)

// A reply is a message under construction, which others may read meanwhile.
type reply struct {
	mu      sync.Mutex
	message store.Message
	// open is the text of the last part while more can be added to it.
	open    *strings.Builder
	version int
	// speaking is closed when the first text arrives.
	speaking chan struct{}
}

func (r *reply) snapshot() store.Message {
	m, _ := r.versioned()
	return m
}

func (r *reply) versioned() (store.Message, int) {
	r.mu.Lock()
	defer r.mu.Unlock()
	m := r.message
	m.Parts = slices.Clone(m.Parts)
	return m, r.version
}

func (r *reply) edit(change func(*store.Message)) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.open = nil
	r.version++
	change(&r.message)
}

func (r *reply) add(parts ...store.Part) {
	r.edit(func(m *store.Message) { m.Parts = append(m.Parts, parts...) })
}

// extend continues the last part, or starts one of the given type; a
// signature closes it. It reports whether that starts a second block of text.
func (r *reply) extend(kind store.PartType, text, signature string) (newBlock bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	parts := r.message.Parts
	if r.open == nil || parts[len(parts)-1].Type != kind {
		newBlock = slices.ContainsFunc(parts, func(p store.Part) bool { return p.Type == kind })
		if kind == store.PartText && !newBlock {
			close(r.speaking)
		}
		parts, r.open = append(parts, store.Part{Type: kind}), new(strings.Builder)
	}
	r.open.WriteString(text)
	last := &parts[len(parts)-1]
	last.Text, last.Signature = r.open.String(), signature
	if signature != "" {
		r.open = nil
	}
	r.message.Parts = parts
	r.version++
	return newBlock
}
