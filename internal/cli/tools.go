package cli

import (
	"context"
	"sync"
	"time"

	"gander/attach"
	"gander/internal/desktop"
	"gander/session"
	"gander/session/mcp"
)

// engineOptions are those of an engine that talks to models, but for its store.
func (a *app) engineOptions() session.Options {
	o := a.config.Engine()
	o.Models, o.Tools = a.registry, a.captureTools()
	return o
}

func (a *app) captureTools() (tools []session.Tool) {
	add := func(name, description string, command []string, capture func(context.Context, []string) ([]byte, error)) {
		tools = append(tools, session.Tool{
			Name: name, Description: description + " The user sees it first, and may decline to share it.", Review: true,
			Run: func(ctx context.Context, _ *session.Call) (session.Input, error) {
				data, err := capture(ctx, command)
				if err != nil {
					return session.Input{}, err
				}
				file, err := attach.New(ctx, name, data, "")
				return session.Input{Attachments: []session.Attachment{{File: file}}}, err
			},
		})
	}
	t := a.config.Tools
	if t.Camera {
		add("camera", "Take a photo with the user's camera.", t.CameraCommand, desktop.Camera)
	}
	if t.Screenshot {
		add("screenshot", "Capture the user's screen.", t.ScreenshotCommand, desktop.Screenshot)
	}
	return tools
}

// startServers connects to the MCP servers in the background, and ends them
// when gander exits.
func (a *app) startServers(report func(string)) *mcp.Pool {
	o := mcp.Options{Report: report, Version: currentVersion()}
	for _, tool := range a.captureTools() {
		o.Taken = append(o.Taken, tool.Name)
	}
	pool := mcp.Start(a.config.Servers(), o)
	a.onClose(pool.Close)
	return pool
}

// awaitServers returns a hook that starts the MCP servers, if the model turns
// out to take tools, and waits until each is ready or has failed.
func (a *app) awaitServers() func(context.Context, *session.Conversation) ([]session.Tool, error) {
	start := sync.OnceValue(func() *mcp.Pool { return a.startServers(a.background) })
	return func(ctx context.Context, c *session.Conversation) ([]session.Tool, error) {
		hint := time.AfterFunc(patience, func() { a.notice("waiting for the MCP servers to start") })
		defer hint.Stop()
		start().Wait(ctx)
		return start().Tools(ctx, c)
	}
}
