package attach

import (
	"bytes"
	"context"
	"errors"
	"maps"
	"sync"
)

// MemoryStore keeps attachments in memory and touches no file.
type MemoryStore struct {
	mu    sync.RWMutex
	files map[Ref][]byte
}

// NewMemoryStore returns an empty store.
func NewMemoryStore() *MemoryStore { return &MemoryStore{files: map[Ref][]byte{}} }

// Save implements [Store].
func (s *MemoryStore) Save(ctx context.Context, ref Ref, data []byte) error {
	if err := errors.Join(ctx.Err(), ref.check()); err != nil {
		return err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if _, ok := s.files[ref.original()]; !ok && ref.Variant != "" {
		return ErrNotFound
	}
	s.files[ref] = bytes.Clone(data)
	return nil
}

// Load implements [Store].
func (s *MemoryStore) Load(_ context.Context, ref Ref) ([]byte, error) {
	s.mu.RLock()
	defer s.mu.RUnlock()
	data, ok := s.files[ref]
	if !ok {
		return nil, ErrNotFound
	}
	return bytes.Clone(data), nil
}

// Delete implements [Store].
func (s *MemoryStore) Delete(_ context.Context, ref Ref) error {
	s.remove(func(r Ref) bool { return r == ref || r.original() == ref })
	return nil
}

// DeleteForSession implements [Store].
func (s *MemoryStore) DeleteForSession(_ context.Context, session string) error {
	s.remove(func(r Ref) bool { return r.Session == session })
	return nil
}

func (s *MemoryStore) remove(match func(Ref) bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	maps.DeleteFunc(s.files, func(r Ref, _ []byte) bool { return match(r) })
}
