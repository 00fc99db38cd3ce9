package attach

import (
	"bytes"
	"slices"
	"strings"

	"github.com/gabriel-vasile/mimetype"

	"gander/attach/internal/picture"
)

const (
	typePDF  = "application/pdf"
	typeWAV  = "audio/wav"
	typeMP3  = "audio/mpeg"
	typeDocx = "application/vnd.openxmlformats-officedocument.wordprocessingml.document"
	typeXlsx = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"
)

// Sniff tells what kind of file data is, cheaply and by its content.
func Sniff(data []byte) Kind {
	kind, _ := sniff(data)
	return kind
}

func sniff(data []byte) (Kind, string) {
	if bytes.HasPrefix(bytes.TrimLeft(data, "\uFEFF \r\n"), []byte("%PDF-")) {
		return KindPDF, typePDF
	}
	detected := mimetype.Detect(data)
	mediaType, _, _ := strings.Cut(detected.String(), ";")
	// Text comes first, because prose can begin with a format's magic word.
	if looksLikeText(data) {
		for m := detected; m != nil; m = m.Parent() {
			if m.Is("text/plain") {
				return KindText, mediaType
			}
		}
		return KindText, "text/plain"
	}
	if imageType := picture.MediaType(data); imageType != "" {
		return KindImage, imageType
	}
	switch mediaType {
	case typePDF:
		return KindPDF, mediaType
	case typeWAV, typeMP3:
		return KindAudio, mediaType
	case typeDocx, typeXlsx:
		return KindOffice, mediaType
	}
	return KindFile, mediaType
}

// looksLikeText reports text in any encoding, so that one which cannot be read
// is refused as text and not passed on as an unknown file.
func looksLikeText(data []byte) bool {
	head := data[:min(len(data), 8192)]
	if markedUTF16(head) {
		return true
	}
	binary := func(b byte) bool { return b < '\a' || b > '\r' && b < ' ' && b != 0x1b && b != 0x1a }
	return !slices.ContainsFunc(head, binary)
}

func markedUTF16(data []byte) bool {
	return bytes.HasPrefix(data, []byte("\xff\xfe")) || bytes.HasPrefix(data, []byte("\xfe\xff"))
}
