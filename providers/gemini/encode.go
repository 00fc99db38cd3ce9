package gemini

import (
	"encoding/json"
	"strings"

	"gander/providers"
	"gander/providers/internal/wire"
)

type request struct {
	System   *content  `json:"systemInstruction,omitempty"`
	Tools    []toolSet `json:"tools,omitempty"`
	Contents []content `json:"contents"`
	Config   config    `json:"generationConfig,omitzero"`
}

type content struct {
	Role  string `json:"role,omitempty"`
	Parts []part `json:"parts"`
}

type part struct {
	Text      string            `json:"text,omitempty"`
	Thought   bool              `json:"thought,omitempty"`
	Data      *blob             `json:"inlineData,omitempty"`
	Call      *functionCall     `json:"functionCall,omitempty"`
	Response  *functionResponse `json:"functionResponse,omitempty"`
	Signature string            `json:"thoughtSignature,omitempty"`
}

type blob struct {
	MediaType string `json:"mimeType"`
	Data      []byte `json:"data"`
}

type functionCall struct {
	ID   string          `json:"id,omitempty"`
	Name string          `json:"name"`
	Args json.RawMessage `json:"args"`
}

type functionResponse struct {
	ID       string `json:"id,omitempty"`
	Name     string `json:"name"`
	Response struct {
		Output string `json:"output"`
	} `json:"response"`
	Parts []part `json:"parts,omitempty"`
}

type toolSet struct {
	Functions []function `json:"functionDeclarations"`
}

type function struct {
	Name        string          `json:"name"`
	Description string          `json:"description"`
	Schema      json.RawMessage `json:"parametersJsonSchema"`
}

type config struct {
	Temperature *float64        `json:"temperature,omitempty"`
	MaxOutput   int             `json:"maxOutputTokens,omitempty"`
	MediaType   string          `json:"responseMimeType,omitempty"`
	Schema      json.RawMessage `json:"responseJsonSchema,omitempty"`
	Thinking    *thinking       `json:"thinkingConfig,omitempty"`
}

type thinking struct {
	Include bool   `json:"includeThoughts"`
	Budget  *int   `json:"thinkingBudget,omitempty"`
	Level   string `json:"thinkingLevel,omitempty"`
}

// unsigned is Google's stand-in for the signature of a call that another model made.
const unsigned = "skip_thought_signature_validator"

func encode(req providers.Request) ([]byte, error) {
	r := request{Config: config{Temperature: req.Temperature, MaxOutput: req.MaxOutput, Schema: req.Schema, Thinking: think(req)}}
	if req.Schema != nil {
		r.Config.MediaType = "application/json"
	}
	if strings.TrimSpace(req.System) != "" {
		r.System = &content{Parts: []part{{Text: req.System}}}
	}
	var set toolSet
	for _, t := range req.Tools {
		set.Functions = append(set.Functions, function{t.Name, t.Description, wire.Schema(t)})
		r.Tools = []toolSet{set}
	}
	for _, m := range wire.UserFirst(wire.Tidy(req.Messages, providers.RoleUser)) {
		c := content{Role: "user", Parts: parts(m.Parts)}
		if m.Role == providers.RoleAssistant {
			c.Role = "model"
		}
		r.Contents = append(r.Contents, c)
	}
	return json.Marshal(r)
}

// parts leaves out thinking, which is only a summary. The reasoning itself
// travels in the signature of a message's first call.
func parts(in []providers.Part) []part {
	var out []part
	called := false
	for _, each := range in {
		switch p := each.(type) {
		case providers.Text:
			out = append(out, part{Text: string(p)})
		case providers.Media:
			out = append(out, inline(p))
		case providers.ToolCall:
			if !called && p.Signature == "" {
				p.Signature = unsigned
			}
			called = true
			out = append(out, part{Call: &functionCall{p.ID, p.Name, wire.Object(p.Arguments)}, Signature: p.Signature})
		case providers.ToolResult:
			answer := &functionResponse{ID: p.CallID, Name: p.Name}
			answer.Response.Output = wire.ResultText(p)
			for _, image := range wire.Only[providers.Media](p.Parts) {
				answer.Parts = append(answer.Parts, inline(image))
			}
			out = append(out, part{Response: answer})
		}
	}
	return out
}

func inline(m providers.Media) part { return part{Data: &blob{m.MediaType, m.Data}} }

func think(req providers.Request) *thinking {
	t := &thinking{Include: true}
	switch name := req.Model.Name; {
	case !req.Model.Thinking:
		return nil
	case req.Effort == "":
	case strings.Contains(name, "gemini-2"):
		t.Budget = new(map[providers.Effort]int{providers.EffortLow: 1024, providers.EffortMedium: 8192, providers.EffortHigh: 24576}[req.Effort])
		if strings.Contains(name, "-pro") {
			t.Budget = new(max(*t.Budget, 128)) // it cannot stop thinking
		}
		t.Include = *t.Budget > 0
	case req.Effort == providers.EffortOff:
		t.Level = "low" // the lowest that all of them have
	case req.Effort == providers.EffortMedium && strings.Contains(name, "gemini-3-pro"):
		t.Level = "high"
	default:
		t.Level = string(req.Effort)
	}
	return t
}
