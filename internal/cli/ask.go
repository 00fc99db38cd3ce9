package cli

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"

	"gander/attach"
	"gander/internal/export"
	"gander/session"
	"gander/store"
)

type askFlags struct {
	chatFlags
	formFlags
	description, schema string
	json, noStdin       bool
}

func (a *app) askCommand() *cobra.Command {
	var f askFlags
	cmd := &cobra.Command{
		Use:   "ask [PROMPT]",
		Short: "Ask one question, and print the reply",
		Long: `Asks one question and prints the reply: rendered on a terminal, and as plain
text into a pipe. The conversation is stored, so -c asks a follow-up.

Piped text is added after the prompt. Any other piped file becomes an
attachment, and so does text when it is given a retention. Ctrl+C stops the
reply and keeps what has arrived.`,
		Example: `  gander ask -a photo.heic "What bird is this?"
  gander ask -c "Where does it nest?"
  git diff | gander ask "Write a commit message"
  gander ask -a passport.jpg --retention never "When does this expire?"
  gander ask -a receipt.jpg --schema receipt.schema.json`,
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: a.run(func(ctx context.Context, args []string) error {
			return a.ask(ctx, &f, strings.Join(args, " "))
		}),
	}
	a.addChatFlags(cmd, &f.chatFlags)
	addFormFlags(cmd, &f.formFlags)
	flags := cmd.Flags()
	flags.StringVar(&f.description, "description", "", "the `TEXT` that later prompts get in place of the attachments")
	flags.StringVar(&f.schema, "schema", "", "reply with JSON that fits the JSON Schema in a `FILE`")
	flags.BoolVar(&f.json, "json", false, "print one JSON object, with session, text and usage")
	flags.BoolVarP(&f.noStdin, "no-stdin", "n", false, "do not read standard input")
	return cmd
}

// An answer is what --json prints.
type answer struct {
	Session string       `json:"session"` // empty if private
	Model   string       `json:"model"`
	Status  store.Status `json:"status"`
	Text    string       `json:"text"`
	Usage   store.Usage  `json:"usage"`
	Problem string       `json:"problem,omitempty"`
}

