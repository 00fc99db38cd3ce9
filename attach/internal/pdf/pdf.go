// Package pdf reads PDFs with PDFium, which runs as WebAssembly in a child
// process and can reach no file.
//
// All documents take turns with one child, so that twenty PDFs cost the memory
// of one. It starts when it is needed and ends when it has been idle a while.
package pdf

import (
	"bytes"
	"context"
	"errors"
	"image"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"time"

	"github.com/klauspost/compress/s2"

	"gander/attach/internal/child"
)

const idleTime = 30 * time.Second

// ErrPassword reports a missing or wrong password.
var ErrPassword = errors.New("the PDF is locked")

// Size is the size of a page as it is shown, in points.
type Size struct{ Width, Height float64 }

// Summary is what opening a document finds.
type Summary struct {
	Pages     int
	Encrypted bool
	Locked    bool // it needs a password
}

// PageText is the text and form values of a page.
type PageText struct {
	Text string
	Scan bool // the page has no text, or little beside its pictures
}

type operation string

const (
	opOpen   operation = "open"
	opText   operation = "text"
	opSize   operation = "size"
	opRender operation = "render"
	opSelect operation = "select"
)

type request struct {
	Op       operation
	Password string
	CacheDir string
	Pages    []int           // from 1
	Scaled   image.Point     // the whole page in pixels
	Part     image.Rectangle // the pixels of it to draw
}

type reply struct {
	Summary Summary
	Refused bool // the password did not open it
	Size    Size
	Text    []PageText
}

const service child.Service[request, reply] = "pdf"

func init() { service.Serve(new(reader).serve) }

// Document is a PDF in memory. It is safe for concurrent use. Pages count from 1.
type Document struct {
	Data     []byte
	Password string
}

// engine is the child and the document that it has open.
type engine struct {
	turn    chan struct{} // holding its one slot guards the rest
	process *child.Process[request, reply]
	open    atomic.Pointer[Document]
	summary Summary
	idle    *time.Timer
}

var shared = sync.OnceValue(func() *engine {
	e := &engine{turn: make(chan struct{}, 1)}
	e.idle = time.AfterFunc(idleTime, e.stopIfFree)
	return e
})

// stopIfFree leaves a busy child alone: its call sets the idle timer again.
func (e *engine) stopIfFree() {
	select {
	case e.turn <- struct{}{}:
		if e.process != nil {
			e.process.Close()
		}
		e.process = nil
		e.open.Store(nil)
		<-e.turn
	default:
	}
}

// Close ends the child if d was the last to use it. d still works afterwards.
func (d *Document) Close() {
	if e := shared(); e.open.Load() == d {
		e.stopIfFree()
	}
}

func (d *Document) call(ctx context.Context, q request) (reply, []byte, error) {
	e := shared()
	select {
	case e.turn <- struct{}{}:
	case <-ctx.Done():
		return reply{}, nil, ctx.Err()
	}
	defer func() {
		e.idle.Reset(idleTime)
		<-e.turn
	}()
	if err := e.load(ctx, d); err != nil || q.Op == opOpen {
		return reply{Summary: e.summary}, nil, err
	}
	return e.process.Call(ctx, q, nil)
}

func (e *engine) load(ctx context.Context, d *Document) (err error) {
	if e.process == nil || !e.process.Running() {
		if e.process, err = service.Start(); err != nil {
			return err
		}
	} else if e.open.Load() == d && e.summary.Pages > 0 {
		return nil
	}
	e.open.Store(d)
	q := request{Op: opOpen, Password: d.Password}
	if dir, err := os.UserCacheDir(); err == nil {
		q.CacheDir = filepath.Join(dir, "gander")
	}
	r, _, err := e.process.Call(ctx, q, d.Data)
	e.summary = r.Summary
	if r.Refused {
		return ErrPassword
	}
	return err
}

// Open checks the document and its password.
func (d *Document) Open(ctx context.Context) (Summary, error) {
	// PDFium would open what is there, and lose the rest in silence.
	end := bytes.LastIndex(d.Data, []byte("%%EOF"))
	if end < 0 || bytes.Contains(d.Data[end:], []byte(" 0 obj")) {
		return Summary{}, errors.New("the PDF is cut off. Download or copy it again")
	}
	r, _, err := d.call(ctx, request{Op: opOpen})
	return r.Summary, err
}

// Text gives the text and form values of each page. A page that cannot be read has none.
func (d *Document) Text(ctx context.Context, pages ...int) ([]PageText, error) {
	r, _, err := d.call(ctx, request{Op: opText, Pages: pages})
	return r.Text, err
}

// Size measures a page.
func (d *Document) Size(ctx context.Context, page int) (Size, error) {
	r, _, err := d.call(ctx, request{Op: opSize, Pages: []int{page}})
	return r.Size, err
}

// Render draws a part of a page that is scaled to the given size.
func (d *Document) Render(ctx context.Context, page int, scaled image.Point, part image.Rectangle) (*image.RGBA, error) {
	_, packed, err := d.call(ctx, request{Op: opRender, Pages: []int{page}, Scaled: scaled, Part: part})
	if err != nil {
		return nil, err
	}
	pix, err := s2.Decode(nil, packed)
	if err != nil {
		return nil, err
	}
	return &image.RGBA{Pix: pix, Stride: 4 * part.Dx(), Rect: image.Rectangle{Max: part.Size()}}, nil
}

// Select makes a new, unencrypted PDF of some pages.
func (d *Document) Select(ctx context.Context, pages []int) ([]byte, error) {
	_, data, err := d.call(ctx, request{Op: opSelect, Pages: pages})
	return data, err
}
