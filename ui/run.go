// Package ui is the chat screen: one Bubble Tea model over a [session.Engine].
//
// Update only routes events. What a key, slash command or palette entry does is
// a row of the command table. Nothing on the event loop does I/O: work runs in
// the background (see tasks), and hands its result back as a function.
package ui

import (
	"context"
	"errors"
	"os"
	"os/signal"
	"syscall"

	tea "charm.land/bubbletea/v2"

	"gander/providers/registry"
	"gander/session"
	"gander/store"
	"gander/ui/graphics"
	"gander/ui/theme"
)

// Preferences is the [ui] table of the config.
type Preferences struct {
	Theme    string `toml:"theme"`
	Graphics string `toml:"graphics"`
	Mouse    *bool  `toml:"mouse"`
	Notify   *bool  `toml:"notify"`
}

// Options is what the screen starts with.
type Options struct {
	// Engine holds the stored history, and Private what lives only in memory.
	// One of them may be nil.
	Engine, Private *session.Engine
	Registry        *registry.Registry
	Conversation    *session.Conversation
	// Defaults are the settings of new conversations.
	Defaults store.Settings
	Personas map[string]store.Settings

	// Attach lists paths and URLs for the first draft, and Piped holds a file
	// for it that came on standard input.
	Attach []string
	Piped  []byte

	Preferences Preferences
	// Keys rebinds commands, by name.
	Keys   map[string][]string
	Themes map[string]theme.Custom
	// Camera and Screenshot replace the platform's programs.
	Camera, Screenshot []string
	// Notices brings problems from background work.
	Notices <-chan string
}

// Check reports what is wrong with the preferences, themes and keys.
func Check(o Options) error {
	_, _, err := o.parse()
	return err
}

func (o Options) parse() (graphics.Protocol, keymap, error) {
	protocol, graphicsErr := graphics.ParseProtocol(o.Preferences.Graphics)
	keys, keysErr := newKeymap(o.Keys)
	_, themeErr := theme.Load(o.Preferences.Theme, o.Themes, true)
	for name := range o.Themes {
		if themeErr == nil {
			_, themeErr = theme.Load(name, o.Themes, true)
		}
	}
	return protocol, keys, errors.Join(graphicsErr, keysErr, themeErr)
}

// Run shows the screen until the user quits or a signal ends it. Replies in
// progress are then stopped and kept, and drafts are saved.
func Run(ctx context.Context, o Options) error {
	keyboard, err := openKeyboard()
	if err != nil {
		return err
	}
	m, err := newModel(ctx, o, keyboard)
	if err != nil {
		return err
	}
	program := tea.NewProgram(m, append(m.screen.Options(), tea.WithInput(m.terminal.keyboard), tea.WithFPS(120), tea.WithoutSignalHandler())...)
	m.terminal.keyboard.replies.send = program.Send
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGQUIT)
	defer signal.Stop(signals)
	ended := make(chan struct{})
	go m.relay(program, signals, ended)

	_, err = program.Run()
	close(ended)
	if m.signalled.Load() { // the terminal may be gone, which is no failure
		err = nil
	}
	return errors.Join(err, m.shutDown())
}

// relay wakes the event loop for background results, notices and signals.
func (m *model) relay(program *tea.Program, signals <-chan os.Signal, ended <-chan struct{}) {
	for notices := m.opts.Notices; ; {
		select {
		case <-m.tasks.ready:
			program.Send(wake{})
		case text, open := <-notices:
			if !open {
				notices = nil
				continue
			}
			m.tasks.post(func() { m.warn(text) })
		case s := <-signals:
			if s == os.Interrupt && m.lent.Load() { // meant for the editor
				continue
			}
			m.signalled.Store(true)
			program.Quit()
		case <-ended:
			return
		}
	}
}

func (m *model) shutDown() error {
	m.tasks.finish()
	m.flushBurst()
	failures := []error{m.tasks.crash}
	for _, c := range append(m.awayChats(), m.chat) {
		c.returnQueued()
		if c.job != nil && c.job.sending != nil { // it crashed or hung before storing the message
			c.restore(*c.job.sending)
		}
		failures = append(failures, c.saveDraft(context.WithoutCancel(m.tasks.ctx), c.composer.Take()))
	}
	return errors.Join(failures...)
}
