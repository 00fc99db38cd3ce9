package config

import (
	"errors"
	"fmt"
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"gander/providers"
	"gander/providers/registry"
	"gander/session"
	"gander/store"
	"gander/ui"
	"gander/ui/theme"
)

// The words that settings and flags choose from.
var (
	Retentions = []store.Retention{store.Drop, store.Keep, store.Never}
	PDFModes   = []session.PDFMode{session.PDFAuto, session.PDFNative, session.PDFVision, session.PDFText}
	Details    = []providers.Detail{providers.DetailAuto, providers.DetailLow, providers.DetailHigh}

	efforts = []providers.Effort{providers.EffortOff, providers.EffortLow, providers.EffortMedium, providers.EffortHigh}
	actions = []session.Action{session.Allow, session.Flag, session.Ask, session.Block}
)

// Choose finds a word among choices, in any letter case.
func Choose[T ~string](word string, choices []T) (T, error) {
	if slices.Contains(choices, T(word)) {
		return T(word), nil
	}
	names := make([]string, len(choices))
	for i, choice := range choices {
		if names[i] = string(choice); strings.EqualFold(names[i], strings.TrimSpace(word)) {
			return choice, nil
		}
	}
	advice := "Use one of " + strings.Join(names, ", ")
	if near := nearest(strings.ToLower(word), names); near != "" {
		advice = "Did you mean " + near + "? " + advice
	}
	return "", fmt.Errorf("%q is not a choice. %s", word, advice)
}

// A checker gathers the mistakes in a file's values.
type checker struct {
	source   source
	mistakes []error
}

// blame notes an error that names its own setting, if there is one.
func (k *checker) blame(err error, key ...string) {
	if err != nil {
		k.mistakes = append(k.mistakes, k.source.at(k.source.lineOf(key), err))
	}
}

func (k *checker) require(ok bool, otherwise string, key ...string) {
	if !ok {
		k.blame(errors.New(dotted(key)+" "+otherwise), key...)
	}
}

// choose puts a setting in the letter case of its choices.
func choose[T ~string](k *checker, value *T, choices []T, key ...string) {
	if *value == "" {
		return
	}
	var err error
	if *value, err = Choose(string(*value), choices); err != nil {
		k.blame(fmt.Errorf("%s: %w", dotted(key), err), key...)
	}
}

// check vets what decoding cannot, and tidies the values that pass.
func (c *Config) check() error {
	k := &checker{source: c.source}
	k.chat(&c.Chat)
	if strings.EqualFold(c.DescribeModel, session.NoDescriber) {
		c.DescribeModel = session.NoDescriber
	} else {
		k.model(c.DescribeModel, "describe_model")
	}
	for _, name := range slices.Sorted(maps.Keys(c.Providers)) {
		_, err := registry.New(registry.Config{Providers: map[string]registry.Endpoint{name: c.Providers[name]}})
		k.blame(err, "providers", name)
	}
	for _, name := range slices.Sorted(maps.Keys(c.Models)) {
		_, err := registry.New(registry.Config{Models: map[string]registry.Override{name: c.Models[name]}})
		k.blame(err, "models", name)
		provider, _, _ := strings.Cut(name, "/")
		k.require(name == "" || c.hasProvider(provider), "would match no model. Start it with a provider's name, as in [models.\"ollama/llava\"]", "models", name)
	}
	choose(k, &c.Attachments.Images, Retentions, "attachments", "images")
	choose(k, &c.Attachments.Documents, Retentions, "attachments", "documents")
	choose(k, &c.Attachments.PDF, PDFModes, "attachments", "pdf")
	choose(k, &c.Attachments.Detail, Details, "attachments", "detail")
	for _, name := range slices.Sorted(maps.Keys(c.Personas)) {
		p := c.Personas[name]
		k.chat(&p.Chat, "personas", name)
		choose(k, &p.Retention, Retentions, "personas", name, "retention")
		c.Personas[name] = p
	}
	k.guards(&c.Guards)
	k.require(c.Tools.MaxRounds >= 0, "is negative. Use 1 or more", "tools", "max_rounds")
	for _, name := range slices.Sorted(maps.Keys(c.MCP)) {
		k.server(c.MCP[name], name)
	}
	return errors.Join(k.mistakes...)
}

