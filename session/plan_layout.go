package session

import (
	"fmt"
	"slices"

	"gander/attach"
	"gander/providers"
	"gander/store"
)

// layOut turns the branch into items as retention dictates, whatever their size.
func (p *planner) layOut() error {
	if len(p.Branch) == 0 {
		return ErrEmpty
	}
	p.turn = p.Branch[len(p.Branch)-1].Turn
	start := p.applySummary()
	failedTurns := map[string]bool{}
	for i := range p.Branch {
		if m := &p.Branch[i]; failed(*m) && m.Turn != p.turn {
			failedTurns[m.Turn] = true
		}
	}
	p.lastSeen = map[int]string{}
	for i := start; i < len(p.Branch); i++ {
		for ref := range References(p.Branch[i].Parts) {
			if !IsLook(ref) && !failedTurns[p.Branch[i].Turn] {
				p.lastSeen[ref.Attachment] = p.Branch[i].ID
			}
		}
	}
	p.plan.Items = slices.Grow(p.plan.Items, len(p.Branch)-start)
	for i := range p.Branch {
		switch m := &p.Branch[i]; {
		case failedTurns[m.Turn]:
			p.leaveOut(m, InFailedTurn)
		case i < start:
			p.leaveOut(m, Summarized)
		default:
			if err := p.addMessage(m); err != nil {
				return err
			}
		}
	}
	return nil
}

// applySummary adds the summary that reaches furthest along the branch, and
// returns the index of the first message after it.
func (p *planner) applySummary() int {
	if len(p.Summaries) == 0 {
		return 0
	}
	texts := map[string]string{}
	for _, s := range p.Summaries {
		texts[s.Through] = s.Text
	}
	for i, m := range slices.Backward(p.Branch) {
		if text, ok := texts[m.ID]; ok && m.Turn != p.turn {
			p.plan.Summarized = m.ID
			p.addText(Item{Role: providers.RoleUser}, summaryLead+text)
			return i + 1
		}
	}
	return 0
}

func (p *planner) leaveOut(m *store.Message, why Reason) {
	for ref := range References(m.Parts) {
		p.plan.Decisions = append(p.plan.Decisions, &Decision{
			Attachment: findAttachment(p.Attachments, ref.Attachment), Message: m.ID, Reason: why, look: IsLook(ref),
		})
	}
}

func (p *planner) addText(it Item, text string) {
	if !blank(text) {
		it.Part, it.cost = providers.Text(text), textCost(text)
		p.plan.Items = append(p.plan.Items, it)
	}
}

func (p *planner) addMessage(m *store.Message) error {
	it := Item{Role: providers.RoleUser, Message: m.ID, turn: m.Turn}
	if m.Role == store.User {
		it.pinned = m.Turn == p.turn
		return p.addInput(it, m.Parts, it.pinned)
	}
	for parts := m.Parts; len(parts) > 0; {
		// A round is what the model said, then what it was told in return.
		said := slices.IndexFunc(parts, toModel)
		if said < 0 {
			said = len(parts)
		}
		end := said
		for end < len(parts) && toModel(parts[end]) {
			end++
		}
		it.pinned = m.Turn == p.turn && end == len(parts)
		p.addRound(it, m, parts[:said], parts[said:end])
		parts = parts[end:]
	}
	return nil
}

func toModel(p store.Part) bool {
	return p.Type == store.PartToolResult || p.Type == store.PartFollowUp
}

func (p *planner) addRound(it Item, m *store.Message, said, told []store.Part) {
	own := m.Model == p.Model.ID()
	var calls, made []store.Part
	it.Role = providers.RoleAssistant
	for _, part := range said {
		switch part.Type {
		case store.PartText:
			p.addText(it, part.Text)
		case store.PartThinking:
			// Providers need reasoning back only until its turn ends, and some
			// refuse it once anything before it has changed.
			if own && m.Turn == p.turn {
				it.Part, it.cost = providers.Thinking{Text: part.Text, Signature: part.Signature}, textCost(part.Text)
				p.plan.Items = append(p.plan.Items, it)
			}
		case store.PartToolCall:
			calls = append(calls, part)
			p.addCall(it, part, own)
		default:
			made = append(made, part)
		}
	}
	for _, call := range calls {
		p.addResult(it, call, told)
	}
	// Few providers take media from the assistant, so it comes back as input.
	it.Role = providers.RoleUser
	for _, part := range told {
		if part.Type == store.PartFollowUp {
			made = append(made, part.Parts...)
		}
	}
	_ = p.addInput(it, made, false) // only a strict call fails
}

