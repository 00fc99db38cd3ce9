package ui

import (
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
)

// typedCommand reads the composer as "/name argument". Text that only looks
// like a command is a message.
func (m *model) typedCommand() (cmd *command, arg string, ok bool) {
	text, slashed := strings.CutPrefix(m.chat.composer.Text(), "/")
	name, arg, _ := strings.Cut(text, " ")
	cmd, arg = m.keys.named(strings.ToLower(strings.TrimSpace(name))), strings.TrimSpace(arg)
	return cmd, arg, slashed && cmd != nil && !cmd.keyOnly && (arg == "" || cmd.arg != "")
}

// runTyped runs the command in the composer, which keeps it if it fails.
func (m *model) runTyped() bool {
	cmd, arg, ok := m.typedCommand()
	if !ok {
		return false
	}
	box := m.chat.composer
	typed := box.Text()
	box.SetText("")
	m.completion.close()
	if m.fail(m.run(cmd, arg)) && arg != "" {
		box.SetText(typed)
	}
	return true
}

// mistyped holds back, once, a message that starts with nearly a command's
// name: a slip in /retention or /private must not send what it was to protect.
func (m *model) mistyped() bool {
	text := m.chat.composer.Text()
	rest, slashed := strings.CutPrefix(text, "/")
	word, _, _ := strings.Cut(strings.ToLower(rest), " ")
	if !slashed || len(word) < 4 || len(word) > 20 || m.keys.named(word) != nil || m.completion.meant == text {
		return false
	}
	i := slices.IndexFunc(m.keys.commands, func(cmd *command) bool {
		return !cmd.keyOnly && levenshtein.ComputeDistance(word, cmd.name) <= min(2, len(cmd.name)/3)
	})
	if i < 0 {
		return false
	}
	m.completion.meant = text
	m.warn("There is no /" + word + ". Did you mean /" + m.keys.commands[i].name + "? " + m.keys.label("send") + " again sends it as a message")
	return true
}
