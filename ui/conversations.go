package ui

import (
	"context"
	"errors"
	"io/fs"
	"slices"
	"strings"

	"gander/internal/export"
	"gander/session"
	"gander/store"
	"gander/ui/dialog"
	"gander/ui/draw"
)

func title(s store.Session) string { return export.Title(s) }

// A listed conversation knows which engine it belongs to.
type listed struct {
	engine *session.Engine
	store.Session
}

func (m *model) listConversations() {
	list := &dialog.List{Title: "Conversations", Wide: true, Filter: &dialog.Field{Placeholder: "Filter by title"}}
	m.dialogs.Push(list)
	var (
		loading latest
		load    func(limit int)
	)
	engines := m.engines()
	load = func(limit int) {
		loading.replace(fetch(m, func(ctx context.Context) ([]listed, error) { return recent(ctx, engines, limit) }, func(all []listed) {
			rows := make([]dialog.Row, len(all))
			for i := range all {
				rows[i] = m.conversationRow(&all[i], func() { load(0) })
			}
			list.Empty = "No conversations match"
			if list.SetRows(rows); limit > 0 && len(all) >= limit {
				load(0)
			}
		}))
	}
	load(100) // a screenful first
}

func recent(ctx context.Context, engines []*session.Engine, limit int) ([]listed, error) {
	var all []listed
	for _, engine := range engines {
		sessions, err := engine.Store().Sessions(ctx, limit)
		if err != nil {
			return nil, err
		}
		for _, s := range sessions {
			all = append(all, listed{engine, s})
		}
	}
	slices.SortStableFunc(all, func(a, b listed) int { return b.Updated.Compare(a.Updated) })
	return all, nil
}

func (m *model) conversationRow(s *listed, reload func()) dialog.Row {
	state := ""
	if s.engine == m.opts.Private {
		state = "private"
	}
	if c := m.liveChat(s.ID); c != nil && c.job != nil {
		state = draw.Join(state, "replying")
	} else if c == m.chat {
		state = draw.Join(state, "open")
	}
	return dialog.Row{
		Title: title(s.Session), Note: draw.Join(state, draw.Ago(s.Updated)),
		Choose: func() { m.open(s.engine, s.ID, nil) },
		Actions: []dialog.Action{
			{Hint: draw.Hint{Key: "ctrl+r", Does: "rename"}, Run: func() { m.fail(m.rename(*s, "", reload)) }},
			{Hint: draw.Hint{Key: "ctrl+x", Does: "delete"}, Run: func() { m.confirmDelete(*s, reload) }},
		},
	}
}

func (m *model) current() listed { return listed{m.chat.conv.Engine(), m.chat.conv.History().Session} }

func (m *model) renameCurrent(arg string) error {
	return m.rename(m.current(), arg, func() { m.tell("Renamed") })
}

func (m *model) rename(s listed, arg string, then func()) error {
	c := m.liveChat(s.ID)
	return m.valueOrPrompt(arg, "Rename", "", s.Title, func(name string) error {
		m.change(func(ctx context.Context) error {
			if err := s.engine.Rename(ctx, s.ID, name); err != nil || c == nil {
				return err
			}
			return c.conv.Refresh(ctx)
		}, then)
		return nil
	})
}

func (m *model) deleteCurrent() { m.confirmDelete(m.current(), func() { m.tell("Deleted") }) }

func (m *model) confirmDelete(s listed, then func()) {
	text := "“" + draw.Label(title(s.Session), 120) + "”\n\nIts messages, attachments and draft are erased for good."
	m.confirm("Delete the conversation?", text, "Delete", func() {
		if c := m.liveChat(s.ID); c != nil {
			m.abandon(c)
		}
		m.screen.Forget(s.ID + "/")
		m.change(func(ctx context.Context) error { return s.engine.Store().Delete(ctx, s.ID) }, then)
	})
}

// abandon closes a conversation without saving its draft.
func (m *model) abandon(c *chat) {
	c.queued = nil
	c.composer.Take()
	if c.job != nil {
		c.job.cancel()
	}
	if c == m.chat {
		m.start(c.conv.Engine())
	}
	delete(m.away, c.conv.ID())
	c.stopBackground()
}

func (m *model) export(arg string) error {
	s := m.current()
	text := "The extension chooses the format: .md, .html, .json, or .zip for every branch and original."
	return m.valueOrPrompt(arg, "Export to", text, "gander-"+s.ID+".html", func(path string) error {
		m.writeFile(expandHome(strings.TrimSpace(path)), func(ctx context.Context, path string, overwrite bool) error {
			warning, err := export.ToFile(ctx, s.engine, s.ID, path, overwrite)
			if warning != "" {
				m.tasks.post(func() { m.warn(warning) })
			}
			return err
		}, false)
		return nil
	})
}

// writeFile saves something for the user, asking before it replaces a file.
func (m *model) writeFile(path string, write func(ctx context.Context, path string, overwrite bool) error, overwrite bool) {
	m.tasks.spawn(func(ctx context.Context) func() {
		err := write(context.WithoutCancel(ctx), path, overwrite)
		return func() {
			if errors.Is(err, fs.ErrExist) && !overwrite {
				m.confirm("Replace the file?", path+" is there already.", "Replace", func() { m.writeFile(path, write, true) })
			} else if !m.fail(err) {
				m.tell("Saved " + path)
			}
		}
	})
}
