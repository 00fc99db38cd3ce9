package openai

import (
	"encoding/json"
	"strings"

	sdk "github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/shared"

	"gander/providers"
	"gander/providers/internal/wire"
)

func encodeChat(req providers.Request, software providers.Software, askUsage bool) ([]byte, error) {
	r := sdk.ChatCompletionNewParams{Model: req.Model.Name, Temperature: temperature(req)}
	if askUsage {
		r.StreamOptions.IncludeUsage = sdk.Bool(true)
	}
	extra := map[string]any{"stream": true}
	if level := effort(req); software == providers.OpenRouter && level != "" {
		extra["reasoning"] = shared.ReasoningParam{Effort: level}
	} else {
		r.ReasoningEffort = level
	}
	if software == providers.OpenRouter && strings.HasPrefix(req.Model.Name, "anthropic/") {
		extra["cache_control"] = json.RawMessage(`{"type":"ephemeral"}`)
	}
	r.SetExtraFields(extra)
	// OpenAI refuses the old name of this field, and some servers ignore the new.
	if limit := sdk.Int(int64(req.MaxOutput)); req.MaxOutput > 0 && ownModel(req.Model) {
		r.MaxCompletionTokens = limit
	} else if req.MaxOutput > 0 {
		r.MaxTokens = limit
	}
	if req.Schema != nil {
		r.ResponseFormat.OfJSONSchema = &shared.ResponseFormatJSONSchemaParam{
			JSONSchema: shared.ResponseFormatJSONSchemaJSONSchemaParam{Name: "reply", Schema: req.Schema},
		}
	}
	for _, t := range req.Tools {
		r.Tools = append(r.Tools, sdk.ChatCompletionFunctionTool(shared.FunctionDefinitionParam{
			Name: t.Name, Description: sdk.String(t.Description), Parameters: wire.Fields(wire.Schema(t)),
		}))
	}
	if strings.TrimSpace(req.System) != "" {
		r.Messages = append(r.Messages, sdk.SystemMessage(req.System))
	}
	var blobs wire.Blobs
	for _, m := range wire.Tidy(req.Messages, providers.RoleTool) {
		switch m.Role {
		case providers.RoleAssistant:
			r.Messages = append(r.Messages, chatAssistant(m.Parts))
		case providers.RoleTool:
			for _, result := range wire.Only[providers.ToolResult](m.Parts) {
				r.Messages = append(r.Messages, sdk.ToolMessage(wire.ResultText(result), result.CallID))
			}
		default:
			user, err := chatUser(req.Model, m.Parts, &blobs)
			if err != nil {
				return nil, err
			}
			r.Messages = append(r.Messages, user)
		}
	}
	return blobs.Marshal(r)
}

func chatUser(model providers.Model, parts []providers.Part, blobs *wire.Blobs) (sdk.ChatCompletionMessageParamUnion, error) {
	if len(wire.Only[providers.Media](parts)) == 0 {
		return sdk.UserMessage(wire.Text(parts)), nil // the form that the plainest servers take
	}
	var content []sdk.ChatCompletionContentPartUnionParam
	for _, part := range parts {
		m, isMedia := part.(providers.Media)
		switch text, isText := part.(providers.Text); {
		case isText:
			content = append(content, sdk.TextContentPart(string(text)))
		case !isMedia:
		case m.Modality == providers.Image:
			content = append(content, sdk.ImageContentPart(sdk.ChatCompletionContentPartImageImageURLParam{URL: blobs.URL(m), Detail: string(m.Detail)}))
		case m.Modality == providers.Audio:
			format := audioFormat(m.MediaType)
			if format == "" {
				return sdk.ChatCompletionMessageParamUnion{}, wire.Unsupported(model, m.MediaType+", only WAV and MP3")
			}
			content = append(content, sdk.InputAudioContentPart(sdk.ChatCompletionContentPartInputAudioInputAudioParam{Data: blobs.Base64(m.Data), Format: format}))
		default:
			content = append(content, sdk.FileContentPart(sdk.ChatCompletionContentPartFileFileParam{Filename: sdk.String(fileName(m)), FileData: sdk.String(blobs.URL(m))}))
		}
	}
	return sdk.UserMessage(content), nil
}

func audioFormat(mediaType string) string {
	switch mediaType {
	case "audio/wav", "audio/x-wav", "audio/wave":
		return "wav"
	case "audio/mpeg", "audio/mp3":
		return "mp3"
	}
	return ""
}

func chatAssistant(parts []providers.Part) sdk.ChatCompletionMessageParamUnion {
	var m sdk.ChatCompletionAssistantMessageParam
	if text := wire.Text(parts); text != "" {
		m.Content.OfString = sdk.String(text)
	}
	for _, call := range wire.Only[providers.ToolCall](parts) {
		m.ToolCalls = append(m.ToolCalls, sdk.ChatCompletionMessageToolCallUnionParam{OfFunction: &sdk.ChatCompletionMessageFunctionToolCallParam{
			ID:       call.ID,
			Function: sdk.ChatCompletionMessageFunctionToolCallFunctionParam{Name: call.Name, Arguments: string(wire.Object(call.Arguments))},
		}})
		// Gateways need reasoning back only to go on from a tool call.
		if call.Signature != "" {
			m.SetExtraFields(wire.Fields(json.RawMessage(call.Signature)))
		}
	}
	return sdk.ChatCompletionMessageParamUnion{OfAssistant: &m}
}
