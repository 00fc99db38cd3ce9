package mcp

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"gander/session"
)

// A link is the connection to one server.
type link struct {
	server  Server
	life    context.Context // ends when the pool closes
	settled chan struct{}   // closed once the server is ready or has failed
	log     tail

	mu    sync.Mutex
	state Status
}

func newLink(life context.Context, server Server) *link {
	server.Timeout = cmp.Or(server.Timeout, time.Minute)
	return &link{server: server, life: life, settled: make(chan struct{}), state: Status{Name: server.Name, Starting: true}}
}

func (l *link) status() Status {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.state
}

func (l *link) settle(tools []session.Tool, err error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.state.Starting {
		close(l.settled)
	}
	l.state = Status{Name: l.server.Name, Tools: tools, Err: err}
}

// run holds the connection until it breaks or the pool closes.
func (l *link) run(version string, report func(error)) {
	err := l.serve(version)
	if l.life.Err() == nil {
		report(err)
	}
	l.settle(nil, err)
}

func (l *link) serve(version string) error {
	transport, cleanUp, err := l.transport()
	if err != nil {
		return fmt.Errorf("could not start: %w", err)
	}
	defer cleanUp()
	changed := make(chan struct{}, 1)
	client := sdk.NewClient(&sdk.Implementation{Name: "gander", Version: cmp.Or(version, "unknown")}, &sdk.ClientOptions{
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
		l.settle(tools, nil)
		select {
		case <-changed:
		case err := <-ended:
			return l.explain(l.life, "stopped", cmp.Or(err, errors.New("it closed the connection")))
		case <-l.life.Done():
			return errors.New("was closed")
		}
	}
}

// explain words a failure. It leaves out the URL, which may hold a token.
func (l *link) explain(ctx context.Context, what string, err error) error {
	if errors.Is(ctx.Err(), context.DeadlineExceeded) {
		return fmt.Errorf("did not answer within %s", l.server.Timeout)
	}
	cause := err.Error()
	if errors.Is(err, syscall.EPIPE) || errors.Is(err, io.EOF) {
		cause = "it ended without answering"
	}
	if _, secret, ok := strings.Cut(l.server.URL, "?"); ok {
		cause = strings.ReplaceAll(cause, "?"+secret, "")
	}
	return fmt.Errorf("%s: %s", what, cause)
}

func (l *link) list(conn *sdk.ClientSession) ([]session.Tool, error) {
	if offers := conn.InitializeResult().Capabilities; offers == nil || offers.Tools == nil {
		return nil, nil
	}
	ctx, cancel := context.WithTimeout(l.life, l.server.Timeout)
	defer cancel()
	var tools []session.Tool
	listed := map[string]bool{}
	for tool, err := range conn.Tools(ctx, nil) {
		if err != nil {
			return nil, l.explain(ctx, "could not list its tools", err)
		}
		if listed[tool.Name] {
			continue
		}
		listed[tool.Name] = true
		tools = append(tools, session.Tool{
			Name: tool.Name, Description: tool.Description, Schema: objectSchema(tool.InputSchema),
			Confirm: !slices.Contains(l.server.Approve, tool.Name) && !slices.Contains(l.server.Approve, "*"),
			Run: func(ctx context.Context, call *session.Call) (session.Input, error) {
				return l.call(ctx, conn, tool.Name, call.Arguments)
			},
		})
	}
	return tools, nil
}

// objectSchema adds the two keys without which providers refuse a whole request.
func objectSchema(decoded any) json.RawMessage {
	schema, ok := decoded.(map[string]any)
	if !ok {
		return nil
	}
	if schema["type"] = "object"; schema["properties"] == nil {
		schema["properties"] = struct{}{}
	}
	encoded, _ := json.Marshal(schema) // it came from JSON
	return encoded
}

func (l *link) call(ctx context.Context, conn *sdk.ClientSession, tool string, arguments json.RawMessage) (session.Input, error) {
	ctx, cancel := context.WithTimeout(ctx, l.server.Timeout)
	defer cancel()
	defer context.AfterFunc(l.life, cancel)()
	result, err := conn.CallTool(ctx, &sdk.CallToolParams{Name: tool, Arguments: arguments})
	if err != nil {
		return session.Input{}, fmt.Errorf("the MCP server %s %w", l.server.Name, l.explain(ctx, "failed", err))
	}
	return input(ctx, tool, result)
}
