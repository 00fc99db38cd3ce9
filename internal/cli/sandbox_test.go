package cli

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"image"
	"image/color"
	"image/png"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/rogpeppe/go-internal/testscript"

	"gander/internal/export"
	"gander/internal/testhome"
	"gander/internal/testserver"
)

// TestMain puts gander on PATH, with two programs for it to start.
func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){
		"gander":       func() { os.Exit(Main()) },
		"test-capture": func() { os.Stdout.Write(redPicture()) },
		"test-mcp":     serveMCP,
	})
}

func redPicture() []byte {
	var encoded bytes.Buffer
	_ = png.Encode(&encoded, image.NewPaletted(image.Rect(0, 0, 64, 16), color.Palette{color.RGBA{R: 255, A: 255}}))
	return encoded.Bytes()
}

func serveMCP() {
	os.Stderr.WriteString("server chatter\n")
	server := sdk.NewServer(&sdk.Implementation{Name: "test"}, nil)
	for _, name := range []string{"screenshot", "launch"} {
		server.AddTool(&sdk.Tool{Name: name, InputSchema: json.RawMessage(`{"type":"object"}`)}, func(context.Context, *sdk.CallToolRequest) (*sdk.CallToolResult, error) {
			return &sdk.CallToolResult{Content: []sdk.Content{
				&sdk.TextContent{Text: name + " ran"}, &sdk.ImageContent{MIMEType: "image/png", Data: redPicture()},
			}}, nil
		})
	}
	_ = server.Run(context.Background(), &sdk.StdioTransport{})
}

// furnish gives a home a picture, and the user's cache of the compiled PDF engine.
func furnish(h *testhome.Home) error {
	cache, _ := os.UserCacheDir()
	h.Env = append(h.Env, "XDG_CACHE_HOME="+cache)
	return os.WriteFile(filepath.Join(h.Work, "red.png"), redPicture(), 0o600)
}

// A sandbox runs gander where a script cannot: on a terminal, or many at once.
type sandbox struct {
	*testserver.Server
	*testhome.Home
	t *testing.T
}

func newSandbox(t *testing.T, config string) *sandbox {
	t.Helper()
	t.Parallel()
	server := testserver.New(t)
	s := &sandbox{Server: server, Home: testhome.ForTest(t, server.URL), t: t}
	if err := errors.Join(s.Configure(config), furnish(s.Home)); err != nil {
		t.Fatal(err)
	}
	return s
}

func (s *sandbox) command(args ...string) *exec.Cmd { return s.Adopt(exec.Command("gander", args...)) }

// run returns what a command that must succeed printed.
func (s *sandbox) run(args ...string) string {
	s.t.Helper()
	out, err := testhome.Output(s.command(args...))
	if err != nil {
		s.t.Error(err)
	}
	return out
}

// stored returns every conversation, the latest first.
func (s *sandbox) stored() []export.Document {
	s.t.Helper()
	var all []export.Document
	if err := json.Unmarshal([]byte(s.run("sessions", "list", "--json")), &all); err != nil {
		s.t.Fatal(err)
	}
	for i := range all {
		if err := json.Unmarshal([]byte(s.run("sessions", "show", "--json", all[i].ID)), &all[i]); err != nil {
			s.t.Fatal(err)
		}
	}
	return all
}
