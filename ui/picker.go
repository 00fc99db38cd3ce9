package ui

import (
	"context"
	"errors"
	"image"
	"os"
	"path/filepath"
	"strings"

	"gander/attach"
	"gander/attach/drop"
	web "gander/attach/fetch"
	"gander/ui/dialog"
	"gander/ui/draw"
	"gander/ui/graphics"
)

// A picker browses folders, with a preview of the file under the cursor.
type picker struct {
	*model
	list    *dialog.List
	folder  string
	listing latest
}

const pickerPictures = "picker/"

func (m *model) pickFile() {
	p := &picker{model: m, folder: "."}
	if here, err := os.Getwd(); err == nil {
		p.folder = here
	}
	p.list = &dialog.List{
		Wide: true, Empty: "Nothing here", Filter: &dialog.Field{Placeholder: "Filter, or type a path or URL"},
		Search: func(string) { p.read() }, Cancel: func() { m.screen.Forget(pickerPictures) },
	}
	m.dialogs.Push(p.list)
	p.read()
}

func (p *picker) read() {
	query := p.list.Query()
	if web.IsURL(query) {
		p.listing.replace(nil)
		p.list.SetRows([]dialog.Row{{Title: "Download " + query, Choose: func() { p.attachSource(query, query) }}})
		return
	}
	folder, name := filepath.Split(expandHome(query))
	if !filepath.IsAbs(folder) {
		folder = filepath.Join(p.folder, folder)
	}
	p.list.Title = "Attach from " + filepath.Base(folder)
	p.listing.replace(fetch(p.model, func(context.Context) ([]dialog.Row, error) {
		return dialog.Match(name, append([]dialog.Row{{Title: "../", Dim: true}}, folderRows(folder, name)...)), nil
	}, func(rows []dialog.Row) {
		for i := range rows {
			p.bind(&rows[i], filepath.Join(folder, rows[i].Title))
		}
		p.list.SetRows(rows)
	}))
}

func (p *picker) bind(row *dialog.Row, path string) {
	if row.Stay = strings.HasSuffix(row.Title, "/"); row.Stay {
		row.Choose = func() {
			p.folder = path
			p.list.Filter.Set("")
			p.list.Select(0)
			p.read()
		}
		return
	}
	row.Choose = func() {
		p.list.Cancel()
		p.attachSource(path, "")
	}
	// Only a guess, to spare reading every file that the cursor passes.
	if drop.IsMedia(path) {
		row.Preview = func(cols, rows int) []string { return p.screen.Lines(pathPicture(path), cols, rows) }
	}
}

func pathPicture(path string) graphics.Source {
	return graphics.Source{Key: pickerPictures + path, Load: func(ctx context.Context, maxEdge int) (image.Image, error) {
		file, err := attach.Open(ctx, path)
		if err != nil {
			return nil, err
		}
		defer file.Release()
		if !draw.Pictured(file.Info()) {
			return nil, errors.ErrUnsupported
		}
		return filePicture("", file).Load(ctx, maxEdge)
	}}
}
