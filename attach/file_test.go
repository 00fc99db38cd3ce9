package attach_test

import (
	"archive/zip"
	"bytes"
	"encoding/binary"
	"errors"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"

	"gander/attach"
)

func TestReadRefusesWhatIsNotASmallFile(t *testing.T) {
	dir := t.TempDir()
	huge := must(os.Create(filepath.Join(dir, "huge")))
	must(0, errors.Join(huge.Truncate(attach.MaxFileSize+1), huge.Close()))
	for path, words := range map[string]string{dir: "a folder", huge.Name(): "huge: larger than the limit of 200 MB", os.DevNull: "a device"} {
		_, err := attach.Read(path)
		wantError(t, err, words)
	}
	_, err := attach.Open(t.Context(), filepath.Join(dir, "gone.png"))
	if wantError(t, err, "gone.png: no such file"); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("%v is not ErrNotExist", err)
	}
	_, err = attach.ReadAll(must(os.Open(huge.Name())))
	wantError(t, err, "limit of 200 MB")
}

func wav(seconds int) []byte {
	size := 16_000 * seconds
	le := func(v int) []byte { return binary.LittleEndian.AppendUint32(nil, uint32(v)) }
	return slices.Concat([]byte("RIFF"), le(36+size), []byte("WAVEfmt "), le(16), []byte{1, 0, 1, 0}, le(8000), le(16_000), []byte{2, 0, 16, 0},
		[]byte("data"), le(size), make([]byte, size))
}

// mp3 has silent frames of 24 ms, and says how many in the first.
func mp3(frames int) []byte {
	file := bytes.Repeat(append([]byte{0xff, 0xfb, 0x94, 0}, make([]byte, 380)...), frames)
	copy(file[36:], binary.BigEndian.AppendUint32([]byte("Xing\x00\x00\x00\x01"), uint32(frames-1)))
	return file
}

func TestKinds(t *testing.T) {
	for data, want := range map[string]attach.Kind{
		`<svg xmlns="http://www.w3.org/2000/svg"/>`: attach.KindText,
		`{"a": 1}`:   attach.KindText,
		"a,b\n1,2\n": attach.KindText,
		strings.Repeat("a log line\n", 20) + "\x01": attach.KindText,
		"BMW sales rose":                      attach.KindText,
		"ID3 tags hold a title":               attach.KindText,
		"A PDF starts with %PDF-1.4":          attach.KindText,
		"\x1b[31mfailed\x1b[0m":               attach.KindText,
		"\x00\x01\x02\x03":                    attach.KindFile,
		string(makeZip("notes.txt", "hello")): attach.KindFile,
		string(wav(1)):                        attach.KindAudio,
	} {
		if got := attached(t, []byte(data)).Info().Kind; got != want || attach.Sniff([]byte(data)) != want {
			t.Errorf("%.30q is %s, want %s", data, got, want)
		}
	}
}

func TestAPictureThatCannotBeStrippedIsNotSentWhole(t *testing.T) {
	for _, data := range []string{"\x00\x00\x00\x0cJXL \r\n\x87\n Exif", "8BPS\x00\x01\x00\x00\x00\x00\x00\x00"} {
		_, err := attach.New(t.Context(), "a", []byte(data), "")
		wantError(t, err, "ordinary PNG or JPEG")
	}
}

func TestRestoredTextIsReadWhateverItLooksLike(t *testing.T) {
	for _, text := range []string{"%PDF-1.4 is how one starts", "\x01\x02\x03"} {
		if got := must(attach.Restore("paste", []byte(text), attach.Info{Kind: attach.KindText}).Text(t.Context())); got != text {
			t.Errorf("%q reads as %q", text, got)
		}
	}
}

func TestDuration(t *testing.T) {
	for _, data := range [][]byte{wav(3), mp3(125)} {
		if info := attached(t, data).Info(); info.Duration != 3*time.Second {
			t.Errorf("got %+v", info)
		}
	}
}

func TestCutOffFilesAreRefused(t *testing.T) {
	_, err := attach.New(t.Context(), "dir/a\x1b.png", nil, "")
	wantError(t, err, "a\uFFFD.png: the file is empty")
	for _, data := range [][]byte{asJPEG(grainy(99, 99)), asPNG(grainy(99, 99)), makePDF("", "a"), wav(1), mp3(200)} {
		for _, keep := range []int{len(data) / 10, len(data) / 2, len(data) * 9 / 10} {
			_, err := attach.New(t.Context(), "a", data[:keep], "")
			wantError(t, err, "cut off")
		}
	}
}

func TestTextAsPeopleSaveIt(t *testing.T) {
	const want = "café, 猫\nsecond line\n"
	windows := strings.ReplaceAll(want, "\n", "\r\n")
	utf16 := func(order unicode.Endianness, mark unicode.BOMPolicy, s string) string {
		return must(unicode.UTF16(order, mark).NewEncoder().String(s))
	}
	for _, data := range []string{want, strings.ReplaceAll(want, "\n", "\r"), strings.Replace(want, ",", "\x00,", 1), "\uFEFF" + windows, utf16(unicode.LittleEndian, unicode.UseBOM, windows), utf16(unicode.BigEndian, unicode.UseBOM, want)} {
		f := attached(t, []byte(data))
		if got := must(f.Text(t.Context())); got != want || f.Info().TextSize != len(want) {
			t.Errorf("%q reads as %q", data, got)
		}
	}
	for _, data := range []string{"caf\xe9 au lait", utf16(unicode.LittleEndian, unicode.IgnoreBOM, "plain words")} {
		_, err := attach.New(t.Context(), "a.txt", []byte(data), "")
		wantError(t, err, "Save it as UTF-8")
	}
}

