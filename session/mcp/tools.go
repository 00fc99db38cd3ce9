package mcp

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"gander/session"
)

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
				return l.call(ctx, tool.Name, call.Arguments)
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

// call starts the server if it has stopped. It sends the call once only: one that
// got no answer may still have had its effect.
func (l *link) call(ctx context.Context, tool string, arguments json.RawMessage) (session.Input, error) {
	c := l.connect()
	conn, err := c.wait(ctx)
	if err != nil {
		return session.Input{}, fmt.Errorf("the MCP server %s was not called: %w", l.server.Name, err)
	}
	ctx, cancel := context.WithTimeout(ctx, l.server.Timeout)
	defer cancel()
	defer context.AfterFunc(l.life, cancel)()
	result, err := conn.CallTool(ctx, &sdk.CallToolParams{Name: tool, Arguments: arguments})
	if err == nil {
		return input(ctx, tool, result)
	}
	failure := fmt.Errorf("the MCP server %s %w", l.server.Name, l.explain(ctx, "failed", err))
	if _, refused := errors.AsType[*jsonrpc.Error](err); refused {
		return session.Input{}, failure
	}
	// If the connection is breaking, the next call must find it gone.
	select {
	case <-c.ended:
	case <-ctx.Done():
	case <-time.After(4 * grace):
	}
	return session.Input{}, fmt.Errorf("%w. The call may have had its effect, so check before repeating it", failure)
}
