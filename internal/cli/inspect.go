package cli

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"image"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"gander/attach"
	"gander/internal/export"
	"gander/providers"
	"gander/providers/registry"
	"gander/session"
	"gander/store"
	"gander/ui/draw"
)

type inspectFlags struct {
	formFlags
	model string
	json  bool
}

func (a *app) inspectCommand() *cobra.Command {
	var f inspectFlags
	cmd := &cobra.Command{
		Use:   "inspect FILE",
		Short: "Show what a model would be sent of a file, and its cost",
		Long: `Shows what a file is, what a model would be sent of it, what is removed on the
way, and the estimated tokens. The file is neither sent nor stored. FILE may be
a URL, or - for piped input.

Without -m, if the usual model cannot be reached, a typical vision model is
assumed.`,
		Example: `  gander inspect IMG_0001.HEIC
  gander inspect -m openai/gpt-4o --pages 1-3 --json report.pdf`,
		Args: takes(1, 1),
		RunE: a.run(func(ctx context.Context, args []string) error { return a.inspect(ctx, &f, localPath(args[0])) }),
	}
	a.addModelFlag(cmd, &f.model)
	addFormFlags(cmd, &f.formFlags)
	cmd.Flags().BoolVar(&f.json, "json", false, "print a JSON object, with all extracted text")
	return cmd
}

// A piece is a file, or one part of what is sent of it.
type piece struct {
	Kind   string `json:"kind"`
	Type   string `json:"type"`
	Size   int64  `json:"size"`
	Width  int    `json:"width,omitempty"`
	Height int    `json:"height,omitempty"`
	Text   string `json:"text,omitempty"`
	URL    string `json:"url,omitempty"`
}

func (p piece) String() string {
	text := p.Kind + ", " + p.Type + ", " + cmp.Or(p.URL, draw.Bytes(p.Size))
	if p.Width > 0 {
		text += fmt.Sprintf(", %d×%d", p.Width, p.Height)
	}
	return text
}

// An inspection is what was found in a file and what would become of it.
type inspection struct {
	Name string `json:"name"`
	piece
	Pages   int     `json:"pages,omitempty"`
	Seconds float64 `json:"seconds,omitempty"`
	GPS     bool    `json:"gps"`

	Model string `json:"model"`
	// Assumed reports that Model stands in for one that could not be reached.
	Assumed bool     `json:"assumed,omitempty"`
	Local   bool     `json:"local"`
	Parts   []piece  `json:"parts"`
	Removed []string `json:"removed"`
	Notes   []string `json:"notes"`
	Tokens  int      `json:"tokens"`
	Cost    float64  `json:"cost_usd"`
	// Problem says why nothing would be sent.
	Problem string `json:"problem,omitempty"`
}

func (a *app) inspect(ctx context.Context, f *inspectFlags, source string) (err error) {
	var input []byte
	if source == piped {
		if input, err = a.readPiped(ctx, "waiting for piped input"); err != nil {
			return err
		}
	}
	files, err := a.attachments(ctx, []string{source}, input, func(session.Attachment) {})
	if err != nil {
		return err
	}
	if err := f.apply(files); err != nil {
		return err
	}
	r := newInspection(files[0].File)
	if err = a.plan(ctx, r, f.model, files); ctx.Err() != nil {
		return ctx.Err()
	} else if err != nil {
		r.Problem = err.Error()
	}
	if f.json {
		return cmp.Or(export.JSON(a.out, r), err)
	}
	a.table(r.rows())
	return err
}

func newInspection(file *attach.File) *inspection {
	info := file.Info()
	r := &inspection{
		Name: file.Name(), piece: piece{Kind: string(info.Kind), Type: info.MediaType, Size: info.Size},
		Pages: info.Pages(), Seconds: info.Duration.Seconds(), GPS: info.GPS,
		Parts: []piece{}, Removed: []string{}, Notes: []string{},
	}
	if info.Kind == attach.KindImage {
		r.Width, r.Height = info.Width, info.Height
	}
	return r
}

// typicalModel stands in when there is no model to ask. It is never sent anything.
type typicalModel struct{}

func (typicalModel) Default(context.Context) (string, error) { return "typical/vision", nil }

func (typicalModel) SelfHosted(string) bool { return false }

func (typicalModel) Resolve(context.Context, string) (providers.Provider, providers.Model, error) {
	return nil, providers.Model{
		Provider: "typical", Name: "vision", Context: 128_000, Input: []providers.Modality{providers.Image, providers.Audio},
	}, nil
}

// keyless finds models that are never sent anything, and so need no key.
type keyless struct{ *registry.Registry }

func (k keyless) Resolve(ctx context.Context, id string) (providers.Provider, providers.Model, error) {
	model, err := k.Describe(ctx, id)
	return nil, model, err
}

