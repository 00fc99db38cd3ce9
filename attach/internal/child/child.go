// Package child runs a decoder in a second copy of this program, so that
// killing it is the deadline, and its memory goes back when it ends.
//
// A package declares a [Service] and calls its Serve method from init. In the
// parent that returns at once. In a child made by Start it answers requests
// until its input closes, and the program's main never runs.
package child

import (
	"context"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime"
	"time"
)

const (
	marker   = "GANDER_DECODER"
	deadline = 3 * time.Minute // for one request
	maxFrame = 1 << 30
)

// ErrDied reports a child that ended without answering.
var ErrDied = errors.New("the decoder stopped, perhaps for lack of memory. Try a smaller file, or export it again")

// Service names a kind of child. Its requests Q and replies R travel as JSON,
// each with a body of raw bytes.
type Service[Q, R any] string

type answer[R any] struct {
	Reply R
	Error string
}

// Serve does nothing unless this process is a child of the service. Then it
// never returns.
func (s Service[Q, R]) Serve(handle func(request Q, body []byte) (R, []byte, error)) {
	if os.Getenv(marker) != string(s) {
		return
	}
	out := os.Stdout
	os.Stdout = os.Stderr // libraries print
	for {
		var request Q
		body, err := receive(os.Stdin, &request)
		if err != nil {
			os.Exit(0) // the parent is gone, even if work is under way
		}
		go func() {
			reply, body, err := handle(request, body)
			a := answer[R]{Reply: reply}
			if err != nil {
				a.Error = err.Error()
			}
			if send(out, a, body) != nil {
				os.Exit(1)
			}
		}()
	}
}

// Process is a running child. It takes one call at a time.
type Process[Q, R any] struct {
	cmd    *exec.Cmd
	in     io.Writer
	out    io.Reader
	exited chan struct{}
}

// Start starts a child, which inherits no keys or other settings.
func (s Service[Q, R]) Start() (*Process[Q, R], error) {
	p, err := s.start()
	if err != nil {
		return nil, fmt.Errorf("the decoder could not start (%w). Restart the program and try again", err)
	}
	return p, nil
}

func (s Service[Q, R]) start() (*Process[Q, R], error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	p := &Process[Q, R]{cmd: exec.Command(self), exited: make(chan struct{})}
	p.cmd.Env = []string{marker + "=" + string(s)}
	if path, ok := os.LookupEnv("LD_LIBRARY_PATH"); ok {
		p.cmd.Env = append(p.cmd.Env, "LD_LIBRARY_PATH="+path)
	}
	p.cmd.SysProcAttr = dieWithParent()
	if p.in, err = p.cmd.StdinPipe(); err != nil {
		return nil, err
	}
	if p.out, err = p.cmd.StdoutPipe(); err != nil {
		return nil, err
	}
	started := make(chan error)
	go func() {
		// Linux ties a child's life to the thread that started it.
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		defer close(p.exited)
		err := p.cmd.Start()
		started <- err
		if err == nil {
			_ = p.cmd.Wait() // it always ends by being killed
		}
	}()
	return p, <-started
}

// Call sends a request and waits for the reply. Cancelling ctx kills the child.
func (p *Process[Q, R]) Call(ctx context.Context, request Q, body []byte) (R, []byte, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, deadline, errors.New("decoding took too long. Try a smaller file, or export it again"))
	defer cancel()
	stop := context.AfterFunc(ctx, p.Close)

	var a answer[R]
	err := send(p.in, request, body)
	if err == nil {
		body, err = receive(p.out, &a)
	}
	switch {
	case !stop():
		p.Close()
		return a.Reply, nil, context.Cause(ctx)
	case err != nil:
		p.Close()
		return a.Reply, nil, ErrDied
	case a.Error != "":
		return a.Reply, nil, errors.New(a.Error)
	}
	return a.Reply, body, nil
}

// Running reports whether the child can take a call.
func (p *Process[Q, R]) Running() bool {
	select {
	case <-p.exited:
		return false
	default:
		return true
	}
}

// Close kills the child and waits for it to go.
func (p *Process[Q, R]) Close() {
	_ = p.cmd.Process.Kill() // fails only if it has gone already
	<-p.exited
}

// send writes a message: two lengths, the head as JSON, and the body.
func send[T any](w io.Writer, head T, body []byte) error {
	text, err := json.Marshal(head)
	if err != nil {
		return err
	}
	frame := binary.BigEndian.AppendUint32(nil, uint32(len(text)))
	frame = binary.BigEndian.AppendUint32(frame, uint32(len(body)))
	if _, err := w.Write(append(frame, text...)); err != nil || len(body) == 0 {
		return err
	}
	_, err = w.Write(body)
	return err
}

func receive[T any](r io.Reader, head *T) ([]byte, error) {
	var sizes [2]uint32
	if err := binary.Read(r, binary.BigEndian, &sizes); err != nil {
		return nil, err
	}
	if uint64(sizes[0])+uint64(sizes[1]) > maxFrame {
		return nil, errors.New("message too long")
	}
	frame := make([]byte, sizes[0]+sizes[1])
	if _, err := io.ReadFull(r, frame); err != nil {
		return nil, err
	}
	return frame[sizes[0]:], json.Unmarshal(frame[:sizes[0]], head)
}
