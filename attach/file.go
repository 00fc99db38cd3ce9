package attach

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"sync/atomic"
	"unicode"

	"gander/attach/internal/office"
	"gander/attach/internal/pdf"
	"gander/attach/internal/picture"
)

// File is an attachment in memory. It is safe for concurrent use. What its
// methods return is shared between callers and must not be changed.
type File struct {
	name string
	data []byte
	info Info
	pdf  pdf.Document

	decoded    memo[struct{}, *picture.Picture]
	images     memo[Spec, []Rendition]
	text       memo[struct{}, office.Content]
	pages      memo[pageKey, Rendition]
	pageTexts  memo[int, string]
	blanked    memo[struct{}, []byte]
	selections memo[string, []byte]
	// sent is the latest rendition of the whole image.
	sent atomic.Pointer[Rendition]
}

// Open reads and checks the file at path.
func Open(ctx context.Context, path string) (*File, error) {
	data, err := Read(path)
	if err != nil {
		return nil, err
	}
	return New(ctx, path, data, "")
}

// New recognises data by its content and checks it, so that an empty, cut-off,
// undecodable or locked file is refused here and not when it is sent. The
// password is for a locked PDF, and is kept only in memory. Errors start with
// the file's name. The File keeps data, which must not be changed afterwards.
func New(ctx context.Context, name string, data []byte, password string) (*File, error) {
	f := Restore(name, data, Info{Size: int64(len(data))})
	f.pdf.Password = password
	if err := f.check(ctx); err != nil {
		f.Release()
		return nil, f.explain(err)
	}
	return f, nil
}

func (f *File) check(ctx context.Context) error {
	switch {
	case len(f.data) == 0:
		return errors.New("the file is empty. If it is still being saved or synced, wait and attach it again")
	case len(f.data) > MaxFileSize:
		return errTooLarge
	}
	found, mediaType := recognise(f.data)
	f.info.Kind, f.info.MediaType = found.kind, mediaType
	return found.check(f, ctx)
}

// Restore makes a File of stored bytes that were checked before. It does no work.
func Restore(name string, data []byte, info Info) *File {
	return &File{name: baseName(name), data: data, info: info, pdf: pdf.Document{Data: data}}
}

// Name is the file's name without its folder, for display only.
func (f *File) Name() string { return f.name }

// Info is what checking the file found.
func (f *File) Info() Info { return f.info }

// Bytes is the untouched original.
func (f *File) Bytes() []byte { return f.data }

// Whole is the file for a model that takes it as it is, but with the metadata
// of a PDF's photos and the tags of a video blanked, so without their place.
// It is remembered.
func (f *File) Whole(ctx context.Context) ([]byte, error) {
	data, err := f.blanked.get(ctx, struct{}{}, func(context.Context) ([]byte, error) {
		blank := formatOf(f.info.Kind, f.data).blank
		if blank == nil {
			return f.data, nil
		}
		data := bytes.Clone(f.data)
		blank(data)
		return data, nil
	})
	return data, f.explain(err)
}

// Release frees decoded pixels and ends any child process. Remembered
// renditions stay, and the File still works afterwards.
func (f *File) Release() {
	held.drop(f)
	if f.info.Kind == KindPDF {
		f.pdf.Close()
	}
}

// explain finishes an error for users.
func (f *File) explain(err error) error {
	switch {
	case !errors.Is(err, ErrPassword):
	case f.pdf.Password == "":
		err = fmt.Errorf("%w. Enter its password, or attach an unlocked copy", err)
	default:
		err = reworded{"that password does not open the PDF. Check it and try again", err}
	}
	return named(f.name, err)
}

func baseName(path string) string {
	if path == "" {
		return "attachment"
	}
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return unicode.ReplacementChar
		}
		return r
	}, filepath.Base(path))
}

func named(name string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s: %w", name, err)
}
