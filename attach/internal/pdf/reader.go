package pdf

import (
	"context"
	"errors"
	"fmt"
	"image"
	"io"
	"runtime"
	"time"

	"github.com/klauspost/compress/s2"
	"github.com/klippa-app/go-pdfium"
	"github.com/klippa-app/go-pdfium/enums"
	pdferrors "github.com/klippa-app/go-pdfium/errors"
	"github.com/klippa-app/go-pdfium/references"
	"github.com/klippa-app/go-pdfium/requests"
	"github.com/klippa-app/go-pdfium/structs"
	"github.com/klippa-app/go-pdfium/webassembly"
	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/api"
	"github.com/tetratelabs/wazero/experimental"
)

const memoryPages = 1536 << 20 >> 16 // 1.5 GiB

// reader is the child's side: PDFium with one document open.
type reader struct {
	pool   pdfium.Pool
	lib    pdfium.Pdfium
	doc    references.FPDF_DOCUMENT
	form   references.FPDF_FORMHANDLE // empty if the document has no form
	page   requests.Page              // the page that is loaded
	number int                        // and its number
	bitmap references.FPDF_BITMAP     // the last one drawn
	packed []byte                     // and its reply
}

func (r *reader) serve(q request, data []byte) (out reply, body []byte, err error) {
	switch q.Op {
	case opOpen:
		out.Summary, err = r.open(q, data)
		out.Refused = errors.Is(err, pdferrors.ErrPassword)
		return out, nil, explain("the PDF cannot be opened", err)
	case opText:
		for _, page := range q.Pages {
			text, _ := r.text(page) // its image is tried instead, and names the fault
			out.Text = append(out.Text, PageText{text, r.isScan(len(text))})
		}
		return out, nil, nil
	case opSelect:
		body, err = r.selectPages(q.Pages)
		return out, body, explain("the pages cannot be copied", err)
	case opSize:
		out.Size, err = r.size(q.Pages[0])
	case opRender:
		body, err = r.render(q.Pages[0], q.Scaled, q.Part)
	}
	return out, body, explain(fmt.Sprintf("page %d cannot be drawn", q.Pages[0]), err)
}

func explain(what string, err error) error {
	if err == nil {
		return nil
	}
	cause := "it is damaged or too complex"
	if errors.Is(err, pdferrors.ErrSecurity) {
		cause = "it is protected by a certificate or DRM"
	}
	return fmt.Errorf("%s: %s. Print or export it to a new PDF, and attach that", what, cause)
}

// compile prepares PDFium, which takes seconds unless cacheDir holds the result.
func compile(cacheDir string) (pdfium.Pool, error) {
	config := wazero.NewRuntimeConfig().
		WithCoreFeatures(api.CoreFeaturesV2 | experimental.CoreFeaturesExceptionHandling).
		WithMemoryLimitPages(memoryPages)
	if cacheDir != "" {
		cache, err := wazero.NewCompilationCacheWithDir(cacheDir)
		if err != nil {
			return nil, err
		}
		config = config.WithCompilationCache(cache)
	}
	return webassembly.Init(webassembly.Config{
		Context:       experimental.WithCompilationWorkers(context.Background(), runtime.GOMAXPROCS(0)),
		MaxTotal:      1,
		RuntimeConfig: config,
		FSConfig:      wazero.NewFSConfig(), // the default mounts the whole disk
		Stdout:        io.Discard,
		Stderr:        io.Discard,
	})
}

// reset gives each document a PDFium of its own, so that nothing carries over.
func (r *reader) reset(cacheDir string) (err error) {
	if r.lib != nil {
		_ = r.lib.Kill() // its memory is dropped either way
	}
	*r = reader{pool: r.pool}
	if r.pool == nil {
		if r.pool, err = compile(cacheDir); err != nil {
			r.pool, err = compile("")
		}
		if err != nil {
			return err
		}
	}
	r.lib, err = r.pool.GetInstance(time.Minute)
	return err
}

