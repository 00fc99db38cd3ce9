// Package storetest fills a store with made-up history, for benchmarks. The
// same Size always gives the same ids, words and pictures.
package storetest

import (
	"bytes"
	"context"
	"fmt"
	"image"
	"image/color"
	"image/jpeg"
	"math/rand/v2"
	"strings"
	"time"

	"gander/attach"
	"gander/store"
)

// Size is how much history to make. Messages and Images are totals, spread
// evenly over the conversations.
type Size struct{ Conversations, Messages, Images int }

// Large is the history that gander's speed is stated for.
func Large() Size { return Size{Conversations: 10_000, Messages: 200_000, Images: 5_000} }

// Vocabulary is the number of different words.
const Vocabulary = 50_000

// Word returns a word of the text by its rank, from 0. Frequencies follow
// Zipf's law: Word(0) is in nearly every message, and the last in very few.
func Word(rank int) string {
	const consonants, vowels = "tnshrdlcmwfgypbvk", "eaoiu"
	var word []byte
	for n := rank + 1; n > 0; n /= len(consonants) * len(vowels) {
		word = append(word, consonants[n%len(consonants)], vowels[n/len(consonants)%len(vowels)])
	}
	return string(word) + "s"
}

// Fill adds a history to s through its ordinary API, and returns the ids of
// the conversations, oldest first. Questions have 15 words and replies 90, and
// images are 640×480 JPEGs.
func Fill(ctx context.Context, s *store.Store, size Size) ([]string, error) {
	random := rand.New(rand.NewPCG(uint64(size.Conversations), uint64(size.Messages)))
	g := generator{random: random, zipf: rand.NewZipf(random, 1.05, 2, Vocabulary-1), clock: time.Date(2025, 1, 1, 0, 0, 0, 0, time.UTC)}
	for i := range 8 {
		data, err := photo(i)
		if err != nil {
			return nil, err
		}
		g.photos = append(g.photos, data)
	}
	var ids []string
	for i := range size.Conversations {
		share := func(total int) int { return total*(i+1)/size.Conversations - total*i/size.Conversations }
		change := g.conversation(share(size.Messages), share(size.Images))
		if _, err := s.Commit(ctx, change); err != nil {
			return nil, err
		}
		// As gander does at each start.
		if err := s.Tidy(ctx); err != nil {
			return nil, err
		}
		ids = append(ids, change.Session)
	}
	return ids, nil
}

type generator struct {
	random *rand.Rand
	zipf   *rand.Zipf
	clock  time.Time
	photos [][]byte
}

func (g *generator) id() string { return fmt.Sprintf("%010x", g.random.Int64N(1<<40)) }

func (g *generator) text(words int) string {
	list := make([]string, words)
	for i := range list {
		list[i] = Word(int(g.zipf.Uint64()))
	}
	return strings.Join(list, " ")
}

func (g *generator) conversation(messages, images int) store.Change {
	change := store.Change{Session: g.id(), Create: true}
	session := store.Session{Title: g.text(4), Created: g.clock}
	var turn string
	for i := range messages {
		g.clock = g.clock.Add(time.Minute)
		m := store.Message{ID: g.id(), Parent: session.Head, Role: store.User, Status: store.Complete, Created: g.clock}
		words := 15
		if i%2 == 0 {
			turn = m.ID
		} else {
			words, m.Role, m.Model, m.Usage = 90, store.Assistant, "echo/echo", store.Usage{Input: 500, Output: 120}
		}
		m.Turn, m.Parts = turn, []store.Part{{Type: store.PartText, Text: g.text(words)}}
		change.Messages, session.Head = append(change.Messages, m), m.ID
	}
	for i := range min(images, images*messages) {
		m := &change.Messages[i%((messages+1)/2)*2]
		m.Parts = append(m.Parts, store.Part{Type: store.PartAttachment, Attachment: i + 1})
		data := g.photos[g.random.IntN(len(g.photos))]
		change.Files = append(change.Files, store.NewFile{Data: data, Attachment: store.Attachment{
			Number: i + 1, Name: g.text(1) + ".jpg", Created: m.Created,
			Info:    attach.Info{Kind: attach.KindImage, MediaType: "image/jpeg", Size: int64(len(data)), Width: 640, Height: 480},
			Choices: store.Choices{Retention: store.Drop, Description: g.text(6)},
		}})
	}
	session.Updated = g.clock
	change.Update = func(s *store.Session) { *s = session }
	return change
}

func photo(n int) ([]byte, error) {
	img := image.NewRGBA(image.Rect(0, 0, 640, 480))
	for y := range 480 {
		for x := range 640 {
			img.SetRGBA(x, y, color.RGBA{R: uint8(x/3 + n*40), G: uint8(y / 2), B: uint8(n * 32), A: 255})
		}
	}
	var data bytes.Buffer
	err := jpeg.Encode(&data, img, nil)
	return data.Bytes(), err
}
