package attach_test

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"slices"
	"testing"

	"gander/attach"
)

const place = "+48.8584+002.2945/"

func TestThePhotosInAPDFLoseTheirMetadata(t *testing.T) {
	photo := withSegment(asJPEG(quarters(400, 200)), 0xe1, append(exifBlock(1), place...))
	photo = withSegment(photo, 0xfe, []byte(place))
	for _, lineEnd := range []string{"\n", "\r\n"} {
		original := joinPDF([]string{
			"<</Type/Catalog/Pages 2 0 R>>", "<</Type/Pages/Kids[3 0 R]/Count 1>>",
			"<</Type/Page/Parent 2 0 R/MediaBox[0 0 400 200]/Resources<</XObject<</P 5 0 R>>>>/Contents 4 0 R>>",
			"<</Length 24>>\nstream\n400 0 0 200 0 0 cm /P Do\nendstream",
			fmt.Sprintf("<</Subtype/Image/Width 400/Height 200/ColorSpace/DeviceRGB/BitsPerComponent 8/Filter/DCTDecode/Length %d>>\nstream%s%s\nendstream", len(photo), lineEnd, photo),
		})
		f := attached(t, original)
		for name, data := range map[string][]byte{"whole": must(f.Whole(t.Context())), "selected": must(f.Select(t.Context(), []int{1}))} {
			if bytes.Contains(data, []byte(place)) {
				t.Errorf("the %s PDF tells the place", name)
			}
			wantQuarters(t, shown(t, must(attached(t, data).Page(t.Context(), 1, attach.Spec{MaxEdge: 400}))))
		}
		if bytes.Count(f.Bytes(), []byte(place)) != 2 {
			t.Error("the original was changed")
		}
	}
	if plain := makePDF("", "No photo here"); !bytes.Equal(must(attached(t, plain).Whole(t.Context())), plain) {
		t.Error("a PDF without photos was changed")
	}
}

func TestAVideoLosesItsTags(t *testing.T) {
	box := func(kind string, body ...[]byte) []byte {
		all := slices.Concat(body...)
		return slices.Concat(binary.BigEndian.AppendUint32(nil, uint32(8+len(all))), []byte(kind), all)
	}
	video := func(udta, meta []byte) []byte {
		return slices.Concat(box("ftyp", []byte("mp42\x00\x00\x00\x00mp42isom")), box("mdat", []byte("frames with udta and meta in them")),
			box("moov", box("mvhd", []byte("times")), box("trak", box("mdia", []byte("samples")), meta), udta, meta))
	}
	tag := box("\xa9xyz", []byte(place))
	blank := box("free", make([]byte, len(tag)))
	if got, want := must(attached(t, video(box("udta", tag), box("meta", tag))).Whole(t.Context())), video(blank, blank); !bytes.Equal(got, want) {
		t.Errorf("the video is sent as\n%q, want\n%q", got, want)
	}
}
