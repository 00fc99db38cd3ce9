package heif

// BlankInVideo zeroes the tags of an MP4 or QuickTime file, where phones note
// the place. Those formats have the same boxes as HEIF. No offset changes.
func BlankInVideo(video []byte) { blankTags(video, "moov", "trak") }

// blankTags descends along a path of boxes.
func blankTags(data []byte, path ...string) {
	for b := range (&cursor{rest: data}).boxes() {
		switch kind := string(b.kind); {
		case kind == "udta" || kind == "meta":
			copy(b.kind, "free")
			clear(b.body)
		case len(path) > 0 && kind == path[0]:
			blankTags(b.body, path[1:]...)
		}
	}
}
