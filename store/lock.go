package store

import "context"

func turnLock(session string) string { return "turn-" + session }

// filesLock is held while a conversation's files and rows may disagree. It is
// taken before the database's write lock, never after.
func filesLock(session string) string { return "files-" + session }

// Lock waits until no other turn is running in a conversation, in any
// goroutine or process, and holds it until unlock is called or the process
// ends. The conversation need not exist yet. Replies that an earlier turn
// left Streaming are marked as cut off before Lock returns.
func (s *Store) Lock(ctx context.Context, session string) (unlock func(), err error) {
	if err := checkID(session); err != nil {
		return nil, err
	}
	unlock, err = s.waitForLock(ctx, turnLock(session))
	if err != nil {
		return nil, err
	}
	if err := s.markCutOff(ctx, session, func() bool { return true }); err != nil {
		unlock()
		return nil, err
	}
	return unlock, nil
}

func (s *Store) waitForLock(ctx context.Context, name string) (release func(), err error) {
	err = retry(ctx, func() (bool, error) {
		release, err = s.folder.tryLock(name)
		return release != nil, err
	})
	return release, explain(err)
}

// ifFree runs f under a lock, unless someone holds it.
func (s *Store) ifFree(name string, f func() error) error {
	release, err := s.folder.tryLock(name)
	if release == nil {
		return explain(err)
	}
	defer release()
	return f()
}

// sweepLock removes a lock's file if a crash left it.
func (s *Store) sweepLock(name string) error {
	return s.ifFree(name, func() error { return nil })
}

// markCutOff marks a conversation's streaming replies if their turn is over.
// It asks that again as the only writer, when no new turn can add one.
func (s *Store) markCutOff(ctx context.Context, session string, over func() bool) error {
	streaming := func(t *tx) []string {
		return column[string](t, "SELECT key FROM documents INDEXED BY streams WHERE session = ? AND streaming", session)
	}
	found := false
	if err := s.connected(ctx, func(t *tx) { found = streaming(t) != nil }); err != nil || !found || !over() {
		return err
	}
	return s.write(ctx, func(t *tx) {
		if !over() {
			return
		}
		for _, id := range streaming(t) {
			var m Message
			if t.get(messageAt(session, id), &m) {
				s.index.add(t, session, t.put(session, m.cutOff()))
				t.touch(session)
			}
		}
	})
}
