package attach

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"
)

// FileStore keeps an original at dir/SESSION/ID and a variant beside it at
// dir/SESSION/ID.VARIANT. Folders are 0700 and files 0600. Several processes
// can share one.
type FileStore struct{ dir string }

// NewFileStore returns a store under dir, which is made on the first Save.
func NewFileStore(dir string) *FileStore { return &FileStore{dir: filepath.Clean(dir)} }

// Path implements [Locator]. It is empty for a Ref that is not valid.
func (s *FileStore) Path(ref Ref) string {
	if ref.check() != nil {
		return ""
	}
	path := filepath.Join(s.dir, ref.Session, ref.ID)
	if ref.Variant != "" {
		path += "." + ref.Variant
	}
	return path
}

// Save implements [Store].
func (s *FileStore) Save(ctx context.Context, ref Ref, data []byte) error {
	if err := errors.Join(ctx.Err(), ref.check()); err != nil {
		return err
	}
	if ref.Variant != "" {
		return missingAsNotFound(s.replace(ref, data))
	}
	folder := filepath.Join(s.dir, ref.Session)
	if err := makeFolder(folder); err != nil {
		return err
	}
	if err := s.replace(ref, data); err != nil {
		return err
	}
	return SyncFolder(folder)
}

// replace writes through a temporary file that is named like a variant, so
// that Delete also removes what a crash left.
func (s *FileStore) replace(ref Ref, data []byte) (err error) {
	f, err := os.CreateTemp(filepath.Join(s.dir, ref.Session), ref.ID+".*.tmp")
	if err != nil {
		return err
	}
	defer func() {
		if err != nil {
			f.Close()
			os.Remove(f.Name())
		}
	}()
	// Delete removes the original first. Either this check sees that, or
	// Delete sees the temporary file.
	if ref.Variant != "" {
		if _, err := os.Stat(s.Path(ref.original())); err != nil {
			return err
		}
	}
	if _, err := f.Write(data); err != nil {
		return err
	}
	if err := errors.Join(f.Sync(), f.Close()); err != nil {
		return err
	}
	return os.Rename(f.Name(), s.Path(ref))
}

// Load implements [Store].
func (s *FileStore) Load(ctx context.Context, ref Ref) ([]byte, error) {
	if err := errors.Join(ctx.Err(), ref.check()); err != nil {
		return nil, err
	}
	data, err := os.ReadFile(s.Path(ref))
	return data, missingAsNotFound(err)
}

// Delete implements [Store].
func (s *FileStore) Delete(_ context.Context, ref Ref) error {
	if err := ref.check(); err != nil {
		return err
	}
	if err := ignoreMissing(os.Remove(s.Path(ref))); err != nil || ref.Variant != "" {
		return err
	}
	return ignoreMissing(removePrefixed(filepath.Join(s.dir, ref.Session), ref.ID+"."))
}

// DeleteForSession implements [Store].
func (s *FileStore) DeleteForSession(_ context.Context, session string) error {
	if !ValidName(session) {
		return fmt.Errorf("%q is not a conversation's id", session)
	}
	folder := filepath.Join(s.dir, session)
	if err := removePrefixed(folder, ""); err != nil {
		return ignoreMissing(err)
	}
	if err := os.RemoveAll(folder); err != nil {
		return err
	}
	return SyncFolder(s.dir)
}

// removePrefixed durably removes the files whose names begin with prefix. It
// looks again until there are none, since a Save may rename one meanwhile.
func removePrefixed(folder, prefix string) error {
	for again := true; again; {
		again = false
		entries, err := os.ReadDir(folder)
		if err != nil {
			return err
		}
		for _, e := range entries {
			if strings.HasPrefix(e.Name(), prefix) {
				again = true
				if err := os.RemoveAll(filepath.Join(folder, e.Name())); err != nil {
					return err
				}
			}
		}
	}
	return SyncFolder(folder)
}

// makeFolder is a durable os.MkdirAll.
func makeFolder(path string) error {
	err := os.Mkdir(path, 0o700)
	if parent := filepath.Dir(path); errors.Is(err, fs.ErrNotExist) && parent != path {
		if err = makeFolder(parent); err == nil {
			err = os.Mkdir(path, 0o700)
		}
	}
	switch {
	case err == nil:
		return SyncFolder(filepath.Dir(path))
	case errors.Is(err, fs.ErrExist):
		return nil
	}
	return err
}

// SyncFolder makes the creation, renaming and removal of a folder's files
// durable. It does nothing on Windows, which has no such call.
func SyncFolder(path string) error {
	if runtime.GOOS == "windows" {
		return nil
	}
	f, err := os.Open(path)
	if err != nil {
		return err
	}
	return errors.Join(f.Sync(), f.Close())
}

func missingAsNotFound(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return ErrNotFound
	}
	return err
}

func ignoreMissing(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}
