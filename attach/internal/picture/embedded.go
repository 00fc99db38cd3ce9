package picture

import "bytes"

// More JPEG markers.
const (
	app13   = 0xed
	comment = 0xfe
)

// BlankInPDF zeroes the metadata of the photos in a PDF, which most programs
// embed as the camera wrote them. No offset changes, so the PDF stays valid.
func BlankInPDF(pdf []byte) {
	for piece := range bytes.SplitSeq(pdf, []byte("endstream")) {
		for _, start := range []string{"stream\n", "stream\r\n", "stream\r"} {
			at := bytes.Index(piece, []byte(start+"\xff\xd8\xff"))
			if at < 0 {
				continue
			}
			// Metadata comes first, so it is blanked even in a photo that is cut off.
			_ = walkJPEG(piece[at+len(start):], func(s segment) {
				if s.marker == app1 || s.marker == app13 || s.marker == comment {
					clear(s.body)
				}
			})
		}
	}
}
