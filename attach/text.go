package attach

import (
	"context"
	"errors"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"gander/attach/internal/office"
)

// Text is the content of a text, docx or xlsx file, as UTF-8 with LF line ends.
func (f *File) Text(ctx context.Context) (string, error) {
	text, err := f.text.get(ctx, struct{}{}, f.extractText)
	return text, f.explain(err)
}

func (f *File) checkText(ctx context.Context) error {
	f.info.Artwork = f.info.Kind == KindOffice && office.HasArtwork(f.data)
	text, err := f.text.get(ctx, struct{}{}, f.extractText)
	if err == nil && text == "" {
		return errors.New("the file holds no text. If it has pictures, export it as a PDF and attach that")
	}
	f.info.TextSize = len(text)
	return err
}

func (f *File) extractText(ctx context.Context) (string, error) {
	switch f.info.Kind {
	case KindText:
		return decodeText(f.data)
	case KindOffice:
		text, err := office.Text(ctx, f.data, MaxUnzipped)
		if text != "" && f.info.Artwork {
			text += "\n\n[not included: the file's pictures and charts]"
		}
		return text, err
	}
	return "", errors.New("not a text, docx or xlsx file, so it cannot be read as text")
}

func decodeText(data []byte) (string, error) {
	errEncoding := errors.New("the text's encoding is not UTF-8 or UTF-16 with a byte order mark. Save it as UTF-8 and attach it again")
	if !markedUTF16(data) && !utf8.Valid(data) {
		return "", errEncoding
	}
	decoded, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	text := string(decoded)
	if err != nil || strings.Contains(text, "\x00") {
		return "", errEncoding
	}
	return strings.ReplaceAll(text, "\r\n", "\n"), nil
}