func (r *reader) open(q request, data []byte) (Summary, error) {
	var s Summary
	if err := r.reset(q.CacheDir); err != nil {
		return s, err
	}
	doc, err := r.lib.OpenDocument(&requests.OpenDocument{File: &data})
	if s.Locked = errors.Is(err, pdferrors.ErrPassword); s.Locked && q.Password != "" {
		doc, err = r.lib.OpenDocument(&requests.OpenDocument{File: &data, Password: &q.Password})
	}
	if err != nil {
		return s, err
	}
	r.doc = doc.Document
	security, err := r.lib.FPDF_GetSecurityHandlerRevision(&requests.FPDF_GetSecurityHandlerRevision{Document: r.doc})
	if err != nil {
		return s, err
	}
	s.Encrypted = security.SecurityHandlerRevision >= 0
	if err := r.openForm(); err != nil {
		return s, err
	}
	count, err := r.lib.FPDF_GetPageCount(&requests.FPDF_GetPageCount{Document: r.doc})
	if err != nil {
		return s, err
	}
	if s.Pages = count.PageCount; s.Pages <= 0 {
		return s, pdferrors.ErrPage
	}
	return s, nil
}

// openForm lets fields be drawn and read. Nobody fills them in, so the
// callbacks that PDFium insists on do nothing.
func (r *reader) openForm() error {
	kind, err := r.lib.FPDF_GetFormType(&requests.FPDF_GetFormType{Document: r.doc})
	if err != nil || kind.FormType == enums.FPDF_FORMTYPE_NONE {
		return err
	}
	form, err := r.lib.FPDFDOC_InitFormFillEnvironment(&requests.FPDFDOC_InitFormFillEnvironment{
		Document: r.doc,
		FormFillInfo: structs.FPDF_FORMFILLINFO{
			FFI_Invalidate:         func(references.FPDF_PAGE, float64, float64, float64, float64) {},
			FFI_SetCursor:          func(enums.FXCT) {},
			FFI_SetTimer:           func(int, func(int)) int { return 0 },
			FFI_KillTimer:          func(int) {},
			FFI_GetLocalTime:       func() structs.FPDF_SYSTEMTIME { return structs.FPDF_SYSTEMTIME{} },
			FFI_GetPage:            func(references.FPDF_DOCUMENT, int) *references.FPDF_PAGE { return nil },
			FFI_GetRotation:        func(references.FPDF_PAGE) enums.FPDF_PAGE_ROTATION { return enums.FPDF_PAGE_ROTATION_NONE },
			FFI_ExecuteNamedAction: func(string) {},
		},
	})
	if err == nil {
		r.form = form.FormHandle
	}
	return err
}

// turnTo loads a page in place of the last one. PDFium keeps a font and its
// drawn glyphs only while a page that uses it is open, so the last goes second.
func (r *reader) turnTo(number int) error {
	if number == r.number {
		return nil
	}
	last, hadPage := r.page, r.number != 0
	page, err := r.lib.FPDF_LoadPage(&requests.FPDF_LoadPage{Document: r.doc, Index: number - 1})
	r.number = 0
	if err == nil {
		r.page, r.number = requests.Page{ByReference: &page.Page}, number
	}
	if hadPage {
		err = errors.Join(err, r.closePage(last))
	}
	if err == nil && r.form != "" {
		_, err = r.lib.FORM_OnAfterLoadPage(&requests.FORM_OnAfterLoadPage{Page: r.page, FormHandle: r.form})
	}
	return err
}

func (r *reader) closePage(page requests.Page) error {
	if r.form != "" {
		if _, err := r.lib.FORM_OnBeforeClosePage(&requests.FORM_OnBeforeClosePage{Page: page, FormHandle: r.form}); err != nil {
			return err
		}
	}
	_, err := r.lib.FPDF_ClosePage(&requests.FPDF_ClosePage{Page: *page.ByReference})
	return err
}

