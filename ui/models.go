package ui

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"gander/attach"
	"gander/providers"
	"gander/session"
	"gander/store"
	"gander/ui/composer"
	"gander/ui/dialog"
	"gander/ui/draw"
)

const echoModel = "echo"

// connect looks up a conversation's model. With none chosen, it takes the last
// conversation's, or the default, or else offers to set one up.
func (m *model) connect(c *chat) {
	type outcome struct {
		model providers.Model
		err   error
	}
	c.connecting.replace(fetch(m, func(ctx context.Context) (outcome, error) {
		if c.conv.Settings().Model == "" {
			m.adoptLastModel(ctx, c)
		}
		model, err := c.conv.Model(ctx)
		return outcome{model, err}, nil
	}, func(o outcome) {
		switch c.model, c.lookedUp = o.model, true; {
		case o.err == nil:
			m.attachmentsChanged(c)
			m.describe(c)
		case errors.Is(o.err, session.ErrWouldLeave):
			m.fail(o.err)
		case c.conv.Settings().Model == "" && (!c.composer.Empty() || m.dialogs.Top() != nil):
			m.warn("There is no model yet. " + m.keys.label("model") + " chooses one")
		case c.conv.Settings().Model == "":
			m.offerSetup(c, o.err)
		default:
			m.fail(o.err)
			if c.composer.Empty() && m.dialogs.Top() == nil {
				m.offerSetup(c, o.err)
			}
		}
	}))
}

// adoptLastModel runs in the background. It takes only a local model: a new
// conversation goes to a remote one only by the user's choice or for want of
// any other.
func (m *model) adoptLastModel(ctx context.Context, c *chat) {
	last, err := c.conv.Engine().Store().Sessions(ctx, 1)
	if err != nil || len(last) == 0 || !m.opts.Registry.SelfHosted(last[0].Settings.Model) {
		return
	}
	if _, model, err := m.opts.Registry.Resolve(ctx, last[0].Settings.Model); err == nil && model.Local {
		c.conv.Configure(func(s *store.Settings) {
			if s.Model == "" {
				s.Model = model.ID()
			}
		})
	}
}

func (m *model) modelCommand(arg string) error {
	c := m.chat
	if arg == "" {
		m.pickModel("Models", func(id string) { m.useModel(c, id, nil) })
	} else {
		m.useModel(c, arg, nil)
	}
	return nil
}

// useModel switches model, if it can be reached, then runs then, which may be nil.
func (m *model) useModel(c *chat, id string, then func()) {
	c.connecting.replace(fetch(m, func(ctx context.Context) (providers.Model, error) {
		_, model, err := m.opts.Registry.Resolve(ctx, id)
		return model, err
	}, func(model providers.Model) {
		c.model, c.preloaded, m.notices = model, false, nil
		m.configure(c, func(s *store.Settings) { s.Model = id })
		if then != nil {
			then()
			return
		}
		m.attachmentsChanged(c)
		fetch(m, func(ctx context.Context) (*session.Plan, error) { return c.conv.Plan(ctx, session.Input{}) }, func(plan *session.Plan) {
			for _, notice := range plan.Notices {
				m.warn(notice)
			}
		})
	}))
}

// listModels calls show on the event loop with all the models so far, each
// time that a provider answers.
func (m *model) listModels(show func(models []providers.Model, failures []error, done bool)) {
	names := m.opts.Registry.Names()
	lists, failures, waiting := make([][]providers.Model, len(names)), make([]error, len(names)), len(names)
	for i, name := range names {
		m.tasks.spawn(func(ctx context.Context) func() {
			models, err := m.opts.Registry.Models(ctx, name)
			return func() {
				lists[i], failures[i] = models, err
				waiting--
				show(slices.Concat(lists...), failures, waiting == 0)
			}
		})
	}
}

