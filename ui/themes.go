package ui

import (
	"fmt"

	"gander/store"
	"gander/ui/draw"
	"gander/ui/markdown"
	"gander/ui/theme"
)

func (m *model) loadTheme(name string) theme.Theme {
	t, _ := theme.Load(name, m.opts.Themes, !m.terminal.light) // Check has loaded each
	return t
}

func (m *model) setTheme(arg string) error {
	names := theme.Names(m.opts.Themes)
	pick := func(name string) {
		m.theme = m.loadTheme(name)
		m.tell(fmt.Sprintf("To keep it, put theme = %q under [ui] in the config", name))
	}
	if arg != "" {
		return m.wordOrChoice(arg, "", "", names, "", pick)
	}
	m.dialogs.Push(choices("Theme", "", names, m.theme.Name, pick, m.themeSample))
	return nil
}

// themeSample is a little conversation in a theme.
func (m *model) themeSample(name string, cols, rows int) []string {
	t := m.loadTheme(name)
	lines := []string{t.Title.On("›") + " " + t.Bold.On("How do I count geese?"), ""}
	var reply markdown.Doc
	reply.Set("Start from `zero`, and **add one** for each:\n\n```go\nfor range flock { count(\"goose\", 1) }\n```")
	renderer, sign := markdown.NewRenderer(t.Markdown, cols-2), t.Reply.On("●")+" "
	for block := range reply.Len() {
		for _, line := range reply.Lines(block, renderer) {
			lines, sign = append(lines, sign+line), "  "
		}
	}
	lines = append(lines, "", "  "+draw.Retention(&t, store.Drop)+"   "+draw.Retention(&t, store.Keep)+"   "+draw.Retention(&t, store.Never))
	return lines[:max(0, min(len(lines), rows))]
}
