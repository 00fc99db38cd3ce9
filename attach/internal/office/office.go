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

// MediaType returns "" unless data is a docx or xlsx file. It goes by the
// archive's table of contents, since the order of entries varies.
func MediaType(data []byte) string {
	if !bytes.HasPrefix(data, []byte("PK\x03\x04")) {
		return ""
	}
	archive, err := zip.NewReader(bytes.NewReader(data), int64(len(data)))
	switch {
	case err != nil:
		return ""
	case len(parts(archive, "word/document*.xml")) > 0:
		return Docx
	case len(parts(archive, "xl/workbook.xml")) > 0:
		return Xlsx
	}
	return ""
}

// The media types that Text reads.
const (
	Docx = "application/vnd.openxmlformats-officedocument.wordprocessingml.document"
	Xlsx = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"
)

func parts(archive *zip.Reader, pattern string) []*zip.File {
	var found []*zip.File
	for _, f := range archive.File {
		if ok, _ := path.Match(pattern, f.Name); ok {
			found = append(found, f)
		}
	}
	return found
}

// HasArtwork reports pictures, charts, diagrams or embedded files, which Text leaves out.
func HasArtwork(data []byte) bool {
	archive, err := zip.NewReader(bytes.NewReader(data), int64(len(data)))
	return err == nil && slices.ContainsFunc(archive.File, func(f *zip.File) bool {
		folder, name := path.Split(f.Name)
		return name != "" && slices.Contains([]string{"media", "charts", "diagrams", "embeddings"}, path.Base(folder))
	})
}

// Text gives a document as Markdown, or a workbook as one block of CSV for each
// sheet. Neither its XML nor the text may be longer than limit.
func Text(ctx context.Context, data []byte, limit int) (string, error) {
	out := &output{ctx: ctx, limit: limit}
	err := extract(data, out)
	switch {
	case ctx.Err() != nil:
		return "", ctx.Err()
	case errors.Is(err, errTooLong):
		return "", fmt.Errorf("it unzips to more than the limit of %d MB. Attach a part of it", limit/1_000_000)
	case err != nil:
		return "", fmt.Errorf("the document is damaged or cut off (%w). Save or download it again", err)
	}
	return strings.TrimSpace(out.text.String()), nil
}

func extract(data []byte, out *output) error {
	archive, err := zip.NewReader(bytes.NewReader(data), int64(len(data)))
	if err != nil {
		return err
	}
	// The stated sizes can be trusted: archive/zip fails on reading past them.
	room := uint64(out.limit)
	for _, f := range archive.File {
		if strings.Contains(f.Name, "/media/") && strings.Count(f.Name, "/") == 2 && !strings.HasSuffix(f.Name, ".xml") {
			continue
		}
		if f.UncompressedSize64 > room {
			return errTooLong
		}
		room -= f.UncompressedSize64
	}
	if len(parts(archive, "xl/workbook.xml")) > 0 {
		return writeWorkbook(archive, out)
	}
	return writeDocument(archive, out)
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
	ctx   context.Context
	text  strings.Builder
	limit int
}

func (o *output) Write(p []byte) (int, error) {
	if err := o.ctx.Err(); err != nil {
		return 0, err
	}
	if o.text.Len()+len(p) > o.limit {
		return 0, errTooLong
	}
	return o.text.Write(p)
}
