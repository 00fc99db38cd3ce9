package office

import (
	"archive/zip"
	"context"
	"encoding/csv"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"
)

// XlsxType is the media type of an Excel workbook.
const XlsxType = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"

// IsXlsx reports whether data is an Excel workbook.
func IsXlsx(data []byte) bool { return holds(data, "xl/workbook.xml") }

// Xlsx gives a workbook as one block of CSV for each sheet.
func Xlsx(ctx context.Context, data []byte) (Content, error) {
	return extract(ctx, data, writeWorkbook)
}

const maxColumns = 16384

// workbook holds what the cells of every sheet refer to.
type workbook struct {
	archive *zip.Reader
	out     *output
	sheets  []sheet
	targets map[string]string // part names by relationship id
	strings []string
	formats []numberFormat // by style number
	epoch   time.Time
	listed  map[*zip.File]bool // the parts with comments that have been written
}

type sheet struct {
	name, id string
	hidden   bool
}

func writeWorkbook(archive *zip.Reader, out *output) error {
	b := &workbook{archive: archive, out: out, targets: map[string]string{}, listed: map[*zip.File]bool{}, epoch: time.Date(1899, 12, 30, 0, 0, 0, 0, time.UTC)}
	if err := errors.Join(b.readSheetList(), b.readStrings(), b.readStyles()); err != nil {
		return err
	}
	for _, s := range b.sheets {
		if s.hidden {
			out.hidden = true
		} else if err := b.writeSheet(s); err != nil {
			return err
		}
	}
	return nil
}

func (b *workbook) part(name string) *zip.File {
	if i := slices.IndexFunc(b.archive.File, func(f *zip.File) bool { return strings.EqualFold(f.Name, name) }); i >= 0 {
		return b.archive.File[i]
	}
	return nil
}

// elements visits the start tags of a part, which need not exist.
func (b *workbook) elements(name string, visit func(xml.StartElement)) error {
	part := b.part(name)
	if part == nil {
		return nil
	}
	return walk(b.out.ctx, part, func(token xml.Token) error {
		if e, ok := token.(xml.StartElement); ok {
			visit(e)
		}
		return nil
	})
}

func (b *workbook) readSheetList() error {
	visit := func(e xml.StartElement) {
		switch e.Name.Local {
		case "sheet":
			b.sheets = append(b.sheets, sheet{attribute(e, "name"), attribute(e, "id"), strings.Contains(strings.ToLower(attribute(e, "state")), "hidden")})
		case "workbookPr":
			if isOn(e, "date1904") {
				b.epoch = time.Date(1904, 1, 1, 0, 0, 0, 0, time.UTC)
			}
		case "Relationship":
			b.targets[attribute(e, "Id")] = target("xl", e)
		}
	}
	return errors.Join(b.elements("xl/workbook.xml", visit), b.elements("xl/_rels/workbook.xml.rels", visit))
}

// target names the part that a relationship of a part in folder points to.
func target(folder string, relationship xml.StartElement) string {
	name, absolute := strings.CutPrefix(attribute(relationship, "Target"), "/")
	if absolute {
		return name
	}
	return path.Join(folder, name)
}

func (b *workbook) readStyles() error {
	custom := map[int]numberFormat{}
	inCellStyles := false
	return b.elements("xl/styles.xml", func(e xml.StartElement) {
		id, _ := strconv.Atoi(attribute(e, "numFmtId"))
		switch e.Name.Local {
		case "numFmt":
			custom[id] = parseFormat(attribute(e, "formatCode"))
		case "cellXfs", "cellStyleXfs":
			inCellStyles = e.Name.Local == "cellXfs"
		case "xf":
			if _, known := custom[id]; !known {
				custom[id] = parseFormat(builtInFormat(id))
			}
			if inCellStyles {
				b.formats = append(b.formats, custom[id])
			}
		}
	})
}

// value gathers the text of a cell or a shared string, without its phonetic guide.
type value struct {
	text, formula []byte
	open          string // the element that characters would belong to
	phonetic      bool
}

func (v *value) see(token xml.Token) {
	switch t := token.(type) {
	case xml.StartElement:
		if v.open = t.Name.Local; v.open == "f" {
			v.formula = append(v.formula, '=')
		}
		v.phonetic = v.phonetic || t.Name.Local == "rPh"
	case xml.EndElement:
		v.open = ""
		v.phonetic = v.phonetic && t.Name.Local != "rPh"
	case xml.CharData:
		if v.open == "f" {
			v.formula = append(v.formula, t...)
		} else if (v.open == "t" || v.open == "v") && !v.phonetic {
			v.text = append(v.text, t...)
		}
	}
}

