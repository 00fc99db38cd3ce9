package openai

import (
	"cmp"
	"strings"

	sdk "github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/packages/param"
	"github.com/openai/openai-go/v3/responses"
	"github.com/openai/openai-go/v3/shared"

	"gander/providers"
	"gander/providers/internal/wire"
)

type item = responses.ResponseInputItemUnionParam

func encodeResponses(req providers.Request) ([]byte, error) {
	r := responses.ResponseNewParams{Model: req.Model.Name, Store: sdk.Bool(false), Temperature: temperature(req)}
	r.SetExtraFields(map[string]any{"stream": true})
	if strings.TrimSpace(req.System) != "" {
		r.Instructions = sdk.String(req.System)
	}
	if req.MaxOutput > 0 {
		r.MaxOutputTokens = sdk.Int(int64(max(req.MaxOutput, 16))) // the least that OpenAI takes
	}
	if req.Model.Thinking {
		r.Reasoning = shared.ReasoningParam{Effort: effort(req), Summary: shared.ReasoningSummaryAuto}
		r.Include = []responses.ResponseIncludable{responses.ResponseIncludableReasoningEncryptedContent}
	}
	// Strict is on unless it is turned off, and refuses most schemas.
	if req.Schema != nil {
		r.Text.Format.OfJSONSchema = &responses.ResponseFormatTextJSONSchemaConfigParam{Name: "reply", Schema: wire.Fields(req.Schema), Strict: sdk.Bool(false)}
	}
	for _, t := range req.Tools {
		r.Tools = append(r.Tools, responses.ToolUnionParam{OfFunction: &responses.FunctionToolParam{
			Name: t.Name, Description: sdk.String(t.Description), Parameters: wire.Fields(wire.Schema(t)), Strict: sdk.Bool(false),
		}})
	}
	var blobs wire.Blobs
	items := &r.Input.OfInputItemList
	for _, m := range wire.Tidy(req.Messages, providers.RoleTool) {
		switch m.Role {
		case providers.RoleAssistant:
			*items = append(*items, assistantItems(m.Parts)...)
		case providers.RoleTool:
			for _, result := range wire.Only[providers.ToolResult](m.Parts) {
				*items = append(*items, resultItem(result, &blobs))
			}
		default:
			*items = append(*items, userItem(m.Parts, &blobs))
		}
	}
	return blobs.Marshal(r)
}

func messageItem(role responses.EasyInputMessageRole, content responses.EasyInputMessageContentUnionParam) item {
	return item{OfMessage: &responses.EasyInputMessageParam{Type: responses.EasyInputMessageTypeMessage, Role: role, Content: content}}
}

func userItem(parts []providers.Part, blobs *wire.Blobs) item {
	var content responses.ResponseInputMessageContentListParam
	for _, part := range parts {
		var c responses.ResponseInputContentUnionParam
		switch p := part.(type) {
		case providers.Text:
			c.OfInputText = &responses.ResponseInputTextParam{Text: string(p)}
		case providers.Media:
			if p.Modality == providers.Image {
				c.OfInputImage = &responses.ResponseInputImageParam{ImageURL: sdk.String(blobs.URL(p)), Detail: responses.ResponseInputImageDetail(cmp.Or(p.Detail, providers.DetailAuto))}
			} else {
				c.OfInputFile = &responses.ResponseInputFileParam{Filename: sdk.String(fileName(p)), FileData: sdk.String(blobs.URL(p))}
			}
		default:
			continue
		}
		content = append(content, c)
	}
	return messageItem(responses.EasyInputMessageRoleUser, responses.EasyInputMessageContentUnionParam{OfInputItemContentList: content})
}

func assistantItems(parts []providers.Part) []item {
	var items []item
	var pending []item // reasoning, which the service refuses with nothing after it
	for _, part := range parts {
		var next item
		switch p := part.(type) {
		case providers.Thinking:
			if p.Signature != "" {
				pending = append(pending, reasoningItem(p))
			}
			continue
		case providers.Text:
			next = messageItem(responses.EasyInputMessageRoleAssistant, responses.EasyInputMessageContentUnionParam{OfString: sdk.String(string(p))})
		case providers.ToolCall:
			next.OfFunctionCall = &responses.ResponseFunctionToolCallParam{CallID: p.ID, Name: p.Name, Arguments: string(wire.Object(p.Arguments))}
		default:
			continue
		}
		items, pending = append(append(items, pending...), next), nil
	}
	return items
}

func reasoningItem(t providers.Thinking) item {
	r := &responses.ResponseReasoningItemParam{EncryptedContent: sdk.String(t.Signature), Summary: []responses.ResponseReasoningItemSummaryParam{}}
	r.SetExtraFields(map[string]any{"id": param.Omit}) // an ID refers to what the service stored, and it stored nothing
	if t.Text != "" {
		r.Summary = append(r.Summary, responses.ResponseReasoningItemSummaryParam{Text: t.Text})
	}
	return item{OfReasoning: r}
}

func resultItem(result providers.ToolResult, blobs *wire.Blobs) item {
	out := &responses.ResponseInputItemFunctionCallOutputParam{CallID: sdk.String(result.CallID)}
	images := wire.Only[providers.Media](result.Parts)
	if len(images) == 0 {
		out.Output.OfString = sdk.String(wire.ResultText(result))
		return item{OfFunctionCallOutput: out}
	}
	list := responses.ResponseFunctionCallOutputItemListParam{{OfInputText: &responses.ResponseInputTextContentParam{Text: wire.ResultText(result)}}}
	for _, image := range images {
		list = append(list, responses.ResponseFunctionCallOutputItemUnionParam{OfInputImage: &responses.ResponseInputImageContentParam{
			ImageURL: sdk.String(blobs.URL(image)), Detail: responses.ResponseInputImageContentDetail(image.Detail),
		}})
	}
	out.Output.OfResponseFunctionCallOutputItemArray = list
	return item{OfFunctionCallOutput: out}
}
