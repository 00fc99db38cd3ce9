package session

import (
	"fmt"
	"iter"
	"strings"

	"gander/attach"
	"gander/store"
)

// TextOf is what a message says: its text parts, without reasoning or tools.
func TextOf(m store.Message) string {
	var texts []string
	for _, p := range m.Parts {
		if p.Type == store.PartText {
			texts = append(texts, p.Text)
		}
	}
	return strings.Join(texts, "\n\n")
}

// References yields the attachment parts among parts, nested ones included.
func References(parts []store.Part) iter.Seq[store.Part] {
	return func(yield func(store.Part) bool) {
		for _, p := range parts {
			if p.Type == store.PartAttachment && !yield(p) {
				return
			}
			for nested := range References(p.Parts) {
				if !yield(nested) {
					return
				}
			}
		}
	}
}

// IsLook reports whether an attachment part is a look_again crop.
func IsLook(p store.Part) bool { return p.Region != attach.Region{} }

// Digest is the text form of a tool's result, for logs and guards. A file
// appears as a marker such as "[image:image/jpeg:20481b]".
func (h *History) Digest(parts []store.Part) string {
	return digest(parts, h.Attachments)
}

func digest(parts []store.Part, attachments []store.Attachment) string {
	lines := make([]string, len(parts))
	for i, p := range parts {
		lines[i] = p.Text
		if p.Type == store.PartAttachment {
			lines[i] = sizeMarker(findAttachment(attachments, p.Attachment).Info)
		}
	}
	return strings.Join(lines, "\n")
}

func sizeMarker(info attach.Info) string {
	return fmt.Sprintf("[%s:%s:%db]", info.Kind, info.MediaType, info.Size)
}

func blank(s string) bool { return strings.TrimSpace(s) == "" }

// clip shortens s to one line of at most n characters.
func clip(s string, n int) string {
	s = s[:min(len(s), 16*n)]
	runes := []rune(strings.Join(strings.Fields(strings.ToValidUTF8(s, "")), " "))
	if len(runes) <= n {
		return string(runes)
	}
	return strings.TrimSpace(string(runes[:n-1])) + "…"
}
