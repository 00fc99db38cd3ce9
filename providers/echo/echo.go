// Package echo is a provider with no model behind it. It answers with a list of
// what it was sent, so gander can be tried, and a prompt checked, offline.
package echo

import (
	"bytes"
	"context"
	"fmt"
	"image"
	_ "image/jpeg" // for the dimensions of renditions
	_ "image/png"
	"strings"

	"github.com/dustin/go-humanize"

	"gander/providers"
	"gander/providers/internal/catalog"
	"gander/providers/internal/wire"
)

// Provider is the echo provider.
type Provider struct{ Name string }

// Model implements [providers.Provider]. Every name is the same model.
func (p Provider) Model(_ context.Context, name string) (providers.Model, error) {
	return providers.Model{
		Provider: p.Name, Name: name, Local: true, Context: 128000, Limits: catalog.SelfHosted(),
		Input: []providers.Modality{providers.Image, providers.PDF, providers.Audio, providers.File},
	}, nil
}

// Models implements [providers.Provider].
func (p Provider) Models(ctx context.Context) ([]providers.Model, error) {
	m, err := p.Model(ctx, "echo")
	return []providers.Model{m}, err
}

// Stream implements [providers.Provider].
func (Provider) Stream(ctx context.Context, req providers.Request, emit func(providers.Event)) (providers.Result, error) {
	for line := range strings.Lines(report(wire.Tidy(req.Messages, providers.RoleTool))) {
		if err := ctx.Err(); err != nil {
			return providers.Result{}, err
		}
		emit(providers.Text(line))
	}
	return providers.Result{Stop: providers.StopDone}, nil
}

func report(messages []providers.Message) string {
	var b strings.Builder
	b.WriteString("This is echo, not a model. It only reports what a model would have been sent.\n")
	if len(messages) == 0 {
		return b.String()
	}
	earlier, last := messages[:len(messages)-1], messages[len(messages)-1]
	b.WriteString("\nYour message:\n\n")
	for _, part := range last.Parts {
		fmt.Fprintf(&b, "- %s\n", describe(part))
	}
	if len(earlier) == 0 {
		return b.String()
	}
	var media []providers.Media
	for _, m := range earlier {
		media = append(media, wire.Only[providers.Media](m.Parts)...)
	}
	fmt.Fprintf(&b, "\nEarlier messages: %d. Attachments still in them: %d.\n", len(earlier), len(media))
	if len(media) > 0 {
		b.WriteString("\n")
	}
	for _, m := range media {
		fmt.Fprintf(&b, "- %s\n", describe(m))
	}
	return b.String()
}

func describe(part providers.Part) string {
	switch p := part.(type) {
	case providers.Text:
		return fmt.Sprintf("text, %s: %s", humanize.Bytes(uint64(len(p))), excerpt(string(p)))
	case providers.Media:
		text := fmt.Sprintf("%s, %s, %s", p.Modality, p.MediaType, humanize.Bytes(uint64(len(p.Data))))
		if c, _, err := image.DecodeConfig(bytes.NewReader(p.Data)); err == nil {
			text += fmt.Sprintf(", %d×%d", c.Width, c.Height)
		}
		return text
	case providers.ToolResult:
		return "result of " + p.Name
	case providers.ToolCall:
		return "call of " + p.Name
	}
	return "thinking"
}

func excerpt(text string) string {
	start := fmt.Sprintf("%.200s", text)
	if start != text {
		start += "…"
	}
	return strings.Join(strings.Fields(start), " ")
}
