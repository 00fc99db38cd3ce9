package attach_test

import (
	"fmt"
	"html"
	"strings"
	"testing"
)

// sheetWith makes a workbook of one cell, in a format given by its id.
func sheetWith(id int, code, value string, more ...string) []byte {
	return makeZip(append(more,
		"xl/workbook.xml", `<workbook><sheets><sheet name="S" id="a"/></sheets></workbook>`,
		"xl/_rels/workbook.xml.rels", `<Relationships><Relationship Id="a" Target="worksheets/sheet1.xml"/></Relationships>`,
		"xl/styles.xml", fmt.Sprintf(`<styleSheet><numFmt numFmtId="164" formatCode="%s"/><cellXfs><xf numFmtId="%d"/></cellXfs></styleSheet>`, html.EscapeString(code), id),
		"xl/worksheets/sheet1.xml", `<worksheet><row><c r="A1"><v>`+value+`</v></c></row></worksheet>`)...)
}

func TestNumbersReadAsTheyAreShown(t *testing.T) {
	for _, tc := range []struct {
		id                int
		code, value, want string
	}{
		{46, "", "1.5", "36:00:00"},
		{45, "", "0.003125", "00:04:30"},
		{164, "[hh]:mm;@", "0.0625", "01:30"},
		{164, "[H]:MM", "-1.5", "-36:00"},
		{164, "[mm]:ss.0", "0.06250579", "90:00.5"},
		{164, "[s]", "1", "86400"},
		{9, "", "0.125", "13%"},
		{10, "", "0.125", "12.50%"},
		{164, "0.0%;[Red]-0.0%", "-7.0000000000000007E-2", "-7.0%"},
		{164, `0"%"`, "12", "12"},
		{164, "00000", "2134", "02134"},
		{164, "000", "12345", "12345"},
		{164, `000\-00\-0000`, "12345678", "012-34-5678"},
		{164, `"ID-"0000_)`, "7", "ID-0007"},
		{164, "00.00", "1.5", "01.50"},
		{164, "[Magenta]#,##0.00", "1234.567", "1234.567"},
		{164, `"$"#,##0.00`, "1234.567", "$1234.567"},
		{164, `#,##0.00\ [$€-407]`, "-5", "-€5"},
		{164, `_-* #,##0.00\ "€"_-`, "5", "€5"},
		{164, `#,##0.00\ _€`, "5", "5"},
		{164, "[$CHF] 0.00", "5", "CHF5"},
		{164, `#,##0.00\ "kr"`, "1234.5", "1234.5 kr"},
		{164, `"CHF "#,##0.00`, "-2", "CHF -2"},
		{164, `0.0\ \k\g`, "7", "7 kg"},
		{164, `#,##0,"k"`, "1234000", "1234000"},
		{164, "mm:ss.00", "9.6215277777777E-4", "00:01:23.13"},
		{164, "h:mm", "1.25", "06:00:00"},
		{22, "", "45292.999999999", "2024-01-02 00:00:00"},
		{14, "", "1", "1900-01-01"},
		{164, "0.00E+00", "1234", "1234"},
		{164, "General", "0.5", "0.5"},
		{164, "[$-409]d-mmm-yy", "45292", "2024-01-01"},
	} {
		if got := must(attached(t, sheetWith(tc.id, tc.code, tc.value)).Text(t.Context())); got != "## S\n\n"+tc.want {
			t.Errorf("%+v reads as %q", tc, got)
		}
	}
}

func TestAFormulaWithNoSavedResultIsNotAnEmptyCell(t *testing.T) {
	f := attached(t, workbook(`<row><c r="A1"><f>SUM(B2:B9)</f><v/></c><c r="B1" t="str"><f>""</f><v/></c><c r="C1"><f>1+1</f><v>2</v></c>
		<c r="D1" t="inlineStr"><is><t>a_x000D_&#10;b</t></is></c></row>`))
	if got := must(f.Text(t.Context())); got != "## Costs\n\n=SUM(B2:B9),,2,\"a\nb\"" {
		t.Errorf("got %q", got)
	}
}

func TestOfficeCommentsAreSentAndPicturesNamed(t *testing.T) {
	const body, missing = `<document><p><t>Hi</t></p></document>`, "\n\n[not included: the file's pictures and charts]"
	for want, data := range map[string][]byte{
		"Hi\n\nComment: Why?": makeZip("word/document.xml", body, "word/comments.xml", `<comments><comment><p><t>Why?</t></p></comment></comments>`),
		"Hi" + missing:        makeZip("word/document.xml", body, "word/media/image1.png", "x"),
		"## S\n\n1" + missing: sheetWith(0, "", "1", "xl/charts/chart1.xml", "<chart/>"),
		"## S\n\n1\n\nComment on A1: Too low": sheetWith(0, "", "1",
			"xl/worksheets/_rels/sheet1.xml.rels", `<Relationships><Relationship Type="x/comments" Target="../comments1.xml"/></Relationships>`,
			"xl/comments1.xml", `<comments><author>A</author><comment ref="A1"><text><r><t>Too </t></r><r><t>low</t></r></text></comment></comments>`),
	} {
		f := attached(t, data)
		if got, notes := must(f.Text(t.Context())), f.Info().Notes(); got != want || (len(notes) == 1) != strings.HasSuffix(want, missing) {
			t.Errorf("got %q and the notes %q, want %q", got, notes, want)
		}
	}
}

func TestWhatAnOfficeFileHidesIsNotSent(t *testing.T) {
	sheets := func(state, cells string) []byte {
		return makeZip(
			"xl/workbook.xml", `<workbook><sheets><sheet name="S" id="a"/>`+state+`</sheets></workbook>`,
			"xl/_rels/workbook.xml.rels", `<Relationships><Relationship Id="a" Target="1.xml"/><Relationship Id="b" Target="2.xml"/></Relationships>`,
			"xl/_rels/1.xml.rels", `<Relationships><Relationship Type="x/comments" Target="notes.xml"/></Relationships>`,
			"xl/notes.xml", `<comments><comment ref="B2"><t>note</t></comment></comments>`,
			"xl/1.xml", `<worksheet>`+cells+`</worksheet>`, "xl/2.xml", `<worksheet><row><c><v>9</v></c></row></worksheet>`)
	}
	const first, second = `<row r="1"><c r="A1"><v>1</v></c><c r="B1"><v>2</v></c><c r="C1"><v>3</v></c></row>`, `<c r="B2"><v>4</v></c></row>`
	for want, data := range map[string][]byte{
		"## S\n\n1,2,3\n\nComment on B2: note": sheets(`<sheet name="Salaries" id="b" state="veryHidden"/>`, first),
		"## S\n\n1,2,3":                        sheets("", first+`<row r="2" hidden="1">`+second),
		"## S\n\n1,,3":                         sheets("", `<col min="2" max="2" hidden="true"/>`+first+`<row r="2" hidden="0">`+second),
		"ac":                                   makeZip("word/document.xml", `<p><pPr><rPr><vanish/></rPr></pPr><r><t>a</t></r><r><rPr><vanish/></rPr><t>b</t></r><r><rPr><vanish val="0"/></rPr><t>c</t></r></p>`),
	} {
		f := attached(t, data)
		got, missing, _ := strings.Cut(must(f.Text(t.Context())), "\n\n[not included")
		if got != want || !strings.Contains(missing, "hidden") || len(f.Info().Notes()) != 1 {
			t.Errorf("got %q, less %q, and the notes %q; want %q", got, missing, f.Info().Notes(), want)
		}
	}
}
