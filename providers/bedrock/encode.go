package bedrock

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"path"
	"slices"
	"strings"
	"unicode"

	"github.com/aws/aws-sdk-go-v2/service/bedrockruntime"
	"github.com/aws/aws-sdk-go-v2/service/bedrockruntime/document"
	"github.com/aws/aws-sdk-go-v2/service/bedrockruntime/types"

	"gander/providers"
	"gander/providers/internal/claude"
	"gander/providers/internal/wire"
)

func encode(req providers.Request, p claude.Prompt) (*bedrockruntime.ConverseStreamInput, error) {
	in := &bedrockruntime.ConverseStreamInput{ModelId: &req.Model.Name}
	configure(in, req, p)
	if strings.TrimSpace(req.System) != "" {
		in.System = []types.SystemContentBlock{&types.SystemContentBlockMemberText{Value: req.System}}
	}
	for _, t := range req.Tools {
		in.ToolConfig = cmp.Or(in.ToolConfig, &types.ToolConfiguration{})
		in.ToolConfig.Tools = append(in.ToolConfig.Tools, &types.ToolMemberToolSpec{Value: types.ToolSpecification{
			Name: &t.Name, Description: new(cmp.Or(t.Description, t.Name)), InputSchema: &types.ToolInputSchemaMemberJson{Value: toDocument(wire.Schema(t))},
		}})
	}
	e := encoder{model: req.Model, version: claude.Version(req.Model.Name)}
	for i, m := range p.Messages {
		if len(req.Tools) == 0 {
			m.Parts = wire.WithoutTools(m.Parts)
		}
		blocks, err := e.blocks(m.Parts)
		if err != nil {
			return nil, err
		}
		// The last message is cached for the rounds of its turn, and the one
		// before it for the next turn, when the last may have lost its image.
		if e.version >= 37 && i >= len(p.Messages)-2 {
			blocks = append(blocks, &types.ContentBlockMemberCachePoint{Value: types.CachePointBlock{Type: types.CachePointTypeDefault}})
		}
		in.Messages = append(in.Messages, types.Message{Role: types.ConversationRole(m.Role), Content: blocks})
	}
	return in, nil
}

func configure(in *bedrockruntime.ConverseStreamInput, req providers.Request, p claude.Prompt) {
	in.InferenceConfig = &types.InferenceConfiguration{}
	if req.MaxOutput > 0 || req.Model.MaxOutput > 0 || p.Budget > 0 {
		in.InferenceConfig.MaxTokens = new(int32(p.MaxTokens))
	}
	if p.Temperature != nil {
		in.InferenceConfig.Temperature = new(float32(*p.Temperature))
	}
	var own string
	switch {
	case p.Adaptive && p.Effort != "":
		own = fmt.Sprintf(`{"thinking":{"type":"adaptive","display":"summarized"},"output_config":{"effort":%q}}`, p.Effort)
	case p.Adaptive:
		own = `{"thinking":{"type":"adaptive","display":"summarized"}}`
	case p.Budget > 0:
		own = fmt.Sprintf(`{"thinking":{"type":"enabled","budget_tokens":%d}}`, p.Budget)
	}
	if own != "" && claude.Version(req.Model.Name) > 0 {
		in.AdditionalModelRequestFields = toDocument([]byte(own))
	}
	if req.Schema != nil {
		schema := types.JsonSchemaDefinition{Name: new("reply"), Schema: new(string(claude.Closed(req.Schema)))}
		in.OutputConfig = &types.OutputConfig{TextFormat: &types.OutputFormat{
			Type: types.OutputFormatTypeJsonSchema, Structure: &types.OutputFormatStructureMemberJsonSchema{Value: schema},
		}}
	}
}

type encoder struct {
	model     providers.Model
	version   int // of Claude
	documents int
}