func (m *model) pickModel(title string, pick func(id string)) {
	current := m.chat.model.ID()
	list := &dialog.List{Title: title, Wide: true, Empty: "Asking the providers…", Footer: "asking…", Filter: &dialog.Field{Placeholder: "Filter, or type provider/name"}}
	list.Extra = func(query string) []dialog.Row {
		var rows []dialog.Row
		if strings.Contains(query, "/") {
			rows = append(rows, dialog.Row{Title: "Use " + query, Dim: true, Choose: func() { pick(query) }})
		}
		if query != "" && !strings.ContainsAny(query, " ") {
			rows = append(rows, dialog.Row{Title: "Download " + query + " with Ollama", Dim: true, Choose: func() { m.pull(query, pick) }})
		}
		return rows
	}
	m.dialogs.Push(list)
	m.listModels(func(models []providers.Model, failures []error, done bool) {
		var rows []dialog.Row
		for _, model := range models {
			row := dialog.Row{Title: model.ID(), Note: modelFacts(model), Choose: func() { pick(model.ID()) }}
			if model.ID() == current {
				row.Title += " ✓"
			}
			rows = append(rows, row)
		}
		for _, err := range failures {
			if err != nil {
				rows = append(rows, dialog.Row{Title: err.Error(), Dim: true, Choose: func() { m.fail(err) }})
			}
		}
		if list.SetRows(rows); done {
			list.Footer = ""
		}
	})
}

func modelFacts(model providers.Model) string {
	kinds := []string{"text"}
	for _, kind := range model.Input {
		kinds = append(kinds, string(kind))
	}
	if model.Tools {
		kinds = append(kinds, "tools")
	}
	if len(kinds) > 1 {
		kinds = kinds[1:]
	}
	price := ""
	if p := model.Price; p.Input+p.Output > 0 {
		price = fmt.Sprintf("$%.3g/$%.3g", p.Input, p.Output)
	}
	return draw.Join(strings.Join(kinds, ", "), draw.Tokens(model.Context), price, place(model))
}

// offerAlternatives lists the models that could take what this one cannot.
func (m *model) offerAlternatives(c *chat, refused *session.UnsupportedError) {
	const most = 4
	list := &dialog.List{Title: "This model cannot take " + refused.Name, Text: refused.Error() + ".", Footer: "asking…"}
	back := dialog.Row{Title: "Back to the draft", Choose: func() {}}
	m.dialogs.Push(list.SetRows([]dialog.Row{back}))
	m.listModels(func(models []providers.Model, _ []error, done bool) {
		models = slices.DeleteFunc(models, func(model providers.Model) bool { return !model.Takes(refused.Modality) || model.Provider == echoModel })
		rows := []dialog.Row{back}
		for _, model := range models[:min(len(models), most)] {
			rows = append(rows, dialog.Row{Title: "Send it to " + model.ID(), Note: place(model), Choose: func() { m.useModel(c, model.ID(), m.send) }})
		}
		if len(models) > 0 && slices.ContainsFunc(c.composer.Items, isImage) {
			rows = append(rows, dialog.Row{Title: "Have " + models[0].ID() + " describe it", Note: place(models[0]), Choose: func() { m.standIn(c, models[0].ID()) }})
		}
		rows = append(rows, dialog.Row{Title: "Choose another model", Choose: func() { m.fail(m.modelCommand("")) }})
		if list.SetRows(rows); done {
			list.Footer = ""
		}
	})
}

func place(model providers.Model) string {
	if model.Local {
		return "local"
	}
	return "remote"
}

func isImage(item *composer.Item) bool { return item.Info.Kind == attach.KindImage }

// standIn replaces the draft's images with a vision model's account of them.
func (m *model) standIn(c *chat, model string) {
	items := slices.DeleteFunc(slices.Clone(c.composer.Items), func(item *composer.Item) bool { return !isImage(item) })
	images := composer.Draft{Items: items}.Input().Attachments
	if c.job != nil {
		m.fail(errors.New("a reply is in progress. Wait for it, or stop it"))
		return
	}
	m.runJob(c, model+" is describing the image", func(ctx context.Context, w session.Watcher) func() {
		var err error
		for i := 0; i < len(images) && err == nil; i++ {
			images[i], err = c.conv.StandIn(ctx, images[i], model, w)
		}
		return func() {
			if m.fail(err) {
				return
			}
			for i, item := range items {
				if c.composer.Remove(item) {
					c.composer.Add(c.newItem(images[i]))
				}
			}
			m.attachmentsChanged(c)
			m.tell("The description is attached in its place. " + m.keys.label("send") + " sends it")
		}
	})
}
