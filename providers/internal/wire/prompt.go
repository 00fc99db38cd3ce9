package wire

import (
	"bytes"
	"cmp"
	"crypto/rand"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"gander/providers"
)

// Check refuses a request that holds media which its model, or a wire format
// that carries only these kinds, would lose.
func Check(req providers.Request, carries ...providers.Modality) error {
	for _, m := range req.Messages {
		for _, p := range m.Parts {
			parts := []providers.Part{p}
			result, inTool := p.(providers.ToolResult)
			if inTool {
				parts = result.Parts
			}
			for _, media := range Only[providers.Media](parts) {
				what := string(media.Modality) + " input"
				switch {
				case !req.Model.Takes(media.Modality) || !slices.Contains(carries, media.Modality):
				case inTool && (!req.Model.ToolImages || media.Modality != providers.Image):
					what += " from a tool"
				case media.URL != "" && (!req.Model.URLs || media.Modality != providers.Image):
					what += " by URL"
				default:
					continue
				}
				return Unsupported(req.Model, what)
			}
		}
	}
	return nil
}

// Unsupported says that a model cannot be sent something.
func Unsupported(m providers.Model, what string) error {
	return &providers.Error{
		Cause:   providers.ErrRefused,
		Message: fmt.Sprintf("%s does not take %s", m.ID(), what),
		Hint:    "Choose a model that does, or remove the attachment",
	}
}

// Tidy returns messages as every service accepts them: without blank text or
// empty messages, and with neighbours of one role merged. Tool results take
// the role given, since some formats count them as the user's.
//
// Media in an assistant message, such as an image that the model made, moves
// to the next user message, as few services take it anywhere else.
func Tidy(messages []providers.Message, results providers.Role) []providers.Message {
	var out []providers.Message
	var carried []providers.Part
	for _, m := range messages {
		var parts []providers.Part
		if m.Role == providers.RoleUser {
			parts, carried = carried, nil
		}
		for _, p := range m.Parts {
			if _, isMedia := p.(providers.Media); isMedia && m.Role == providers.RoleAssistant {
				carried = append(carried, p)
			} else if !blank(p) {
				parts = append(parts, p)
			}
		}
		if m.Role == providers.RoleTool {
			m.Role = results
		}
		switch last := len(out) - 1; {
		case len(parts) == len(Only[providers.Thinking](parts)):
		case last >= 0 && out[last].Role == m.Role:
			out[last].Parts = append(out[last].Parts, parts...)
		default:
			out = append(out, providers.Message{Role: m.Role, Parts: parts})
		}
	}
	if len(carried) > 0 {
		return Tidy(append(out, providers.Message{Role: providers.RoleUser, Parts: carried}), results)
	}
	return out
}

func blank(p providers.Part) bool {
	text, ok := p.(providers.Text)
	return ok && strings.TrimSpace(string(text)) == ""
}

// Only returns the parts of one type.
func Only[T providers.Part](parts []providers.Part) []T {
	var out []T
	for _, p := range parts {
		if t, ok := p.(T); ok {
			out = append(out, t)
		}
	}
	return out
}

// Text joins the text among parts into paragraphs.
func Text(parts []providers.Part) string {
	var texts []string
	for _, t := range Only[providers.Text](parts) {
		if !blank(t) {
			texts = append(texts, string(t))
		}
	}
	return strings.Join(texts, "\n\n")
}

// ResultText is a tool result's text, which is never blank. It says so if the
// tool failed, since few formats have a field for that.
func ResultText(r providers.ToolResult) string {
	text := cmp.Or(Text(r.Parts), "(no text)")
	if r.Failed {
		return "Error: " + text
	}
	return text
}

// WithoutTools retells calls and results as text, as some services refuse them
// in a request that offers no tools.
func WithoutTools(parts []providers.Part) []providers.Part {
	var out []providers.Part
	for _, part := range parts {
		switch p := part.(type) {
		case providers.ToolCall:
			out = append(out, providers.Text(fmt.Sprintf("[called %s with %s]", p.Name, p.Arguments)))
		case providers.ToolResult:
			out = append(out, providers.Text(fmt.Sprintf("[%s returned] %s", p.Name, ResultText(p))))
			for _, image := range Only[providers.Media](p.Parts) {
				out = append(out, image)
			}
		default:
			out = append(out, p)
		}
	}
	return out
}

// Object returns a tool call's arguments as the JSON object that services
// insist on, even if the model wrote something else.
func Object(arguments json.RawMessage) json.RawMessage {
	if bytes.HasPrefix(bytes.TrimSpace(arguments), []byte("{")) && json.Valid(arguments) {
		return arguments
	}
	return json.RawMessage("{}")
}

// Schema returns a tool's schema, which for a tool with no arguments may be missing.
func Schema(t providers.Tool) json.RawMessage {
	if IsSet(t.Schema) {
		return t.Schema
	}
	return json.RawMessage(`{"type":"object","properties":{}}`)
}

// Fields splits a JSON object into the map that SDKs take, leaving each value
// as it was written.
func Fields(object json.RawMessage) map[string]any {
	var raw map[string]json.RawMessage
	_ = json.Unmarshal(object, &raw) // what is not an object has no fields
	fields := make(map[string]any, len(raw))
	for name, value := range raw {
		fields[name] = value
	}
	return fields
}

// Blobs keeps media out of a request until it has been marshalled. The SDKs
// scan and copy their JSON again at each level of nesting, which for an image
// takes many times longer than sending it.
type Blobs struct {
	mark string
	data [][]byte
}

// Base64 returns a stand-in that [Blobs.Marshal] replaces with data in base64.
func (b *Blobs) Base64(data []byte) string {
	if b.mark == "" {
		b.mark = rand.Text()
	}
	b.data = append(b.data, data)
	return b.mark + strconv.Itoa(len(b.data)-1) + b.mark
}

// URL returns the media's own URL, or else a stand-in for a data URL.
func (b *Blobs) URL(m providers.Media) string {
	if m.URL != "" {
		return m.URL
	}
	return "data:" + m.MediaType + ";base64," + b.Base64(m.Data)
}

// Marshal returns the JSON of request with the media in place.
func (b *Blobs) Marshal(request any) ([]byte, error) {
	text, err := json.Marshal(request)
	if err != nil || len(b.data) == 0 {
		return text, err
	}
	size := len(text)
	for _, data := range b.data {
		size += base64.StdEncoding.EncodedLen(len(data))
	}
	out := make([]byte, 0, size)
	for i, piece := range bytes.Split(text, []byte(b.mark)) {
		if i%2 == 0 {
			out = append(out, piece...)
			continue
		}
		index, _ := strconv.Atoi(string(piece)) // written by Base64
		out = base64.StdEncoding.AppendEncode(out, b.data[index])
	}
	return out, nil
}

// UserFirst makes tidy messages begin with the user's, for the services that
// insist on it.
func UserFirst(messages []providers.Message) []providers.Message {
	if len(messages) == 0 || messages[0].Role == providers.RoleUser {
		return messages
	}
	return slices.Insert(messages, 0, providers.Message{Role: providers.RoleUser, Parts: []providers.Part{providers.Text("(no text)")}})
}
