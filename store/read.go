package store

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
	"strings"

	"gander/attach"
)

// Session returns the conversation with this id, or the only one whose id
// begins with it.
func (s *Store) Session(ctx context.Context, id string) (session Session, err error) {
	err = s.read(ctx, func(t *tx) {
		prefix := strings.ToLower(strings.TrimSpace(id))
		ids := column[string](t, "SELECT id FROM sessions WHERE id >= ?1 AND id < ?1 || '~' ORDER BY id LIMIT 2", prefix)
		switch {
		case prefix == "" || len(ids) == 0:
			t.fail(noSession(id))
		case len(ids) > 1 && ids[0] != prefix:
			t.fail(fmt.Errorf("several conversations begin with %q. Give more of the id", id))
		default:
			session = t.session(ids[0])
		}
	})
	return session, err
}

func (t *tx) session(id string) (s Session) {
	if !t.get(sessionAt(id), &s) {
		t.fail(noSession(id))
	}
	return s
}

// newestListed selects the list of one kind of document.
const newestListed = "kind = ? AND listed IS NOT NULL ORDER BY listed DESC, seq DESC"

// Sessions returns conversations, the most recently updated first. A limit of
// 0 means all.
func (s *Store) Sessions(ctx context.Context, limit int) (sessions []Session, err error) {
	err = s.read(ctx, func(t *tx) {
		sessions = decodeAll[Session](t, t.records("WHERE "+newestListed+" LIMIT ?", kindSession, cmp.Or(limit, -1)))
	})
	return sessions, err
}

// Load returns one snapshot of the conversation with exactly this id. A
// Streaming message that no live turn is writing comes back as CutOff, or as
// Failed if it has no parts.
func (s *Store) Load(ctx context.Context, id string) (Conversation, error) {
	for again := false; ; again = true {
		var c Conversation
		if err := s.read(ctx, func(t *tx) { c = t.conversation(id) }); err != nil {
			return Conversation{}, err
		}
		if !slices.ContainsFunc(c.Messages, Message.streaming) {
			return c, nil
		}
		// Since the snapshot the turn may have ended properly, or Tidy may have
		// marked it and be sweeping its lock. A running turn always writes on.
		held := s.folder.held(turnLock(id))
		if now, err := s.Revision(ctx, id); err != nil || now == c.Revision || held && again {
			if !held {
				c.cutOff()
			}
			return c, err
		}
	}
}

func (t *tx) conversation(id string) Conversation {
	c := Conversation{
		Revision:    t.revision(id),
		Session:     t.session(id),
		Messages:    decodeAll[Message](t, t.recordsOf(id, kindMessage)),
		Attachments: decodeAll[Attachment](t, t.recordsOf(id, kindAttachment)),
		Summaries:   decodeAll[Summary](t, t.recordsOf(id, kindSummary)),
	}
	slices.SortFunc(c.Attachments, func(a, b Attachment) int { return cmp.Compare(a.Number, b.Number) })
	return c
}

func (m Message) streaming() bool { return m.Status == Streaming }

// cutOff returns m as it stands once its turn is known to be over.
func (m Message) cutOff() Message {
	if m.streaming() {
		m.Status, m.Problem = CutOff, "gander stopped before the reply was finished"
		if len(m.Parts) == 0 {
			m.Status = Failed
		}
	}
	return m
}

func (c *Conversation) cutOff() {
	for i, m := range c.Messages {
		c.Messages[i] = m.cutOff()
	}
}

// Revision returns a number that goes up by one with each write to a
// conversation. Its first value is arbitrary and above zero.
func (s *Store) Revision(ctx context.Context, session string) (revision int64, err error) {
	err = s.connected(ctx, func(t *tx) { revision = t.revision(session) })
	return revision, err
}

// Inputs returns the texts of the user's latest messages, newest first and
// without repeats. A limit of 0 means all.
func (s *Store) Inputs(ctx context.Context, limit int) (texts []string, err error) {
	err = s.read(ctx, func(t *tx) {
		seen := map[string]bool{"": true}
		for r := range t.records("WHERE "+newestListed, kindMessage) {
			var m Message
			t.fail(s.codec.decode(r, &m))
			if text := textOf(m.Parts); !seen[text] {
				seen[text] = true
				if texts = append(texts, text); len(texts) == limit {
					return
				}
			}
		}
	})
	return texts, err
}

// Bytes returns an attachment's original, checked against its hash. The error
// wraps [attach.ErrNotFound] or [attach.ErrDamaged] if that is the cause.
func (s *Store) Bytes(ctx context.Context, a Attachment) ([]byte, error) {
	if !a.Stored() {
		return nil, fmt.Errorf("%w: number %d was erased or never stored. Attach the file again", attach.ErrNotFound, a.Number)
	}
	data, err := s.files.Load(ctx, a.Ref)
	if err == nil && hash(data) != a.SHA256 {
		err = attach.ErrDamaged
	}
	switch {
	case isLost(err):
		return nil, fmt.Errorf("%w: the stored copy of %q. Attach the file again, or erase it", err, a.Name)
	case err != nil:
		return nil, fmt.Errorf("cannot read the stored copy of %q: %w", a.Name, err)
	}
	return data, nil
}

func hash(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:])
}
