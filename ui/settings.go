package ui

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"gander/store"
	"gander/ui/composer"
)

// configure changes a conversation's settings at once, and stores them.
func (m *model) configure(c *chat, edit func(*store.Settings)) {
	c.conv.Configure(edit)
	m.change(c.conv.SaveSettings, nil)
}

func (m *model) setSystem(arg string) error {
	c := m.chat
	set := func(text string) error {
		m.configure(c, func(s *store.Settings) { s.System = strings.TrimSpace(text) })
		m.tell("The system prompt is set for this conversation")
		return nil
	}
	// One line cannot hold a long prompt as it is.
	if current := c.conv.Settings().System; arg == "" && onDisk(m) == "" && (strings.Contains(current, "\n") || !composer.Fits(current)) {
		m.editOutside(current, func(text string) { m.fail(set(text)) })
		return nil
	}
	return m.valueOrPrompt(arg, "System prompt", "For this conversation. Leave it empty for none.", c.conv.Settings().System, set)
}

func (m *model) setTemperature(arg string) error {
	c, current := m.chat, ""
	if t := c.conv.Settings().Temperature; t != nil {
		current = fmt.Sprint(*t)
	}
	return m.valueOrPrompt(arg, "Temperature", "From 0 to 2. Leave it empty for the model's own.", current, func(typed string) error {
		var temperature *float64
		if typed = strings.TrimSpace(typed); typed != "" {
			value, err := strconv.ParseFloat(strings.Replace(typed, ",", ".", 1), 64)
			if inRange := value >= 0 && value <= 2; err != nil || !inRange {
				return errors.New("the temperature is a number from 0 to 2, such as 0.7")
			}
			temperature = &value
		}
		m.configure(c, func(s *store.Settings) { s.Temperature = temperature })
		m.tell("Temperature: " + cmp.Or(typed, "the model's own"))
		return nil
	})
}

func (m *model) setLimit(arg string) error {
	c, current := m.chat, ""
	if limit := c.conv.Settings().MaxOutput; limit > 0 {
		current = strconv.Itoa(limit)
	}
	return m.valueOrPrompt(arg, "Output limit", "The most tokens in a reply. Leave it empty for the model's own.", current, func(typed string) error {
		typed = strings.TrimSpace(typed)
		limit, err := strconv.Atoi(cmp.Or(typed, "0"))
		if err != nil || limit < 0 {
			return errors.New("the output limit is a whole number of tokens, such as 2000")
		}
		m.configure(c, func(s *store.Settings) { s.MaxOutput = limit })
		m.tell("Output limit: " + cmp.Or(typed, "the model's own"))
		return nil
	})
}

// unlessDefault is a setting as it is stored, where the default is empty.
func unlessDefault(word string) string {
	if word == "default" {
		return ""
	}
	return word
}

func (m *model) setEffort(arg string) error {
	c := m.chat
	words := []string{"default", "off", "low", "medium", "high"}
	return m.wordOrChoice(arg, "Thinking", "How much a model that can think does so.", words, c.conv.Settings().Effort, func(effort string) {
		m.configure(c, func(s *store.Settings) { s.Effort = unlessDefault(effort) })
		m.tell("Thinking: " + effort)
	})
}

func (m *model) setDefaultRetention(arg string) error {
	c := m.chat
	words := []string{"default", "drop", "keep", "never"}
	text := "For what you attach in this conversation from now on. By default images are dropped after their turn, and documents are kept."
	return m.wordOrChoice(arg, "Retention", text, words, string(c.conv.Settings().Retention), func(mode string) {
		m.configure(c, func(s *store.Settings) { s.Retention = store.Retention(unlessDefault(mode)) })
		m.tell("New attachments: " + mode)
	})
}

func (m *model) setPersona(arg string) error {
	const none = "none"
	c := m.chat
	names := append([]string{none}, slices.Sorted(maps.Keys(m.opts.Personas))...)
	apply := func(name string) {
		persona, ok := m.opts.Personas[name]
		if !ok {
			persona = m.opts.Defaults
			persona.Model, persona.Persona = "", ""
		}
		model := c.conv.Settings().Model
		m.configure(c, func(s *store.Settings) {
			*s = s.WithPersona(persona)
			s.Model = model // until useModel has reached the new one
		})
		if persona.Model != "" && persona.Model != model {
			m.useModel(c, persona.Model, nil)
		}
	}
	return m.wordOrChoice(arg, "Persona", "", names, c.conv.Settings().Persona, apply)
}