func (c *Config) hasProvider(name string) bool {
	for configured := range c.Providers {
		if strings.EqualFold(configured, name) {
			return true
		}
	}
	// Only a built-in provider needs no type.
	_, err := registry.New(registry.Config{Providers: map[string]registry.Endpoint{strings.ToLower(name): {}}})
	return err == nil
}

func (k *checker) chat(c *Chat, table ...string) {
	k.model(c.Model, append(table, "model")...)
	k.require(c.Temperature == nil || *c.Temperature >= 0 && *c.Temperature <= 2, "is out of range. Use 0 to 2", append(table, "temperature")...)
	k.require(c.MaxOutput >= 0, "is negative. Give it in tokens", append(table, "max_output")...)
	choose(k, &c.Thinking, efforts, append(table, "thinking")...)
}

func (k *checker) model(id string, key ...string) {
	k.require(id == "" || strings.Contains(id, "/") || strings.EqualFold(id, "echo"),
		fmt.Sprintf("does not name a provider. Write it as provider/name, such as %q", "ollama/"+id), key...)
}

func (k *checker) guards(g *Guards) {
	choose(k, &g.RemoteMedia, actions, "guards", "remote_media")
	for i, text := range g.Redact {
		pattern, err := regexp.Compile(text)
		if err != nil {
			k.blame(fmt.Errorf("guards.redact: %w. Write a Go regular expression, in single quotes", err), "guards", "redact")
			continue
		}
		k.require(!pattern.MatchString(""), fmt.Sprintf("has a pattern, number %d, that matches empty text. Use + in place of * or ?", i+1), "guards", "redact")
		k.require(!strings.Contains(text, "\b"), fmt.Sprintf(`has a pattern, number %d, whose \b is a backspace. Put it in single quotes`, i+1), "guards", "redact")
		g.patterns = append(g.patterns, pattern)
	}
}

func (k *checker) server(s Server, name string) {
	k.require(len(s.Command) > 0 != (s.URL != ""), "needs a command or a url. Give exactly one", "mcp", name)
	k.require(s.URL == "" || len(s.Env) == 0, "is for a server that has a command. Use headers", "mcp", name, "env")
	k.require(s.URL != "" || len(s.Headers) == 0, "is for a server that has a url. Use env", "mcp", name, "headers")
	k.require(s.Timeout >= 0 && s.Timeout <= 1e9, "is out of range. Give it in seconds", "mcp", name, "timeout")
	if s.URL != "" {
		u, err := url.Parse(s.URL)
		k.require(err == nil && u.Host != "" && (u.Scheme == "http" || u.Scheme == "https"),
			"is not a web address. Write it as https://HOST/PATH", "mcp", name, "url")
	}
}

// CheckScreen vets the settings of the chat screen, which other commands have
// no need to.
func (c *Config) CheckScreen() error {
	k := &checker{source: c.source}
	for _, name := range slices.Sorted(maps.Keys(c.Themes)) {
		_, err := theme.Load(name, c.Themes, true)
		k.blame(err, "themes", name)
	}
	if _, own := c.Themes[c.UI.Theme]; !own {
		_, err := theme.Load(c.UI.Theme, c.Themes, true)
		k.blame(err, "ui", "theme")
	}
	if c.UI.Graphics != "" {
		k.blame(ui.Check(ui.Options{Preferences: ui.Preferences{Graphics: c.UI.Graphics}}), "ui", "graphics")
	}
	if len(c.Keys) > 0 {
		k.blame(ui.Check(ui.Options{Keys: c.Keys}), "keys")
	}
	return errors.Join(k.mistakes...)
}
