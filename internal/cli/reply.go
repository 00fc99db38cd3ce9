package cli

import (
	"cmp"
	"context"
	"io"
	"os"
	"strings"
	"sync"
	"time"

	"charm.land/lipgloss/v2"
	"github.com/charmbracelet/colorprofile"
	"github.com/charmbracelet/x/ansi"

	"gander/internal/plain"
	"gander/session"
	"gander/ui/markdown"
	"gander/ui/theme"
)

const (
	// readableWidth caps rendered lines on a wide terminal.
	readableWidth = 100
	// statusEvery limits how often a fast stream redraws the status.
	statusEvery = 40 * time.Millisecond
)

// A replyView shows a turn as it happens, and asks its questions.
type replyView struct {
	*app
	stop func() // ends the turn, when no one reads it any more
	// text takes the reply, and is nil if that is printed whole at the end.
	text io.WriteCloser
	// live reports that a status cannot overwrite the reply.
	live bool
	line []byte // the end of the unfinished line
	cr   bool   // the last piece ended in a CR, which an LF may complete

	mu     sync.Mutex
	wanted string      // the status to draw next
	due    *time.Timer // that will draw it
}

func (a *app) newReplyView(streamed bool, stop func()) *replyView {
	v := &replyView{app: a, stop: stop, live: drawable(os.Stdout)}
	if streamed {
		v.text = a.markdownWriter()
	}
	v.show("Waiting for the model…")
	return v
}

// markdownWriter renders Markdown on a terminal, and passes it on elsewhere.
// Close ends the last line.
func (a *app) markdownWriter() io.WriteCloser {
	if !drawable(os.Stdout) {
		return &lineWriter{to: a.out}
	}
	colours := colorprofile.NewWriter(os.Stdout, os.Environ())
	colours.Forward = overStatus{a}
	return markdown.NewWriter(colours, markdown.NewRenderer(a.palette(), min(columns(os.Stdout), readableWidth)))
}

// palette is that of the theme in the config. Without one it is the terminal's
// own colours, which suit its background with no need to ask what that is.
func (a *app) palette() markdown.Palette {
	if name := a.config.UI.Theme; name != "" {
		if t, err := theme.Load(name, a.config.Themes, lipgloss.HasDarkBackground(os.Stdout, os.Stdout)); err == nil {
			return t.Markdown
		}
	}
	t, _ := theme.Load("terminal", nil, true) // it is built in
	return t.Markdown
}

// overStatus writes to standard output where the status was.
type overStatus struct{ *app }

func (o overStatus) Write(p []byte) (int, error) {
	o.print(o.out, string(p))
	return len(p), o.out.err
}

type lineWriter struct {
	to   io.Writer
	open bool
}

func (w *lineWriter) Write(p []byte) (int, error) {
	if len(p) > 0 {
		w.open = p[len(p)-1] != '\n'
	}
	return w.to.Write(p)
}

func (w *lineWriter) Close() (err error) {
	if w.open {
		_, err = w.Write([]byte("\n"))
	}
	return err
}

// watcher follows the turn. named says that this command names the model.
func (v *replyView) watcher(named bool) session.Watcher {
	w := session.Watcher{Event: v.event, Share: named}
	if interactive() {
		w.Ask = v.answer
	}
	return w
}

// show sets the status, or the end of it that fits. It is drawn a moment later,
// so a fast stream costs few redraws and a quick reply none.
func (v *replyView) show(status string) {
	v.mu.Lock()
	defer v.mu.Unlock()
	if v.wanted = status; !v.live || v.due != nil {
		return
	}
	v.due = time.AfterFunc(statusEvery, func() {
		v.mu.Lock()
		defer v.mu.Unlock()
		if v.due = nil; v.wanted != "" {
			line, room := plain.Line(strings.ToValidUTF8(v.wanted, "")), min(columns(os.Stdout), readableWidth)-2
			v.status(ansi.TruncateLeft(line, ansi.StringWidth(line)-room, "…"))
		}
	})
}

func (v *replyView) hide() {
	v.show("")
	v.status("")
}

func (v *replyView) event(event session.Event) {
	switch e := event.(type) {
	case session.Text:
		v.write(string(e))
	case session.Thinking:
		v.show("Thinking…")
	case session.ToolCalled:
		v.show("Running " + e.Name + "…")
	case session.ToolDone:
		if e.Failed {
			v.notice("%s failed: %.300s", plain.Line(e.Name), plain.Line(e.Digest))
		} else {
			v.notice("the model used %s", plain.Line(e.Name))
		}
		v.show("Waiting for the model…")
	case session.Notice:
		v.notice("%s", e)
	case session.Activity:
		v.notice("%s", e)
	}
}

func (v *replyView) write(piece string) {
	if v.cr {
		piece = strings.TrimPrefix(piece, "\n")
	}
	v.cr, piece = strings.HasSuffix(piece, "\r"), plain.Text(piece)
	if v.text != nil {
		if _, err := io.WriteString(v.text, piece); err != nil {
			v.stop()
		}
	}
	// Markdown is drawn a block at a time, so the status shows the words meanwhile.
	const enough = 4 * readableWidth
	if end := strings.LastIndexByte(piece, '\n'); end >= 0 {
		v.line, piece = v.line[:0], piece[end+1:]
	}
	v.line = append(v.line[max(0, len(v.line)-enough):], piece[max(0, len(piece)-enough):]...)
	v.show(cmp.Or(string(v.line), "…"))
}

func (v *replyView) close() {
	v.hide()
	if v.text != nil {
		v.text.Close()
	}
}

func (v *replyView) answer(ctx context.Context, q session.Question) session.Answer {
	v.hide()
	prompt, choices := strings.TrimSpace(q.Detail+"\n"+plain.Line(q.Title)), " [y]es, [a]lways, [N]o: "
	switch q.Topic {
	case session.AboutSharing:
		choices = " [y/N] "
	case session.AboutCapture:
		choices = " [y/N] "
		for _, file := range q.Files {
			v.preview(ctx, file)
		}
	case session.AboutGuard, session.AboutTool:
	}
	switch word, _ := v.question(ctx, prompt+choices); word {
	case "y", "yes":
		return session.Yes
	case "a", "always":
		return session.Always
	}
	return session.No
}
