// Package storetest is the conformance test for an [attach.Store]. Run it on
// your own:
//
//	func TestBucket(t *testing.T) {
//		storetest.Run(t, func(t *testing.T) attach.Store { return newBucket(t) })
//	}
package storetest

import (
	"bytes"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"sync"
	"testing"

	"gander/attach"
)

// Run checks the contract of [attach.Store]. open returns an empty store, and
// is called once for each subtest.
func Run(t *testing.T, open func(*testing.T) attach.Store) {
	for _, test := range []struct {
		name string
		run  func(checker)
	}{
		{"bytes come back exactly", roundTrip},
		{"the store keeps its own copy", ownCopy},
		{"a variant needs its original", variantNeedsOriginal},
		{"deleting takes variants and nothing else", deleting},
		{"deleting a session takes nothing else", deletingSession},
		{"a save is whole or not at all", atomicSaves},
		{"no variant outlives a deletion", racingDeletion},
		{"a path leads to the original", located},
	} {
		t.Run(test.name, func(t *testing.T) { test.run(checker{t, open(t)}) })
	}
}

type checker struct {
	*testing.T
	store attach.Store
}

func ref(session, id, variant string) attach.Ref {
	return attach.Ref{Session: session, ID: id, Variant: variant}
}

func label(r attach.Ref) []byte { return fmt.Append(nil, r) }

func (c checker) ok(err error) {
	c.Helper()
	if err != nil {
		c.Error(err)
	}
}

func (c checker) save(refs ...attach.Ref) {
	c.Helper()
	for _, r := range refs {
		c.ok(c.store.Save(c.Context(), r, label(r)))
	}
}

func (c checker) holds(r attach.Ref, want []byte) {
	c.Helper()
	if got, err := c.store.Load(c.Context(), r); err != nil || !bytes.Equal(got, want) {
		c.Errorf("Load(%v) = %d bytes, %v; want the %d that were saved", r, len(got), err, len(want))
	}
}

func (c checker) kept(refs ...attach.Ref) {
	c.Helper()
	for _, r := range refs {
		c.holds(r, label(r))
	}
}

func (c checker) gone(refs ...attach.Ref) {
	c.Helper()
	for _, r := range refs {
		if _, err := c.store.Load(c.Context(), r); !errors.Is(err, attach.ErrNotFound) {
			c.Errorf("Load(%v): %v; want ErrNotFound", r, err)
		}
	}
}

func roundTrip(c checker) {
	r := ref("s", "a", "")
	c.gone(r)
	for _, size := range []int{1, 3 << 20, 0, 65536} {
		data := make([]byte, size)
		_, _ = rand.NewChaCha8([32]byte{}).Read(data)
		c.ok(c.store.Save(c.Context(), r, data))
		c.holds(r, data)
	}
}

func ownCopy(c checker) {
	r := ref("s", "a", "")
	data := label(r)
	c.ok(c.store.Save(c.Context(), r, data))
	clear(data)
	data, err := c.store.Load(c.Context(), r)
	c.ok(err)
	clear(data)
	c.kept(r)
}

func variantNeedsOriginal(c checker) {
	c.save(ref("s", "other", ""))
	for _, r := range []attach.Ref{ref("s", "a", "small"), ref("none", "a", "small")} {
		if err := c.store.Save(c.Context(), r, label(r)); !errors.Is(err, attach.ErrNotFound) {
			c.Errorf("Save(%v): %v; want ErrNotFound", r, err)
		}
		c.gone(r)
	}
}

func deleting(c checker) {
	original, small, large := ref("s", "a", ""), ref("s", "a", "small"), ref("s", "a", "small-2")
	others := []attach.Ref{ref("s", "ab", ""), ref("s", "ab", "small"), ref("s", "a-small", ""), ref("t", "a", "")}
	c.ok(c.store.Delete(c.Context(), original))
	c.save(original, small, large)
	c.save(others...)
	c.ok(c.store.Delete(c.Context(), small))
	c.gone(small)
	c.kept(original, large)
	for range 2 {
		c.ok(c.store.Delete(c.Context(), original))
	}
	c.gone(original, large)
	c.kept(others...)
}

func deletingSession(c checker) {
	mine := []attach.Ref{ref("s", "a", ""), ref("s", "a", "small"), ref("s", "b", "")}
	other := ref("s2", "a", "")
	c.save(append(mine, other)...)
	for range 2 {
		c.ok(c.store.DeleteForSession(c.Context(), "s"))
	}
	c.gone(mine...)
	c.kept(other)
	c.save(mine...)
	c.kept(mine...)
}

func atomicSaves(c checker) {
	const size = 100_000
	r := ref("s", "a", "")
	var wg sync.WaitGroup
	for i := range 4 {
		wg.Go(func() {
			for range 5 {
				c.ok(c.store.Save(c.Context(), r, bytes.Repeat([]byte{byte(i)}, size)))
				got, err := c.store.Load(c.Context(), r)
				if err != nil || len(got) != size || bytes.Count(got, got[:1]) != size {
					c.Errorf("Load during saves: %d bytes, %v; want one whole save", len(got), err)
				}
			}
		})
	}
	wg.Wait()
}

func racingDeletion(c checker) {
	original, variant := ref("s", "a", ""), ref("s", "a", "small")
	for i := range 30 {
		c.save(original)
		var wg sync.WaitGroup
		wg.Go(func() {
			if err := c.store.Save(c.Context(), variant, label(variant)); !errors.Is(err, attach.ErrNotFound) {
				c.ok(err)
			}
		})
		wg.Go(func() {
			if i%2 == 0 {
				c.ok(c.store.Delete(c.Context(), original))
			} else {
				c.ok(c.store.DeleteForSession(c.Context(), "s"))
			}
		})
		wg.Wait()
		c.gone(original, variant)
	}
}

func located(c checker) {
	locator, ok := c.store.(attach.Locator)
	if !ok {
		c.Skip("the store is not a Locator")
	}
	r := ref("s", "a", "")
	c.save(r)
	if got, err := os.ReadFile(locator.Path(r)); err != nil || !bytes.Equal(got, label(r)) {
		c.Errorf("the file at Path holds %q, %v; want %q", got, err, label(r))
	}
}
