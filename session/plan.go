package session

import (
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"

	"gander/providers"
	"gander/store"
)

// Scene is everything that decides a prompt.
type Scene struct {
	// Branch is the history. It ends with the user's message to be answered,
	// and then the reply so far if tools have been called.
	Branch      []store.Message
	Attachments []store.Attachment // in order of Number
	Summaries   []store.Summary

	Model     providers.Model
	Policy    Policy
	System    string
	Tools     []providers.Tool
	MaxOutput int

	// Ceiling, if set, is an estimated size to compact down to, because the
	// provider refused a prompt that seemed to fit.
	Ceiling int
	// Measured holds the real sizes in bytes of what has been rendered.
	Measured map[string]int
	// Unreadable says, by number, why a stored attachment cannot be loaded.
	Unreadable map[int]string
}

// Plan is a prompt, with attachments yet to be rendered, and the reasons for it.
type Plan struct {
	Model  providers.Model
	System string
	Tools  []providers.Tool
	Items  []Item
	// Decisions has an entry for each reference to an attachment on the branch.
	Decisions []*Decision
	Notices   []string

	// Tokens is the prompt's size: the estimate, raised by as much as the
	// provider's last report exceeded its estimate. SystemTokens is the share
	// of the system prompt and tools.
	Tokens, SystemTokens int
	// Budget is the context less what is reserved for the reply.
	Budget int
	Bytes  int

	// Trimmed is the last message that lost an attachment or a tool result to
	// make room, and Summarized the last that a summary stands in for.
	Trimmed, Summarized string
	// Summarize, if set, is a message. The prompt will not fit until that and
	// all before it are summarised.
	Summarize string

	estimate int // Tokens before any correction
	target   int // the estimate to stay under
}

// Item is one part of a planned prompt.
type Item struct {
	Role    providers.Role
	Message string // that it comes from; empty for a summary
	// Part is text, reasoning or a tool call. It is nil for an attachment that
	// is sent, and the marker for one that is not.
	Part     providers.Part
	Decision *Decision
	// Result is set on the items of a tool's result, without its Parts.
	Result *providers.ToolResult

	cost cost
	turn string
	// pinned items are what the model must answer, and are never trimmed.
	pinned bool
}

// Tokens estimates the item's size.
func (it Item) Tokens() int { return it.cost.tokens }

// Reason is why an attachment is in a prompt or not.
type Reason string

// The reasons. Only with the first two is the attachment sent.
const (
	ThisTurn     Reason = "sent in this turn"
	Kept         Reason = "kept in context"
	Dropped      Reason = "dropped after its turn"
	NotStored    Reason = "not stored"
	Erased       Reason = "erased"
	Repeated     Reason = "sent again later"
	Unsupported  Reason = "this model cannot take it"
	Unreadable   Reason = "its file cannot be read"
	Trimmed      Reason = "left out to make room"
	Summarized   Reason = "summarised"
	InFailedTurn Reason = "its turn failed"
)

// Decision is what happens to one reference to an attachment.
type Decision struct {
	Attachment store.Attachment
	Message    string
	Reason     Reason
	Form       Form // if it is sent
	Tokens     int
	Notes      []string
	// Payload is what the model gets. Only [Conversation.Prepare] fills it.
	Payload []providers.Part

	look bool
}

// Sent reports whether the model gets the attachment, not a marker.
func (d *Decision) Sent() bool { return d.Reason == ThisTurn || d.Reason == Kept }

// Latest returns the decision on the last reference to each attachment, by
// number, leaving out look_again's crops.
func (p *Plan) Latest() map[int]*Decision {
	latest := map[int]*Decision{}
	for _, d := range p.Decisions {
		if !d.look {
			latest[d.Attachment.Number] = d
		}
	}
	return latest
}

// Plan decides what the model is sent. It is pure. It fails with an
// [*UnsupportedError] or [ErrTooLarge] if the last message cannot be sent.
func (s Scene) Plan() (*Plan, error) {
	p := &planner{Scene: s, plan: &Plan{Model: s.Model, Tools: s.Tools, Budget: s.budget()}}
	p.lookAgain = slices.ContainsFunc(s.Tools, func(t providers.Tool) bool { return t.Name == lookAgainName })
	if err := p.layOut(); err != nil {
		return nil, err
	}
	if err := p.fit(); err != nil {
		return nil, err
	}
	p.plan.System = p.system(p.plan.Summarized != "" || slices.ContainsFunc(p.plan.Items, func(it Item) bool {
		return it.Decision != nil && !it.Decision.Sent()
	}))
	total := p.overhead(p.plan.System)
	p.plan.SystemTokens = total.tokens
	for _, it := range p.plan.Items {
		total = total.plus(it.cost)
	}
	p.plan.estimate, p.plan.Tokens, p.plan.Bytes = total.tokens, p.corrected(total.tokens), total.bytes
	p.plan.Notices = p.notices()
	return p.plan, nil
}

type planner struct {
	Scene
	plan      *Plan
	lookAgain bool
	turn      string         // the one being answered
	lastSeen  map[int]string // by attachment: the last message to refer to it
}

func (p *planner) system(markers bool) string {
	if !markers {
		return p.System
	}
	note := markersNote
	if p.lookAgain {
		note += lookAgainNote
	}
	return strings.TrimSpace(p.System + "\n\n" + note)
}

func (p *planner) notices() []string {
	var notices []string
	names := map[Reason][]string{}
	for _, d := range p.plan.Decisions {
		name := label(d.Attachment)
		switch {
		case d.look:
		case d.Reason == ThisTurn, d.Reason == Kept && d.Form.Method == AsPages: // whose form depends on the model
			for _, note := range d.Notes {
				notices = append(notices, name+": "+note)
			}
		case d.Reason == Unreadable:
			notices = append(notices, name+" is sent as a marker: "+p.Unreadable[d.Attachment.Number])
		case d.Reason == Unsupported, d.Reason == Trimmed:
			names[d.Reason] = append(names[d.Reason], name)
		}
	}
	if list := names[Unsupported]; len(list) > 0 {
		notices = append(notices, p.Model.ID()+" cannot take "+someOf(list)+", and gets a marker instead. Other models are not affected")
	}
	if list := names[Trimmed]; len(list) > 0 {
		notices = append(notices, "To make room, the model now gets only a marker for "+someOf(list))
	}
	return notices
}

// someOf lists the last few names.
func someOf(names []string) string {
	const most = 5
	if len(names) <= most {
		return strings.Join(names, ", ")
	}
	return strings.Join(names[len(names)-most:], ", ") + " and " + english.Plural(len(names)-most, "earlier attachment", "")
}
