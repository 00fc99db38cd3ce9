package mcp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/url"
	"regexp"
	"slices"
	"sync"
	"syscall"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"gander/session"
)

// rest is how long a server that could not start is left alone.
const rest = 30 * time.Second

// A link is the way to one server, through as many connections as it takes.
type link struct {
	server  Server
	options Options
	life    context.Context // ends when the pool closes
	log     tail

	mu      sync.Mutex
	latest  *connection
	tools   []session.Tool // outlast a server that stops, so that a call can start it again
	err     error          // why there is no connection
	retryAt time.Time      // zero unless the latest attempt to start failed
}

// A connection is one run of a server, or one session with it.
type connection struct {
	ready   chan struct{} // closed once session is set
	ended   chan struct{} // closed once err is set, and any process is gone
	session *sdk.ClientSession
	err     error
}

// wait returns the session once it is ready.
func (c *connection) wait(ctx context.Context) (*sdk.ClientSession, error) {
	select {
	case <-c.ready:
		return c.session, nil
	case <-c.ended:
		return nil, c.err
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// connect returns the connection, which it begins if there is none.
func (l *link) connect() *connection {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.latest == nil || l.err != nil && l.life.Err() == nil {
		l.latest, l.err = &connection{ready: make(chan struct{}), ended: make(chan struct{})}, nil
		go l.run(l.latest)
	}
	return l.latest
}

func (l *link) current() *connection {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.latest
}

// offer returns the tools. For a server that could not start, it tries again in
// the background.
func (l *link) offer() []session.Tool {
	l.mu.Lock()
	tools, due := l.tools, !l.retryAt.IsZero() && time.Now().After(l.retryAt)
	l.mu.Unlock()
	if due {
		l.connect()
	}
	return tools
}

func (l *link) status() Status {
	l.mu.Lock()
	defer l.mu.Unlock()
	return Status{
		Name: l.server.Name, Starting: l.err == nil && l.latest.session == nil,
		Tools: slices.Clone(l.tools), Err: l.err, Log: l.log.String(),
	}
}

func (l *link) setTools(c *connection, conn *sdk.ClientSession, tools []session.Tool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.tools, l.retryAt = tools, time.Time{}
	if c.session == nil {
		c.session = conn
		close(c.ready)
	}
}

// run holds a connection until it breaks or the pool closes. Of several failures
// to start in a row, it reports the first.
func (l *link) run(c *connection) {
	defer close(c.ended)
	c.err = l.serve(c)
	next := "It is started again when one of its tools is called"
	l.mu.Lock()
	known := !l.retryAt.IsZero()
	if l.err = c.err; c.session == nil {
		l.tools, l.retryAt = nil, time.Now().Add(rest)
		next = "The chat goes on without its tools; gander doctor says more"
	}
	l.mu.Unlock()
	if report := l.options.Report; report != nil && !known && l.life.Err() == nil {
		report(fmt.Sprintf("the MCP server %s %v. %s", l.server.Name, c.err, next))
	}
}

func (l *link) serve(c *connection) error {
	transport, cleanUp, err := l.transport()
	if err != nil {
		return fmt.Errorf("could not start: %w", err)
	}
	defer cleanUp()
	changed := make(chan struct{}, 1)
	client := sdk.NewClient(&sdk.Implementation{Name: "gander", Version: cmp.Or(l.options.Version, "unknown")}, &sdk.ClientOptions{
		Capabilities: &sdk.ClientCapabilities{}, // no roots, sampling or forms
		ToolListChangedHandler: func(context.Context, *sdk.ToolListChangedRequest) {
			select {
			case changed <- struct{}{}:
			default:
			}
		},
	})
	ctx, cancel := context.WithTimeout(l.life, l.server.Timeout)
	defer cancel()
	conn, err := client.Connect(ctx, transport, nil)
	if err != nil {
		return l.explain(ctx, "could not start", err)
	}
	defer conn.Close()
	ended := make(chan error, 1)
	go func() { ended <- conn.Wait() }()
	for {
		tools, err := l.list(conn)
		if err != nil {
			return err
		}
		l.setTools(c, conn, tools)
		select {
		case <-changed:
		case err := <-ended:
			return l.explain(l.life, "stopped", cmp.Or(err, errors.New("it closed the connection")))
		case <-l.life.Done():
			return errors.New("was closed")
		}
	}
}

// explain words a failure. Of the URL it leaves only the host: the rest may hold
// a token, and a model reads the errors of calls.
func (l *link) explain(ctx context.Context, what string, err error) error {
	if errors.Is(ctx.Err(), context.DeadlineExceeded) {
		return fmt.Errorf("did not answer within %s", l.server.Timeout)
	}
	cause := err.Error()
	if errors.Is(err, syscall.EPIPE) || errors.Is(err, io.EOF) {
		cause = "it ended without answering"
	}
	if u, err := url.Parse(l.server.URL); err == nil && u.Host != "" {
		address := regexp.MustCompile(`//([^\s"/]*@)?` + regexp.QuoteMeta(u.Host) + `[^\s"]*`)
		cause = address.ReplaceAllLiteralString(cause, "//"+u.Host)
	}
	return fmt.Errorf("%s: %s", what, cause)
}
