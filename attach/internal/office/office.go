// Package office extracts the text of docx and xlsx files.
package office

import (
	"archive/zip"
	"bytes"
	"cmp"
	"context"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"
)

// MaxUnzipped bounds a file's XML, and the text that is made of it, in bytes.
const MaxUnzipped = 100_000_000

func open(data []byte) (*zip.Reader, error) {
	return zip.NewReader(bytes.NewReader(data), int64(len(data)))
}

// holds goes by the archive's table of contents, since the order of entries varies.
func holds(data []byte, pattern string) bool {
	if !bytes.HasPrefix(data, []byte("PK\x03\x04")) {
		return false
	}
	archive, err := open(data)
	return err == nil && len(parts(archive, pattern)) > 0
}

func parts(archive *zip.Reader, pattern string) []*zip.File {
	var found []*zip.File
	for _, f := range archive.File {
		if ok, _ := path.Match(pattern, f.Name); ok {
			found = append(found, f)
		}
	}
	return found
}

// isArtwork reports a picture, chart, diagram or embedded file, which the text leaves out.
func isArtwork(f *zip.File) bool {
	folder, name := path.Split(f.Name)
	return name != "" && slices.Contains([]string{"media", "charts", "diagrams", "embeddings"}, path.Base(folder))
}

// Content is a file's text, and what that leaves out.
type Content struct {
	Text string
	// Artwork is pictures, charts and embedded files. Hidden is what the file
	// holds and does not show, which its sender may not know of.
	Artwork, Hidden bool
}

// extract has write turn an archive into text. Its errors are for users.
func extract(ctx context.Context, data []byte, write func(*zip.Reader, *output) error) (Content, error) {
	out := &output{ctx: ctx}
	archive, err := open(data)
	if err == nil {
		err = checkSize(archive)
	}
	if err == nil {
		err = write(archive, out)
	}
	switch {
	case ctx.Err() != nil:
		return Content{}, ctx.Err()
	case errors.Is(err, errTooLong):
		return Content{}, fmt.Errorf("it unzips to more than the limit of %d MB. Attach a part of it", MaxUnzipped/1_000_000)
	case err != nil:
		return Content{}, fmt.Errorf("the document is damaged or cut off (%w). Save or download it again", err)
	}
	return Content{strings.TrimSpace(out.text.String()), slices.ContainsFunc(archive.File, isArtwork), out.hidden}, nil
}

// checkSize trusts the stated sizes: archive/zip fails on reading past them.
func checkSize(archive *zip.Reader) error {
	room := uint64(MaxUnzipped)
	for _, f := range archive.File {
		if strings.Contains(f.Name, "/media/") && strings.Count(f.Name, "/") == 2 && !strings.HasSuffix(f.Name, ".xml") {
			continue
		}
		if f.UncompressedSize64 > room {
			return errTooLong
		}
		room -= f.UncompressedSize64
	}
	return nil
}

// walk visits the XML of one part.
func walk(ctx context.Context, part *zip.File, visit func(xml.Token) error) error {
	const maxDepth = 1000
	r, err := part.Open()
	if err != nil {
		return err
	}
	defer r.Close()
	decoder := xml.NewDecoder(r)
	for depth := 0; depth <= maxDepth; {
		token, err := decoder.Token()
		if errors.Is(err, io.EOF) {
			return nil
		}
		switch token.(type) {
		case xml.StartElement:
			depth++
		case xml.EndElement:
			depth--
		}
		if err := cmp.Or(err, ctx.Err(), visit(token)); err != nil {
			return err
		}
	}
	return errors.New("nested too deeply")
}

var errTooLong = errors.New("too long")

// output collects text. It needs a limit of its own, because cells can all
// refer to one long string.
type output struct {
	ctx    context.Context
	text   strings.Builder
	hidden bool // something hidden was left out
}

func (o *output) Write(p []byte) (int, error) {
	if err := o.ctx.Err(); err != nil {
		return 0, err
	}
	if o.text.Len()+len(p) > MaxUnzipped {
		return 0, errTooLong
	}
	return o.text.Write(p)
}
