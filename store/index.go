package store

import (
	"cmp"
	"context"
	"iter"
	"math"
	"math/rand/v2"
	"slices"
)

// index narrows a search to the documents that may match. Search then checks
// each of them, so every index gives the same results.
type index interface {
	// add takes in new or changed documents of one conversation.
	add(t *tx, session string, entries ...entry)
	// rebuild forgets all that a shard's documents no longer say. It must not
	// follow add in one transaction.
	rebuild(t *tx, shard int64)
	compact(ctx context.Context, s *Store) error
	// candidates yields batches of documents, newest first.
	candidates(ctx context.Context, s *Store, p pattern) iter.Seq2[[]candidate, error]
}

type candidate struct{ seq, created int64 }

type entry struct {
	candidate
	text string
}

func newestFirst(a, b candidate) int {
	return cmp.Or(cmp.Compare(b.created, a.created), cmp.Compare(b.seq, a.seq))
}

func (t *tx) candidates(query string, args ...any) (all []candidate) {
	var c candidate
	for range t.row(query, args...).each(&c.seq, &c.created) {
		all = append(all, c)
	}
	return all
}

// noIndex keeps nothing, as an encrypted history must, and offers everything.
type noIndex struct{}

func (noIndex) add(*tx, string, ...entry)             {}
func (noIndex) rebuild(*tx, int64)                    {}
func (noIndex) compact(context.Context, *Store) error { return nil }

func (noIndex) candidates(ctx context.Context, s *Store, _ pattern) iter.Seq2[[]candidate, error] {
	return func(yield func([]candidate, error) bool) {
		var all []candidate
		err := s.read(ctx, func(t *tx) { all = t.candidates("SELECT seq, created FROM documents") })
		slices.SortFunc(all, newestFirst)
		yield(all, err)
	}
}

// shardedIndex is one FTS4 table whose language ids serve as shards: FTS4
// keeps a separate set of segments for each. A conversation stays in the shard
// that it began in, so erasing from it rebuilds that shard and no more.
type shardedIndex struct{}

const (
	// shardEntries is the size at which a shard takes no new conversations.
	// Erasing costs more with larger shards, and searching with more of them.
	shardEntries = 1000
	// looseWrites is how many writes, each of which adds a segment for search
	// to read, make a full shard worth compacting.
	looseWrites = 16
	// tokenBytes is how much of a word is indexed.
	tokenBytes = 10
	// maxTokens is how many words of a query the index is asked about.
	maxTokens = 16
)

// openShard returns the shard for a new conversation.
func (t *tx) openShard() (id int64) {
	var entries int
	if t.row("SELECT id, entries FROM shards ORDER BY id DESC LIMIT 1").scan(&id, &entries) && entries < shardEntries {
		return id
	}
	return t.insert("INSERT INTO shards VALUES (NULL, ?, 0, 0, ?)", rand.Int64(), int64(math.MinInt64))
}

func (t *tx) shardOf(session string) (shard int64) {
	if !t.row("SELECT shard FROM sessions WHERE id = ?", session).scan(&shard) {
		t.fail(noSession(session))
	}
	return shard
}

// appendToken appends a word as the index holds it: each byte is replaced by
// seven bits of a salted hash of the word so far. Prefixes stay prefixes, and
// FTS4's simple tokenizer leaves bytes above 127 alone. This is not
// encryption. It keeps words out of the scraps that SQLite can leave when it
// moves the index's rows, and a rebuild takes a new salt.
func appendToken(buf []byte, salt int64, folded []byte) []byte {
	h := uint64(salt)
	for _, b := range folded[:min(len(folded), tokenBytes)] {
		h = (h ^ h>>32 ^ uint64(b)) * 0x9E3779B97F4A7C15
		buf = append(buf, 0x80|byte(h>>57))
	}
	return buf
}

func (x shardedIndex) add(t *tx, session string, entries ...entry) {
	if slices.ContainsFunc(entries, func(e entry) bool { return e.text != "" }) {
		x.insert(t, t.shardOf(session), entries)
	}
}

func (shardedIndex) insert(t *tx, shard int64, entries []entry) {
	var salt int64
	t.row("SELECT salt FROM shards WHERE id = ?", shard).scan(&salt)
	// FTS4 starts a new segment whenever ids go down.
	slices.SortFunc(entries, func(a, b entry) int { return cmp.Compare(a.seq, b.seq) })
	count, newest := 0, int64(math.MinInt64)
	var tokens []byte
	for _, e := range entries {
		tokens = tokens[:0]
		for w := range words(e.text) {
			tokens = append(appendToken(tokens, salt, w.folded), ' ')
		}
		if len(tokens) > 0 {
			t.exec("INSERT INTO search (docid, words, shard) VALUES (?, ?, ?)", e.seq, string(tokens), shard)
			count, newest = count+1, max(newest, e.created)
		}
	}
	t.exec("UPDATE shards SET entries = entries + ?, writes = writes + 1, newest = max(newest, ?) WHERE id = ?", count, newest, shard)
}

