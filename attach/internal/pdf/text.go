package pdf

import (
	"slices"
	"strings"

	"github.com/klippa-app/go-pdfium/enums"
	"github.com/klippa-app/go-pdfium/references"
	"github.com/klippa-app/go-pdfium/requests"
)

func (r *reader) text(page int) (string, error) {
	if err := r.turnTo(page); err != nil {
		return "", err
	}
	text, err := r.printedText()
	if err != nil {
		return "", err
	}
	if r.form != "" {
		if fields := r.fields(); len(fields) > 0 {
			text += "\n\nForm fields:\n" + strings.Join(fields, "\n")
		}
	}
	// PDFium writes a hyphen at the end of a line as U+FFFE or U+0002.
	text = strings.NewReplacer("\r\n", "\n", "\r", "\n", "\ufffe", "-", "\x02", "-", "\x00", "").Replace(text)
	return strings.TrimSpace(text), nil
}

func (r *reader) printedText() (string, error) {
	loaded, err := r.lib.FPDFText_LoadPage(&requests.FPDFText_LoadPage{Page: r.page})
	if err != nil {
		return "", err
	}
	defer func() {
		_, _ = r.lib.FPDFText_ClosePage(&requests.FPDFText_ClosePage{TextPage: loaded.TextPage}) // only frees memory
	}()
	chars, err := r.lib.FPDFText_CountChars(&requests.FPDFText_CountChars{TextPage: loaded.TextPage})
	if err != nil || chars.Count <= 0 {
		return "", err
	}
	text, err := r.lib.FPDFText_GetText(&requests.FPDFText_GetText{TextPage: loaded.TextPage, Count: chars.Count})
	if err != nil {
		return "", err
	}
	return text.Text, nil
}

// fields lists the page's filled-in fields as "name: value".
func (r *reader) fields() []string {
	annotations, err := r.lib.FPDFPage_GetAnnotCount(&requests.FPDFPage_GetAnnotCount{Page: r.page})
	if err != nil {
		return nil
	}
	var lines []string
	for i := range annotations.Count {
		found, err := r.lib.FPDFPage_GetAnnot(&requests.FPDFPage_GetAnnot{Page: r.page, Index: i})
		if err != nil {
			continue
		}
		// Each button of a radio group repeats the group's value.
		if line := r.field(found.Annotation); line != "" && !slices.Contains(lines, line) {
			lines = append(lines, line)
		}
		_, _ = r.lib.FPDFPage_CloseAnnot(&requests.FPDFPage_CloseAnnot{Annotation: found.Annotation}) // only frees memory
	}
	return lines
}

func (r *reader) field(a references.FPDF_ANNOTATION) string {
	kind, err := r.lib.FPDFAnnot_GetSubtype(&requests.FPDFAnnot_GetSubtype{Annotation: a})
	if err != nil || kind.Subtype != enums.FPDF_ANNOT_SUBTYPE_WIDGET {
		return ""
	}
	value, err := r.lib.FPDFAnnot_GetFormFieldValue(&requests.FPDFAnnot_GetFormFieldValue{FormHandle: r.form, Annotation: a})
	if err != nil || value.FormFieldValue == "" {
		return ""
	}
	name, err := r.lib.FPDFAnnot_GetFormFieldName(&requests.FPDFAnnot_GetFormFieldName{FormHandle: r.form, Annotation: a})
	if err != nil {
		return value.FormFieldValue
	}
	return name.FormFieldName + ": " + value.FormFieldValue
}