// plan fills in what sending would do, by preparing it in a history in memory.
func (a *app) plan(ctx context.Context, r *inspection, model string, files []session.Attachment) (err error) {
	o := a.config.Engine()
	if o.Store, err = a.openMemory(); err != nil {
		return err
	}
	o.Models, r.Model = keyless{a.registry}, model
	c := session.New(o).Start(store.Settings{Model: cmp.Or(model, a.config.Model)})
	chosen, err := c.Model(ctx)
	if err != nil && model == "" && ctx.Err() == nil {
		a.notice("assuming a typical vision model, as %v", err)
		o.Models, r.Assumed = typicalModel{}, true
		c = session.New(o).Start(store.Settings{})
		chosen, err = c.Model(ctx)
	}
	if err != nil {
		return err
	}
	r.Model, r.Local = chosen.ID(), chosen.Local
	plan, err := c.Prepare(ctx, session.Input{Attachments: files}, func(_ string, done, total int) {
		if drawable(os.Stdout) {
			a.status(fmt.Sprintf("Reading page %d of %d…", done+1, total))
		}
	})
	a.status("")
	if err != nil {
		return err
	}
	d := plan.Decisions[0]
	r.Tokens, r.Cost = d.Tokens, chosen.Price.Cost(providers.Usage{Input: d.Tokens})
	r.Notes = append(r.Notes, d.Notes...)
	for _, part := range d.Payload {
		r.Parts = append(r.Parts, newPiece(part))
	}
	r.explain(d.Form)
	return r.guard(ctx, o.Guards)
}

func newPiece(part providers.Part) piece {
	media, ok := part.(providers.Media)
	if !ok {
		text, _ := part.(providers.Text)
		return piece{Kind: "text", Type: "text/plain", Size: int64(len(text)), Text: string(text)}
	}
	p := piece{Kind: string(media.Modality), Type: media.MediaType, Size: int64(len(media.Data)), URL: media.URL}
	if header, _, err := image.DecodeConfig(bytes.NewReader(media.Data)); err == nil {
		p.Width, p.Height = header.Width, header.Height
	}
	return p
}

// explain says what the form leaves out of the file, or that it leaves out nothing.
func (r *inspection) explain(form session.Form) {
	if left := r.Pages - len(form.Pages); left > 0 && len(form.Pages) > 0 {
		r.Removed = append(r.Removed, draw.Count(left, "page")+", leaving "+attach.FormatPages(form.Pages))
	}
	switch form.Method {
	case session.AsImage:
		if r.GPS {
			r.Removed = append(r.Removed, "the GPS position")
		}
		r.Removed = append(r.Removed, "all metadata, such as camera, date and comments")
	case session.AsPages:
		if len(form.ImagePages) < len(form.Pages) {
			r.Removed = append(r.Removed, "the pictures and layout of "+draw.Count(len(form.Pages)-len(form.ImagePages), "page"))
		}
		r.Removed = append(r.Removed, "the document's properties, such as author and dates")
	case session.AsURL:
		r.Notes = append(r.Notes, "the provider fetches the original, with any metadata in it")
	case session.AsNative:
		r.Notes = append(r.Notes, "the file goes whole, with properties such as its author; a PDF's photos and an MP4 or QuickTime video lose their tags")
	case session.AsText, session.AsCrop:
	}
}

// guard applies the guards, as sending would.
func (r *inspection) guard(ctx context.Context, guards []session.Guard) error {
	message := session.Outgoing{Model: r.Model, Remote: !r.Local}
	for _, p := range r.Parts {
		message.Text, message.Media = message.Text+p.Text+"\n", message.Media || p.Text == ""
	}
	for _, guard := range guards {
		verdict := guard(ctx, message)
		if verdict.Action == session.Block && !r.Assumed {
			r.Parts = []piece{}
			return fmt.Errorf("a guard would block it: %s. Choose a local model, or change the guard's setting", verdict.Reason)
		}
		if verdict.Reason != "" && (verdict.Rewrite != nil || !r.Assumed) {
			r.Notes = append(r.Notes, "guard: "+verdict.Reason)
		}
		for i := range r.Parts {
			if p := &r.Parts[i]; verdict.Rewrite != nil && p.Text != "" {
				p.Text = verdict.Rewrite(p.Text)
				p.Size = int64(len(p.Text))
			}
		}
	}
	return nil
}

func (r *inspection) rows() [][]string {
	var rows [][]string
	add := func(label string, values ...string) {
		for _, value := range values {
			rows, label = append(rows, []string{label, value}), ""
		}
	}
	what := r.piece.String()
	if r.Pages > 0 {
		what += ", " + draw.Count(r.Pages, "page")
	}
	if r.Seconds > 0 {
		what += fmt.Sprintf(", %.1f s", r.Seconds)
	}
	if r.GPS {
		what += ", with a GPS position"
	}
	add("File", r.Name)
	add("Found", what)
	if r.Problem != "" {
		return rows
	}
	model, cost := r.Model+", remote", "about "+draw.Count(r.Tokens, "token")
	if r.Assumed {
		model = "a typical vision model (assumed)"
	} else if r.Local {
		model = r.Model + ", local"
	}
	if r.Cost > 0 {
		cost += fmt.Sprintf(", $%.4f", r.Cost)
	}
	add("Model", model)
	var sent []string
	for _, p := range r.Parts {
		sent = append(append(sent, p.String()), excerpt(p.Text)...)
	}
	add("Sent", sent...)
	add("Removed", r.Removed...)
	add("Note", r.Notes...)
	add("Cost", cost)
	return rows
}

// excerpt is the first few lines of a text.
func excerpt(text string) (lines []string) {
	const most, width = 6, 64
	for line := range strings.Lines(text) {
		if len(lines) == most {
			return append(lines, "  │ … (--json has all of it)")
		}
		line = strings.TrimRight(line, "\n")
		if start := fmt.Sprintf("%.*s", width, line); start != line {
			line = start + "…"
		}
		lines = append(lines, "  │ "+line)
	}
	return lines
}
