package session

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"gander/attach"
	"gander/store"
)

// checkpointEvery is how much of a streaming reply a crash can lose.
const checkpointEvery = time.Second

// begin stores the question while the first request is on its way.
func (t *turn) begin(ctx context.Context) {
	t.saved = make(chan struct{})
	empty := t.reply.snapshot()
	change := store.Change{Messages: []store.Message{empty}, Update: t.updateSession}
	if !t.asked {
		t.question.Created = empty.Created
		change.Messages = []store.Message{t.question, empty}
	}
	added, rendered := t.intake.added, t.uncached
	t.background.Go(func() {
		if t.saveErr = t.intake.commit(context.WithoutCancel(ctx), change); t.saveErr != nil {
			t.cancel(t.saveErr)
			close(t.saved)
			return
		}
		t.conv.live.Store(t.reply)
		t.gate.watcher.emit(Started{})
		close(t.saved)
		t.background.Go(func() { t.fillCaches(context.WithoutCancel(ctx), added, rendered) })
		t.keepSaving(ctx)
	})
}

// awaitSaved holds back the reply until the question is safe.
func (t *turn) awaitSaved() error {
	<-t.saved
	return t.saveErr
}

func (t *turn) updateSession(s *store.Session) {
	reply := t.reply.snapshot()
	s.Created, s.Updated = cmp.Or(s.Created, reply.Created), reply.Created
	s.Head, s.Settings = reply.ID, t.conv.Settings()
	if t.shared {
		s.SharedWith = append(s.SharedWith, t.scene.Model.Provider)
	}
	if s.Title != "" && (s.TitleFrom == "" || t.question.Parent != "") {
		return
	}
	s.Title, s.TitleFrom, s.TitleFromAttachment = clip(TextOf(t.question), titleLength), t.question.ID, 0
	for ref := range References(t.question.Parts) {
		if a := findAttachment(t.intake.records, ref.Attachment); s.Title == "" && a.Retention != Never {
			s.Title, s.TitleFromAttachment = clip(a.Name, titleLength), a.Number
		}
	}
}

const titleLength = 60

func (t *turn) keepSaving(ctx context.Context) {
	ticker := time.NewTicker(checkpointEvery)
	defer ticker.Stop()
	for saved, speaking := 0, t.reply.speaking; ; {
		select {
		case <-ctx.Done():
			return
		case <-speaking: // or a crash now would turn a reply that was seen into a failed turn
			speaking = nil
		case <-ticker.C:
		}
		m, version := t.reply.versioned()
		if version == saved {
			continue
		}
		if err := t.conv.checkpoint(context.WithoutCancel(ctx), m); err != nil {
			t.cancel(err)
		}
		saved = version
	}
}

// fillCaches saves what would be slow to make again, while it is at hand.
func (t *turn) fillCaches(ctx context.Context, added []store.NewFile, rendered []*Decision) {
	h := t.conv.History()
	for _, d := range rendered {
		t.conv.engine.savePayload(ctx, h.Attachment(d.Attachment.Number), d.Form, d.Payload)
	}
	for _, f := range added {
		if a := h.Attachment(f.Number); a.Stored() && a.Info.Kind == attach.KindImage {
			_, _ = t.conv.Preview(ctx, store.Part{Attachment: a.Number}, thumbnailEdge) // made on demand otherwise
		}
	}
}

// finish stores how the reply ended.
func (t *turn) finish(ctx context.Context, err error, stopped bool) (store.Message, error) {
	t.reply.edit(func(m *store.Message) {
		switch {
		case err == nil:
			m.Status = store.Complete
		case !answers(m.Parts) && stopped:
			m.Status, m.Problem = store.Failed, "stopped before the reply began"
		case !answers(m.Parts):
			m.Status, m.Problem = store.Failed, err.Error()
		case stopped:
			m.Status = store.Stopped
		default:
			m.Status, m.Problem = store.CutOff, err.Error()
		}
	})
	c, m := t.conv, t.reply.snapshot()
	change := store.Change{Messages: []store.Message{m}}
	if saveErr := c.commit(ctx, change); saveErr != nil {
		// What arrived stays readable until the history is next loaded.
		h := c.History()
		c.history.Store(h.with(change, store.Committed{Session: h.Session}))
		err = fmt.Errorf("the reply could not be saved: %w", saveErr)
	}
	c.live.Store(nil)
	c.mu.Lock()
	c.unreadable = t.scene.Unreadable
	c.mu.Unlock()

	if _, now, err := c.engine.opts.Models.Resolve(ctx, t.settings.Model); err == nil && !now.Tools && len(t.tools) > 0 {
		t.gate.tellOnce(t.scene.Model.ID() + " refused tools, so it answers without them")
	}

	own := map[int]bool{}
	for ref := range References(slices.Concat(t.question.Parts, m.Parts)) {
		own[ref.Attachment] = true
		if m.Status != store.Failed && !IsLook(ref) {
			c.queueDescription(ref.Attachment)
		}
	}
	h := c.History()
	c.files.retain(func(number int, f *attach.File) bool {
		return own[number] || f.Info().Locked && h.Attachment(number).Stored()
	}, t.payloads)
	return m, err
}
