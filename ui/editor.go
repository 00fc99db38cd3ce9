package ui

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"strings"

	tea "charm.land/bubbletea/v2"

	"gander/attach/drop"
	"gander/ui/composer"
)

func (m *model) newline() {
	m.focus = inComposer
	m.chat.composer.Insert("\n")
	m.edited()
}

func (m *model) openEditor() {
	c := m.chat
	m.editOutside(c.composer.Text(), func(text string) {
		c.composer.SetText("")
		c.restore(composer.Draft{Text: text})
		m.attachmentsChanged(c)
	})
}

// editOutside lends the terminal to the user's editor. Its file is in a folder
// of its own, so that swap and backup files go with it.
func (m *model) editOutside(text string, then func(string)) {
	fetch(m, func(context.Context) (string, error) {
		folder, err := os.MkdirTemp("", "gander-")
		if err == nil {
			err = os.WriteFile(folder+messageFile, []byte(text), 0o600)
		}
		return folder, err
	}, func(folder string) {
		editor := editorCommand(folder + messageFile)
		editor.Stdin, editor.Stdout = m.terminal.keyboard.File, os.Stdout
		m.lent.Store(true)
		m.emit(tea.ExecProcess(editor, func(err error) tea.Msg {
			m.lent.Store(false)
			edited, readErr := os.ReadFile(folder + messageFile)
			err = cmp.Or(err, readErr, os.RemoveAll(folder))
			m.tasks.post(func() {
				if err != nil {
					m.fail(fmt.Errorf("the editor failed, so the text is unchanged: %w. Check $VISUAL or $EDITOR", err))
				} else {
					then(strings.TrimRight(drop.Normalize(string(edited)), "\n"))
				}
			})
			return nil
		}))
	})
}

const messageFile = string(os.PathSeparator) + "message.md"

// editorCommand reads $EDITOR as a shell does, since it may hold arguments.
func editorCommand(path string) *exec.Cmd {
	editor := strings.TrimSpace(cmp.Or(os.Getenv("VISUAL"), os.Getenv("EDITOR")))
	if runtime.GOOS == "windows" {
		words := strings.Fields(cmp.Or(editor, "notepad"))
		return exec.Command(words[0], append(words[1:], path)...)
	}
	return exec.Command("sh", "-c", cmp.Or(editor, "vi")+` "$1"`, "sh", path)
}
