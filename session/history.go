package session

import (
	"cmp"
	"slices"

	"gander/store"
)

// History is a conversation's stored documents at one moment. It never
// changes, so it may be read from any goroutine; callers must not modify it.
type History struct {
	store.Conversation
	// Branch is the path from the first message to the head.
	Branch []store.Message

	index    map[string]int
	children map[string][]string
}

func newHistory(docs store.Conversation) *History {
	h := &History{
		Conversation: docs,
		index:        make(map[string]int, len(docs.Messages)),
		children:     make(map[string][]string, len(docs.Messages)),
	}
	for i := range docs.Messages {
		m := &docs.Messages[i]
		h.index[m.ID] = i
		h.children[m.Parent] = append(h.children[m.Parent], m.ID)
	}
	h.Branch = h.path(docs.Session.Head)
	return h
}

// Saved reports whether the conversation is in the store yet.
func (h *History) Saved() bool { return !h.Session.Created.IsZero() }

// Message finds a message on any branch.
func (h *History) Message(id string) (store.Message, bool) {
	i, ok := h.index[id]
	if !ok {
		return store.Message{}, false
	}
	return h.Messages[i], true
}

// Attachment finds an attachment by its number. One that is gone comes back
// as erased.
func (h *History) Attachment(number int) store.Attachment {
	return findAttachment(h.Attachments, number)
}

func attachmentIndex(all []store.Attachment, number int) (int, bool) {
	return slices.BinarySearchFunc(all, number, func(a store.Attachment, n int) int { return cmp.Compare(a.Number, n) })
}

func findAttachment(all []store.Attachment, number int) store.Attachment {
	i, ok := attachmentIndex(all, number)
	if !ok {
		return store.Attachment{Number: number, Erased: true}
	}
	return all[i]
}

// Alternatives lists a message and its edits or retries, oldest first.
func (h *History) Alternatives(m store.Message) []string { return h.children[m.Parent] }

// path lists the messages from the first down to id. It must not be modified.
func (h *History) path(id string) []store.Message {
	steps := make([]int, 0, len(h.Messages))
	for i, ok := h.index[id]; ok && len(steps) < len(h.Messages); i, ok = h.index[h.Messages[i].Parent] {
		steps = append(steps, i)
	}
	if n := len(steps); n > 0 && steps[0] == n-1 && slices.IsSortedFunc(steps, func(a, b int) int { return b - a }) {
		return h.Messages[:n:n] // it is the first n messages, so it needs no copy
	}
	path := make([]store.Message, len(steps))
	for n, i := range steps {
		path[len(steps)-1-n] = h.Messages[i]
	}
	return path
}

// leaf follows the newest replies from id to the end of their branch.
func (h *History) leaf(id string) string {
	for next := h.children[id]; len(next) > 0; next = h.children[id] {
		id = next[len(next)-1]
	}
	return id
}

// base is the parent of the next message. A failed turn is not continued: the
// next message becomes its sibling, or follows an earlier answer to it.
func (h *History) base() string {
	last, ok := h.Message(h.Session.Head)
	if !ok || !failed(last) {
		return last.ID
	}
	for _, id := range slices.Backward(h.Alternatives(last)) {
		if other, _ := h.Message(id); !failed(other) {
			return h.leaf(id)
		}
	}
	if question, ok := h.Message(last.Parent); ok && question.ID == last.Turn {
		return question.Parent
	}
	return last.Parent
}

// failed reports whether m is a reply that ended without giving an answer.
func failed(m store.Message) bool {
	if m.Role != store.Assistant || m.Status == store.Complete || m.Status == store.Streaming {
		return false
	}
	return m.Status == store.Failed || !answers(m.Parts)
}

func answers(parts []store.Part) bool {
	return slices.ContainsFunc(parts, func(p store.Part) bool {
		return p.Type == store.PartAttachment || p.Type == store.PartText && !blank(p.Text)
	})
}

// with returns h after a commit of change.
func (h *History) with(change store.Change, done store.Committed) *History {
	docs := h.Conversation
	docs.Session, docs.Revision = done.Session, done.Revision
	docs.Attachments = slices.Concat(docs.Attachments, done.Attachments)
	docs.Messages = append(make([]store.Message, 0, len(docs.Messages)+len(change.Messages)), docs.Messages...)
	for _, m := range change.Messages {
		if i, ok := h.index[m.ID]; ok {
			docs.Messages[i] = m
		} else {
			docs.Messages = append(docs.Messages, m)
		}
	}
	if change.Summary != nil {
		docs.Summaries = append(slices.Clip(docs.Summaries), *change.Summary)
	}
	return newHistory(docs)
}
