package anthropic

import (
	"strings"

	sdk "github.com/anthropics/anthropic-sdk-go/v2"
	"github.com/anthropics/anthropic-sdk-go/v2/packages/param"

	"gander/providers"
	"gander/providers/internal/claude"
	"gander/providers/internal/wire"
)

func encode(req providers.Request, p claude.Prompt) ([]byte, error) {
	r := sdk.MessageNewParams{Model: req.Model.Name, MaxTokens: int64(p.MaxTokens), CacheControl: sdk.NewCacheControlEphemeralParam()}
	extra := map[string]any{"stream": true}
	if p.Temperature != nil {
		extra["temperature"] = *p.Temperature // which only older models take
	}
	r.SetExtraFields(extra)
	if p.Adaptive {
		r.Thinking.OfAdaptive = &sdk.ThinkingConfigAdaptiveParam{Display: sdk.ThinkingConfigAdaptiveDisplaySummarized}
		r.OutputConfig.Effort = sdk.OutputConfigEffort(p.Effort)
	} else if p.Budget > 0 {
		r.Thinking = sdk.ThinkingConfigParamOfEnabled(int64(p.Budget))
	}
	if req.Schema != nil {
		r.OutputConfig.Format.Schema = wire.Fields(claude.Closed(req.Schema))
	}
	if strings.TrimSpace(req.System) != "" {
		r.System = []sdk.TextBlockParam{{Text: req.System}}
	}
	for _, t := range req.Tools {
		r.Tools = append(r.Tools, sdk.ToolUnionParam{OfTool: &sdk.ToolParam{
			Name: t.Name, Description: sdk.String(t.Description), InputSchema: param.Override[sdk.ToolInputSchemaParam](wire.Schema(t)),
		}})
	}
	var blobs wire.Blobs
	for i, m := range p.Messages {
		var blocks []sdk.ContentBlockParamUnion
		for _, part := range m.Parts {
			blocks = append(blocks, block(part, &blobs))
		}
		// The request's own cache mark is at its very end, and is of no use once
		// the image there is dropped. This one, on the last reply, still is.
		if text := blocks[len(blocks)-1].OfText; text != nil && i == len(p.Messages)-2 {
			text.CacheControl = sdk.NewCacheControlEphemeralParam()
		}
		if m.Role == providers.RoleAssistant {
			r.Messages = append(r.Messages, sdk.NewAssistantMessage(blocks...))
		} else {
			r.Messages = append(r.Messages, sdk.NewUserMessage(blocks...))
		}
	}
	return blobs.Marshal(r)
}

func block(part providers.Part, blobs *wire.Blobs) sdk.ContentBlockParamUnion {
	switch p := part.(type) {
	case providers.Media:
		return media(p, blobs)
	case providers.Thinking:
		if data, ok := strings.CutPrefix(p.Signature, claude.Redacted); ok {
			return sdk.NewRedactedThinkingBlock(data)
		}
		return sdk.NewThinkingBlock(p.Signature, p.Text)
	case providers.ToolCall:
		return sdk.NewToolUseBlock(p.ID, wire.Object(p.Arguments), p.Name)
	case providers.ToolResult:
		result := &sdk.ToolResultBlockParam{
			ToolUseID: p.CallID, IsError: sdk.Bool(p.Failed),
			Content: []sdk.ToolResultBlockParamContentUnion{{OfText: &sdk.TextBlockParam{Text: wire.ResultText(p)}}},
		}
		for _, image := range wire.Only[providers.Media](p.Parts) {
			result.Content = append(result.Content, sdk.ToolResultBlockParamContentUnion{OfImage: media(image, blobs).OfImage})
		}
		return sdk.ContentBlockParamUnion{OfToolResult: result}
	}
	return sdk.NewTextBlock(string(part.(providers.Text)))
}

func media(m providers.Media, blobs *wire.Blobs) sdk.ContentBlockParamUnion {
	switch {
	case m.URL != "":
		return sdk.NewImageBlock(sdk.URLImageSourceParam{URL: m.URL})
	case m.Modality == providers.Image:
		return sdk.NewImageBlockBase64(m.MediaType, blobs.Base64(m.Data))
	}
	document := sdk.NewDocumentBlock(sdk.Base64PDFSourceParam{Data: blobs.Base64(m.Data)})
	if m.Name != "" {
		document.OfDocument.Title = sdk.String(m.Name)
	}
	return document
}
