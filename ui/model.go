package ui

import (
	"context"
	"image"
	"os"
	"strings"
	"sync/atomic"

	tea "charm.land/bubbletea/v2"
	uv "github.com/charmbracelet/ultraviolet"

	"gander/ui/dialog"
	"gander/ui/graphics"
	"gander/ui/theme"
)

type model struct {
	opts   Options
	keys   keymap
	theme  theme.Theme
	screen *graphics.Screen
	tasks  *tasks
	outbox []tea.Cmd

	chat *chat
	// away holds the other conversations that are busy or have no other home.
	away    map[string]*chat
	dialogs dialog.Stack
	focus   scope
	notices []*notice

	terminal   terminal
	typing     typing
	completion completion
	recall     recall
	clipboard  clipboard
	opening    latest
	resting    latest
	frame      frame

	// lent is set while another program has the terminal.
	lent, signalled atomic.Bool
}

// terminal is what is known of the user's terminal.
type terminal struct {
	keyboard                         *keyboard
	size                             image.Point
	light, blurred, mouse, shiftKeys bool
}

func newModel(ctx context.Context, o Options, keyboard *keyboard) (*model, error) {
	protocol, keys, err := o.parse()
	if err != nil {
		return nil, err
	}
	m := &model{opts: o, keys: keys, screen: graphics.New(os.Stdout, protocol), tasks: newTasks(ctx), away: map[string]*chat{}}
	m.terminal.keyboard = keyboard
	m.terminal.mouse = o.Preferences.Mouse == nil || *o.Preferences.Mouse
	// A first guess, for terminals that do not answer the question in Init.
	m.terminal.light = strings.HasSuffix(os.Getenv("COLORFGBG"), ";15") || strings.HasSuffix(os.Getenv("COLORFGBG"), ";7")
	m.theme = m.loadTheme(o.Preferences.Theme)
	m.chat = m.newChat(o.Conversation)
	return m, nil
}

func (m *model) Init() tea.Cmd {
	m.restoreDraft(m.chat)
	m.connect(m.chat)
	for _, source := range m.opts.Attach {
		m.attachSource(source, "")
	}
	if len(m.opts.Piped) > 0 {
		m.attachBytes("piped input", m.opts.Piped)
	}
	return tea.Batch(tea.RequestBackgroundColor, m.screen.Init())
}

func (m *model) Update(msg tea.Msg) (tea.Model, tea.Cmd) {
	m.frame.fresh = false
	m.emit(m.screen.Update(msg))
	switch msg := msg.(type) {
	case wake:
		if m.tasks.drain(); m.tasks.crash != nil {
			m.emit(tea.Quit)
		}
	case tea.KeyPressMsg:
		m.onKey(msg)
	case tea.PasteMsg:
		m.onPaste(msg)
	case tea.MouseMsg:
		m.onMouse(msg)
	case uv.UnknownApcEvent:
		m.onBatchEnd(string(msg))
	case clipboardReply:
		m.onClipboardReply(string(msg))
	case tea.WindowSizeMsg:
		m.terminal.size = image.Pt(msg.Width, msg.Height)
	case tea.BackgroundColorMsg:
		m.terminal.light = !msg.IsDark()
		m.theme = m.loadTheme(m.theme.Name)
	case tea.KeyboardEnhancementsMsg:
		m.terminal.shiftKeys = msg.SupportsKeyDisambiguation()
	case tea.FocusMsg:
		m.terminal.blurred = false
	case tea.BlurMsg:
		m.terminal.blurred = true
	}
	m.settleFocus()
	cmd := tea.Batch(m.outbox...)
	m.outbox = nil
	return m, cmd
}

// emit has Bubble Tea run a command after this update.
func (m *model) emit(cmd tea.Cmd) {
	if cmd != nil {
		m.outbox = append(m.outbox, cmd)
	}
}
