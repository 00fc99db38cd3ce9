package ui

import (
	"context"
	"errors"
	"fmt"
	"image"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"gander/attach"
	"gander/attach/drop"
	web "gander/attach/fetch"
	"gander/internal/desktop"
	"gander/session"
	"gander/store"
	"gander/ui/dialog"
	"gander/ui/draw"
	"gander/ui/graphics"
)

func (m *model) attachCommand(arg string) error {
	switch {
	case arg == "":
		m.pickFile()
	case web.IsURL(arg):
		m.attachSource(arg, arg)
	default:
		paths := drop.System().Argument(arg)
		if len(paths) == 0 {
			if _, err := attach.Read(expandHome(arg)); err != nil { // for its account of what is wrong
				return err
			}
			paths = []drop.Path{{File: expandHome(arg), Typed: arg}}
		}
		m.attachPaths(paths)
	}
	return nil
}

func (m *model) camera() {
	m.attachFrom("camera", func(ctx context.Context) ([]byte, error) { return desktop.Camera(ctx, m.opts.Camera) })
}

func (m *model) screenshot() {
	m.attachFrom("screenshot", func(ctx context.Context) ([]byte, error) { return desktop.Screenshot(ctx, m.opts.Screenshot) })
}

// showAgain adds to the draft an attachment by its number, or those of the
// selected message, or else the latest that the model no longer sees.
func (m *model) showAgain(arg string) error {
	c := m.chat
	h := c.conv.History()
	var numbers []int
	if arg != "" {
		number, err := strconv.Atoi(strings.TrimPrefix(arg, "#"))
		if err != nil || number < 1 || number > h.Session.Numbered {
			return fmt.Errorf("there is no attachment %s. Its number is under its picture, as in #1", arg)
		}
		numbers = []int{number}
	} else if numbers = c.outOfView(); len(numbers) == 0 {
		m.tell("There is nothing to show again")
	}
	for _, number := range numbers {
		if a := h.Attachment(number); !a.Stored() && c.conv.Held(number) == nil {
			return fmt.Errorf("attachment #%d is not stored. Drop the file here again", number)
		}
		if !c.drafted(number) {
			c.composer.Add(c.newItem(h.Again(number)))
		}
	}
	m.focus = inComposer
	m.attachmentsChanged(c)
	return nil
}

func (c *chat) outOfView() []int {
	h := c.conv.History()
	messages := h.Branch
	if selected, ok := c.view.Selected(); ok {
		question, _ := h.Message(selected.Turn)
		messages = []store.Message{question, selected}
	}
	seen := map[int]*session.Decision{}
	if c.plan != nil {
		seen = c.plan.Latest()
	}
	var numbers []int
	for i := len(messages) - 1; i >= 0 && len(numbers) == 0; i-- {
		for ref := range session.References(messages[i].Parts) {
			n := ref.Attachment
			inView := seen[n] != nil && seen[n].Reason == session.Kept
			if !session.IsLook(ref) && !inView && !c.drafted(n) && (h.Attachment(n).Stored() || c.conv.Held(n) != nil) {
				numbers = append(numbers, n)
			}
		}
	}
	return numbers
}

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
	if slices.Contains(strings.Fields(".jpg .jpeg .png .gif .webp .heic .heif .avif .tif .tiff .bmp .pdf"), strings.ToLower(filepath.Ext(path))) {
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
