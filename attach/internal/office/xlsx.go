package office

import (
	"archive/zip"
	"bytes"
	"encoding/csv"
	"encoding/xml"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/thedatashed/xlsxreader"
)

const maxColumns = 16384

func writeWorkbook(archive *zip.Reader, out *output) error {
	for _, part := range archive.File {
		if strings.HasPrefix(part.Name, "xl/") && strings.Contains(part.Name, "sheet") && strings.HasSuffix(part.Name, ".xml") {
			if err := walk(out.ctx, part, checkCell()); err != nil {
				return err
			}
		}
	}
	book, err := xlsxreader.NewReaderZip(archive)
	if err != nil {
		return err
	}
	for _, sheet := range book.Sheets {
		if err := writeSheet(book, sheet, out); err != nil {
			return err
		}
	}
	return nil
}

// checkCell goes ahead of the library, which stops in silence at broken XML
// and panics, where nothing can recover, at a negative string number.
func checkCell() func(xml.Token) error {
	sharedString := false
	return func(token xml.Token) error {
		switch t := token.(type) {
		case xml.StartElement:
			if t.Name.Local == "c" {
				sharedString = slices.ContainsFunc(t.Attr, func(a xml.Attr) bool { return a.Name.Local == "t" && a.Value == "s" })
			}
		case xml.EndElement:
			sharedString = sharedString && t.Name.Local != "c"
		case xml.CharData:
			if sharedString && bytes.HasPrefix(t, []byte("-")) {
				return errors.New("a cell refers to no string")
			}
		}
		return nil
	}
}

func writeSheet(book *xlsxreader.XlsxFile, name string, out *output) error {
	rows := book.ReadRows(name)
	defer func() {
		// The library's goroutine ends only when it has been read to the end.
		go func() {
			for range rows {
			}
		}()
	}()
	heading := fmt.Sprintf("\n## %s\n\n", name)
	table := csv.NewWriter(out)
	for row := range rows {
		if row.Error != nil {
			return row.Error
		}
		if _, err := out.Write([]byte(heading)); err != nil {
			return err
		}
		heading = ""
		if err := table.Write(record(row)); err != nil {
			return err
		}
	}
	table.Flush()
	return table.Error()
}

// record keeps each cell in its column.
func record(row xlsxreader.Row) []string {
	var fields []string
	for _, cell := range row.Cells {
		for len(fields) < min(cell.ColumnIndex(), maxColumns) {
			fields = append(fields, "")
		}
		fields = append(fields, shown(cell))
	}
	return fields
}

// shown writes a value as a spreadsheet does: 0.3, not 0.30000000000000004.
func shown(cell xlsxreader.Cell) string {
	switch {
	case cell.Type == xlsxreader.TypeBoolean:
		return strings.ToUpper(strconv.FormatBool(cell.Value == "1"))
	case cell.Type == xlsxreader.TypeNumerical && strings.Contains(cell.Value, "."):
		if v, err := strconv.ParseFloat(cell.Value, 64); err == nil {
			return strconv.FormatFloat(v, 'g', 15, 64)
		}
	}
	return cell.Value
}