func (v *value) take() string {
	text := strings.ReplaceAll(string(v.text), "_x000D_", "") // Excel's escape for the CR of a line break
	v.text, v.formula = v.text[:0], v.formula[:0]
	return text
}

func closes(token xml.Token, name string) bool {
	e, ok := token.(xml.EndElement)
	return ok && e.Name.Local == name
}

func (b *workbook) readStrings() error {
	part := b.part("xl/sharedStrings.xml")
	if part == nil {
		return nil
	}
	var v value
	return walk(b.out.ctx, part, func(token xml.Token) error {
		if v.see(token); closes(token, "si") {
			b.strings = append(b.strings, v.take())
		}
		return nil
	})
}

func (b *workbook) writeSheet(s sheet) error {
	part := b.part(b.targets[s.id])
	if part == nil {
		return fmt.Errorf("the sheet %q is missing", s.name)
	}
	delete(b.targets, s.id) // no part is unzipped twice
	if _, err := io.WriteString(b.out, "\n## "+s.name+"\n\n"); err != nil {
		return err
	}
	table := csv.NewWriter(b.out)
	var v value
	var cell xml.StartElement
	var row []string
	hidden := hiding{rows: map[string]bool{}}
	err := walk(b.out.ctx, part, func(token xml.Token) error {
		v.see(token)
		if e, ok := token.(xml.StartElement); ok && e.Name.Local == "c" {
			cell = e.Copy()
		} else if ok {
			hidden.see(e)
		}
		switch {
		case closes(token, "c"):
			text, err := b.shown(cell, &v)
			gap := column(attribute(cell, "r")) - len(row)
			if text != "" && (hidden.thisRow || hidden.column(len(row)+max(0, gap))) {
				text, b.out.hidden = "", true
			}
			if text != "" || gap < 0 {
				row = append(append(row, make([]string, max(0, gap))...), text)
			}
			return err
		case closes(token, "row") && len(row) > 0:
			defer func() { row = row[:0] }()
			return table.Write(row)
		}
		return nil
	})
	table.Flush()
	return errors.Join(err, table.Error(), b.writeComments(part, &hidden))
}

// writeComments lists a sheet's notes, among which Excel keeps a copy of each thread.
func (b *workbook) writeComments(sheet *zip.File, hidden *hiding) error {
	folder, file := path.Split(sheet.Name)
	var name, cell string
	err := b.elements(folder+"_rels/"+file+".rels", func(e xml.StartElement) {
		if strings.HasSuffix(attribute(e, "Type"), "/comments") {
			name = target(folder, e)
		}
	})
	part := b.part(name)
	if err != nil || part == nil || b.listed[part] {
		return err
	}
	b.listed[part] = true
	var v value
	return walk(b.out.ctx, part, func(token xml.Token) (err error) {
		if e, ok := token.(xml.StartElement); ok && e.Name.Local == "comment" {
			cell = attribute(e, "ref")
		}
		if v.see(token); !closes(token, "comment") {
			return nil
		}
		if text := v.take(); hidden.cell(cell) {
			b.out.hidden = true
		} else {
			_, err = fmt.Fprintf(b.out, "\nComment on %s: %s\n", cell, text)
		}
		return err
	})
}

// column counts from 0 the letters of a reference such as "C7", or is -1 without any.
func column(reference string) int {
	n := 0
	for _, letter := range strings.TrimRight(reference, "0123456789") {
		n = max(0, min(maxColumns, 26*n+int(letter-'A')+1))
	}
	return n - 1
}

// shown writes a value as a spreadsheet does: 0.3, not 0.30000000000000004.
func (b *workbook) shown(cell xml.StartElement, v *value) (string, error) {
	formula := string(v.formula)
	text := v.take()
	number, err := strconv.ParseFloat(text, 64)
	style, _ := strconv.Atoi(attribute(cell, "s"))
	switch kind := attribute(cell, "t"); {
	case text == "" && kind != "str" && formula == "=":
		return "=(an earlier cell's formula, filled to here)", nil
	case text == "" && kind != "str":
		return formula, nil // programs that write workbooks often save no results
	case err != nil:
		return text, nil
	case kind == "s" && number >= 0 && number < float64(len(b.strings)):
		return b.strings[int(number)], nil
	case kind == "s":
		return "", errors.New("a cell's text is missing")
	case kind == "b":
		return strings.ToUpper(strconv.FormatBool(number != 0)), nil
	case kind != "" && kind != "n":
		return text, nil
	case strings.Contains(text, "."):
		text = strconv.FormatFloat(number, 'g', 15, 64)
	}
	if style >= 0 && style < len(b.formats) {
		return b.formats[style].apply(number, text, b.epoch), nil
	}
	return text, nil
}