func (r *reader) size(page int) (Size, error) {
	size, err := r.lib.FPDF_GetPageSizeByIndex(&requests.FPDF_GetPageSizeByIndex{Document: r.doc, Index: page - 1})
	if err != nil {
		return Size{}, err
	}
	return Size{max(1, size.Width), max(1, size.Height)}, nil
}

// render returns opaque RGBA, valid until the next request. It is packed with
// S2: a page is mostly white, and that costs less than piping all its pixels.
func (r *reader) render(page int, scaled image.Point, part image.Rectangle) ([]byte, error) {
	if err := r.turnTo(page); err != nil {
		return nil, err
	}
	if err := r.blankBitmap(part.Size()); err != nil {
		return nil, err
	}
	const flags = enums.FPDF_RENDER_FLAG_ANNOT | enums.FPDF_RENDER_FLAG_REVERSE_BYTE_ORDER
	x, y := -part.Min.X, -part.Min.Y
	_, err := r.lib.FPDF_RenderPageBitmap(&requests.FPDF_RenderPageBitmap{
		Bitmap: r.bitmap, Page: r.page, StartX: x, StartY: y, SizeX: scaled.X, SizeY: scaled.Y, Flags: flags,
	})
	if err == nil && r.form != "" {
		_, err = r.lib.FPDF_FFLDraw(&requests.FPDF_FFLDraw{
			FormHandle: r.form, Bitmap: r.bitmap, Page: r.page, StartX: x, StartY: y, SizeX: scaled.X, SizeY: scaled.Y, Flags: flags,
		})
	}
	if err != nil {
		return nil, err
	}
	pixels, err := r.lib.FPDFBitmap_GetBuffer(&requests.FPDFBitmap_GetBuffer{Bitmap: r.bitmap})
	if err != nil {
		return nil, err
	}
	if len(pixels.Buffer) != 4*part.Dx()*part.Dy() {
		return nil, pdferrors.ErrPage
	}
	r.packed = s2.Encode(r.packed[:cap(r.packed)], pixels.Buffer)
	return r.packed, nil
}

func (r *reader) blankBitmap(size image.Point) error {
	if old := r.bitmap; old != "" {
		r.bitmap = ""
		if _, err := r.lib.FPDFBitmap_Destroy(&requests.FPDFBitmap_Destroy{Bitmap: old}); err != nil {
			return err
		}
	}
	// Without Alpha, the fourth byte of a pixel is undefined.
	created, err := r.lib.FPDFBitmap_Create(&requests.FPDFBitmap_Create{Width: size.X, Height: size.Y, Alpha: 1})
	if err != nil {
		return err
	}
	r.bitmap = created.Bitmap
	_, err = r.lib.FPDFBitmap_FillRect(&requests.FPDFBitmap_FillRect{Bitmap: r.bitmap, Width: size.X, Height: size.Y, Color: 0xffffffff})
	return err
}

func (r *reader) selectPages(pages []int) ([]byte, error) {
	created, err := r.lib.FPDF_CreateNewDocument(&requests.FPDF_CreateNewDocument{})
	if err != nil {
		return nil, err
	}
	defer func() {
		_, _ = r.lib.FPDF_CloseDocument(&requests.FPDF_CloseDocument{Document: created.Document}) // only frees memory
	}()
	indices := make([]int, len(pages))
	for i, page := range pages {
		indices[i] = page - 1
	}
	_, err = r.lib.FPDF_ImportPagesByIndex(&requests.FPDF_ImportPagesByIndex{Source: r.doc, Destination: created.Document, PageIndices: indices})
	if err != nil {
		return nil, err
	}
	saved, err := r.lib.FPDF_SaveAsCopy(&requests.FPDF_SaveAsCopy{Document: created.Document})
	if err != nil {
		return nil, err
	}
	return *saved.FileBytes, nil
}
