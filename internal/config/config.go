// Package config reads gander's optional settings file, and finds its folders.
//
// Reading is strict. A key that gander does not know, or a value that it cannot
// use, is an error with its line: a guard that was misspelt must not be a guard
// that is off. config.example.toml, at the top of the repository, lists every
// setting.
package config

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"time"

	"gander/providers"
	"gander/providers/ollama"
	"gander/providers/registry"
	"gander/session"
	"gander/session/mcp"
	"gander/store"
	"gander/ui"
	"gander/ui/theme"
)

// Config is the settings file. Its zero value is gander's defaults.
type Config struct {
	// Path is where the file is, or would be. Found reports that it is there.
	Path  string `toml:"-"`
	Found bool   `toml:"-"`

	Chat
	DescribeModel string `toml:"describe_model"`

	Providers   map[string]registry.Endpoint `toml:"providers"`
	Models      map[string]registry.Override `toml:"models"`
	Attachments Attachments                  `toml:"attachments"`
	Personas    map[string]Persona           `toml:"personas"`
	Guards      Guards                       `toml:"guards"`
	Tools       Tools                        `toml:"tools"`
	MCP         map[string]Server            `toml:"mcp"`

	UI     ui.Preferences          `toml:"ui"`
	Keys   map[string][]string     `toml:"keys"`
	Themes map[string]theme.Custom `toml:"themes"`

	source source
}

// Chat is how a conversation starts.
type Chat struct {
	Model       string           `toml:"model"`
	System      string           `toml:"system"`
	Temperature *float64         `toml:"temperature"`
	MaxOutput   int              `toml:"max_output"`
	Thinking    providers.Effort `toml:"thinking"`
}

// Persona is a named Chat. What it leaves out comes from the top of the file.
type Persona struct {
	Chat
	Retention store.Retention `toml:"retention"`
}

// Attachments is the [attachments] table.
type Attachments struct {
	Images           store.Retention  `toml:"images"`
	Documents        store.Retention  `toml:"documents"`
	PDF              session.PDFMode  `toml:"pdf"`
	Detail           providers.Detail `toml:"detail"`
	AllowPrivateURLs bool             `toml:"allow_private_urls"`
	PassURLs         bool             `toml:"pass_urls"`
}

// Guards is the [guards] table.
type Guards struct {
	RemoteMedia session.Action `toml:"remote_media"`
	Redact      []string       `toml:"redact"`

	patterns []*regexp.Regexp
}

// Tools is the [tools] table.
type Tools struct {
	MaxRounds         int      `toml:"max_rounds"`
	Camera            bool     `toml:"camera"`
	Screenshot        bool     `toml:"screenshot"`
	CameraCommand     []string `toml:"camera_command"`
	ScreenshotCommand []string `toml:"screenshot_command"`
}

// Server is an [mcp.NAME] table.
type Server struct {
	Command []string          `toml:"command"`
	Env     map[string]string `toml:"env"`
	URL     string            `toml:"url"`
	Headers map[string]string `toml:"headers"`
	Approve []string          `toml:"approve"`
	Timeout float64           `toml:"timeout"`
}

// Defaults are the settings of a new conversation.
func (c *Config) Defaults() store.Settings { return c.over(store.Settings{}) }

// over replaces those of s's settings that c has.
func (c Chat) over(s store.Settings) store.Settings {
	s.Model, s.System = cmp.Or(c.Model, s.Model), cmp.Or(c.System, s.System)
	s.Temperature, s.MaxOutput = cmp.Or(c.Temperature, s.Temperature), cmp.Or(c.MaxOutput, s.MaxOutput)
	s.Effort = cmp.Or(string(c.Thinking), s.Effort)
	return s
}

// PersonaSettings are the personas by name. One that names no model has none
// here, so that taking it on does not move a conversation to another model.
func (c *Config) PersonaSettings() map[string]store.Settings {
	all := make(map[string]store.Settings, len(c.Personas))
	for name, p := range c.Personas {
		s := p.over(c.Defaults())
		s.Persona, s.Model, s.Retention = name, p.Model, p.Retention
		all[name] = s
	}
	return all
}

// Registry returns the providers. It contacts none of them.
func (c *Config) Registry() (*registry.Registry, error) {
	return registry.New(registry.Config{Providers: c.Providers, Models: c.Models, HasOllama: ollama.Installed})
}

// Engine returns an engine's options, but for its store, models and tools.
func (c *Config) Engine() session.Options {
	a := c.Attachments
	o := session.Options{
		MaxRounds: c.Tools.MaxRounds, Describer: c.DescribeModel,
		Policy: session.Policy{
			Media: a.Images, Documents: a.Documents, PDF: a.PDF, Detail: a.Detail,
			AllowPrivateURLs: a.AllowPrivateURLs, PassURLs: a.PassURLs,
		},
	}
	if action := c.Guards.RemoteMedia; action != "" && action != session.Allow {
		o.Guards = append(o.Guards, session.RemoteMedia(action))
	}
	if len(c.Guards.patterns) > 0 {
		o.Guards = append(o.Guards, session.Redactor(c.Guards.patterns...))
		// In any other mode the model could read what was to be redacted.
		o.Policy.PDF = cmp.Or(a.PDF, session.PDFText)
	}
	return o
}

// Screen returns the options of the chat screen that the file decides.
func (c *Config) Screen() ui.Options {
	return ui.Options{
		Defaults: c.Defaults(), Personas: c.PersonaSettings(),
		Preferences: c.UI, Keys: c.Keys, Themes: c.Themes,
		Camera: c.Tools.CameraCommand, Screenshot: c.Tools.ScreenshotCommand,
	}
}

// Servers lists the MCP servers, in order of name.
func (c *Config) Servers() []mcp.Server {
	var servers []mcp.Server
	for _, name := range slices.Sorted(maps.Keys(c.MCP)) {
		s := c.MCP[name]
		servers = append(servers, mcp.Server{
			Name: name, Command: s.Command, Env: s.Env, URL: s.URL, Headers: s.Headers,
			Approve: s.Approve, Timeout: time.Duration(s.Timeout * float64(time.Second)),
		})
	}
	return servers
}
