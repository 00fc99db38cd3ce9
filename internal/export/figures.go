package export

import (
	"context"
	"runtime"

	"golang.org/x/sync/errgroup"

	"gander/attach"
	"gander/session"
)

const (
	// imagePixels keeps a screenshot sharp and a page of photos small.
	imagePixels = 4_000_000
	// figuresAhead is how many finished images can be in memory at once.
	figuresAhead = 16
	// maxRenderers is how many originals can be.
	maxRenderers = 4
)

// A figure is an attachment's block, with its image if it has one.
type figure struct {
	Block
	Source        string // how the page refers to the image
	Width, Height int

	leftOut bool // its file could not be read, and Text says so
}

// figures hands out the attachments of a transcript in order. It renders their
// images in parallel, a batch at a time.
type figures struct {
	job *job
	// place puts the nth image, from 1, where the page can refer to it. It is
	// called concurrently.
	place   func(n int, image attach.Rendition) (source string, err error)
	waiting []Block
	ready   []figure
	images  int
}

func (j *job) figures(entries []Entry, place func(int, attach.Rendition) (string, error)) *figures {
	f := &figures{job: j, place: place}
	for _, entry := range entries {
		for _, b := range entry.Blocks {
			if b.Kind == Attachment {
				f.waiting = append(f.waiting, b)
			}
		}
	}
	return f
}

// next must be called once for each attachment's block.
func (f *figures) next(ctx context.Context) (figure, error) {
	if len(f.ready) == 0 {
		if err := f.renderBatch(ctx); err != nil {
			return figure{}, err
		}
	}
	first := f.ready[0]
	if f.ready = f.ready[1:]; first.leftOut {
		f.job.leftOut = append(f.job.leftOut, f.job.history.Attachment(first.part.Attachment))
	}
	return first, nil
}

func (f *figures) renderBatch(ctx context.Context) error {
	batch := make([]figure, min(figuresAhead, len(f.waiting)))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(min(maxRenderers, runtime.GOMAXPROCS(0)))
	for i := range batch {
		fig := &batch[i]
		fig.Block = f.waiting[i]
		if a := f.job.history.Attachment(fig.part.Attachment); a.Stored() && (a.Info.Kind == attach.KindImage || session.IsLook(fig.part)) {
			f.images++
			n := f.images
			group.Go(func() error { return f.render(ctx, n, fig) })
		}
	}
	f.ready, f.waiting = batch, f.waiting[len(batch):]
	return group.Wait()
}

func (f *figures) render(ctx context.Context, n int, fig *figure) error {
	var image attach.Rendition
	file, err := f.job.engine.File(ctx, f.job.history.Attachment(fig.part.Attachment))
	if err == nil {
		image, err = file.Crop(ctx, fig.part.Page, fig.part.Region, attach.Spec{MaxPixels: imagePixels})
		file.Release()
	}
	if err != nil {
		fig.Text, fig.leftOut = fig.Text+" · not exported: its file could not be read", true
		return ctx.Err()
	}
	fig.Width, fig.Height = image.Width, image.Height
	fig.Source, err = f.place(n, image)
	return err
}
