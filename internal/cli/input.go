package cli

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime"
	"slices"
	"syscall"
	"time"

	"golang.org/x/sync/errgroup"

	"gander/attach"
	"gander/attach/drop"
	"gander/attach/fetch"
	"gander/session"
)

const (
	// piped stands for standard input among the paths.
	piped = "-"
	// pipedName is what piped bytes are called as an attachment.
	pipedName = "piped input"
	// patience is how long a wait lasts before the user is told of it.
	patience = 2 * time.Second
)

// localPath finds the file that an argument names in any form that the chat
// screen takes, such as a file:// URL. Any other argument comes back as it is.
func localPath(argument string) string {
	if _, err := os.Lstat(argument); err == nil || argument == piped || fetch.IsURL(argument) {
		return argument
	}
	if paths := drop.System().Argument(argument); len(paths) == 1 {
		return paths[0].File
	}
	return argument
}

// readPiped reads standard input to its end, unless that is a terminal. A slow
// writer looks just like one that will never write, so it waits for both, and
// says so.
func (a *app) readPiped(ctx context.Context, waiting string) ([]byte, error) {
	if isTerminal(os.Stdin) {
		return nil, nil
	}
	hint := time.AfterFunc(patience, func() { a.notice("%s", waiting) })
	defer hint.Stop()
	return untilDone(ctx, func() ([]byte, error) {
		in := bufio.NewReader(os.Stdin)
		if _, err := in.Peek(1); errors.Is(err, io.EOF) || errors.Is(err, syscall.EBADF) {
			return nil, nil // empty, or closed as nohup leaves it
		} else if err != nil {
			return nil, fmt.Errorf("cannot read the piped input: %w. Check what is redirected to gander", err)
		}
		hint.Stop()
		return attach.ReadAll(in)
	})
}

// attachments reads and checks the files at sources, several at a time. input
// is the content of the source "-". each is called as soon as a file is checked.
func (a *app) attachments(ctx context.Context, sources []string, input []byte, each func(session.Attachment)) ([]session.Attachment, error) {
	if slices.Contains(sources, piped) && len(input) == 0 {
		return nil, errors.New("- stands for piped input, and there is none. Pipe a file in, or give its path")
	}
	reader := session.New(a.config.Engine()) // reading needs only its policy
	all := make([]session.Attachment, len(sources))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(runtime.NumCPU())
	for i, source := range sources {
		group.Go(func() (err error) {
			all[i], err = a.unlock(ctx, source, func(password string) (session.Attachment, error) {
				if source != piped {
					return reader.Attach(ctx, source, password)
				}
				file, err := attach.New(ctx, pipedName, input, password)
				return session.Attachment{File: file}, err
			})
			if err == nil {
				a.onClose(all[i].File.Release)
				each(all[i])
			}
			return err
		})
	}
	return all, group.Wait()
}

// unlock opens a file, asking for a password if it is a locked PDF.
func (a *app) unlock(ctx context.Context, name string, open func(password string) (session.Attachment, error)) (session.Attachment, error) {
	const tries = 3
	attachment, err := open("")
	if errors.Is(err, attach.ErrPassword) && !interactive() {
		return attachment, fmt.Errorf("%w. gander asks for it only on a terminal", err)
	}
	prompt := "Password for " + name + ": "
	for try := 0; try < tries && errors.Is(err, attach.ErrPassword); try++ {
		password, askErr := a.secret(ctx, prompt)
		if askErr != nil {
			return attachment, askErr
		}
		attachment, err = open(password)
		prompt = "That is not it. Password for " + name + ": "
	}
	return attachment, err
}
