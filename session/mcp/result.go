package mcp

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"path"
	"strings"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"gander/attach"
	"gander/session"
)

// input turns a tool's result into text and attachments. Files are checked as
// the user's are, and one that fails is named in the text.
func input(ctx context.Context, tool string, result *sdk.CallToolResult) (session.Input, error) {
	var (
		in    session.Input
		texts []string
	)
	add := func(name string, data []byte) {
		file, err := attach.New(ctx, name, data, "")
		if err != nil {
			texts = append(texts, "[left out: "+err.Error()+"]")
			return
		}
		in.Attachments = append(in.Attachments, session.Attachment{File: file})
	}
	for _, content := range result.Content {
		switch c := content.(type) {
		case *sdk.TextContent:
			texts = append(texts, c.Text)
		case *sdk.ImageContent:
			add("image from "+tool, c.Data)
		case *sdk.AudioContent:
			add("audio from "+tool, c.Data)
		case *sdk.ResourceLink:
			texts = append(texts, strings.TrimSpace(fmt.Sprintf("[link: %s] %s %s", c.Name, c.URI, c.Description)))
		case *sdk.EmbeddedResource:
			if r := c.Resource; r != nil {
				add(path.Base(cmp.Or(r.URI, "resource")), append(r.Blob, r.Text...))
			}
		}
	}
	if len(texts) == 0 && result.StructuredContent != nil {
		structured, _ := json.Marshal(result.StructuredContent) // it came from JSON
		texts = append(texts, string(structured))
	}
	in.Text = strings.Join(texts, "\n")
	if result.IsError {
		return session.Input{}, errors.New(cmp.Or(in.Text, "the tool failed, and did not say why"))
	}
	return in, nil
}
