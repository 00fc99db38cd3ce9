// Package export writes a conversation to a file.
//
// Markdown and HTML are for reading and sharing: they hold the current branch,
// and their images are fresh renditions with no metadata. JSON holds every
// branch and no bytes. A zip archive holds everything, and can be imported.
package export

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"gander/session"
	"gander/store"
)

// A job is one export.
type job struct {
	engine    *session.Engine
	history   *session.History
	path      string
	overwrite bool
	leftOut   []store.Attachment // whose files could not be read
}

// ToFile writes the conversation id to path, in the format that its extension
// names: .md, .html, .json or .zip. Unless overwrite is set, a file that is
// already there is left alone, and the error matches [fs.ErrExist].
//
// A lost attachment does not stop an export. The warning then names it.
func ToFile(ctx context.Context, e *session.Engine, id, path string, overwrite bool) (warning string, err error) {
	j := &job{engine: e, path: path, overwrite: overwrite}
	var write func(context.Context, io.Writer) error
	switch strings.ToLower(filepath.Ext(path)) {
	case ".md", ".markdown":
		write = j.markdown
	case ".html", ".htm":
		write = j.html
	case ".json":
		write = func(_ context.Context, w io.Writer) error { return JSON(w, NewDocument(j.history)) }
	case ".zip":
		write = j.archive
	default:
		return "", fmt.Errorf("%s does not name a format. End it with .md, .html, .json or .zip", path)
	}
	c, err := e.Open(ctx, id)
	if err != nil {
		return "", err
	}
	j.history = c.History()
	if err := j.create(path, func(w io.Writer) error { return write(ctx, w) }); err != nil {
		return "", err
	}
	return j.warning(), nil
}

func (j *job) archive(ctx context.Context, w io.Writer) (err error) {
	j.leftOut, err = j.engine.Store().Export(ctx, j.history.Session.ID, w)
	return err
}

func (j *job) warning() string {
	const most = 5
	var names []string
	for _, a := range j.leftOut {
		if name := attachmentTitle(a); !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	if len(names) == 0 {
		return ""
	}
	if len(names) > most {
		names = append(names[:most], fmt.Sprintf("and %d more", len(names)-most))
	}
	return strings.Join(names, ", ") + ": left out of the export, since the stored copy cannot be read"
}

type existsError string

func (e existsError) Error() string { return string(e) + " already exists" }
func (e existsError) Unwrap() error { return fs.ErrExist }

// create writes a file whole or not at all, for its owner's eyes only.
func (j *job) create(path string, write func(io.Writer) error) (err error) {
	if !j.overwrite {
		claim, claimErr := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
		if claimErr != nil {
			return cannotWrite(path, claimErr)
		}
		claim.Close()
		defer func() {
			if err != nil {
				os.Remove(path)
			}
		}()
	}
	file, err := os.CreateTemp(filepath.Dir(path), ".gander-export-*")
	if err != nil {
		return cannotWrite(path, err)
	}
	defer os.Remove(file.Name())
	defer file.Close()
	buffered := bufio.NewWriter(file)
	if err := write(buffered); err != nil {
		return err
	}
	if err := errors.Join(buffered.Flush(), file.Sync(), file.Close()); err != nil {
		return cannotWrite(path, err)
	}
	return cannotWrite(path, os.Rename(file.Name(), path))
}

func cannotWrite(path string, err error) error {
	if err == nil {
		return nil
	}
	if errors.Is(err, fs.ErrExist) {
		return existsError(path)
	}
	if cause := errors.Unwrap(err); cause != nil {
		err = cause // without the temporary file's name
	}
	return fmt.Errorf("cannot write %s: %w. Choose another place", path, err)
}
