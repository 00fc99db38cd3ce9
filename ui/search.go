package ui

import (
	"cmp"
	"context"
	"slices"
	"time"

	"gander/session"
	"gander/store"
	"gander/ui/dialog"
	"gander/ui/draw"
)

const mostHits = 200

// searchAll searches as the user types, and shows hits as they are found.
func (m *model) searchAll(arg string) error {
	const invitation = "Messages, titles, image descriptions and file names"
	list := &dialog.List{Title: "Search", Wide: true, Filter: &dialog.Field{Placeholder: "Search all conversations"}}
	var searching latest
	engines, round := m.engines(), 0
	list.Cancel = func() { searching.replace(nil) }
	list.Search = func(query string) {
		round++
		if list.Empty = "Searching…"; query == "" {
			searching.replace(nil)
			list.SetRows(nil).Empty = invitation
			return
		}
		mine := round
		searching.replace(m.tasks.spawn(func(ctx context.Context) func() {
			err := m.search(ctx, engines, query, func(rows []dialog.Row, done bool) {
				if mine != round {
					return
				}
				if list.SetRows(rows); done {
					list.Empty = "Nothing found"
				}
			})
			return func() { m.fail(err) }
		}))
	}
	list.Filter.Set(arg)
	list.Search(arg)
	m.dialogs.Push(list)
	return nil
}

// search runs in the background, and calls show on the event loop.
func (m *model) search(ctx context.Context, engines []*session.Engine, query string, show func(rows []dialog.Row, done bool)) error {
	var rows []dialog.Row
	shown, match := time.Now(), store.Matcher(query)
	for _, engine := range slices.Backward(engines) {
		for hit, err := range engine.Store().Search(ctx, query, mostHits) {
			if err != nil {
				return cmp.Or(ctx.Err(), err)
			}
			if hit.Message == "" && hit.Session.TitleFrom != "" { // the title's source matches too
				continue
			}
			rows = append(rows, dialog.Row{
				Title: title(hit.Session), Note: draw.Ago(hit.Created), Under: cmp.Or(hit.Snippet, " "), Match: match,
				Choose: func() { m.jump(engine, hit.Session.ID, hit.Message, query) },
			})
			if sofar := slices.Clip(rows); time.Since(shown) > redrawEvery {
				shown = time.Now()
				m.tasks.post(func() { show(sofar, false) })
			}
		}
	}
	m.tasks.post(func() { show(rows, true) })
	return nil
}

// jump opens a conversation at a message, changing branch if it must.
func (m *model) jump(engine *session.Engine, conversation, message, query string) {
	m.open(engine, conversation, func(c *chat) {
		switch onBranch := slices.ContainsFunc(c.conv.History().Branch, func(b store.Message) bool { return b.ID == message }); {
		case onBranch:
			m.reveal(c, message, query)
		case message != "":
			m.change(func(ctx context.Context) error { return c.conv.Choose(ctx, message) }, func() { m.reveal(c, message, query) })
		}
	})
}

// find searches the current branch.
func (m *model) find(arg string) error {
	c := m.chat
	list := &dialog.List{Title: "Find", Wide: true, Filter: &dialog.Field{Placeholder: "Find in this conversation"}}
	var finding latest
	list.Search = func(query string) {
		finding.replace(fetch(m, func(ctx context.Context) ([]dialog.Row, error) {
			var rows []dialog.Row
			match := store.Matcher(query)
			for _, message := range slices.Backward(c.conv.History().Branch) {
				if len(rows) == mostHits || query == "" || ctx.Err() != nil {
					break
				}
				text := session.TextOf(message)
				if start, end, ok := match(text); ok {
					rows = append(rows, dialog.Row{
						Title: store.Snippet(text, start, end), Match: match, Note: draw.Join(cmp.Or(message.Model, "you"), draw.Ago(message.Created)),
						Choose: func() { m.reveal(c, message.ID, query) },
					})
				}
			}
			return rows, nil
		}, func(rows []dialog.Row) {
			if list.SetRows(rows).Empty = "Nothing found"; query == "" {
				list.Empty = "The words of your messages and the replies"
			}
		}))
	}
	list.Filter.Set(arg)
	list.Search(arg)
	m.dialogs.Push(list)
	return nil
}
