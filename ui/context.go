package ui

import (
	"context"
	"fmt"
	"strings"

	"gander/providers"
	"gander/session"
	"gander/store"
	"gander/ui/dialog"
	"gander/ui/draw"
)

// A contextView lists the next request, part by part.
type contextView struct {
	*model
	c    *chat
	list *dialog.List
}

func (m *model) showContext() {
	v := contextView{m, m.chat, &dialog.List{Title: "The next request", Wide: true, Empty: "Nothing yet"}}
	v.load(func() {
		m.dialogs.Push(v.list)
		v.list.Select(1 << 30)
	})
}

func (v contextView) reload() { v.load(func() {}) }

func (v contextView) load(then func()) {
	in := v.c.composer.Draft().Input()
	fetch(v.model, func(ctx context.Context) (*session.Plan, error) {
		if plan, err := v.c.conv.Plan(ctx, in); err == nil {
			return plan, nil
		}
		return v.c.conv.Plan(ctx, session.Input{}) // the composer says what is wrong with the draft
	}, func(plan *session.Plan) {
		v.list.Text = contextSummary(plan, v.c.conv.History())
		v.list.SetRows(v.rows(plan))
		then()
	})
}

func contextSummary(plan *session.Plan, h *session.History) string {
	spent := 0.0
	for _, message := range h.Messages {
		spent += message.Usage.Cost
	}
	summary := draw.Join(
		fmt.Sprintf("About %s of %s tokens", draw.Tokens(plan.Tokens), draw.Tokens(plan.Model.Context)),
		draw.Tokens(plan.Model.Context-plan.Budget)+" kept for the reply", draw.Bytes(int64(plan.Bytes)))
	if spent > 0 {
		summary = draw.Join(summary, draw.Cost(spent)+" spent")
	}
	if plan.Summarize != "" {
		summary += "\nThat is too much, so older turns will be summarised first."
	}
	return summary
}

func (v contextView) rows(plan *session.Plan) []dialog.Row {
	var rows []dialog.Row
	if plan.System != "" || len(plan.Tools) > 0 {
		pieces := []string{plan.System}
		for _, tool := range plan.Tools {
			pieces = append(pieces, "tool "+tool.Name+": "+tool.Description)
		}
		text := strings.Join(pieces, "\n\n")
		rows = append(rows, dialog.Row{Lead: "system", Title: strings.TrimSpace(text), Note: draw.Tokens(plan.SystemTokens), Stay: true, Choose: v.read("System prompt and tools", text)})
	}
	listed := map[*session.Decision]bool{}
	for _, it := range plan.Items {
		listed[it.Decision] = true
	}
	for _, d := range plan.Decisions {
		if !listed[d] && d.Attachment.Stored() {
			rows = append(rows, v.withActions(dialog.Row{Lead: "unsent", Title: d.Attachment.Name, Note: string(d.Reason), Dim: true}, d))
		}
	}
	speakers := map[providers.Role]string{providers.RoleUser: "you", providers.RoleAssistant: "model", providers.RoleTool: "tool"}
	for _, it := range plan.Items {
		text := itemText(it)
		row := dialog.Row{Lead: speakers[it.Role], Title: text, Note: draw.Tokens(it.Tokens()), Stay: true, Choose: v.read("Part of the request", text)}
		if d := it.Decision; d != nil {
			row.Note, row.Dim = draw.Join(string(d.Reason), row.Note), !d.Sent()
			row = v.withActions(row, d)
		}
		rows = append(rows, row)
	}
	return rows
}

func itemText(it session.Item) string {
	switch part := it.Part.(type) {
	case providers.Text:
		return string(part)
	case providers.Thinking:
		return "thinking: " + part.Text
	case providers.ToolCall:
		return part.Name + " " + string(part.Arguments)
	default:
		d := it.Decision
		return draw.Join(append([]string{fmt.Sprintf("▣ #%d %s", d.Attachment.Number, d.Attachment.Name), "as " + string(d.Form.Method)}, d.Notes...)...)
	}
}

// read returns an action that shows a text in full.
func (v contextView) read(title, text string) func() {
	return func() {
		const most = 64 << 10
		if len(text) > most {
			text = strings.ToValidUTF8(text[:most], "") + "\n\n… and " + draw.Bytes(int64(len(text)-most)) + " more"
		}
		v.dialogs.Push((&dialog.List{Title: title, Text: strings.TrimSpace(text), Wide: true}).SetRows([]dialog.Row{{Title: "Back", Choose: func() {}}}))
	}
}

func (v contextView) withActions(row dialog.Row, d *session.Decision) dialog.Row {
	conv, a := v.c.conv, v.c.conv.History().Attachment(d.Attachment.Number)
	if !a.Stored() {
		return row
	}
	other, does := store.Keep, "keep in context"
	if a.Retention == store.Keep {
		other, does = store.Drop, "drop"
	}
	row.Actions = []dialog.Action{
		{Hint: draw.Hint{Key: "r", Does: does}, Run: func() {
			v.change(func(ctx context.Context) error { return conv.Retain(ctx, a.Number, other) }, v.reload)
		}},
		{Hint: draw.Hint{Key: "d", Does: "describe"}, Run: func() {
			v.prompt("Describe "+a.Name, "Its marker says this.", a.Description, func(text string) error {
				v.change(func(ctx context.Context) error { return conv.SetDescription(ctx, a.Number, strings.TrimSpace(text)) }, v.reload)
				return nil
			})
		}},
		{Hint: draw.Hint{Key: "x", Does: "erase"}, Run: func() { v.confirmErase(conv.Engine(), conv.ID(), a, v.reload) }},
	}
	return row
}
