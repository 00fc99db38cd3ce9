package testserver

import (
	"encoding/base64"
	"encoding/json"
	"errors"
	"net/http"
	"strings"
	"time"

	"gander/providers"
)

// Request is a chat request, decoded back from its wire format.
type Request struct {
	Wire, Model string
	System      string
	Messages    []Message
	Tools       []providers.Tool
	Schema      json.RawMessage
	Temperature *float64
	MaxOutput   int
	// Window is the context that Ollama runs the request with, and NumCtx the
	// one that was asked for, if any.
	Window, NumCtx int

	Body   []byte
	Header http.Header
	At     time.Time // when the whole body had arrived
}

// Message is the same on every wire: each tool result is a message of its own
// with the role "tool", and text parts are joined into paragraphs.
type Message struct {
	Role  providers.Role
	Text  string
	Media []providers.Media
	// Thinking and Signature are the reasoning that was sent back.
	Thinking, Signature string
	Calls               []providers.ToolCall
	CallID              string // of a tool result
}

// Images returns the bytes of every image, those in tool results included.
func (r Request) Images() (images [][]byte) {
	for _, m := range r.Messages {
		images = append(images, m.Images()...)
	}
	return images
}

// Images returns the bytes of the message's images.
func (m Message) Images() (images [][]byte) {
	for _, media := range m.Media {
		if media.Modality == providers.Image {
			images = append(images, media.Data)
		}
	}
	return images
}

// Text is the text of all the messages, without the system prompt.
func (r Request) Text() string {
	var texts []string
	for _, m := range r.Messages {
		texts = append(texts, m.Text)
	}
	return strings.Join(texts, "\n")
}

// Last returns the last message.
func (r Request) Last() Message { return r.Messages[len(r.Messages)-1] }

func (r *Request) decode(f format) error {
	var body node
	if err := json.Unmarshal(r.Body, &body.v); err != nil {
		return err
	}
	if err := f.decode(body, r); err != nil {
		return err
	}
	if len(r.Messages) == 0 && r.Wire != "ollama" {
		return errors.New("at least one message is required")
	}
	return nil
}

// add appends m, unless tool results were all that it held.
func (r *Request) add(m Message) {
	switch {
	case m.Role == "system" || m.Role == "developer":
		r.System += m.Text
	case m.Role == providers.RoleTool || m.Text != "" || len(m.Media)+len(m.Calls) > 0:
		r.Messages = append(r.Messages, m)
	}
}

func (r *Request) addTool(name, description, schema node) {
	r.Tools = append(r.Tools, providers.Tool{Name: name.str(), Description: description.str(), Schema: schema.raw()})
}

func (m *Message) addText(text string) {
	if m.Text != "" && text != "" {
		m.Text += "\n\n"
	}
	m.Text += text
}

func (m *Message) addCall(id, name node, arguments []byte) {
	m.Calls = append(m.Calls, providers.ToolCall{ID: id.str(), Name: name.str(), Arguments: arguments})
}

// addMedia takes base64, and finds the type itself if it is given none.
func (m *Message) addMedia(mediaType, text, name string) {
	data, _ := base64.StdEncoding.DecodeString(text)
	if mediaType == "" {
		mediaType = http.DetectContentType(data)
	}
	media := providers.Media{Modality: providers.File, MediaType: mediaType, Data: data, Name: name}
	for prefix, kind := range map[string]providers.Modality{"image/": providers.Image, "audio/": providers.Audio, "application/pdf": providers.PDF} {
		if strings.HasPrefix(mediaType, prefix) {
			media.Modality = kind
		}
	}
	m.Media = append(m.Media, media)
}

func (m *Message) addURL(url, name, detail string) {
	if header, text, ok := strings.Cut(url, ";base64,"); ok {
		m.addMedia(strings.TrimPrefix(header, "data:"), text, name)
	} else {
		m.Media = append(m.Media, providers.Media{Modality: providers.Image, URL: url})
	}
	m.Media[len(m.Media)-1].Detail = providers.Detail(detail)
}

// alternates enforces the rules of the stricter services.
func alternates(messages []node, content string) error {
	for i, m := range messages {
		if (m.at("role").str() == "user") != (i%2 == 0) {
			return errors.New("roles must alternate, starting with the user")
		}
		if len(m.at(content).list()) == 0 && m.at(content).str() == "" {
			return errors.New("a message must have content")
		}
		for _, part := range m.at(content).list() {
			if text := part.at("text"); text.set() && strings.TrimSpace(text.str()) == "" {
				return errors.New("text must not be blank")
			}
		}
	}
	return nil
}

// node is a place in a JSON document, which may be missing.
type node struct{ v any }

func (n node) at(path ...string) node {
	for _, key := range path {
		fields, _ := n.v.(map[string]any)
		n.v = fields[key]
	}
	return n
}

func (n node) list() (nodes []node) {
	items, _ := n.v.([]any)
	for _, item := range items {
		nodes = append(nodes, node{item})
	}
	return nodes
}

func (n node) set() bool { return n.v != nil }

func (n node) str() string {
	s, _ := n.v.(string)
	return s
}

func (n node) int() int {
	f, _ := n.v.(float64)
	return int(f)
}

func (n node) float() *float64 {
	if f, ok := n.v.(float64); ok {
		return &f
	}
	return nil
}

func (n node) raw() json.RawMessage {
	if n.v == nil {
		return nil
	}
	return marshal(n.v)
}

// obj and arr are JSON to be written.
type (
	obj = map[string]any
	arr = []any
)

func marshal(v any) []byte {
	text, err := json.Marshal(v)
	if err != nil {
		panic(err)
	}
	return text
}

func writeJSON(w http.ResponseWriter, status int, v any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_, _ = w.Write(marshal(v))
}
