package store

import (
	"context"
	"strings"
)

// Picture is a stored image, and the first message that refers to it.
type Picture struct {
	Session, Message string
	Attachment
}

// Pictures returns the stored images of a conversation, or of all if session
// is empty, newest first. A filter that is not blank must match the
// description, caption or name, as in [Matcher]. A limit of 0 means all.
func (s *Store) Pictures(ctx context.Context, session, filter string, limit int) (pictures []Picture, err error) {
	match, unfiltered := Matcher(filter), strings.TrimSpace(filter) == ""
	err = s.read(ctx, func(t *tx) {
		var message string
		r := record{address: address{kind: kindAttachment}}
		q := t.row("SELECT session, key, coalesce(message, ''), body FROM"+withBodies+
			"WHERE ? IN ('', session) AND "+newestListed, session, r.kind)
		for range q.each(&r.session, &r.key, &message, &r.body) {
			p := Picture{Session: r.session, Message: message}
			t.fail(s.codec.decode(r, &p.Attachment))
			if _, _, ok := match(p.columns().text); ok || unfiltered {
				if pictures = append(pictures, p); len(pictures) == limit {
					return
				}
			}
		}
	})
	return pictures, err
}

// DiskUse counts the stored originals of a conversation, or of all if session
// is empty. Those of drafts count, and cached variants do not.
func (s *Store) DiskUse(ctx context.Context, session string) (files int, bytes int64, err error) {
	err = s.read(ctx, func(t *tx) {
		t.row("SELECT count(*), coalesce(sum(size), 0) FROM files WHERE ? IN ('', session)", session).scan(&files, &bytes)
	})
	return files, bytes, err
}