func (p *planner) addCall(it Item, call store.Part, own bool) {
	if len(p.Tools) == 0 { // some providers refuse calls in a prompt that offers no tools
		p.addText(it, fmt.Sprintf("[called %s with %s]", call.Tool, call.Arguments))
		return
	}
	part := providers.ToolCall{ID: call.CallID, Name: call.Tool, Arguments: call.Arguments}
	if own {
		part.Signature = call.Signature
	}
	it.Part, it.cost = part, textCost(call.Tool+string(call.Arguments))
	p.plan.Items = append(p.plan.Items, it)
}

func (p *planner) addResult(it Item, call store.Part, told []store.Part) {
	result := store.Part{Failed: true, Parts: textParts("The call was cancelled.")}
	if i := slices.IndexFunc(told, func(r store.Part) bool { return r.CallID == call.CallID }); i >= 0 {
		result = told[i]
	}
	it.Role, it.Result = providers.RoleTool, &providers.ToolResult{CallID: call.CallID, Name: call.Tool, Failed: result.Failed}
	if len(p.Tools) == 0 {
		it.Role = providers.RoleUser
		p.addText(it, "[result of "+call.Tool+"]")
	}
	before := len(p.plan.Items)
	_ = p.addInput(it, result.Parts, false) // only a strict call fails
	if len(p.plan.Items) == before {
		p.addText(it, "(no output)")
	}
}

func textParts(text string) []store.Part { return []store.Part{{Type: store.PartText, Text: text}} }

// addInput adds text and attachments. If strict, an attachment that cannot be
// sent is an error; otherwise it becomes a marker.
func (p *planner) addInput(it Item, parts []store.Part, strict bool) error {
	for _, part := range parts {
		if part.Type != store.PartAttachment {
			p.addText(it, part.Text)
			continue
		}
		d := &Decision{Attachment: findAttachment(p.Attachments, part.Attachment), Message: it.Message, look: IsLook(part)}
		d.Reason = p.retain(d, it.turn == p.turn)
		p.plan.Decisions = append(p.plan.Decisions, d)
		item := it
		item.Decision, item.Part = d, nil
		if d.Sent() {
			o, err := p.offer(d.Attachment, part, d.Reason == ThisTurn, p.roomForPDF(parts))
			if err != nil && strict {
				return err
			}
			if d.Form, d.Notes, item.cost = o.form, o.notes, o.cost.plus(cost{tokens: partOverhead}); err != nil {
				d.Reason = Unsupported
			}
			d.Tokens = item.cost.tokens
		}
		if !d.Sent() {
			p.toMarker(&item, d.Reason)
		}
		p.plan.Items = append(p.plan.Items, item)
	}
	return nil
}

// retain applies the retention modes.
func (p *planner) retain(d *Decision, current bool) Reason {
	switch a := d.Attachment; {
	case a.Erased:
		return Erased
	case p.Unreadable[a.Number] != "":
		return Unreadable
	case current:
		return ThisTurn
	case a.Retention == Never:
		return NotStored
	case d.look:
		return Dropped
	case p.lastSeen[a.Number] != d.Message:
		return Repeated
	case a.Retention == Keep:
		return Kept
	default:
		return Dropped
	}
}

func (p *planner) toMarker(it *Item, why Reason) {
	d := it.Decision
	marker := Marker(d.Attachment)
	if p.lookAgain && viewable(d.Attachment) && why != Unreadable {
		marker += fmt.Sprintf(" #%d", d.Attachment.Number)
	}
	it.Part, it.cost = providers.Text(marker), textCost(marker)
	d.Reason, d.Form, d.Notes, d.Tokens = why, Form{}, nil, it.cost.tokens
}

// roomForPDF shares most of the limits among a message's PDFs. It leaves the
// history out of account, so that a kept PDF's form is the same every turn.
func (p *planner) roomForPDF(parts []store.Part) cost {
	pdfs, images := 0, 0
	for ref := range References(parts) {
		switch kind := findAttachment(p.Attachments, ref.Attachment).Info.Kind; kind {
		case attach.KindPDF:
			pdfs++
		case attach.KindImage:
			images++
		default:
		}
	}
	room, n := p.limits(), max(1, pdfs)
	return cost{tokens: room.tokens / n * 3 / 4, bytes: room.bytes / n * 3 / 4, images: (room.images - images) / n, pages: room.pages / n}
}
