package attach

import (
	"bytes"
	"strings"

	"github.com/gabriel-vasile/mimetype"

	"gander/attach/internal/audio"
	"gander/attach/internal/office"
	"gander/attach/internal/picture"
)

const (
	typePDF = "application/pdf"
	typeWAV = "audio/wav"
	typeMP3 = "audio/mpeg"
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
	if officeType := office.MediaType(data); officeType != "" {
		return KindOffice, officeType
	}
	if audio.IsMP3(data) {
		return KindAudio, typeMP3
	}
	switch mediaType {
	case typePDF:
		return KindPDF, mediaType
	case typeWAV, typeMP3:
		return KindAudio, mediaType
	case office.Docx, office.Xlsx: // cut off, or it would have been found above
		return KindOffice, mediaType
	}
	return KindFile, mediaType
}

// looksLikeText reports text in any encoding, so that one which cannot be read
// is refused as text and not passed on as an unknown file.
func looksLikeText(data []byte) bool {
	head := data[:min(len(data), 8192)]
	if markedUTF16(head) || unmarkedUTF16(head) {
		return true
	}
	// A log may hold a stray control character, but binary data is full of them.
	controls := 0
	for _, b := range head {
		if b == 0 {
			return false
		}
		if b < '\a' || b > '\r' && b < ' ' && b != 0x1b && b != 0x1a {
			controls++
		}
	}
	return controls <= len(head)/100
}

// unmarkedUTF16 spots Latin letters that alternate with zeros.
func unmarkedUTF16(head []byte) bool {
	head = bytes.TrimPrefix(head[:min(len(head), 64)], []byte{0})
	for i, b := range head {
		if (i%2 == 1) != (b == 0) || b != 0 && b < '\t' {
			return false
		}
	}
	return len(head) >= 8
}

func markedUTF16(data []byte) bool {
	return bytes.HasPrefix(data, []byte("\xff\xfe")) || bytes.HasPrefix(data, []byte("\xfe\xff"))
}
