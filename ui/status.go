package ui

import (
	"cmp"
	"fmt"
	"strings"

	"gander/session"
	"gander/store"
	"gander/ui/composer"
	"gander/ui/draw"
)

// modelStatus names the model, and says whether prompts leave the machine.
func (m *model) modelStatus() string {
	c, t := m.chat, &m.theme
	settings := c.conv.Settings()
	none := "finding a model…"
	if c.lookedUp {
		none = "no model"
	}
	status := draw.Label(cmp.Or(settings.Model, none), max(16, m.terminal.size.X/2-4))
	dot := t.Muted.On(" · ")
	switch {
	case c.model.Name == "":
	case c.model.Local:
		status += dot + t.Good.On("local")
	default:
		status += dot + t.Warning.On("remote")
	}
	if c.private {
		status += dot + t.Warning.On("private")
	}
	if settings.Persona != "" {
		status += dot + t.Muted.On(draw.Label(settings.Persona, 20))
	}
	return status
}

// meter is how much of the context the next prompt takes.
func (m *model) meter() string {
	plan := m.chat.plan
	if plan == nil || plan.Model.Context == 0 {
		return ""
	}
	ink := m.theme.Muted
	if plan.Tokens > plan.Budget*9/10 {
		ink = m.theme.Warning
	}
	return ink.On(fmt.Sprintf("%d%% of %s", 100*plan.Tokens/plan.Model.Context, draw.Tokens(plan.Model.Context)))
}

// composerNote says that the draft is an edit, or names what the model has
// just stopped seeing.
func (m *model) composerNote(width int) string {
	c, t := m.chat, &m.theme
	if c.composer.Replaces != "" {
		return t.Accent.On("editing") + t.Muted.On(" · sending makes a new branch")
	}
	left := c.justLeft()
	if len(left) == 0 || c.job != nil {
		return ""
	}
	name, it := left[0].Name, "it"
	if held := c.conv.Held(left[0].Number); held != nil {
		name = held.Name()
	}
	if len(left) > 1 {
		name, it = draw.Count(len(left), "attachment"), "them"
	}
	how := " " + t.Muted.On("shows "+it+" again")
	return t.Muted.On(draw.Label(name, max(12, width-50))+" left the context · ") + m.keys.label("again") + how
}

// justLeft lists the last question's attachments that the next prompt lacks.
func (c *chat) justLeft() []store.Attachment {
	question, ok := c.last(store.User)
	if !ok || c.plan == nil {
		return nil
	}
	var left []store.Attachment
	for i := len(c.plan.Decisions) - 1; i >= 0 && len(c.plan.Decisions)-i < 100; i-- {
		d := c.plan.Decisions[i]
		if d.Message == question.ID && !c.drafted(d.Attachment.Number) &&
			(d.Reason == session.Dropped || d.Reason == session.NotStored && c.conv.Held(d.Attachment.Number) != nil) {
			left = append(left, d.Attachment)
		}
	}
	return left
}

// oneLine is a message on its way: its text and the names of its attachments.
func oneLine(d composer.Draft) string {
	words := []string{d.Text}
	for _, item := range d.Items {
		words = append(words, "["+item.Name+"]")
	}
	return strings.TrimSpace(strings.Join(words, " "))
}

// activityLines shows what is being waited for, and the messages waiting.
func (m *model) activityLines(width int) []string {
	c, t := m.chat, &m.theme
	var lines []string
	if j := c.job; j != nil && j.activity != "" && (j.spins > 0 || j.sending == nil) {
		if j.sending != nil {
			lines = append(lines, t.Muted.On("› "+draw.Label(oneLine(*j.sending), width-2)))
		}
		frames := []rune("⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏")
		lines = append(lines, t.Reply.On(string(frames[j.spins%len(frames)]))+" "+t.Muted.On(draw.Label(j.activity+"…", width-2)))
	}
	for _, d := range c.queued[:min(len(c.queued), 3)] {
		state := "queued"
		if d.Loading() {
			state = "reading…"
		}
		lines = append(lines, t.Muted.On(draw.Spread("› "+draw.Label(oneLine(d), width), state, width)))
	}
	return lines
}
