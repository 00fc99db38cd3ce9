package cli

import (
	"bytes"
	"context"
	"encoding/json"
	"image"
	"image/color"
	"image/png"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/rogpeppe/go-internal/testscript"

	"gander/internal/export"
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

// isolated is an environment with nothing of the user's but the cache of the
// compiled PDF engine. Its only provider is the Ollama at url.
func isolated(dir, url string) []string {
	cache, _ := os.UserCacheDir()
	return []string{
		"HOME=" + dir, "XDG_CACHE_HOME=" + cache, "OLLAMA_HOST=" + url,
		"GANDER_CONFIG=" + filepath.Join(dir, "config.toml"), "GANDER_DATA_DIR=" + filepath.Join(dir, "data"),
	}
}

// furnish gives a folder a picture, and a config unless it has one.
func furnish(dir string) error {
	config, err := os.OpenFile(filepath.Join(dir, "config.toml"), os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	config.Close()
	return os.WriteFile(filepath.Join(dir, "red.png"), redPicture(), 0o600)
}

// A sandbox runs gander where a script cannot: on a terminal, or many at once.
type sandbox struct {
	*testserver.Server
	t        *testing.T
	dir, url string
}

func newSandbox(t *testing.T, config string) *sandbox {
	t.Helper()
	t.Parallel()
	s := &sandbox{Server: testserver.New(t), t: t, dir: t.TempDir()}
	s.url = s.URL
	if err := os.WriteFile(filepath.Join(s.dir, "config.toml"), []byte(config), 0o600); err != nil {
		t.Fatal(err)
	}
	if err := furnish(s.dir); err != nil {
		t.Fatal(err)
	}
	return s
}

func (s *sandbox) command(args ...string) *exec.Cmd {
	cmd := exec.Command("gander", args...)
	cmd.Dir, cmd.Env = s.dir, append(isolated(s.dir, s.url), "PATH="+os.Getenv("PATH"))
	return cmd
}

// run returns what a command that must succeed printed.
func (s *sandbox) run(args ...string) string {
	s.t.Helper()
	var problems strings.Builder
	cmd := s.command(args...)
	cmd.Stderr = &problems
	out, err := cmd.Output()
	if err != nil {
		s.t.Errorf("gander %q: %v\n%s", args, err, &problems)
	}
	return strings.TrimSpace(string(out))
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
