// Package mcp offers the tools of Model Context Protocol servers to a
// [session.Engine].
//
// [Start] connects in the background, and [Pool.Tools] gives whatever is ready,
// so a slow server never holds up a conversation:
//
//	pool := mcp.Start([]mcp.Server{{Name: "browser", Command: []string{"my-server"}}}, mcp.Options{})
//	defer pool.Close()
//	engine := session.New(session.Options{Store: db, Models: models, BeforeTurn: pool.Tools})
//
// Every call needs the user's consent unless [Server.Approve] names the tool.
// Images, audio and resources in a result become attachments. A link to a
// resource stays a link: nothing is fetched.
//
// A server that stops keeps its tools, and is started again when one of them is
// called. A call is never repeated. A server that cannot start has no tools, and
// [Pool.Tools] tries it again in the background, at most twice a minute.
package mcp

import (
	"cmp"
	"context"
	"sync"
	"time"

	"gander/session"
)

// Server says how to reach one server: by Command or by URL. In the values of
// Env and Headers, ${NAME} stands for an environment variable.
type Server struct {
	Name string
	// Command starts a server that speaks on its standard input and output. It
	// gets Env and the few variables that any program needs, but no keys.
	Command []string
	Env     map[string]string
	// URL is a streamable HTTP endpoint, and Headers go with each request to it.
	URL     string
	Headers map[string]string
	// Approve lists the tools that run without asking, by the server's own
	// names for them. "*" is all of them.
	Approve []string
	// Timeout bounds starting, and each call. Zero means a minute.
	Timeout time.Duration
}

// Options are the optional settings of [Start].
type Options struct {
	// Report is told, from any goroutine, when a server fails or ends.
	Report func(problem string)
	// Taken lists the names of the engine's other tools.
	Taken []string
	// Version is the program's, for servers to log.
	Version string
}

// Pool is a set of servers. It is safe for concurrent use.
type Pool struct {
	links []*link
	stop  context.CancelFunc

	mu    sync.Mutex
	names names
}

// Start connects to servers, and returns without waiting for them.
func Start(servers []Server, o Options) *Pool {
	ctx, stop := context.WithCancel(context.Background())
	p := &Pool{stop: stop, names: newNames(o.Taken)}
	for _, server := range servers {
		server.Timeout = cmp.Or(server.Timeout, time.Minute)
		l := &link{server: server, options: o, life: ctx}
		l.connect()
		p.links = append(p.links, l)
	}
	return p
}

// Tools returns the tools of the servers that have started, and never waits. It
// fits [session.Options.BeforeTurn].
func (p *Pool) Tools(context.Context, *session.Conversation) ([]session.Tool, error) {
	var (
		tools  []session.Tool
		owners []toolID
	)
	for _, l := range p.links {
		for _, tool := range l.offer() {
			tools, owners = append(tools, tool), append(owners, toolID{l.server.Name, tool.Name})
		}
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	for i, name := range p.names.assign(owners) {
		tools[i].Name = name
	}
	return tools, nil
}

// Status is how a server is doing.
type Status struct {
	Name string
	// Starting reports that it has neither answered nor failed yet.
	Starting bool
	// Tools have the server's own names.
	Tools []session.Tool
	// Err says what went wrong, as the rest of a sentence about the server.
	Err error
	// Log is the end of what the server wrote to its standard error, unfiltered.
	Log string
}

// Wait returns each server's status, once all are ready or have failed, or
// when ctx ends.
func (p *Pool) Wait(ctx context.Context) []Status {
	all := make([]Status, len(p.links))
	for i, l := range p.links {
		_, _ = l.current().wait(ctx) // the status has the outcome
		all[i] = l.status()
	}
	return all
}

// Close disconnects, and ends the servers that Start began.
func (p *Pool) Close() {
	p.stop()
	for _, l := range p.links {
		<-l.current().ended
	}
}
