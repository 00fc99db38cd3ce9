package store

import (
	"context"
	"iter"
	"slices"
	"time"
)

// Hit is one result of a search.
type Hit struct {
	Session Session
	// Message is empty for a title. For an attachment it is the first message
	// that refers to it.
	Message string
	// Snippet is one line around the match, as it was written: clean it before
	// showing it on a terminal.
	Snippet string
	Created time.Time
}

// searchBatch is how many documents are checked in one snapshot.
const searchBatch = 64

// Search finds query, by the rules of [Matcher], in the text of finished
// messages, in titles, and in the descriptions, captions and names of
// attachments. It yields at most limit hits, or all if that is 0, newest first.
// An error is the last thing yielded.
//
// An encrypted history has no index and is read through, with the same
// results. No snapshot is held while the loop's body runs.
func (s *Store) Search(ctx context.Context, query string, limit int) iter.Seq2[Hit, error] {
	return func(yield func(Hit, error) bool) {
		p, count := parseQuery(query), 0
		if p.literal == "" {
			return
		}
		for candidates, err := range s.index.candidates(ctx, s, p) {
			for batch := range slices.Chunk(candidates, searchBatch) {
				var hits []Hit
				if err == nil {
					err = s.read(ctx, func(t *tx) { hits = t.hits(batch, p) })
				}
				if err != nil {
					break
				}
				for _, hit := range hits {
					if count++; !yield(hit, nil) || count == limit {
						return
					}
				}
			}
			if err != nil {
				yield(Hit{}, err)
				return
			}
		}
	}
}

func (t *tx) hits(batch []candidate, p pattern) (hits []Hit) {
	var session Session // neighbours are mostly of one conversation
	for _, candidate := range batch {
		for r := range t.records("WHERE seq = ?", candidate.seq) {
			doc, err := t.store.codec.decodeAny(r)
			t.fail(err)
			c := doc.columns()
			if start, end, ok := p.match(c.text); ok {
				if session.ID != r.session {
					session = t.session(r.session)
				}
				hits = append(hits, Hit{session, t.messageOf(r), Snippet(c.text, start, end), c.created})
			}
		}
	}
	return hits
}

// messageOf returns the message that shows a document, if any.
func (t *tx) messageOf(r record) (id string) {
	if r.kind != kindAttachment {
		return r.key
	}
	t.row("SELECT coalesce(message, '') FROM documents WHERE seq = ?", r.seq).scan(&id)
	return id
}
