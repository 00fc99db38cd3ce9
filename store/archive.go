package store

import (
	"archive/zip"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"

	"gander/attach"
)

const (
	archiveFormat = 1
	manifestName  = "conversation.json"
)

// The limits of an archive.
const (
	maxManifest = 64_000_000
	maxFiles    = 20_000
	// maxValues bounds the memory that a manifest takes once it is decoded.
	maxValues = 1_000_000
	// Files may unpack to maxExpansion times the archive, plus maxManifest.
	maxExpansion = 20
)

// manifest is an archive's description of its conversation.
type manifest struct {
	Format int `json:"format"`
	Conversation
}

func entryName(a Attachment) string { return "attachments/" + strconv.Itoa(a.Number) }

// Export writes a conversation as a zip archive, with every branch and every
// stored original. It returns the attachments whose files are missing or
// damaged. The archive has those as [Never], with what their markers said.
func (s *Store) Export(ctx context.Context, session string, w io.Writer) (leftOut []Attachment, err error) {
	c, err := s.Load(ctx, session)
	if err != nil {
		return nil, err
	}
	archive := zip.NewWriter(w)
	add := func(name string, method uint16, data []byte) error {
		header := &zip.FileHeader{Name: name, Method: method, Modified: c.Session.Updated}
		header.SetMode(0o600)
		entry, err := archive.CreateHeader(header)
		if err == nil {
			_, err = entry.Write(data)
		}
		return err
	}
	for i, a := range c.Attachments {
		if !a.Stored() {
			continue
		}
		data, err := s.Bytes(ctx, a)
		if isLost(err) {
			c.Attachments[i], leftOut = a.withoutFile(), append(leftOut, a)
			continue
		}
		if err == nil {
			err = add(entryName(a), zip.Store, data)
		}
		if err != nil {
			return nil, err
		}
		c.Attachments[i].Ref = attach.Ref{}
	}
	var text bytes.Buffer
	if err := writeJSON(&text, manifest{archiveFormat, c}); err != nil {
		return nil, err
	}
	if err := checkManifestSize(text.Bytes()); err != nil {
		return nil, fmt.Errorf("this conversation could not be imported again: %w. Export it in another format", err)
	}
	if err := add(manifestName, zip.Deflate, text.Bytes()); err != nil {
		return nil, err
	}
	return leftOut, archive.Close()
}

// Import adds the conversation of an archive that [Store.Export] wrote, under
// a new id if its own is taken. It takes all of it or nothing.
//
// The archive is not trusted. Files are checked against their hashes and
// examined afresh, and consent to share with providers and the URLs that they
// might fetch are left out.
func (s *Store) Import(ctx context.Context, r io.ReaderAt, size int64) (Session, error) {
	c, entries, err := readArchive(r, size)
	if err != nil {
		return Session{}, refuse(err)
	}
	if id := c.Session.ID; len(id) != idLength || strings.Trim(id, idAlphabet) != "" {
		c.Session.ID = NewID()
	}
	c.Session.SharedWith = nil
	return s.create(ctx, c, func(a Attachment) (NewFile, error) {
		data, err := unpack(entries[entryName(a)], attach.MaxFileSize)
		if err == nil && hash(data) != a.SHA256 {
			err = errors.New("it does not match its hash")
		}
		if err != nil {
			return NewFile{}, refuse(fmt.Errorf("attachment %d: %w", a.Number, err))
		}
		return NewFile{examine(ctx, a, data), data}, nil
	})
}

func refuse(cause error) error {
	advice := "Export the conversation again, as a .zip"
	if errors.Is(cause, ErrNewer) {
		advice = "Update gander to read it"
	}
	return advised{fmt.Errorf("cannot import this archive: %w", cause), advice}
}

// readArchive checks all but the contents of the files. Names of entries are
// only ever looked up, never used as paths.
func readArchive(r io.ReaderAt, size int64) (c Conversation, entries map[string]*zip.File, err error) {
	// Opening reads the whole list of entries, which must not fill memory.
	listing := &meteredReader{r, 16 << 20}
	archive, err := zip.NewReader(listing, size)
	if err != nil {
		return c, nil, err
	}
	listing.left = 1 << 62
	if len(archive.File) > maxFiles {
		return c, nil, errTooManyFiles
	}
	entries = map[string]*zip.File{}
	room := uint64(size)*maxExpansion + maxManifest
	for _, f := range archive.File {
		if entries[f.Name] != nil {
			return c, nil, fmt.Errorf("it holds %q twice", f.Name)
		}
		if f.UncompressedSize64 > room {
			return c, nil, errors.New("it unpacks to far more than its own size")
		}
		entries[f.Name], room = f, room-f.UncompressedSize64
	}
	if c, err = readManifest(entries[manifestName]); err != nil {
		return c, nil, fmt.Errorf("%s: %w", manifestName, err)
	}
	return c, entries, nil
}

var errTooManyFiles = errors.New("it holds too many files")

type meteredReader struct {
	io.ReaderAt
	left int64
}

func (m *meteredReader) ReadAt(p []byte, offset int64) (int, error) {
	if m.left -= int64(len(p)); m.left < 0 {
		return 0, errTooManyFiles
	}
	return m.ReaderAt.ReadAt(p, offset)
}

// unpack relies on archive/zip to refuse more bytes than an entry declares.
func unpack(f *zip.File, limit uint64) ([]byte, error) {
	if f == nil {
		return nil, errors.New("it is missing")
	}
	if f.UncompressedSize64 > limit {
		return nil, fmt.Errorf("it is larger than %d MB", limit/1_000_000)
	}
	r, err := f.Open()
	if err != nil {
		return nil, err
	}
	defer r.Close()
	data := bytes.NewBuffer(make([]byte, 0, f.UncompressedSize64+bytes.MinRead))
	_, err = data.ReadFrom(r)
	return data.Bytes(), err
}

func readManifest(f *zip.File) (Conversation, error) {
	var m manifest
	text, err := unpack(f, maxManifest)
	if err == nil {
		err = checkManifestSize(text)
	}
	if err == nil {
		err = json.Unmarshal(text, &m)
	}
	switch {
	case m.Format > archiveFormat:
		err = fmt.Errorf("it was %w", ErrNewer)
	case err == nil && m.Format != archiveFormat:
		err = errors.New("it is not gander's")
	case err == nil:
		err = m.wellFormed()
	}
	return m.Conversation, err
}

// checkManifestSize counts objects and array items without decoding them.
func checkManifestSize(text []byte) error {
	if len(text) > maxManifest {
		return fmt.Errorf("it is larger than %d MB", maxManifest/1_000_000)
	}
	values, quoted := 0, false
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case c == '\\':
			i++
		case c == '"':
			quoted = !quoted
		case !quoted && (c == ',' || c == '{'):
			values++
		}
	}
	if values > maxValues {
		return fmt.Errorf("it holds more than %d values", maxValues)
	}
	return nil
}
