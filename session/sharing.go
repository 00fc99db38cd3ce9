package session

import (
	"context"
	"fmt"
	"slices"

	"github.com/dustin/go-humanize/english"

	"gander/providers"
	"gander/store"
)

// confirmSharing asks before a conversation held with a local model first
// goes to a remote provider.
func (g *gate) confirmSharing(ctx context.Context, branch []store.Message, plan *Plan) (agreed bool, err error) {
	private := slices.ContainsFunc(branch, func(m store.Message) bool { return m.Local && !failed(m) })
	if g.model.Local || !private || slices.Contains(g.conv.History().Session.SharedWith, g.model.Provider) {
		return false, nil
	}
	if g.watcher.Share {
		return true, nil
	}
	if g.watcher.Ask == nil {
		return false, fmt.Errorf("%w: this conversation has been held on this machine, and %s is not on it. Name the model to use", ErrDeclined, g.model.ID())
	}
	var sent, reachable []string
	for _, d := range plan.Decisions {
		if d.Sent() {
			sent = append(sent, label(d.Attachment))
		}
	}
	detail := "This conversation has been held on this machine. " + g.model.ID() + " would get the text of " +
		english.Plural(len(branch), "message", "") + ", with the names or descriptions of their attachments."
	if len(sent) > 0 {
		detail += "\n\nIt would also get these files: " + someOf(sent) + "."
	}
	for _, a := range g.conv.History().Attachments {
		if viewable(a) && g.model.Tools && g.model.Takes(providers.Image) && !slices.Contains(sent, label(a)) {
			reachable = append(reachable, label(a))
		}
	}
	if len(reachable) > 0 {
		detail += "\n\nIt could ask to see, with no further question: " + someOf(reachable) + "."
	}
	title := "Send this conversation to " + g.model.Provider + "?"
	if g.watcher.Ask(ctx, Question{Topic: AboutSharing, Title: title, Detail: detail}) == No {
		return false, ErrDeclined
	}
	return true, nil
}

// sharedHistory is the branch, and the replies that a retry or an edit takes
// the place of: the question they answered is about to be sent too.
func (t *turn) sharedHistory() []store.Message {
	if t.scene.Model.Local {
		return nil
	}
	h := t.conv.History()
	history := slices.Clip(t.scene.Branch)
	for _, question := range h.children[t.question.Parent] {
		for _, id := range h.children[question] {
			if m, _ := h.Message(id); m.Local && !failed(m) {
				return append(history, m)
			}
		}
	}
	return history
}

// defaultModel picks a model for a conversation that names none. Someone who
// has been using a server of their own is not moved to the cloud unasked.
func (e *Engine) defaultModel(ctx context.Context) (string, error) {
	models := e.opts.Models
	id, err := models.Default(ctx)
	if err != nil || models.SelfHosted(id) {
		return id, err
	}
	last, err := e.opts.Store.Sessions(ctx, 1)
	if err != nil || len(last) == 0 || !models.SelfHosted(last[0].Settings.Model) {
		return id, err
	}
	return "", fmt.Errorf("%w, and the last conversation used %s, so gander will not pick a cloud one. Start that server if it has stopped, or name a model, such as %s",
		ErrWouldLeave, last[0].Settings.Model, id)
}
