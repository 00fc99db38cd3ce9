package ui

import (
	"context"
	"path/filepath"
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"

	"gander/ui/dialog"
	"gander/ui/draw"
)

// completion is the list above the composer, for "/" and "@".
type completion struct {
	// meant is a draft that the user was told is nearly a command.
	meant           string
	rows            []dialog.Row
	selected, first int
	// deliberate is set once the user has moved through the list.
	deliberate bool
	dismissed  string // the word for which Esc closed it
	lookup     latest
	tree       []dialog.Row // the working folder's files, while a word is completed
}

const (
	completionRows = 6
	// commandTitleWidth lines up what the commands do, close to their names.
	commandTitleWidth = 36
)

func (c *completion) close() {
	c.lookup.replace(nil)
	c.rows, c.selected, c.deliberate = nil, 0, false
}

// complete offers commands or files for the word at the cursor.
func (m *model) complete() {
	box, list := m.chat.composer, &m.completion
	word := box.Word()
	switch {
	case word != "" && word == list.dismissed:
		list.close()
	case strings.HasPrefix(word, "/") && box.Text() == word:
		list.close()
		list.rows = m.commandCompletions(word[1:])
	case strings.HasPrefix(word, "@"):
		m.completeFile(word)
	default:
		list.close()
		list.tree, list.dismissed = nil, ""
	}
}

func (m *model) commandCompletions(typed string) []dialog.Row {
	var rows []dialog.Row
	for _, cmd := range m.keys.commands {
		if !cmd.keyOnly {
			rows = append(rows, dialog.Row{Title: "/" + cmd.name, Note: draw.Pad(cmd.title, commandTitleWidth), Choose: func() {
				m.chat.composer.SetText("/" + cmd.name + " ")
			}})
		}
	}
	return dialog.Match("/"+typed, rows)
}

func (m *model) completeFile(word string) {
	c, list := m.chat, &m.completion
	tree := list.tree
	type found struct{ tree, matches []dialog.Row }
	list.lookup.replace(fetch(m, func(ctx context.Context) (found, error) {
		typed := word[1:]
		if folder, name := filepath.Split(typed); filepath.IsAbs(typed) || strings.HasPrefix(typed, "~") || strings.HasPrefix(typed, ".") {
			rows := dialog.Match(name, folderRows(expandHome(folder), name))
			for i := range rows {
				rows[i].Title = folder + rows[i].Title
			}
			return found{tree, rows}, nil
		}
		if tree == nil {
			tree = treeRows(ctx)
		}
		return found{tree, slices.Clone(dialog.Match(typed, tree))}, nil
	}, func(f found) {
		list.tree, list.rows, list.selected = f.tree, f.matches[:min(len(f.matches), 100)], 0
		for i, row := range list.rows {
			list.rows[i].Choose = func() {
				if c.composer.Erase(c.composer.Word()); strings.HasSuffix(row.Title, "/") {
					c.composer.Insert("@" + row.Title)
				} else {
					m.attachSource(expandHome(row.Title), row.Title)
				}
			}
		}
	}))
}

// completeKey handles a key while the list is open, and reports whether it did.
func (m *model) completeKey(key tea.KeyPressMsg) bool {
	list, box := &m.completion, m.chat.composer
	if len(list.rows) == 0 {
		return false
	}
	row, word := list.rows[list.selected], box.Word()
	switch key.String() {
	case "up":
		list.selected, list.deliberate = max(0, list.selected-1), true
	case "down":
		list.selected, list.deliberate = min(len(list.rows)-1, list.selected+1), true
	case "esc":
		list.dismissed = word
		list.close()
	case "tab":
		row.Choose()
		m.complete()
	case "enter":
		// A loose match is taken only if the user went to it, so that a word
		// such as /usr or @team can be sent as it is.
		if word != "" && (list.deliberate || means(word, row.Title)) {
			row.Choose()
			m.complete()
			return strings.HasPrefix(word, "@") || m.runTyped()
		}
		list.close()
		return false
	default:
		return false
	}
	return true
}

// means reports whether a word is the start of a command, or part of a file's name.
func means(word, title string) bool {
	word, title = strings.ToLower(word), strings.ToLower(title)
	if name, isFile := strings.CutPrefix(word, "@"); isFile {
		return strings.Contains(title, name)
	}
	return strings.HasPrefix(title, word)
}

func (m *model) completionLines(width int) []string {
	list := &m.completion
	list.first = draw.Window(list.first, list.selected, completionRows, len(list.rows))
	if strings.HasPrefix(m.chat.composer.Word(), "/") {
		width = min(width, commandTitleWidth+20)
	}
	var lines []string
	for i := list.first; i < min(len(list.rows), list.first+completionRows); i++ {
		lines = append(lines, list.rows[i].Line(&m.theme, width, i == list.selected))
	}
	return lines
}
