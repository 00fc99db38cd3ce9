package attach_test

import (
	"errors"
	"fmt"
	"image"
	"strconv"
	"strings"
	"testing"
	"time"

	"gander/attach"
)

type sampleRow struct {
	file, password, note string
	kind                 attach.Kind
	size                 image.Point
	pages                int
	gps                  bool
}

func manifest(t *testing.T) []sampleRow {
	number := func(s string) int { n, _ := strconv.Atoi(s); return n }
	var rows []sampleRow
	for _, line := range strings.Split(strings.TrimSpace(string(corpus(t, "MANIFEST.tsv"))), "\n")[1:] {
		c := strings.Split(line, "\t")
		rows = append(rows, sampleRow{c[0], c[6], c[7], attach.Kind(c[1]), image.Pt(number(c[2]), number(c[3])), number(c[4]), c[5] == "yes"})
	}
	return rows
}

func TestCorpus(t *testing.T) {
	for _, row := range manifest(t) {
		t.Run(row.file, func(t *testing.T) {
			t.Parallel()
			data := corpus(t, row.file)
			if kind := attach.Sniff(data); kind != row.kind {
				t.Fatalf("sniffed as %s", kind)
			}
			f, err := attach.New(t.Context(), row.file, data, row.password)
			switch {
			case strings.Contains(row.note, "not valid UTF-8"):
				wantError(t, err, "Save it as UTF-8")
				return
			case err != nil && strings.Contains(row.note, "refusal is right"):
				wantError(t, err, "cannot be decoded")
				return
			case err != nil:
				t.Fatal(err)
			}
			defer f.Release()
			checkSample(t, row, f)
			if row.kind != attach.KindText && row.file != "audio/jfk.mp3" && row.file != "audio/chirp-id3.mp3" {
				_, err = attach.New(t.Context(), row.file, data[:len(data)/3], row.password)
				wantError(t, err, "cut off")
			}
		})
	}
}

func checkSample(t *testing.T, row sampleRow, f *attach.File) {
	info := f.Info()
	if info.Kind != row.kind || info.GPS != row.gps || info.Pages() != row.pages {
		t.Errorf("got %+v", info)
	}
	var text string
	switch row.kind {
	case attach.KindImage:
		if got := image.Pt(info.Width, info.Height); got != row.size {
			t.Errorf("size is %v, want %v", got, row.size)
		}
		if want := strings.Contains(row.note, " frames"); info.Animated != want {
			t.Errorf("animated is %v", info.Animated)
		}
		if strings.HasPrefix(row.file, "screenshot/") && !info.Lossless {
			t.Error("a screenshot goes as JPEG")
		}
		if got := shown(t, must(f.Images(t.Context(), usual))[0]).Bounds().Size(); got != info.Tiles(usual)[0] {
			t.Errorf("rendition is %v, want %v", got, info.Tiles(usual))
		}
	case attach.KindPDF:
		for page := 1; page <= row.pages; page++ {
			text += must(f.PageText(t.Context(), page))
		}
		if strings.Contains(row.note, "no text layer") != (text == "") {
			t.Errorf("has %d bytes of text", len(text))
		}
		if got := shown(t, must(f.Page(t.Context(), 1, usual))).Bounds().Size(); got != info.Tiles(usual)[0] {
			t.Errorf("page is %v, want %v", got, info.Tiles(usual))
		}
	case attach.KindAudio:
		seconds, _, _ := strings.Cut(row.note, " ")
		if want := must(time.ParseDuration(seconds + "s")); (info.Duration - want).Abs() > 150*time.Millisecond {
			t.Errorf("lasts %v, want %v", info.Duration, want)
		}
	default:
		if text = must(f.Text(t.Context())); len(text) != info.TextSize {
			t.Errorf("%d bytes of text, but TextSize is %d", len(text), info.TextSize)
		}
	}
	if _, word, _ := strings.Cut(row.note, "word="); !strings.Contains(text, word) {
		t.Errorf("text lacks %q", word)
	}
}

