package office

import (
	"archive/zip"
	"bytes"
	"context"
	"encoding/xml"
	"io"
	"slices"
	"strconv"
	"strings"
)

// DocxType is the media type of a Word document.
const DocxType = "application/vnd.openxmlformats-officedocument.wordprocessingml.document"

// IsDocx reports whether data is a Word document.
func IsDocx(data []byte) bool { return holds(data, "word/document*.xml") }

// Docx gives a document as Markdown.
func Docx(ctx context.Context, data []byte) (Content, error) {
	return extract(ctx, data, writeDocument)
}

func writeDocument(archive *zip.Reader, out *output) error {
	for _, name := range []string{"header*", "document*", "footnotes", "endnotes", "comments", "footer*"} {
		for _, part := range parts(archive, "word/"+name+".xml") {
			if err := writePart(part, out); err != nil {
				return err
			}
		}
	}
	return nil
}

func writePart(part *zip.File, out *output) error {
	var d document
	return walk(out.ctx, part, func(token xml.Token) error {
		switch t := token.(type) {
		case xml.StartElement:
			d.open(t)
		case xml.CharData:
			if d.inText && d.vanished {
				out.hidden = true
			} else if d.inText && d.hidden == 0 {
				d.line = append(d.line, t...)
			}
		case xml.EndElement:
			return d.close(t.Name.Local, out)
		}
		return nil
	})
}

// document turns WordprocessingML into lines.
type document struct {
	line     []byte
	prefix   string // of a heading or list item
	inText   bool
	vanished bool // this run is formatted as hidden
	tables   int  // how many are open
	hidden   int  // how many elements are open whose content is not shown
}

// hides reports tab stops, moved-away text, and the second copy of a text box.
func hides(element string) bool {
	return element == "tabs" || element == "moveFrom" || element == "Fallback" || element == "pPrChange" || element == "rPrChange"
}

func attribute(e xml.StartElement, name string) string {
	for _, a := range e.Attr {
		if a.Name.Local == name {
			return a.Value
		}
	}
	return ""
}

func isOn(e xml.StartElement, name string) bool {
	return slices.Contains([]string{"1", "true", "on"}, attribute(e, name))
}

func (d *document) open(e xml.StartElement) {
	if hides(e.Name.Local) {
		d.hidden++
	}
	if d.hidden > 0 {
		return
	}
	switch e.Name.Local {
	case "r":
		d.vanished = false
	case "vanish":
		d.vanished = attribute(e, "val") == "" || isOn(e, "val")
	case "t":
		d.inText = true
	case "tab":
		d.line = append(d.line, '\t')
	case "br", "cr":
		d.line = append(d.line, '\n')
	case "noBreakHyphen":
		d.line = append(d.line, '-')
	case "footnoteReference", "endnoteReference":
		d.line = append(d.line, "[^"+attribute(e, "id")+"]"...)
	case "footnote", "endnote":
		d.prefix = "[^" + attribute(e, "id") + "]: "
	case "comment":
		d.prefix = "Comment: "
	case "numPr":
		if d.prefix == "" {
			d.prefix = "- "
		}
	case "pStyle":
		digit, isHeading := strings.CutPrefix(attribute(e, "val"), "Heading")
		if level, _ := strconv.Atoi(digit); isHeading && level >= 1 && level <= 6 {
			d.prefix = strings.Repeat("#", level) + " "
		}
	case "tbl":
		d.tables++
	}
}

func (d *document) close(element string, out *output) error {
	switch {
	case hides(element):
		d.hidden--
	case d.hidden > 0:
	case element == "t":
		d.inText = false
	case element == "tc":
		d.line = append(bytes.TrimRight(d.line, " "), " | "...)
	case element == "p" && d.tables > 0:
		d.line = append(d.line, ' ')
	case element == "p":
		return d.flush(out, "\n\n")
	case element == "tr" && d.tables == 1:
		d.prefix, d.line = "| ", bytes.ReplaceAll(d.line, []byte("\n"), []byte(" "))
		return d.flush(out, "\n")
	case element == "tbl":
		d.tables--
		_, err := io.WriteString(out, "\n")
		return err
	}
	return nil
}

func (d *document) flush(out *output, end string) (err error) {
	if text := bytes.TrimSpace(d.line); len(text) > 0 {
		_, err = io.WriteString(out, d.prefix+string(text)+end)
	}
	d.line, d.prefix = d.line[:0], ""
	return err
}