func (e *encoder) blocks(parts []providers.Part) ([]types.ContentBlock, error) {
	var out []types.ContentBlock
	before := e.documents
	for _, part := range parts {
		switch p := part.(type) {
		case providers.Text:
			out = append(out, &types.ContentBlockMemberText{Value: string(p)})
		case providers.Media:
			block, err := e.media(p)
			if err != nil {
				return nil, err
			}
			out = append(out, block)
		case providers.Thinking:
			out = append(out, &types.ContentBlockMemberReasoningContent{Value: reasoning(p)})
		case providers.ToolCall:
			out = append(out, &types.ContentBlockMemberToolUse{Value: types.ToolUseBlock{ToolUseId: &p.ID, Name: &p.Name, Input: toDocument(wire.Object(p.Arguments))}})
		case providers.ToolResult:
			content := []types.ToolResultContentBlock{&types.ToolResultContentBlockMemberText{Value: wire.ResultText(p)}}
			for _, m := range wire.Only[providers.Media](p.Parts) {
				content = append(content, &types.ToolResultContentBlockMemberImage{Value: image(m)})
			}
			out = append(out, &types.ContentBlockMemberToolResult{Value: types.ToolResultBlock{ToolUseId: &p.CallID, Content: content}})
		}
	}
	if e.documents > before && wire.Text(parts) == "" { // a document may not come alone
		out = append(out, &types.ContentBlockMemberText{Value: "(no text)"})
	}
	return out, nil
}

func reasoning(t providers.Thinking) types.ReasoningContentBlock {
	if text, ok := strings.CutPrefix(t.Signature, claude.Redacted); ok {
		data, _ := base64.StdEncoding.DecodeString(text) // as the reply encoded it
		return &types.ReasoningContentBlockMemberRedactedContent{Value: data}
	}
	return &types.ReasoningContentBlockMemberReasoningText{Value: types.ReasoningTextBlock{Text: &t.Text, Signature: &t.Signature}}
}

func image(m providers.Media) types.ImageBlock {
	return types.ImageBlock{Format: types.ImageFormat(path.Base(m.MediaType)), Source: &types.ImageSourceMemberBytes{Value: m.Data}}
}

func (e *encoder) media(m providers.Media) (types.ContentBlock, error) {
	subtype := strings.TrimPrefix(path.Base(m.MediaType), "x-")
	extension := strings.ToLower(strings.TrimPrefix(path.Ext(m.Name), "."))
	switch m.Modality {
	case providers.Image:
		return &types.ContentBlockMemberImage{Value: image(m)}, nil
	case providers.Audio:
		return &types.ContentBlockMemberAudio{Value: types.AudioBlock{Format: types.AudioFormat(subtype), Source: &types.AudioSourceMemberBytes{Value: m.Data}}}, nil
	default:
	}
	e.documents++
	block := types.DocumentBlock{Name: new(documentName(m.Name, e.documents)), Source: &types.DocumentSourceMemberBytes{Value: m.Data}}
	switch formats := block.Format.Values(); {
	case slices.Contains(formats, types.DocumentFormat(subtype)):
		block.Format = types.DocumentFormat(subtype)
	case slices.Contains(formats, types.DocumentFormat(extension)):
		block.Format = types.DocumentFormat(extension)
	case strings.HasPrefix(m.MediaType, "text/"):
		block.Format = types.DocumentFormatTxt
	default:
		return nil, wire.Unsupported(e.model, m.MediaType)
	}
	if e.version > 0 && m.Modality == providers.PDF {
		block.Citations = &types.CitationsConfig{Enabled: new(true)} // without which Claude gets the text and no pictures
	}
	return &types.ContentBlockMemberDocument{Value: block}, nil
}

// documentName is unique, and has only the characters that Bedrock allows.
func documentName(name string, number int) string {
	words := strings.FieldsFunc(name, func(r rune) bool { return r > unicode.MaxASCII || !unicode.IsLetter(r) && !unicode.IsDigit(r) })
	return fmt.Sprintf("%s (%d)", strings.TrimSpace(fmt.Sprintf("%.100s", cmp.Or(strings.Join(words, " "), "document"))), number)
}

// verbatim is a document that is sent as it was written. The SDK's own would
// shuffle its keys on each request, and so defeat the prompt cache.
type verbatim struct {
	document.Interface
	text []byte
}

func (v verbatim) MarshalSmithyDocument() ([]byte, error) { return v.text, nil }

func toDocument(text json.RawMessage) document.Interface {
	var value any
	_ = json.Unmarshal(text, &value) // Bedrock names what is wrong with a schema that is not JSON
	return verbatim{document.NewLazyDocument(value), text}
}
