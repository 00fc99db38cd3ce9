package markdown

import (
	"io"
	"strings"
)

// NewWriter returns a writer that renders Markdown to w, each block as soon as
// it is finished. Close writes the rest and leaves w open.
func NewWriter(w io.Writer, r *Renderer) io.WriteCloser {
	return &writer{out: w, renderer: r}
}

type writer struct {
	out      io.Writer
	renderer *Renderer
	text     strings.Builder
	split    splitter
	waiting  []block
}

func (w *writer) Write(p []byte) (int, error) {
	w.text.Write(p)
	w.waiting = append(w.waiting, w.split.read(w.text.String())...)
	// A table waits for its last row, which may still widen a column.
	return len(p), w.flush(w.split.open.table)
}

func (w *writer) Close() error {
	w.waiting = append(w.waiting, w.split.preview(w.text.String())...)
	w.text.Reset()
	w.split = splitter{}
	return w.flush(nil)
}

// flush writes the waiting blocks that come before the unfinished table.
func (w *writer) flush(unfinished *table) error {
	for len(w.waiting) > 0 && (unfinished == nil || w.waiting[0].table != unfinished) {
		lines := w.renderer.render(w.waiting[0])
		w.waiting = w.waiting[1:]
		if _, err := io.WriteString(w.out, strings.Join(lines, "\n")+"\n"); err != nil {
			return err
		}
	}
	return nil
}
