package store

import (
	"database/sql"
	"iter"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"gander/attach"
)

// The kinds of document.
const (
	kindSession    = "session"
	kindMessage    = "message"
	kindAttachment = "attachment"
	kindSummary    = "summary"
	kindDraft      = "draft"
)

// address names a document.
type address struct{ session, kind, key string }

func (a address) label() []byte { return []byte(a.session + "/" + a.kind + "/" + a.key) }

func sessionAt(id string) address { return address{id, kindSession, ""} }

func messageAt(session, id string) address { return address{session, kindMessage, id} }

func attachmentAt(session string, number int) address {
	return address{session, kindAttachment, strconv.Itoa(number)}
}

// document is what can be saved.
type document interface{ columns() columns }

// columns is all that SQL and the index may know of a document.
type columns struct {
	kind, key string
	created   time.Time
	// listed is its place in the list of conversations, inputs or pictures.
	listed    sql.NullInt64
	streaming bool
	// text is what search looks in.
	text string
}

func listedAt(when time.Time, listed bool) sql.NullInt64 {
	return sql.NullInt64{Int64: when.UnixMicro(), Valid: listed}
}

func (s Session) columns() columns {
	return columns{kind: kindSession, created: s.Created, listed: listedAt(s.Updated, true), text: s.Title}
}

func (m Message) columns() columns {
	c := columns{kind: kindMessage, key: m.ID, created: m.Created, streaming: m.Status == Streaming}
	c.listed = listedAt(m.Created, m.Role == User)
	if !c.streaming {
		c.text = textOf(m.Parts)
	}
	return c
}

func (a Attachment) columns() columns {
	return columns{
		kind: kindAttachment, key: strconv.Itoa(a.Number), created: a.Created,
		listed: listedAt(a.Created, a.Stored() && a.Info.Kind == attach.KindImage),
		text:   strings.TrimSpace(a.Description + "\n" + a.Caption + "\n" + a.Name),
	}
}

func (s Summary) columns() columns {
	return columns{kind: kindSummary, key: s.Through, created: s.Created}
}

// walk visits parts and the parts within them.
func walk(parts []Part, visit func(Part)) {
	for _, p := range parts {
		visit(p)
		walk(p.Parts, visit)
	}
}

func textOf(parts []Part) string {
	var texts []string
	walk(parts, func(p Part) {
		if p.Type == PartText && p.Text != "" {
			texts = append(texts, p.Text)
		}
	})
	return strings.Join(texts, "\n")
}

// attachments returns the numbers of the attachments that m refers to.
func (m Message) attachments() (numbers []int) {
	walk(m.Parts, func(p Part) {
		if p.Type == PartAttachment {
			numbers = append(numbers, p.Attachment)
		}
	})
	return numbers
}

// record is a document as it is stored.
type record struct {
	address
	seq  int64
	body []byte
}

// withBodies joins documents, as d, to their slots. A lost slot reads as a
// damaged document.
const withBodies = " documents d LEFT JOIN slots s ON s.id = d.slot "

// records yields the documents that the end of a query selects.
func (t *tx) records(clauses string, args ...any) iter.Seq[record] {
	return func(yield func(record) bool) {
		var r record
		q := t.row("SELECT d.seq, d.session, d.kind, d.key, s.body FROM"+withBodies+clauses, args...)
		for range q.each(&r.seq, &r.session, &r.kind, &r.key, &r.body) {
			if !yield(r) {
				return
			}
		}
	}
}

// recordsOf yields a conversation's documents of one kind, oldest first.
func (t *tx) recordsOf(session, kind string) iter.Seq[record] {
	// The subquery sorts numbers, where a plain ORDER BY would sort bodies.
	return t.records("WHERE seq IN (SELECT seq FROM documents WHERE session = ? AND kind = ?) ORDER BY seq", session, kind)
}

// decodeAll decodes records on other cores while the rest are being read.
func decodeAll[T document](t *tx, records iter.Seq[record]) []T {
	const batchSize = 128
	var g errgroup.Group
	var batches [][]T
	var batch []record
	dispatch := func() {
		records, docs := batch, make([]T, len(batch))
		batches, batch = append(batches, docs), nil
		g.Go(func() error {
			for i, r := range records {
				if err := t.store.codec.decode(r, &docs[i]); err != nil {
					return err
				}
			}
			return nil
		})
	}
	for r := range records {
		if batch = append(batch, r); len(batch) == batchSize {
			dispatch()
		}
	}
	if len(batch) > 0 {
		dispatch()
	}
	t.fail(g.Wait())
	return slices.Concat(batches...)
}

// decodeAny decodes a record as the type that its kind names.
func (c codec) decodeAny(r record) (document, error) {
	var doc document
	switch r.kind {
	case kindSession:
		doc = new(Session)
	case kindMessage:
		doc = new(Message)
	case kindAttachment:
		doc = new(Attachment)
	case kindSummary:
		doc = new(Summary)
	default:
		doc = new(savedDraft)
	}
	return doc, c.decode(r, doc)
}

const atAddress = " WHERE session = ? AND kind = ? AND key = ?"

// get reads a document into doc, and reports whether it is there.
func (t *tx) get(at address, doc document) bool {
	r := record{address: at}
	if t.row("SELECT s.body FROM"+withBodies+atAddress, at.session, at.kind, at.key).scan(&r.body) {
		t.fail(t.store.codec.decode(r, doc))
		return t.err == nil
	}
	return false
}

// find returns a document's place in the order of saving and its slot, or
// zeros.
func (t *tx) find(at address) (seq, slot int64) {
	t.row("SELECT seq, slot FROM documents"+atAddress, at.session, at.kind, at.key).scan(&seq, &slot)
	return seq, slot
}

func (t *tx) has(at address) bool {
	seq, _ := t.find(at)
	return seq != 0
}

// put inserts or replaces a document, and returns its entry for the index.
func (t *tx) put(session string, doc document) entry {
	c := doc.columns()
	at := address{session, c.kind, c.key}
	body, err := t.store.codec.encode(at, doc)
	t.fail(err)
	seq, slot := t.find(at)
	slot = t.fillSlot(slot, body)
	created := c.created.UnixMicro()
	if seq == 0 {
		seq = t.insert(`INSERT INTO documents (session, kind, key, slot, created, listed, streaming)
			VALUES (?, ?, ?, ?, ?, ?, ?)`, session, c.kind, c.key, slot, created, c.listed, c.streaming)
	} else {
		t.exec("UPDATE documents SET slot = ?, created = ?, listed = ?, streaming = ? WHERE seq = ?",
			slot, created, c.listed, c.streaming, seq)
	}
	return entry{candidate{seq, created}, c.text}
}

func (t *tx) remove(at address) {
	seq, slot := t.find(at)
	t.freeSlot(slot)
	t.exec("DELETE FROM documents WHERE seq = ?", seq)
}

// touch marks a conversation as written to, and returns its new revision.
func (t *tx) touch(session string) int64 {
	t.exec("UPDATE sessions SET revision = revision + 1 WHERE id = ?", session)
	return t.revision(session)
}

func (t *tx) revision(session string) (revision int64) {
	if !t.row("SELECT revision FROM sessions WHERE id = ?", session).scan(&revision) {
		t.fail(noSession(session))
	}
	return revision
}