func TestDocx(t *testing.T) {
	f := attached(t, makeZip("word/document.xml", `<document><body>
		<p><pPr><pStyle val="Heading2"/><tabs><tab/></tabs></pPr><r><t>Plan</t></r></p>
		<p><r><t>Fish &amp; </t></r><del><r><delText>old</delText></r></del><r><t>chips</t><footnoteReference id="2"/></r></p>
		<p><pPr><numPr/></pPr><r><t>a</t><tab/><t>b</t></r></p>
		<tbl><tr><tc><p><r><t>x</t></r></p></tc><tc><p/></tc><tc><p><r><t>z</t></r></p></tc></tr></tbl>
		</body></document>`,
		"word/footnotes.xml", `<footnotes><footnote id="2"><p><r><t>Salted</t></r></p></footnote></footnotes>`))
	const want = "## Plan\n\nFish & chips[^2]\n\n- a\tb\n\n| x | | z |\n\n[^2]: Salted"
	if got := must(f.Text(t.Context())); got != want || f.Info().Kind != attach.KindOffice {
		t.Errorf("got %q", got)
	}
}

func workbook(rows string) []byte {
	return makeZip(
		"xl/workbook.xml", `<workbook xmlns:r="http://schemas.openxmlformats.org/officeDocument/2006/relationships"><sheets><sheet name="Costs" sheetId="1" r:id="a"/></sheets></workbook>`,
		"xl/_rels/workbook.xml.rels", `<Relationships><Relationship Id="a" Target="worksheets/sheet1.xml"/></Relationships>`,
		"xl/styles.xml", `<styleSheet><numFmts><numFmt numFmtId="164" formatCode='0.0" days"'/></numFmts><cellXfs><xf/><xf numFmtId="14"/><xf numFmtId="164"/></cellXfs></styleSheet>`,
		"xl/sharedStrings.xml", `<sst><si><t>tea, green</t></si></sst>`,
		"xl/worksheets/sheet1.xml", `<worksheet><sheetData>`+rows+`</sheetData></worksheet>`)
}

func TestXlsx(t *testing.T) {
	f := attached(t, workbook(`<row r="1"><c r="A1" t="s"><v>0</v></c><c r="C1"><v>0.30000000000000004</v></c><c r="D1" t="b"><v>1</v></c></row>
		<row r="2"><c r="A2" s="1"><v>45292</v></c><c r="B2" s="1" t="str"><f>A1</f><v>n/a</v></c><c r="C2" s="2"><v>7</v></c><c r="D2" s="1"><v>45292.75</v></c></row>`))
	if got := must(f.Text(t.Context())); got != "## Costs\n\n\"tea, green\",,0.3,TRUE\n2024-01-01,n/a,7 days,2024-01-01 18:00:00" {
		t.Errorf("got %q", got)
	}
	for _, damaged := range []string{`<row r="1"><c r="A1" t="s"><v>-1</v></c></row>`, `<row r="1"><c r="A1"><v>1</v></c></row><<`} {
		_, err := attach.New(t.Context(), "a.xlsx", workbook(damaged), "")
		wantError(t, err, "damaged")
	}
}

func TestZipBombIsRefusedUnread(t *testing.T) {
	var b bytes.Buffer
	w := zip.NewWriter(&b)
	must(w.CreateRaw(&zip.FileHeader{Name: "word/document.xml", Method: zip.Deflate, UncompressedSize64: attach.MaxUnzipped + 1}))
	must(0, w.Close())
	_, err := attach.New(t.Context(), "a.docx", b.Bytes(), "")
	wantError(t, err, "unzips to more than the limit")
}

func TestParsePages(t *testing.T) {
	for s, want := range map[string][]int{
		"1-3, 7, 10-": {1, 2, 3, 7, 10, 11}, "7 2 2": {2, 7}, " 2 – 4;3": {2, 3, 4}, "-2": {1, 2}, "10- , 1": {1, 10, 11},
	} {
		if got, err := attach.ParsePages(s, 11); !slices.Equal(got, want) {
			t.Errorf("%q: got %v, %v", s, got, err)
		}
	}
	for s, words := range map[string]string{"": "no pages", "0": "no page 0", "3-99": "no page 99", "5-2": "backwards", "two": "not a page"} {
		_, err := attach.ParsePages(s, 11)
		wantError(t, err, words)
	}
	rng := rand.New(rand.NewPCG(7, 8))
	for range 500 {
		pages := rng.Perm(21)[:2+rng.IntN(19)]
		pages = slices.DeleteFunc(pages, func(p int) bool { return p == 0 })
		if got := must(attach.ParsePages(attach.FormatPages(pages), 20)); !slices.Equal(got, slices.Sorted(slices.Values(pages))) {
			t.Fatalf("%v came back as %v", pages, got)
		}
	}
	if got := attach.FormatPages([]int{7, 1, 2, 3}); got != "1-3, 7" {
		t.Errorf("got %q", got)
	}
}
