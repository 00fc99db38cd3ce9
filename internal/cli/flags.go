package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"gander/attach"
	"gander/internal/config"
	"gander/providers"
	"gander/session"
	"gander/store"
)

// chatFlags are the flags of the chat screen, which ask has too.
type chatFlags struct {
	model, persona, session, trace string
	latest, private                bool
	attach                         []string
	retention                      store.Retention
}

func (a *app) addChatFlags(cmd *cobra.Command, f *chatFlags) {
	flags := cmd.Flags()
	flags.SortFlags = false
	a.addModelFlag(cmd, &f.model)
	flags.BoolVarP(&f.latest, "continue", "c", false, "continue the latest conversation")
	flags.StringVarP(&f.session, "session", "s", "", "continue the conversation with this `ID`")
	flags.StringArrayVarP(&f.attach, "attach", "a", nil, "attach a `FILE` or URL, or - for piped input; repeat for more")
	addChoice(cmd, &f.retention, "retention", config.Retentions, "what is remembered of attachments")
	flags.StringVar(&f.persona, "persona", "", "use the persona with this `NAME` in the config")
	flags.BoolVar(&f.private, "private", false, "keep the conversation in memory, and store nothing")
	flags.StringVar(&f.trace, "trace", "", "add timings and usage to a `FILE`, as JSON lines")
	completeFlag(cmd, "session", a.completeSessions)
	completeFlag(cmd, "persona", a.completePersonas)
	cmd.PreRunE = func(*cobra.Command, []string) error {
		for i, source := range f.attach {
			f.attach[i] = localPath(source)
		}
		// An empty id is usually a script's unset variable, not a wish to start anew.
		switch named := flags.Changed("session"); {
		case named && f.session == "":
			return errors.New("--session is empty. Give an id from `gander sessions list`")
		case named && f.latest:
			return errors.New("--continue and --session both choose a conversation. Give one")
		case f.private && (named || f.latest):
			return errors.New("--private cannot continue a stored conversation. Leave out one or the other")
		}
		return nil
	}
}

func (a *app) addModelFlag(cmd *cobra.Command, model *string) {
	cmd.Flags().StringVarP(model, "model", "m", "", "the `MODEL`, as provider/name")
	completeFlag(cmd, "model", a.completeModels)
}

// settings returns what the flags make of a conversation's settings.
func (a *app) settings(f *chatFlags, s store.Settings) (store.Settings, error) {
	if f.persona != "" {
		personas := a.config.PersonaSettings()
		if len(personas) == 0 {
			return s, fmt.Errorf("there are no personas. Add a [personas.NAME] table to %s", a.config.Path)
		}
		name, err := config.Choose(f.persona, slices.Sorted(maps.Keys(personas)))
		if err != nil {
			return s, fmt.Errorf("--persona: %w", err)
		}
		s = s.WithPersona(personas[name])
	}
	s.Model = cmp.Or(f.model, s.Model)
	return s, nil
}

// converse opens the history and the conversation that the flags choose.
func (a *app) converse(ctx context.Context, f *chatFlags, o session.Options) (c *session.Conversation, err error) {
	if f.private {
		o.Store, err = a.openMemory()
	} else {
		o.Store, err = a.openHistory(ctx, true)
	}
	if err != nil {
		return nil, err
	}
	if f.trace != "" {
		trace, err := os.OpenFile(f.trace, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
		if err != nil {
			return nil, fmt.Errorf("cannot write the trace: %w. Choose another file", err)
		}
		a.onClose(func() { trace.Close() })
		o.Trace = trace
	}
	if c, err = a.choose(ctx, f, session.New(o)); err != nil {
		return nil, err
	}
	settings, err := a.settings(f, c.Settings())
	c.Configure(func(s *store.Settings) { *s = settings })
	return c, err
}

func (a *app) choose(ctx context.Context, f *chatFlags, e *session.Engine) (*session.Conversation, error) {
	if f.session != "" {
		s, err := find(ctx, e.Store(), f.session)
		if err != nil {
			return nil, err
		}
		return e.Open(ctx, s.ID)
	}
	if f.latest {
		latest, err := e.Store().Sessions(ctx, 1)
		if err != nil {
			return nil, err
		}
		if len(latest) > 0 {
			return e.Open(ctx, latest[0].ID)
		}
		a.background("there is no conversation to continue, so this is a new one")
	}
	return e.Start(a.config.Defaults()), nil
}

// formFlags say in what form attachments are sent.
type formFlags struct {
	detail providers.Detail
	pdf    session.PDFMode
	pages  string
}

func addFormFlags(cmd *cobra.Command, f *formFlags) {
	addChoice(cmd, &f.detail, "detail", config.Details, "how closely the model looks at images")
	addChoice(cmd, &f.pdf, "pdf", config.PDFModes, "how PDFs are sent")
	cmd.Flags().StringVar(&f.pages, "pages", "", "send only these `PAGES` of each PDF, as in 1-3,7,10-")
}

func (f *formFlags) apply(attachments []session.Attachment) (err error) {
	paged := false
	for i := range attachments {
		a := &attachments[i]
		a.Detail, a.PDFMode = string(f.detail), string(f.pdf)
		if info := a.File.Info(); f.pages != "" && info.Kind == attach.KindPDF {
			if a.Pages, err = attach.ParsePages(f.pages, info.Pages()); err != nil {
				return fmt.Errorf("%s: %w", a.File.Name(), err)
			}
			paged = true
		}
	}
	if f.pages != "" && !paged {
		return errors.New("--pages is for PDFs, and none is attached. Attach one, or leave it out")
	}
	return nil
}

// A choice is a flag's value that is one of a few words.
type choice[T ~string] struct {
	value *T
	among []T
}

func (c choice[T]) String() string { return string(*c.value) }
func (c choice[T]) Type() string   { return "MODE" }

func (c choice[T]) Set(word string) (err error) {
	*c.value, err = config.Choose(word, c.among)
	return err
}

func addChoice[T ~string](cmd *cobra.Command, value *T, name string, among []T, usage string) {
	words := make([]string, len(among))
	for i, word := range among {
		words[i] = string(word)
	}
	cmd.Flags().Var(choice[T]{value, among}, name, usage+": "+strings.Join(words, ", "))
	completeFlag(cmd, name, cobra.FixedCompletions(words, cobra.ShellCompDirectiveNoFileComp))
}