// clearShard removes a shard's segments. FTS4 can only optimize or rebuild a
// whole table, so this goes to its shadow tables, where language n has the
// levels from 1024n up to the next.
func (t *tx) clearShard(shard int64) {
	const levels = " FROM search_segdir WHERE level >= ?1 * 1024 AND level < (?1 + 1) * 1024"
	var blocks [][2]int64
	var b [2]int64
	for range t.row("SELECT start_block, CAST(end_block AS INT)"+levels, shard).each(&b[0], &b[1]) {
		blocks = append(blocks, b)
	}
	for _, b := range blocks {
		t.exec("DELETE FROM search_segments WHERE blockid BETWEEN ? AND ?", b[0], b[1])
	}
	t.exec("DELETE"+levels, shard)
	t.exec("UPDATE shards SET salt = ?, entries = 0, writes = 0, newest = ? WHERE id = ?", rand.Int64(), int64(math.MinInt64), shard)
}

func (x shardedIndex) rebuild(t *tx, shard int64) {
	t.clearShard(shard)
	var entries []entry
	for r := range t.records("WHERE d.session IN (SELECT id FROM sessions WHERE shard = ?)", shard) {
		// A damaged neighbour must not stand in the way of an erasure.
		if doc, err := t.store.codec.decodeAny(r); err == nil {
			c := doc.columns()
			entries = append(entries, entry{candidate{r.seq, c.created.UnixMicro()}, c.text})
		}
	}
	x.insert(t, shard, entries)
}

// compact waits for more writes the larger a shard is, which keeps its cost
// for each message constant in a very long conversation.
func (x shardedIndex) compact(ctx context.Context, s *Store) error {
	const loose = `SELECT id FROM shards WHERE id < (SELECT max(id) FROM shards)
		AND writes >= max(?, entries / 100) LIMIT 1`
	var shard int64
	if err := s.connected(ctx, func(t *tx) { t.row(loose, looseWrites).scan(&shard) }); err != nil || shard == 0 {
		return err
	}
	return s.write(ctx, func(t *tx) { x.rebuild(t, shard) })
}

// candidates visits shards in the order of their newest entries. What it has
// found can go out as soon as no shard that is left can hold anything newer.
func (x shardedIndex) candidates(ctx context.Context, s *Store, p pattern) iter.Seq2[[]candidate, error] {
	if len(p.terms) == 0 {
		return noIndex{}.candidates(ctx, s, p)
	}
	return func(yield func([]candidate, error) bool) {
		var shards, waiting []candidate // a shard is its id and its newest entry's time
		err := s.read(ctx, func(t *tx) {
			shards = t.candidates("SELECT id, newest FROM shards WHERE entries > 0 ORDER BY newest DESC")
		})
		for err == nil && len(shards) > 0 {
			ready := 0
			err = s.read(ctx, func(t *tx) {
				for ready == 0 && len(shards) > 0 {
					waiting, shards = append(waiting, x.lookUp(t, shards[0].seq, p)...), shards[1:]
					slices.SortFunc(waiting, newestFirst)
					for ready < len(waiting) && (len(shards) == 0 || waiting[ready].created > shards[0].created) {
						ready++
					}
				}
			})
			if err == nil && !yield(waiting[:ready], nil) {
				return
			}
			waiting = waiting[ready:]
		}
		if err != nil {
			yield(nil, err)
		}
	}
}

// lookUp leaves the shortest words out at first. Each stands for a large part
// of the index, and is cheaper to check in a few documents.
func (shardedIndex) lookUp(t *tx, shard int64, p pattern) []candidate {
	const shortWord, few = 2, 8
	var salt int64
	t.row("SELECT salt FROM shards WHERE id = ?", shard).scan(&salt)
	holding := func(words [][]byte) []candidate {
		var match []byte
		for _, folded := range words[:min(len(words), maxTokens)] {
			match = append(appendToken(match, salt, folded), "* "...)
		}
		return t.candidates(`SELECT seq, created FROM search CROSS JOIN documents ON seq = docid
			WHERE words MATCH ? AND shard = ?`, string(match), shard)
	}
	words := slices.Concat(p.terms...)
	slices.SortStableFunc(words, func(a, b []byte) int { return len(b) - len(a) })
	first := max(1, slices.IndexFunc(words, func(w []byte) bool { return len(w) <= shortWord }))
	if first < len(words) && len(words[first]) <= shortWord {
		if found := holding(words[:first]); len(found) <= few {
			return found
		}
	}
	return holding(words)
}
