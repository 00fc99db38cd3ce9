package store_test

import (
	"context"
	"errors"
	"os"
	"testing"

	"gander/attach"
	"gander/store"
)

var errFault = errors.New("injected fault")

// faults fails the steps from first to last, counted from 1.
type faults struct{ step, first, last int }

func (f *faults) next() error {
	if f.step++; f.step >= f.first && f.step <= f.last {
		return errFault
	}
	return nil
}

// faultyFiles reports a failed Save after the bytes have landed, which is the
// harder case.
type faultyFiles struct {
	attach.Store
	*faults
}

func (f faultyFiles) Save(ctx context.Context, ref attach.Ref, data []byte) error {
	return errors.Join(f.Store.Save(ctx, ref, data), f.next())
}

func (f faultyFiles) Load(ctx context.Context, ref attach.Ref) ([]byte, error) {
	if err := f.next(); err != nil {
		return nil, err
	}
	return f.Store.Load(ctx, ref)
}

func (f faultyFiles) Delete(ctx context.Context, ref attach.Ref) error {
	if err := f.next(); err != nil {
		return err
	}
	return f.Store.Delete(ctx, ref)
}

func (f faultyFiles) DeleteForSession(ctx context.Context, session string) error {
	if err := f.next(); err != nil {
		return err
	}
	return f.Store.DeleteForSession(ctx, session)
}

// atEachStep runs an operation on copies of a history, with a disk that fails
// at its first step, then its second, and so on. Alternately the disk recovers
// at once or stays broken. After a restart the history must be sound, and be
// as it was if the operation failed, or as without a fault if it did not.
func atEachStep(t *testing.T, template string, op func(dir string, files faultyFiles) error) {
	t.Parallel()
	type state struct {
		Conversations, Files int
		Encrypted            bool
		Original             []content
	}
	attempt := func(f *faults) (after state, err error) {
		dir := t.TempDir()
		check(t, os.CopyFS(dir, os.DirFS(template)))
		if f != nil {
			err = op(dir, faultyFiles{attach.NewFileStore(dir + "/attachments"), f})
		}
		s := open(t, dir)
		defer s.Close()
		check(t, s.Tidy(t.Context()))
		sound(t, s)
		nothingLeftOver(t, s, dir)
		after.Conversations, after.Encrypted = len(everything(t, s)), s.Encrypted()
		after.Files, _, _ = s.DiskUse(t.Context(), "")
		if _, missing := s.Revision(t.Context(), "s"); missing == nil {
			after.Original = []content{contentOf(t, s, "s")}
		}
		return after, err
	}
	var clean faults
	before, _ := attempt(nil)
	done, err := attempt(&clean)
	check(t, err)
	for step := 1; step <= clean.step; step++ {
		after, err := attempt(&faults{first: step, last: step + step%2*1e6})
		if err == nil || errors.Is(err, store.ErrErasurePending) {
			same(t, "after success", after, done)
		} else {
			wantError(t, err, errFault)
			same(t, "after failure", after, before)
		}
	}
	t.Logf("%d faults", clean.step)
}

func TestAFaultAtEachStep(t *testing.T) {
	ctx := t.Context()
	plain, _ := closedSample(t, "w")
	s := open(t, plain)
	archive := export(t, s, "s")
	check(t, s.Close())
	for name, op := range map[string]func(*store.Store) error{
		"commit": func(s *store.Store) error {
			return failure(s.Commit(ctx, store.Change{Session: "s", Files: []store.NewFile{picture(4, "new")}, Messages: []store.Message{message("m", "a2", "new", 4)}}))
		},
		"delete":           func(s *store.Store) error { return s.Delete(ctx, "s") },
		"delete a message": func(s *store.Store) error { return s.DeleteMessages(ctx, "s", "q2") },
		"erase a file":     func(s *store.Store) error { return s.EraseAttachment(ctx, "s", 1) },
		"save a draft":     func(s *store.Store) error { return s.SaveDraft(ctx, "s", draft("new")) },
		"take a draft":     func(s *store.Store) error { return failure(s.TakeDraft(ctx, "s")) },
		"fork":             func(s *store.Store) error { return failure(s.Fork(ctx, "s", "q1")) },
		"import":           func(s *store.Store) error { return failure(importBytes(s, archive)) },
	} {
		t.Run(name, func(t *testing.T) {
			atEachStep(t, plain, func(dir string, files faultyFiles) error {
				s := must(store.Open(dir, store.Options{Files: files}))
				defer s.Close()
				s.InjectFaults(files.next)
				return op(s)
			})
		})
	}
	t.Run("encrypt", func(t *testing.T) {
		atEachStep(t, plain, func(dir string, files faultyFiles) error { return store.Encrypt(ctx, dir, passphrase, files) })
	})
	t.Run("decrypt", func(t *testing.T) {
		encrypted, _ := closedSample(t, "w")
		check(t, store.Encrypt(ctx, encrypted, passphrase, nil))
		atEachStep(t, encrypted, func(dir string, files faultyFiles) error {
			options := withPassphrase(passphrase)
			options.Files = files
			return store.Decrypt(ctx, dir, options)
		})
	})
}
