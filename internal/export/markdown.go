package export

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"gander/attach"
)

const timeLayout = "2 Jan 2006, 15:04"

// markdown writes the page to w, and its images to a folder beside it.
func (j *job) markdown(ctx context.Context, w io.Writer) (err error) {
	images := imageFolder{job: j, path: strings.TrimSuffix(j.path, filepath.Ext(j.path)) + "_files"}
	defer func() {
		if err != nil {
			images.discard()
		}
	}()
	fmt.Fprintf(w, "# %s\n", literal(Title(j.history.Session)))
	entries := Transcript(j.history)
	figures := j.figures(entries, images.add)
	for _, entry := range entries {
		fmt.Fprintf(w, "\n## %s\n\n*%s*\n", literal(entry.Speaker), entry.Time.Format(timeLayout))
		for _, b := range entry.Blocks {
			if b.Kind == Attachment {
				fig, err := figures.next(ctx)
				if err != nil {
					return err
				}
				if b = fig.Block; fig.Source != "" {
					fmt.Fprintf(w, "\n![%s](%s)\n", literal(b.Title), fig.Source)
				}
			}
			fmt.Fprintf(w, "\n%s\n", markdownBlock(b))
		}
		if entry.Problem != "" {
			fmt.Fprintf(w, "\n> **%s**\n", literal(entry.Problem))
		}
	}
	return nil
}

func markdownBlock(b Block) string {
	switch b.Kind {
	case Attachment:
		return "*" + literal(strings.TrimSpace(b.Title+" · "+b.Text)) + "*"
	case Aside:
		fence := "```"
		for strings.Contains(b.Text, fence) {
			fence += fence
		}
		return fmt.Sprintf("**%s**\n\n%s\n%s\n%[2]s", literal(b.Title), fence, b.Text)
	default:
		return closeFence(b.Text)
	}
}

// closeFence ends a code block that text leaves open, as a stopped reply does,
// which would otherwise swallow the rest of the page.
func closeFence(text string) string {
	open := ""
	for line := range strings.Lines(text) {
		if open != "" {
			line = strings.TrimSpace(line)
		}
		rest := strings.TrimLeft(line, "`~")
		switch fence := line[:len(line)-len(rest)]; {
		case open == "" && len(fence) >= 3 && !strings.Contains(rest, "`"):
			open = fence
		case open != "" && rest == "" && strings.HasPrefix(fence, open):
			open = ""
		}
	}
	return strings.TrimSuffix(text+"\n"+open, "\n")
}

// literal escapes one line, so that Markdown shows it as it is.
func literal(line string) string {
	var escaped strings.Builder
	for _, r := range line {
		if strings.ContainsRune("\\`*_[]<>&#~|", r) {
			escaped.WriteByte('\\')
		}
		escaped.WriteRune(r)
	}
	return escaped.String()
}

// An imageFolder numbers its files itself: an attachment's name is never a path.
type imageFolder struct {
	job     *job
	path    string
	mu      sync.Mutex
	written []string
}

func (f *imageFolder) add(n int, image attach.Rendition) (link string, err error) {
	if err := os.Mkdir(f.path, 0o700); err != nil && !errors.Is(err, fs.ErrExist) {
		return "", cannotWrite(f.path, err)
	}
	name := fmt.Sprintf("image-%d.%s", n, strings.TrimPrefix(image.MediaType, "image/"))
	path := filepath.Join(f.path, name)
	err = f.job.create(path, func(w io.Writer) error {
		_, err := w.Write(image.Data)
		return err
	})
	if err != nil {
		return "", err
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	f.written = append(f.written, path)
	return strings.ReplaceAll(url.QueryEscape(filepath.Base(f.path)), "+", "%20") + "/" + name, nil
}

// discard takes back the images of an export that failed, unless they replaced
// those of an earlier one.
func (f *imageFolder) discard() {
	if f.job.overwrite || len(f.written) == 0 {
		return
	}
	for _, path := range append(f.written, f.path) {
		os.Remove(path)
	}
}
