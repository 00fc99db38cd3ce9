package store

import (
	"bytes"
	"crypto/cipher"
	"encoding/json"
	"fmt"
	"math/bits"

	fastjson "github.com/segmentio/encoding/json"
)

// When SQLite rebalances a table, it can leave a copy of a row in the unused
// part of a page, where secure_delete never finds it. So the text of documents
// lives in the table slots, which is never rebalanced: its rows are appended
// or overwritten at the same length, and never deleted. A slot that is let go
// is filled with zeros and waits for another document of its size.

// slotSize rounds a length up to one of four sizes in each power of two.
func slotSize(n int) int {
	step := max(64, 1<<bits.Len(uint(n))/8)
	return (n + step - 1) / step * step
}

// fillSlot stores body in the slot old if that is its size, and otherwise in
// another. It returns the slot used. An old of 0 means none.
func (t *tx) fillSlot(old int64, body []byte) (slot int64) {
	const overwrite = "UPDATE slots SET body = ?1 WHERE id = ?2 AND length(body) = length(?1)"
	if old != 0 {
		if t.exec(overwrite, body, old) {
			return old
		}
		t.freeSlot(old)
	}
	if !t.row("SELECT id FROM spare_slots WHERE size = ? LIMIT 1", len(body)).scan(&slot) {
		return t.insert("INSERT INTO slots (body) VALUES (?)", body)
	}
	t.exec("DELETE FROM spare_slots WHERE size = ? AND id = ?", len(body), slot)
	if !t.exec(overwrite, body, slot) {
		t.fail(damaged(fmt.Errorf("slot %d is missing", slot)))
	}
	return slot
}

func (t *tx) freeSlot(slot int64) {
	var size int
	if t.row("SELECT length(body) FROM slots WHERE id = ?", slot).scan(&size) {
		t.exec("UPDATE slots SET body = zeroblob(?) WHERE id = ?", size, slot)
		t.exec("INSERT INTO spare_slots VALUES (?, ?)", size, slot)
	}
}

// codec turns documents into the bodies of slots and back. The zero codec
// does not encrypt.
type codec struct{ aead cipher.AEAD }

// sealRoom is the nonce and tag of AES-GCM. Plain documents leave that much
// room too, so that encrypting moves nothing.
const sealRoom = 12 + 16

func (c codec) encode(at address, doc any) ([]byte, error) {
	var text bytes.Buffer
	if err := writeJSON(&text, doc); err != nil {
		return nil, err
	}
	size := slotSize(text.Len() + sealRoom)
	text.Write(bytes.Repeat([]byte{' '}, size-text.Len()))
	if c.aead == nil {
		return text.Bytes(), nil
	}
	return c.aead.Seal(nil, nil, text.Bytes()[:size-sealRoom], at.label()), nil
}

// decode takes over r.body, which doc may go on pointing into.
func (c codec) decode(r record, doc any) (err error) {
	text := r.body
	if c.aead != nil {
		text, err = c.aead.Open(nil, nil, text, r.label())
	}
	if m, ok := doc.(*Message); ok {
		m.Parts = make([]Part, 0, 1) // or the decoder makes room for ten
	}
	if err == nil {
		// Several times faster than encoding/json, which start-up would feel.
		_, err = fastjson.Parse(text, doc, fastjson.DontCopyString)
	}
	if err != nil {
		return damaged(fmt.Errorf("cannot read %s", r.label()))
	}
	return nil
}

func writeJSON(w *bytes.Buffer, v any) error {
	enc := json.NewEncoder(w)
	enc.SetEscapeHTML(false)
	return enc.Encode(v)
}
