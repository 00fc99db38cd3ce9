package session

import (
	"fmt"
	"slices"

	"gander/providers"
)

// messages groups a rendered plan's items into a prompt's messages.
func (p *Plan) messages() []providers.Message {
	a := assembler{
		model:    p.Model,
		numbered: slices.ContainsFunc(p.Tools, func(t providers.Tool) bool { return t.Name == lookAgainName }),
	}
	for _, it := range p.Items {
		a.add(it)
	}
	a.followUp()
	return a.messages
}

type assembler struct {
	model    providers.Model
	numbered bool
	messages []providers.Message
	source   string // the stored message that the last one comes from
	// deferred is media that cannot go inside this model's tool results.
	deferred []providers.Part
}

func (a *assembler) add(it Item) {
	parts := []providers.Part{it.Part}
	if d := it.Decision; it.Part == nil {
		parts = d.Payload
		if a.numbered && viewable(d.Attachment) && !d.look {
			parts = slices.Concat([]providers.Part{providers.Text(fmt.Sprintf("(attachment #%d)", d.Attachment.Number))}, parts)
		}
	}
	if it.Role != providers.RoleTool {
		a.followUp()
		m := a.last(it.Role, it.Message)
		m.Parts = append(m.Parts, parts...)
		return
	}
	m := a.last(it.Role, it.Message)
	result := *it.Result
	if n := len(m.Parts) - 1; n >= 0 && m.Parts[n].(providers.ToolResult).CallID == result.CallID {
		result, m.Parts = m.Parts[n].(providers.ToolResult), m.Parts[:n]
	}
	for _, part := range parts {
		if media, ok := part.(providers.Media); ok && (!a.model.ToolImages || media.Modality != providers.Image) {
			a.deferred = append(a.deferred, providers.Text(fmt.Sprintf("(The %s that %s returned:)", media.Modality, result.Name)), media)
			part = providers.Text(fmt.Sprintf("(The %s follows in the next message.)", media.Modality))
		}
		result.Parts = append(result.Parts, part)
	}
	m.Parts = append(m.Parts, result)
}

// last returns the message to add to, starting one if the speaker changed.
func (a *assembler) last(role providers.Role, source string) *providers.Message {
	if n := len(a.messages); n == 0 || a.messages[n-1].Role != role || a.source != source {
		a.messages, a.source = append(a.messages, providers.Message{Role: role}), source
	}
	return &a.messages[len(a.messages)-1]
}

func (a *assembler) followUp() {
	if len(a.deferred) > 0 {
		m := a.last(providers.RoleUser, a.source)
		m.Parts, a.deferred = append(m.Parts, a.deferred...), nil
	}
}
