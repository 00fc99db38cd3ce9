package pdf

import (
	"image"
	"math"

	"github.com/klippa-app/go-pdfium/enums"
	"github.com/klippa-app/go-pdfium/references"
	"github.com/klippa-app/go-pdfium/requests"
	"github.com/klippa-app/go-pdfium/structs"
)

const (
	littleText = 400 // bytes: more than stamps and captions have
	littleOCR  = 100 // bytes: less than a receipt has
	gridSide   = 32
	muchArea   = gridSide * gridSide / 8 // both sides of an identity card on A4
	panelSide  = gridSide / 8
	manyLines  = 50   // path segments: more than rules and borders have
	maxObjects = 2000 // little text cannot account for so many
)

// isScan reports whether the loaded page, which has so many bytes of text, is
// mostly picture. It goes by where things are placed and decodes no image.
func (r *reader) isScan(text int) bool {
	if text == 0 || text >= littleText {
		return text == 0
	}
	box, err := r.lib.FPDF_GetPageBoundingBox(&requests.FPDF_GetPageBoundingBox{Page: r.page})
	count, errCount := r.lib.FPDFPage_CountObjects(&requests.FPDFPage_CountObjects{Page: r.page})
	if err != nil || errCount != nil || count.Count > maxObjects {
		return true
	}
	x, y := gridSide/max(1, box.Rect.Right-box.Rect.Left), gridSide/max(1, box.Rect.Top-box.Rect.Bottom)
	toGrid := matrix{A: x, D: y, E: -x * box.Rect.Left, F: -y * box.Rect.Bottom}
	s := survey{reader: r}
	for i := range count.Count {
		if found, err := r.lib.FPDFPage_GetObject(&requests.FPDFPage_GetObject{Page: r.page, Index: i}); err == nil {
			s.visit(found.PageObject, toGrid)
		}
	}
	if s.recognised && text >= littleOCR {
		return false
	}
	return s.images.area >= muchArea || s.paths.area >= muchArea && s.lines >= manyLines || s.objects > maxObjects
}

// A survey is what lies on a page besides its visible text.
type survey struct {
	*reader
	images, paths  grid
	objects, lines int
	recognised     bool // it has invisible text, as OCR writes
}

func (s *survey) visit(object references.FPDF_PAGEOBJECT, toGrid matrix) {
	s.objects++
	kind, err := s.lib.FPDFPageObj_GetType(&requests.FPDFPageObj_GetType{PageObject: object})
	if err != nil {
		return
	}
	switch kind.Type {
	case enums.FPDF_PAGEOBJ_TEXT:
		mode, err := s.lib.FPDFTextObj_GetTextRenderMode(&requests.FPDFTextObj_GetTextRenderMode{PageObject: object})
		s.recognised = s.recognised || err == nil && mode.TextRenderMode == enums.FPDF_TEXTRENDERMODE_INVISIBLE
	case enums.FPDF_PAGEOBJ_IMAGE:
		s.images.cover(s.bounds(object, toGrid))
	case enums.FPDF_PAGEOBJ_PATH:
		const rectangle = 5
		segments, err := s.lib.FPDFPath_CountSegments(&requests.FPDFPath_CountSegments{PageObject: object})
		// A big plain shape is a background or a frame.
		if cells := s.bounds(object, toGrid); err == nil && (segments.Count > rectangle || min(cells.Dx(), cells.Dy()) <= panelSide) {
			s.paths.cover(cells)
			s.lines += segments.Count
		}
	case enums.FPDF_PAGEOBJ_FORM:
		s.visitGroup(object, toGrid)
	default:
	}
}

// visitGroup looks inside a form object, in which stamping tools wrap the page.
func (s *survey) visitGroup(group references.FPDF_PAGEOBJECT, toGrid matrix) {
	placed, err := s.lib.FPDFPageObj_GetMatrix(&requests.FPDFPageObj_GetMatrix{PageObject: group})
	count, errCount := s.lib.FPDFFormObj_CountObjects(&requests.FPDFFormObj_CountObjects{PageObject: group})
	for i := 0; err == nil && errCount == nil && i < count.Count && s.objects <= maxObjects; i++ {
		if found, err := s.lib.FPDFFormObj_GetObject(&requests.FPDFFormObj_GetObject{PageObject: group, Index: uint64(i)}); err == nil {
			s.visit(found.PageObject, toGrid.after(matrix(placed.Matrix)))
		}
	}
}

// bounds returns the cells that an object touches.
func (s *survey) bounds(object references.FPDF_PAGEOBJECT, toGrid matrix) (cells image.Rectangle) {
	b, err := s.lib.FPDFPageObj_GetBounds(&requests.FPDFPageObj_GetBounds{PageObject: object})
	if err != nil {
		return cells
	}
	for _, corner := range [][2]float32{{b.Left, b.Top}, {b.Right, b.Top}, {b.Left, b.Bottom}, {b.Right, b.Bottom}} {
		at := toGrid.after(matrix{E: corner[0], F: corner[1]})
		x, y := int(math.Floor(float64(at.E))), int(math.Floor(float64(at.F)))
		cells = cells.Union(image.Rect(x, y, x+1, y+1))
	}
	return cells.Intersect(image.Rect(0, 0, gridSide, gridSide))
}

type matrix structs.FPDF_FS_MATRIX

// after returns the transform that applies n and then m.
func (m matrix) after(n matrix) matrix {
	return matrix{
		A: n.A*m.A + n.B*m.C, B: n.A*m.B + n.B*m.D,
		C: n.C*m.A + n.D*m.C, D: n.C*m.B + n.D*m.D,
		E: n.E*m.A + n.F*m.C + m.E, F: n.E*m.B + n.F*m.D + m.F,
	}
}

// A grid measures how much of a page is covered, counting overlaps once.
type grid struct {
	covered [gridSide][gridSide]bool
	area    int
}

func (g *grid) cover(cells image.Rectangle) {
	for y := cells.Min.Y; y < cells.Max.Y; y++ {
		for x := cells.Min.X; x < cells.Max.X; x++ {
			if !g.covered[y][x] {
				g.covered[y][x] = true
				g.area++
			}
		}
	}
}
