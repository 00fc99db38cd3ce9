package attach

import (
	"bytes"
	"context"
	"errors"
	"strings"
	"unicode/utf8"

	"github.com/gabriel-vasile/mimetype"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"gander/attach/internal/office"
)

// Text is the content of a file of [KindText] or [KindOffice], as UTF-8 with
// LF line ends.
func (f *File) Text(ctx context.Context) (string, error) {
	content, err := f.readText(ctx)
	return content.Text, f.explain(err)
}

func (f *File) readText(ctx context.Context) (office.Content, error) {
	return f.text.get(ctx, struct{}{}, func(ctx context.Context) (office.Content, error) {
		read := formatOf(f.info.Kind, f.data).text
		if read == nil {
			return office.Content{}, errors.New("not a text or office file, so it cannot be read as text")
		}
		content, err := read(ctx, f.data)
		if content.Text != "" && content.Artwork {
			content.Text += "\n\n[not included: the file's pictures and charts]"
		}
		if content.Text != "" && content.Hidden {
			content.Text += "\n\n[not included: the file's hidden text, sheets, rows or columns]"
		}
		return content, err
	})
}

func (f *File) checkText(ctx context.Context) error {
	content, err := f.readText(ctx)
	if err == nil && content.Text == "" {
		return errors.New("the file holds no text. If it has pictures, export it as a PDF and attach that")
	}
	f.info.TextSize, f.info.Artwork, f.info.Hidden = len(content.Text), content.Artwork, content.Hidden
	return err
}

func readPlainText(_ context.Context, data []byte) (office.Content, error) {
	decoded, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	if err != nil || !markedUTF16(data) && !utf8.Valid(data) || fullOfNULs(decoded) {
		return office.Content{}, errors.New("the text's encoding is not UTF-8 or UTF-16 with a byte order mark. Save it as UTF-8 and attach it again")
	}
	// CR CR LF is what a CRLF becomes when Windows writes it as text.
	text := strings.ReplaceAll(strings.ReplaceAll(string(decoded), "\r\r\n", "\n"), "\r\n", "\n")
	return office.Content{Text: strings.ReplaceAll(strings.ReplaceAll(text, "\r", "\n"), "\x00", "")}, nil
}

func plainTextType(data []byte) string {
	if !looksLikeText(data) {
		return ""
	}
	detected := mimetype.Detect(data)
	for m := detected; m != nil; m = m.Parent() {
		if m.Is("text/plain") {
			return bareType(detected)
		}
	}
	return "text/plain"
}

// looksLikeText reports text in any encoding, so that one which cannot be read
// is refused as text and not passed on as an unknown file.
func looksLikeText(data []byte) bool {
	start := head(data)
	if markedUTF16(start) || unmarkedUTF16(start) {
		return true
	}
	if bytes.IndexByte(start, 0) >= 0 && (fullOfNULs(start) || !utf8.Valid(data)) {
		return false
	}
	// A log may hold a stray control character, but binary data is full of them.
	controls := 0
	for _, b := range start {
		if b > 0 && b < '\a' || b > '\r' && b < ' ' && b != 0x1b && b != 0x1a {
			controls++
		}
	}
	return controls <= len(start)/100
}

// head is as much of a file as is looked at to judge it.
func head(data []byte) []byte { return data[:min(len(data), 8192)] }

// fullOfNULs reports more of them than a database's export or a crash leaves in text.
func fullOfNULs(data []byte) bool { return bytes.Count(head(data), []byte{0}) > 1+len(head(data))/100 }

// unmarkedUTF16 spots Latin letters that alternate with zeros.
func unmarkedUTF16(data []byte) bool {
	start := bytes.TrimPrefix(data[:min(len(data), 64)], []byte{0})
	for i, b := range start {
		if (i%2 == 1) != (b == 0) || b != 0 && b < '\t' {
			return false
		}
	}
	return len(start) >= 8
}

func markedUTF16(data []byte) bool {
	return bytes.HasPrefix(data, []byte("\xff\xfe")) || bytes.HasPrefix(data, []byte("\xfe\xff"))
}
