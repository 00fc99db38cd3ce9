package store_test

import (
	"flag"
	"path/filepath"
	"testing"

	"gander/internal/storetest"
	"gander/store"
)

var historyDir = flag.String("history", "", "a `folder` to keep the benchmark's large history in between runs")

func run(b *testing.B, name string, op func() error) {
	b.Run(name, func(b *testing.B) {
		for b.Loop() {
			check(b, op())
		}
	})
}

func openAndTidy(b *testing.B, dir string) error {
	s, err := store.Open(dir, store.Options{})
	check(b, err)
	check(b, s.Tidy(b.Context()))
	return s.Close()
}

func BenchmarkLargeHistory(b *testing.B) {
	ctx, dir := b.Context(), *historyDir
	if dir == "" {
		dir = b.TempDir()
	}
	s := open(b, dir)
	if len(must(s.Sessions(ctx, 1))) == 0 {
		must(storetest.Fill(ctx, s, storetest.Large()))
	}
	check(b, s.Close())
	run(b, "open, tidy and close", func() error { return openAndTidy(b, dir) })

	s = open(b, dir)
	run(b, "list all", func() error { _, err := s.Sessions(ctx, 0); return err })
	run(b, "inputs", func() error { _, err := s.Inputs(ctx, 200); return err })
	run(b, "gallery", func() error { _, err := s.Pictures(ctx, "", "", 60); return err })
	run(b, "gallery filtered", func() error { _, err := s.Pictures(ctx, "", "absent", 60); return err })
	run(b, "disk use", func() error { _, _, err := s.DiskUse(ctx, ""); return err })
	word := storetest.Word
	for _, q := range [][2]string{
		{"one letter", "t"}, {"common", word(0)}, {"rare", word(40_000)}, {"absent", "zebra"},
		{"two middling", word(900) + " " + word(1100)}, {"common and absent", word(0) + " zebra"},
		{"rare and one letter", word(40_000) + " t"},
	} {
		run(b, "search "+q[0], func() error {
			for _, err := range s.Search(ctx, q[1], 50) {
				check(b, err)
			}
			return nil
		})
	}
	sessions := must(s.Sessions(ctx, 0))
	b.Run("delete", func(b *testing.B) {
		for i := 0; b.Loop(); i++ {
			check(b, s.Delete(ctx, sessions[i*61%len(sessions)].ID))
		}
	})
}

func BenchmarkConversation(b *testing.B) {
	ctx, dir := b.Context(), b.TempDir()
	run(b, "open a new folder", func() error { return openAndTidy(b, filepath.Join(dir, store.NewID())) })
	s := open(b, dir)
	id := must(storetest.Fill(ctx, s, storetest.Size{Conversations: 1, Messages: 2000}))[0]
	run(b, "load 2000 messages", func() error { _, err := s.Load(ctx, id); return err })
	run(b, "lock", func() error { must(s.Lock(ctx, id))(); return nil })
	run(b, "commit a message", func() error {
		_, err := s.Commit(ctx, store.Change{Session: id, Messages: []store.Message{message(store.NewID(), "", "what is this?")}})
		return err
	})
	photo := store.NewFile{Data: make([]byte, 4<<20)}
	run(b, "commit a 4 MB file", func() error {
		_, err := s.Commit(ctx, store.Change{Session: id, Files: []store.NewFile{photo}})
		return err
	})
}
