package attach

import (
	"bytes"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/gabriel-vasile/mimetype"

	"gander/attach/internal/audio"
	"gander/attach/internal/heif"
	"gander/attach/internal/office"
	"gander/attach/internal/picture"
)

// formats lists every sort of file that can be attached. A new one is a reader
// and a row here: its [Kind] tells all other code what it can be sent as. The
// first row that recognises a file takes it.
func formats() []format {
	return []format{
		asPDF(startsAsPDF),
		// Text is early, because prose can begin with a format's magic word.
		asText(KindText, plainTextType, readPlainText),

		asImage(magic("image/jpeg", "\xff\xd8\xff"), picture.JPEG),
		asImage(magic("image/png", "\x89PNG\r\n\x1a\n"), picture.PNG),
		asImage(magic("image/gif", "GIF87a", "GIF89a"), picture.GIF),
		asImage(magic("image/webp", "RIFF????WEBP"), picture.WebP),
		asImage(magic("image/tiff", "II*\x00", "MM\x00*"), picture.TIFF),
		asImage(magic("image/bmp", "BM?????????????\x00\x00\x00"), picture.BMP),
		asImage(heif.MediaType, picture.HEIF),

		asText(KindOffice, known(office.DocxType, office.IsDocx), office.Docx),
		asText(KindOffice, known(office.XlsxType, office.IsXlsx), office.Xlsx),

		asAudio(known("audio/mpeg", audio.IsMP3), audio.MP3),
		asAudio(known("audio/wav"), audio.WAV),

		asPDF(known(typePDF)), // after a preamble
		{kind: KindFile, detect: boxedVideo, check: (*File).checkUnread, blank: heif.BlankInVideo},
		{kind: KindFile, detect: guessType, check: (*File).checkUnread},
	}
}

type format struct {
	kind   Kind
	detect detector
	// check refuses a file that cannot be sent, and fills in its Info.
	check func(*File, context.Context) error

	image picture.Format // for KindImage
	text  textReader     // for KindText and KindOffice
	// blank, if set, zeroes what says where a file's pictures were taken.
	blank func(data []byte)
}

// A detector gives the media type of a file of its format, and "" for any other.
type detector func(data []byte) string

// A textReader gives a file's text, and says what that leaves out.
type textReader func(ctx context.Context, data []byte) (office.Content, error)

func asPDF(detect detector) format {
	return format{kind: KindPDF, detect: detect, check: (*File).checkPDF, blank: picture.BlankInPDF}
}

func asImage(detect detector, read picture.Format) format {
	return format{kind: KindImage, detect: detect, check: (*File).checkImage, image: read}
}

func asText(kind Kind, detect detector, read textReader) format {
	return format{kind: kind, detect: detect, check: (*File).checkText, text: read}
}

func asAudio(detect detector, measure func([]byte) (time.Duration, error)) format {
	return format{kind: KindAudio, detect: detect, check: func(f *File, _ context.Context) (err error) {
		f.info.Duration, err = measure(f.data)
		return err
	}}
}

// checkUnread refuses a picture in a format that has no row. Passed on whole,
// it would carry its metadata, such as where it was taken.
func (f *File) checkUnread(context.Context) error {
	if strings.HasPrefix(f.info.MediaType, "image/") {
		return fmt.Errorf("this kind of image (%s) cannot be decoded. Export it again as an ordinary PNG or JPEG", f.info.MediaType)
	}
	return nil
}

// Sniff tells what kind of file data is, cheaply and by its content.
func Sniff(data []byte) Kind {
	found, _ := recognise(data)
	return found.kind
}

func recognise(data []byte) (found format, mediaType string) {
	for _, found = range formats() {
		if mediaType = found.detect(data); mediaType != "" {
			break
		}
	}
	return found, mediaType
}

// formatOf finds the row for data whose kind is settled already. If none of
// that kind recognises it, as with pasted text, the last of them has to try.
func formatOf(kind Kind, data []byte) (found format) {
	rows := slices.DeleteFunc(formats(), func(row format) bool { return row.kind != kind })
	for _, found = range rows {
		if found.detect(data) != "" {
			break
		}
	}
	return found
}

// magic detects files by how they start. In a signature, ? is any byte.
func magic(mediaType string, signatures ...string) detector {
	return func(data []byte) string {
		for _, signature := range signatures {
			head := data[:min(len(data), len(signature))]
			if slices.EqualFunc([]byte(signature), head, func(want, got byte) bool { return want == '?' || want == got }) {
				return mediaType
			}
		}
		return ""
	}
}

// known detects a type that mimetype knows. The tests find files that it misses.
func known(mediaType string, tests ...func([]byte) bool) detector {
	return func(data []byte) string {
		if slices.ContainsFunc(tests, func(is func([]byte) bool) bool { return is(data) }) || guessType(data) == mediaType {
			return mediaType
		}
		return ""
	}
}

func guessType(data []byte) string { return bareType(mimetype.Detect(data)) }

func bareType(detected *mimetype.MIME) string {
	mediaType, _, _ := strings.Cut(detected.String(), ";")
	return mediaType
}

// boxedVideo detects MP4, QuickTime and their kin, M4A recordings included.
func boxedVideo(data []byte) string {
	return magic(guessType(data), "????ftyp")(data)
}

const typePDF = "application/pdf"

func startsAsPDF(data []byte) string {
	return magic(typePDF, "%PDF-")(bytes.TrimLeft(data, "\uFEFF \r\n"))
}
