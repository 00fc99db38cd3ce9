package attach

import (
	"bytes"
	"context"
	"errors"
	"maps"
	"sync"
)

type memoryStore struct {
	mu    sync.RWMutex
	files map[Ref][]byte
}

// NewMemoryStore returns an empty store that touches no file.
func NewMemoryStore() Store { return &memoryStore{files: map[Ref][]byte{}} }

func (s *memoryStore) Save(ctx context.Context, ref Ref, data []byte) error {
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

func (s *memoryStore) Load(_ context.Context, ref Ref) ([]byte, error) {
	s.mu.RLock()
	defer s.mu.RUnlock()
	data, ok := s.files[ref]
	if !ok {
		return nil, ErrNotFound
	}
	return bytes.Clone(data), nil
}

func (s *memoryStore) Delete(_ context.Context, ref Ref) error {
	s.remove(func(r Ref) bool { return r == ref || r.original() == ref })
	return nil
}

func (s *memoryStore) DeleteForSession(_ context.Context, session string) error {
	s.remove(func(r Ref) bool { return r.Session == session })
	return nil
}

func (s *memoryStore) remove(match func(Ref) bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	maps.DeleteFunc(s.files, func(r Ref, _ []byte) bool { return match(r) })
}
