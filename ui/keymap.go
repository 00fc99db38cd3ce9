package ui

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	"gander/ui/draw"
)

// A scope is what has the focus.
type scope int

const (
	inComposer scope = iota
	inAttachments
	inMessages
)

// A command is something the user can do: by key, from the palette, or by
// typing "/" and its name.
type command struct {
	name, title string
	// arg names what may follow the command, if anything may.
	arg string
	// keys with ctrl or alt, and function and paging keys, work everywhere.
	// The others work while the command's scope has the focus.
	keys  []string
	scope scope
	// keyOnly commands, such as moving, are left out of the palette.
	keyOnly bool
	// needs returns why the command cannot run now, or nothing.
	needs []func(*model) string
	run   func(m *model, arg string) error
}

func (c *command) unavailable(m *model) string {
	for _, need := range c.needs {
		if why := need(m); why != "" {
			return why
		}
	}
	return ""
}

func (m *model) run(c *command, arg string) error {
	if why := c.unavailable(m); why != "" {
		m.tell(c.title + ": " + why)
		return nil
	}
	return c.run(m, arg)
}

type binding struct {
	scope scope
	key   string
}

type keymap struct {
	commands []*command
	bindings map[binding]*command
}

// newKeymap binds the command table, with the user's keys in place of the
// default ones for the commands that rebound names.
func newKeymap(rebound map[string][]string) (keymap, error) {
	k := keymap{bindings: map[binding]*command{}}
	for _, group := range commandTable() {
		k.commands = append(k.commands, group.commands...)
	}
	var problems []error
	for _, name := range slices.Sorted(maps.Keys(rebound)) {
		cmd := k.named(strings.ToLower(name))
		if cmd == nil {
			problems = append(problems, fmt.Errorf("[keys] names %q, which is no command. The names are in docs/keys.md and on the help screen", name))
			continue
		}
		cmd.keys = nil
		for _, typed := range rebound[name] {
			key, err := parseKey(typed, cmd)
			cmd.keys, problems = append(cmd.keys, key), append(problems, err)
		}
	}
	for _, cmd := range k.commands {
		for _, key := range cmd.keys {
			problems = append(problems, k.bind(cmd, key))
		}
	}
	return k, errors.Join(problems...)
}

func (k keymap) bind(cmd *command, key string) error {
	for _, s := range []scope{inComposer, inAttachments, inMessages} {
		if s != cmd.scope && cmd.scope != inComposer && !everywhere(key) {
			continue
		}
		if other := k.bindings[binding{s, key}]; other != nil && other != cmd && key != "" {
			return fmt.Errorf("%s is bound to both %s and %s. Give one of them other keys under [keys]", key, other.name, cmd.name)
		}
		k.bindings[binding{s, key}] = cmd
	}
	return nil
}

func everywhere(key string) bool {
	return strings.Contains(key, "ctrl+") || strings.Contains(key, "alt+") || strings.Contains(key, "super+") ||
		strings.HasPrefix(key, "pg") || key == "shift+tab" || functionKey(key)
}

func functionKey(key string) bool {
	return len(key) > 1 && len(key) <= 3 && key[0] == 'f' && strings.Trim(key[1:], "0123456789") == ""
}

// parseKey spells a key as Bubble Tea does.
func parseKey(typed string, cmd *command) (string, error) {
	if utf8.RuneCountInString(typed) == 1 && cmd.scope != inComposer {
		return typed, nil
	}
	words := strings.Split(strings.ToLower(strings.ReplaceAll(typed, " ", "")), "+")
	base, modifiers := words[len(words)-1], words[:len(words)-1]
	key := ""
	for _, modifier := range []string{"ctrl", "alt", "shift", "super"} {
		if i := slices.Index(modifiers, modifier); i >= 0 {
			key, modifiers = key+modifier+"+", slices.Delete(modifiers, i, i+1)
		}
	}
	key += base
	named := strings.Fields("enter esc tab space backspace delete insert up down left right home end pgup pgdown")
	character := utf8.RuneCountInString(base) == 1
	switch {
	case len(modifiers) > 0 || !character && !functionKey(base) && !slices.Contains(named, base):
		return "", fmt.Errorf(`%q, for %s, is not a key. Write keys like "ctrl+r", "alt+up" or "f2"`, typed, cmd.name)
	case (character || base == "space") && cmd.scope == inComposer && !everywhere(key):
		return "", fmt.Errorf("%q, for %s, could no longer be typed. Add ctrl+ or alt+", typed, cmd.name)
	}
	return key, nil
}

func (k keymap) find(s scope, key string) *command { return k.bindings[binding{s, key}] }

func (k keymap) named(name string) *command {
	if i := slices.IndexFunc(k.commands, func(c *command) bool { return c.name == name }); i >= 0 {
		return k.commands[i]
	}
	return nil
}

// key is the first key that runs a command in a scope, or empty.
func (k keymap) key(cmd *command, s scope) string {
	for _, key := range cmd.keys {
		if k.find(s, key) == cmd {
			return key
		}
	}
	return ""
}

// label says how to run a command from the composer.
func (k keymap) label(name string) string {
	if key := k.key(k.named(name), inComposer); key != "" {
		return key
	}
	return "/" + name
}

// hint describes the keys of commands that act alike, such as up and down.
func (k keymap) hint(s scope, does string, names ...string) draw.Hint {
	h := draw.Hint{Does: does}
	for _, name := range names {
		switch key := k.key(k.named(name), s); key {
		case "":
			h.Key += "/" + name
		case "up", "down", "left", "right":
			h.Key += strings.NewReplacer("up", "↑", "down", "↓", "left", "←", "right", "→").Replace(key)
		default:
			h.Key += key
		}
	}
	return h
}