func TestCameraOrientations(t *testing.T) {
	small := attach.Spec{MaxEdge: 300}
	want := sent(t, corpus(t, "orientation/landscape-1.jpg"), small)
	for o := 2; o <= 8; o++ {
		// Each sample has its own number printed on it.
		if e := meanError(t, want, sent(t, corpus(t, fmt.Sprintf("orientation/landscape-%d.jpg", o)), small)); e > 4 {
			t.Errorf("orientation %d is off by %.1f", o, e)
		}
	}
}

func TestColourProfiles(t *testing.T) {
	pixels := func(name string) image.Image {
		return must(attached(t, corpus(t, "jpeg/pizza-"+name+".jpg")).Pixels(t.Context(), 0, attach.Region{}, 300))
	}
	want := pixels("srgb")
	for name, limit := range map[string]float64{"displayp3": 1.5, "prophoto": 2, "cmyk": 5} {
		e := meanError(t, want, pixels(name))
		if t.Logf("%s: %.2f", name, e); e > limit {
			t.Errorf("%s is off by %.2f", name, e)
		}
		// A file that fits must still be converted.
		if e := meanError(t, want, sent(t, must(attached(t, corpus(t, "jpeg/pizza-"+name+".jpg")).Images(t.Context(), usual))[0].Data, attach.Spec{MaxEdge: 300})); e > limit+3 {
			t.Errorf("%s is sent off by %.2f", name, e)
		}
	}
}

func TestPhotosSavedAsPNGGoAsJPEG(t *testing.T) {
	for _, name := range []string{"jpeg/pizza-srgb.jpg", "jpeg/camera-rotated.jpg", "orientation/landscape-1.jpg", "webp/lossy.webp"} {
		photo := must(attached(t, corpus(t, name)).Pixels(t.Context(), 0, attach.Region{}, 1200))
		if attached(t, asPNG(photo)).Info().Lossless {
			t.Errorf("%s counts as a screenshot", name)
		}
	}
}

func TestLockedPDF(t *testing.T) {
	data := corpus(t, "pdf/password-libreoffice.pdf")
	for password, words := range map[string]string{"": "a.pdf: the PDF is locked", "guess": "a.pdf: that password"} {
		_, err := attach.New(t.Context(), "a.pdf", data, password)
		if wantError(t, err, words); !errors.Is(err, attach.ErrPassword) {
			t.Errorf("%v is not ErrPassword", err)
		}
	}
	f := must(attach.New(t.Context(), "a.pdf", data, "openpassword"))
	defer f.Release()
	if info := f.Info(); !info.Locked || !info.Encrypted {
		t.Errorf("got %+v", info)
	}
	if _, err := attach.Restore("a.pdf", data, f.Info()).PageText(t.Context(), 1); !errors.Is(err, attach.ErrPassword) {
		t.Errorf("restored without its password: %v", err)
	}
	if info := attached(t, must(f.Select(t.Context(), []int{1}))).Info(); info.Encrypted || info.PageText[0] == 0 {
		t.Errorf("the selection is %+v", info)
	}
	if info := attached(t, corpus(t, "pdf/encrypted-no-password.pdf")).Info(); info.Locked || !info.Encrypted {
		t.Errorf("with an empty password: %+v", info)
	}
}

func TestHEICKeepsItsAlpha(t *testing.T) {
	f := attached(t, corpus(t, "heic/alpha.heif"))
	opaque := attached(t, corpus(t, "heic/10bit.heif")) // the same gradient
	pixels := func(f *attach.File) image.Image { return must(f.Pixels(t.Context(), 0, attach.Region{}, 0)) }
	if e := meanError(t, pixels(f), pixels(opaque)); e < 10 {
		t.Errorf("differs from the opaque one by only %.1f", e)
	}
}
