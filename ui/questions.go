package ui

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"gander/session"
	"gander/ui/dialog"
	"gander/ui/draw"
)

// typingPause keeps a question from catching keys meant for the composer.
const typingPause = 700 * time.Millisecond

// ask runs on the job's goroutine.
func (m *model) ask(ctx context.Context, c *chat, j *job, q session.Question) session.Answer {
	answers := make(chan session.Answer, 1)
	var list *dialog.List
	m.tasks.post(func() {
		list = m.questionDialog(q, func(a session.Answer) {
			j.question = nil
			answers <- a
		})
		j.question = list
		if c != m.chat {
			m.warn("“" + title(c.conv.History().Session) + "” is waiting for your answer")
		}
		m.askPending(c)
	})
	defer m.tasks.post(func() {
		j.question = nil
		m.dialogs.Close(list)
		m.screen.Forget(capturePictures)
	})
	select {
	case answer := <-answers:
		return answer
	case <-ctx.Done():
		return session.No
	}
}

// askPending shows a conversation's open question, if it is on screen.
func (m *model) askPending(c *chat) {
	if c != m.chat || c.job == nil || c.job.question == nil || m.dialogs.Has(c.job.question) {
		return
	}
	if wait := typingPause - time.Since(m.typing.last); wait > 0 && (!c.composer.Empty() || m.dialogs.Top() != nil) {
		m.tasks.after(wait, func() { m.askPending(c) })
		return
	}
	m.dialogs.Push(c.job.question)
}

const capturePictures = "capture/"

func (m *model) questionDialog(q session.Question, answer func(session.Answer)) *dialog.List {
	var preview func(cols, rows int) []string
	if len(q.Files) > 0 && draw.Pictured(q.Files[0].Info()) {
		picture := filePicture(capturePictures, q.Files[0])
		preview = func(cols, rows int) []string { return m.screen.Lines(picture, cols, max(1, rows)) }
	}
	row := func(key, title string, a session.Answer) dialog.Row {
		return dialog.Row{Key: key, Title: title, Preview: preview, Choose: func() { answer(a) }}
	}
	// The refusal comes first, so that a stray Enter does no harm.
	rows := []dialog.Row{row("n", "Don't send", session.No), row("y", "Send", session.Yes)}
	switch q.Topic {
	case session.AboutTool:
		rows = []dialog.Row{row("n", "Deny", session.No), row("y", "Allow once", session.Yes), row("a", "Always allow this tool", session.Always)}
	case session.AboutGuard:
		rows = append(rows, row("a", "Send, and don't ask again in this conversation", session.Always))
	case session.AboutSharing, session.AboutCapture:
	}
	return (&dialog.List{Title: q.Title, Text: q.Detail, Cancel: func() { answer(session.No) }}).SetRows(rows)
}

// confirm asks before something that cannot be undone.
func (m *model) confirm(title, text, verb string, yes func()) {
	m.dialogs.Push((&dialog.List{Title: title, Text: text}).SetRows([]dialog.Row{
		{Key: "n", Title: "Cancel", Choose: func() {}},
		{Key: "y", Title: verb, Choose: yes},
	}))
}

// prompt asks for a line of text, starting from value.
func (m *model) prompt(title, text, value string, submit func(string) error) *dialog.Prompt {
	p := &dialog.Prompt{Title: title, Text: text, Submit: submit}
	p.Field.Set(value)
	m.dialogs.Push(p)
	return p
}

// valueOrPrompt gives a command's argument to submit, asking for it if there
// is none.
func (m *model) valueOrPrompt(arg, title, text, value string, submit func(string) error) error {
	if arg != "" {
		return submit(arg)
	}
	m.prompt(title, text, value, submit)
	return nil
}

// wordOrChoice gives pick the word that a command's argument names, offering
// the words if there is none.
func (m *model) wordOrChoice(arg, title, text string, words []string, current string, pick func(string)) error {
	if arg != "" {
		i := slices.IndexFunc(words, func(word string) bool { return strings.EqualFold(word, arg) })
		if i < 0 {
			return fmt.Errorf("%q is not a choice here. Use one of: %s", arg, strings.Join(words, ", "))
		}
		pick(words[i])
		return nil
	}
	m.dialogs.Push(choices(title, text, words, current, pick, nil))
	return nil
}

// choices lists words, from the current one or else the first. preview, which
// may be nil, shows what a word would do.
func choices(title, text string, words []string, current string, pick func(string), preview func(word string, cols, rows int) []string) *dialog.List {
	rows, at := make([]dialog.Row, len(words)), max(0, slices.Index(words, current))
	for i, word := range words {
		rows[i] = dialog.Row{Title: word, Choose: func() { pick(word) }}
		if preview != nil {
			rows[i].Preview = func(cols, rows int) []string { return preview(word, cols, rows) }
		}
	}
	rows[at].Note = "current"
	list := (&dialog.List{Title: title, Text: text}).SetRows(rows)
	list.Select(at)
	return list
}
