package store

import (
	"context"
	"errors"
	"fmt"
	"slices"
)

// Verify checks the database, every reference, and every stored file against
// its hash. It returns the problems in words, and an error only if it could
// not look.
func (s *Store) Verify(ctx context.Context) (problems []string, err error) {
	var owners []string
	err = s.read(ctx, func(t *tx) {
		for _, line := range column[string](t, "PRAGMA integrity_check") {
			if line != "ok" {
				problems = append(problems, "database: "+line)
			}
		}
		owners = column[string](t, "SELECT session FROM documents UNION SELECT session FROM files UNION SELECT id FROM sessions")
	})
	if errors.Is(err, ErrDamaged) {
		return append(problems, err.Error()), nil
	} else if err != nil {
		return nil, err
	}
	for _, owner := range owners {
		found, err := s.verifySession(ctx, owner)
		if errors.Is(err, ErrDamaged) || errors.Is(err, ErrNotFound) {
			found = append(found, err.Error())
		} else if err != nil {
			return problems, err
		}
		for _, problem := range found {
			problems = append(problems, "conversation "+owner+": "+problem)
		}
	}
	return problems, nil
}

func (s *Store) verifySession(ctx context.Context, owner string) (problems []string, err error) {
	// The lock keeps another gander's erasure from looking like a loss.
	release, err := s.waitForLock(ctx, filesLock(owner))
	if err != nil {
		return nil, err
	}
	defer release()
	var c Conversation
	var recorded []string
	err = s.read(ctx, func(t *tx) {
		if owner != unbegun && t.row("SELECT 1 FROM documents WHERE session = ?", owner).scan(new(int)) {
			c = t.conversation(owner)
			problems = c.dangling()
		}
		for _, d := range decodeAll[savedDraft](t, t.recordsOf(owner, kindDraft)) {
			for _, f := range d.Files {
				c.Attachments = append(c.Attachments, f.attachment())
			}
		}
		recorded = t.fileIDs(owner)
	})
	if err != nil {
		return nil, err
	}
	var named []string
	for _, a := range c.Attachments {
		if a.Stored() {
			named = append(named, a.Ref.ID)
			if _, err := s.Bytes(ctx, a); err != nil {
				problems = append(problems, err.Error())
			}
		}
	}
	if slices.Sort(named); !slices.Equal(named, recorded) {
		problems = append(problems, "its attachments and its list of files disagree")
	}
	return problems, ctx.Err()
}

// dangling describes each reference that leads nowhere. A parent must come
// before its child, which rules out cycles.
func (c Conversation) dangling() (problems []string) {
	report := func(format string, args ...any) { problems = append(problems, fmt.Sprintf(format, args...)) }
	attachments := map[int]bool{}
	for _, a := range c.Attachments {
		if a.Number < 1 || attachments[a.Number] {
			report("attachment number %d is repeated or not valid", a.Number)
		}
		attachments[a.Number] = true
	}
	messages := map[string]bool{"": true}
	for _, m := range c.Messages {
		if !messages[m.Parent] {
			report("message %q does not come after its parent %q", m.ID, m.Parent)
		}
		if messages[m.ID] {
			report("message id %q is repeated or empty", m.ID)
		}
		messages[m.ID] = true
		for _, number := range m.attachments() {
			if !attachments[number] {
				report("message %q refers to attachment %d, which is missing", m.ID, number)
			}
		}
	}
	if !messages[c.Session.Head] {
		report("its last message %q is missing", c.Session.Head)
	}
	for _, s := range c.Summaries {
		if s.Through == "" || !messages[s.Through] {
			report("a summary ends at message %q, which is missing", s.Through)
		}
	}
	return problems
}
