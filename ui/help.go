package ui

import (
	"fmt"
	"strings"

	"gander/ui/dialog"
	"gander/ui/draw"
	"gander/ui/gallery"
	"gander/ui/viewer"
)

func (m *model) showPalette() {
	var ready, waiting []dialog.Row
	for _, cmd := range m.keys.commands {
		row := dialog.Row{Title: cmd.title, Alias: cmd.name, Note: m.keys.label(cmd.name), Choose: func() { m.fail(m.run(cmd, "")) }}
		if cmd.scope == inAttachments {
			row.Title = "Attachment: " + strings.ToLower(cmd.title[:1]) + cmd.title[1:]
		}
		switch why := cmd.unavailable(m); {
		case cmd.keyOnly:
		case why != "":
			row.Dim, row.Note = true, why
			waiting = append(waiting, row)
		default:
			ready = append(ready, row)
		}
	}
	list := &dialog.List{Title: "Commands", Filter: &dialog.Field{Placeholder: "What do you want to do?"}, Empty: "No command matches"}
	m.dialogs.Push(list.SetRows(append(ready, waiting...)))
}

func (m *model) showHelp() {
	var rows []dialog.Row
	column := func(text string) string { return fmt.Sprintf("%-34s", text) }
	for _, group := range commandTable() {
		rows = append(rows, dialog.Row{Title: group.title, Note: column(scopeNote(group, m.keys)), Heading: true})
		for _, listed := range group.commands {
			cmd := m.keys.named(listed.name)
			ways := strings.Join(cmd.keys, " ")
			if !cmd.keyOnly {
				ways = fmt.Sprintf("%-18s /%s", ways, cmd.name)
			}
			rows = append(rows, dialog.Row{Title: cmd.title, Alias: ways, Note: column(ways)})
		}
	}
	m.dialogs.Push((&dialog.List{Title: "Keys", Wide: true, Filter: &dialog.Field{Placeholder: "Filter"}, Empty: "No key matches"}).SetRows(rows))
}

func scopeNote(group commandGroup, k keymap) string {
	if group.commands[0].scope == inComposer {
		return ""
	}
	return "plain keys work after " + k.label("focus")
}

// KeyReference is the Markdown page of the default keys and commands.
func KeyReference() string {
	k, _ := newKeymap(nil)
	var b strings.Builder
	b.WriteString(`# Keys and commands

<!-- Generated: go test ./ui -run Reference -update -->

Run a command by its key, from the palette (` + "`ctrl+p`" + `), or by typing ` + "`/`" + ` and its name.
` + "`@`" + ` completes a file to attach, and Up in an empty composer recalls earlier messages.
The composer also has readline's editing keys. With the mouse, drag to copy text, and click a picture, link or fold to open it.

To rebind a command, give its name and all its keys under ` + "`[keys]`" + ` in the [config](configuration.md).
A clash is an error at start-up. The keys of dialogs, the viewer and the gallery are fixed.
`)
	for _, group := range commandTable() {
		fmt.Fprintf(&b, "\n## %s\n\n", group.title)
		if note := scopeNote(group, k); note != "" {
			fmt.Fprintf(&b, "%s selects one. The other keys and the commands also work from the composer, on the latest.\n\n", capitalized(note))
		}
		b.WriteString("| Does | Keys | Name |\n| --- | --- | --- |\n")
		for _, cmd := range group.commands {
			name := cmd.name
			if !cmd.keyOnly {
				name = strings.TrimSpace("/" + name + " " + strings.ReplaceAll(cmd.arg, "|", `\|`))
			}
			fmt.Fprintf(&b, "| %s | %s | `%s` |\n", cmd.title, quoted(cmd.keys), name)
		}
	}
	fixed := func(title string, hints []draw.Hint) {
		fmt.Fprintf(&b, "\n## %s\n\n| Does | Keys |\n| --- | --- |\n", title)
		for _, h := range hints {
			fmt.Fprintf(&b, "| %s | %s |\n", capitalized(h.Does), quoted(strings.Fields(h.Key)))
		}
	}
	fixed("The viewer", viewer.Keys())
	fixed("The gallery", gallery.Keys())
	return b.String()
}

func quoted(keys []string) string {
	if len(keys) == 0 {
		return ""
	}
	return "`" + strings.Join(keys, "` `") + "`"
}