func (a *app) ask(ctx context.Context, f *askFlags, prompt string) error {
	schema, err := readSchema(f.schema)
	if err != nil {
		return err
	}
	c, in, err := a.gather(ctx, f, prompt)
	if err != nil {
		return err
	}
	if f.retention == store.Never {
		defer a.storeNothing(ctx, c)()
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	view := a.newReplyView(!f.json && schema == nil, cancel)
	var reply store.Message
	if schema == nil {
		reply, err = c.Send(ctx, in, view.watcher(f.model != ""))
	} else {
		reply, err = schema.extract(ctx, c, in, view.watcher(f.model != ""))
	}
	view.close()

	result := answer{Model: reply.Model, Status: reply.Status, Text: session.TextOf(reply), Usage: reply.Usage, Problem: reply.Problem}
	if !f.private {
		result.Session = c.ID()
	}
	a.mentionFiles(c, reply, f.private)
	if reply.Status == store.Stopped && !f.private && a.out.err == nil {
		a.notice("stopped. The reply so far is kept in conversation %s", c.ID())
	}
	if err != nil {
		result.Problem = cmp.Or(result.Problem, err.Error())
	}
	switch {
	case f.json && reply.Status != "":
		err = cmp.Or(err, export.JSON(a.out, result))
	case schema != nil && err == nil:
		err = export.JSON(a.out, json.RawMessage(result.Text))
	}
	return err
}

// gather does the three slow things before a question at once: it opens the
// history, asks the server about the model, and reads the files.
func (a *app) gather(ctx context.Context, f *askFlags, prompt string) (c *session.Conversation, in session.Input, err error) {
	settings, err := a.settings(&f.chatFlags, a.config.Defaults())
	if err != nil {
		return nil, in, err
	}
	o := a.engineOptions()
	o.BeforeTurn = a.awaitServers()
	group, opening := errgroup.WithContext(ctx)

	// The registry remembers the answer. A continued conversation has a model of
	// its own, and no other provider should hear of the question.
	var modelErr error
	early := settings.Model != "" && (f.model != "" || !f.latest && f.session == "")
	if early {
		group.Go(func() error {
			_, _, modelErr = a.registry.Resolve(opening, settings.Model)
			return nil
		})
	}
	opened := make(chan struct{})
	group.Go(func() (err error) {
		defer close(opened)
		if c, err = a.converse(opening, &f.chatFlags, o); err == nil && !early {
			modelErr = a.lookUpModel(opening, c)
		}
		return err
	})
	var text *attach.File
	group.Go(func() (err error) {
		// Each image is shrunk while its pixels are at hand: few are held at once.
		in.Attachments, text, err = a.readInput(opening, f, func(file session.Attachment) {
			if <-opened; c != nil && file.File.Info().Kind == attach.KindImage {
				file.Detail = string(f.detail)
				_, _ = c.Prepare(opening, session.Input{Attachments: []session.Attachment{file}}, nil) // Send reports it
			}
		})
		if err == nil && text == nil && len(in.Attachments) == 0 && strings.TrimSpace(prompt) == "" {
			err = errors.New("there is nothing to ask. Give a prompt, pipe one in, or attach a file with -a")
		}
		return err
	})
	if err := group.Wait(); err != nil || modelErr != nil {
		return nil, in, cmp.Or(err, modelErr)
	}

	// In the prompt, piped text would be stored whatever the retention.
	if in.Text = prompt; text != nil && (f.retention != "" || c.Retention(attach.KindText) == store.Never) {
		in.Attachments = append(in.Attachments, session.Attachment{File: text})
	} else if text != nil {
		body, err := text.Text(ctx)
		if err != nil {
			return nil, in, err
		}
		in.Text = strings.Trim(prompt+"\n\n"+body, "\n")
	}
	for i := range in.Attachments {
		in.Attachments[i].Retention, in.Attachments[i].Description = f.retention, f.description
	}
	return c, in, f.apply(in.Attachments)
}

// lookUpModel says so if a question that names no model will leave the machine.
func (a *app) lookUpModel(ctx context.Context, c *session.Conversation) error {
	chosen := c.Settings().Model != ""
	model, err := c.Model(ctx)
	if err == nil && !chosen && !model.Local {
		a.notice("no model is named and no local one answers, so this goes to %s", model.ID())
	}
	return err
}

// readInput returns the attachments, and apart from them any text that was
// piped in without -a -.
func (a *app) readInput(ctx context.Context, f *askFlags, each func(session.Attachment)) (files []session.Attachment, text *attach.File, err error) {
	var input []byte
	if !f.noStdin {
		if input, err = a.readPiped(ctx, "waiting for piped input. If none is coming, add -n or </dev/null"); err != nil {
			return nil, nil, err
		}
	}
	if slices.Contains(f.attach, piped) || len(bytes.TrimSpace(input)) == 0 {
		files, err = a.attachments(ctx, f.attach, input, each)
		return files, nil, err
	}
	if files, err = a.attachments(ctx, append(f.attach, piped), input, each); err != nil {
		return nil, nil, err
	}
	if last := len(files) - 1; files[last].File.Info().Kind == attach.KindText {
		return files[:last], files[last].File, nil
	}
	return files, nil, nil
}

// storeNothing extends "don't store" to the files that tools and the model
// return, until the function that it returns is called.
func (a *app) storeNothing(ctx context.Context, c *session.Conversation) (restore func()) {
	usual := c.Settings().Retention
	c.Configure(func(s *store.Settings) { s.Retention = store.Never })
	return func() {
		c.Configure(func(s *store.Settings) { s.Retention = usual })
		if c.History().Session.Settings.Retention == usual {
			return
		}
		if err := c.SaveSettings(context.WithoutCancel(ctx)); err != nil {
			a.notice("later attachments in this conversation will not be stored either: %v", err)
		}
	}
}

// mentionFiles tells of the files in a reply, which text cannot show.
func (a *app) mentionFiles(c *session.Conversation, reply store.Message, private bool) {
	for _, p := range reply.Parts {
		if p.Type != store.PartAttachment {
			continue
		}
		if file := c.History().Attachment(p.Attachment); file.Stored() && !private {
			a.notice("the reply has a file, %s. See it with `gander -s %s`", file.Name, c.ID())
		} else {
			a.notice("the reply had a file, which was not stored")
		}
	}
}
