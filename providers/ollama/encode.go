package ollama

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/ollama/ollama/api"

	"gander/providers"
	"gander/providers/internal/wire"
)

// bare is a request with no messages, which only loads the model. It holds
// every option whose change would load the model again.
func bare(name string, numCtx int) *api.ChatRequest {
	r := &api.ChatRequest{Model: name, Messages: []api.Message{}, Truncate: new(false), Shift: new(false), Options: map[string]any{}}
	if numCtx > 0 {
		r.Options["num_ctx"] = numCtx
	}
	return r
}

func encode(req providers.Request, numCtx int, levels []any) (*api.ChatRequest, error) {
	r := bare(req.Model.Name, numCtx)
	r.Format, r.Think = req.Schema, think(req, levels)
	if req.Temperature != nil {
		r.Options["temperature"] = *req.Temperature
	}
	if req.MaxOutput > 0 {
		r.Options["num_predict"] = req.MaxOutput
	}
	for _, t := range req.Tools {
		tool := api.Tool{Type: "function", Function: api.ToolFunction{Name: t.Name, Description: literal(t.Description)}}
		if err := json.Unmarshal([]byte(literal(string(wire.Schema(t)))), &tool.Function.Parameters); err != nil {
			return nil, &providers.Error{
				Cause:   providers.ErrRefused,
				Message: fmt.Sprintf("Ollama cannot read the schema of the tool %s (%v)", t.Name, err),
				Hint:    "Turn that tool off, or simplify its schema",
			}
		}
		r.Tools = append(r.Tools, tool)
	}
	if strings.TrimSpace(req.System) != "" {
		r.Messages = append(r.Messages, api.Message{Role: "system", Content: literal(req.System)})
	}
	for _, m := range wire.Tidy(req.Messages, providers.RoleTool) {
		if m.Role != providers.RoleTool {
			r.Messages = append(r.Messages, message(m))
		}
		for _, result := range wire.Only[providers.ToolResult](m.Parts) {
			r.Messages = append(r.Messages, api.Message{
				Role: "tool", ToolName: result.Name, ToolCallID: result.CallID,
				Content: literal(wire.ResultText(result)), Images: media(result.Parts),
			})
		}
	}
	return r, nil
}

func message(m providers.Message) api.Message {
	out := api.Message{Role: string(m.Role), Content: literal(wire.Text(m.Parts)), Images: media(m.Parts)}
	for _, t := range wire.Only[providers.Thinking](m.Parts) {
		out.Thinking += literal(t.Text)
	}
	for i, call := range wire.Only[providers.ToolCall](m.Parts) {
		function := api.ToolCallFunction{Index: i, Name: call.Name}
		_ = json.Unmarshal([]byte(literal(string(wire.Object(call.Arguments)))), &function.Arguments) // any object fits
		out.ToolCalls = append(out.ToolCalls, api.ToolCall{ID: call.ID, Function: function})
	}
	return out
}

// media returns images and audio alike, which the server tells apart by content.
func media(parts []providers.Part) []api.ImageData {
	var out []api.ImageData
	for _, m := range wire.Only[providers.Media](parts) {
		out = append(out, m.Data)
	}
	return out
}

// literal keeps Ollama from reading [img] or [img-0] as the place of an image,
// by putting an invisible word joiner after the bracket.
func literal(text string) string {
	text = strings.ReplaceAll(text, "[img-", "[\u2060img-")
	return strings.ReplaceAll(text, "[img]", "[\u2060img]")
}

func think(req providers.Request, levels []any) *api.ThinkValue {
	level := string(req.Effort)
	switch {
	case level == "" || !req.Model.Thinking:
		return nil
	case slices.Contains(levels, any(level)):
		return &api.ThinkValue{Value: level}
	case levels == nil && req.Effort != providers.EffortOff && strings.Contains(req.Model.Name, "gpt-oss"):
		return &api.ThinkValue{Value: level} // the one model with levels on servers that list none
	}
	on := req.Effort != providers.EffortOff
	if levels != nil && !slices.Contains(levels, any(on)) {
		return nil
	}
	return &api.ThinkValue{Value: on}
}
