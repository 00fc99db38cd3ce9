package cli

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"image"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"gander/internal/testenv"
	"gander/internal/testhome"
	"gander/internal/testserver"
)

// TestScripts runs the stories in testdata against a scripted Ollama.
func TestScripts(t *testing.T) { testscript.Run(t, scripts("testdata")) }

// TestSampleScripts runs those that need real files, under $SAMPLES.
func TestSampleScripts(t *testing.T) {
	testscript.Run(t, scripts("testdata/samples", "SAMPLES="+testenv.Shared(t, "corpus")))
}

type serverKey struct{}

func scripts(dir string, vars ...string) testscript.Params {
	server := func(ts *testscript.TestScript) *testserver.Server { return ts.Value(serverKey{}).(*testserver.Server) }
	return testscript.Params{
		Dir: dir,
		Setup: func(env *testscript.Env) error {
			s := testserver.Start()
			env.Defer(s.Close)
			env.Values[serverKey{}] = s
			h, err := testhome.New(env.WorkDir, s.URL)
			if err != nil {
				return err
			}
			h.Work = env.WorkDir
			err = furnish(h)
			env.Vars = slices.Concat(env.Vars, h.Environ(), vars)
			return err
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			// say CHUNK... queues a reply. Go's escapes work in the chunks.
			"say": func(ts *testscript.TestScript, _ bool, chunks []string) {
				for i, chunk := range chunks {
					if unquoted, err := strconv.Unquote(`"` + chunk + `"`); err == nil {
						chunks[i] = unquoted
					}
				}
				server(ts).Script(testserver.Say(chunks...))
			},
			// call TOOL ARGUMENTS queues a tool call.
			"call": func(ts *testscript.TestScript, _ bool, args []string) {
				server(ts).Script(testserver.Call(args[0], args[1]))
			},
			// reply JSON queues any testserver.Reply.
			"reply": func(ts *testscript.TestScript, _ bool, args []string) {
				var r testserver.Reply
				ts.Check(json.Unmarshal([]byte(args[0]), &r))
				server(ts).Script(r)
			},
			// sent prints the last request.
			"sent": func(ts *testscript.TestScript, _ bool, _ []string) { printRequests(ts, server(ts).Requests()) },
			// configure FILE makes a file the config, with its variables expanded.
			"configure": func(ts *testscript.TestScript, _ bool, args []string) {
				ts.Check(os.WriteFile(ts.Getenv("GANDER_CONFIG"), []byte(os.Expand(ts.ReadFile(args[0]), ts.Getenv)), 0o600))
			},
			"exits": exits, "remember": remember, "ondisk": onDisk, "damage": damage,
		},
	}
}

func printRequests(ts *testscript.TestScript, all []testserver.Request) {
	out := ts.Stdout()
	fmt.Fprintf(out, "requests: %d\n", len(all))
	if len(all) == 0 {
		return
	}
	r := all[len(all)-1]
	fmt.Fprintf(out, "model: %s\nsystem: %s\nschema: %s\nmax output: %d\n", r.Model, r.System, r.Schema, r.MaxOutput)
	for _, tool := range r.Tools {
		fmt.Fprintf(out, "offered: %s\n", tool.Name)
	}
	for _, m := range r.Messages {
		fmt.Fprintf(out, "%s: %s\n", m.Role, m.Text)
		for _, data := range m.Images() {
			header, format, err := image.DecodeConfig(bytes.NewReader(data))
			ts.Check(err)
			fmt.Fprintf(out, "picture: %s %dx%d\n", format, header.Width, header.Height)
		}
	}
}

// exits STATUS COMMAND... runs a command that must end with that status.
func exits(ts *testscript.TestScript, _ bool, args []string) {
	err := ts.Exec(args[1], args[2:]...)
	if exit, ok := errors.AsType[*exec.ExitError](err); !ok || strconv.Itoa(exit.ExitCode()) != args[0] {
		ts.Fatalf("got %v, want status %s", err, args[0])
	}
}

// remember VARIABLE PATTERN keeps the pattern's first group in the last output.
func remember(ts *testscript.TestScript, _ bool, args []string) {
	found := regexp.MustCompile("(?m)" + args[1]).FindStringSubmatch(ts.ReadFile("stdout"))
	if found == nil {
		ts.Fatalf("no match for %s", args[1])
	}
	ts.Setenv(args[0], found[1])
}

func eachStoredFile(ts *testscript.TestScript, dir string, visit func(path string, data []byte)) {
	ts.Check(filepath.WalkDir(filepath.Join(ts.Getenv("GANDER_DATA_DIR"), dir), func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			visit(path, []byte(ts.ReadFile(path)))
		}
		return err
	}))
}

// ondisk TEXT looks for text in every file of the data folder.
func onDisk(ts *testscript.TestScript, absent bool, args []string) {
	found := false
	eachStoredFile(ts, "", func(_ string, data []byte) { found = found || bytes.Contains(data, []byte(args[0])) })
	if found == absent {
		ts.Fatalf("%q is on disk: %t", args[0], found)
	}
}

// damage changes a byte of every stored attachment.
func damage(ts *testscript.TestScript, _ bool, _ []string) {
	eachStoredFile(ts, "attachments", func(path string, data []byte) {
		data[len(data)/2]++
		ts.Check(os.WriteFile(path, data, 0o600))
	})
}
