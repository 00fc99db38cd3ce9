// Command pictures takes the screenshots in docs/pictures, of the real program
// in xterm. The model's replies are scripted, and the image is goose.svg.
//
// It needs Xvfb, xterm, xdotool, ImageMagick and rsvg-convert, and looks best
// with the JetBrains Mono font. Run it from the top of the repository:
//
//	go run ./internal/pictures
package main

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"gander/internal/testserver"
	"gander/providers"
)

const folder = "docs/pictures"

func main() {
	if err := takePictures(); err != nil {
		log.Fatal(err)
	}
}

// A studio runs programs on its own display, until one fails.
type studio struct {
	dir string
	env []string
	err error
}

func (s *studio) command(program string, args ...string) *exec.Cmd {
	cmd := exec.Command(program, args...)
	cmd.Env = append(os.Environ(), s.env...)
	return cmd
}

func (s *studio) run(program string, args ...string) string {
	if s.err != nil {
		return ""
	}
	out, err := s.command(program, args...).CombinedOutput()
	if err != nil {
		s.err = fmt.Errorf("%s: %w: %s", program, err, out)
	}
	return strings.TrimSpace(string(out))
}

// start runs a program until the returned function is called.
func (s *studio) start(cmd *exec.Cmd) (stop func()) {
	if s.err = cmp.Or(s.err, cmd.Start()); cmd.Process == nil {
		return func() {}
	}
	return func() {
		_ = cmd.Process.Signal(os.Interrupt)
		_ = cmd.Wait()
	}
}

func takePictures() error {
	dir, err := os.MkdirTemp("", "gander-pictures-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	s := &studio{dir: dir}
	s.run("go", "build", "-o", filepath.Join(dir, "gander"), ".")
	s.run("rsvg-convert", "-w", "4000", "-o", filepath.Join(dir, "goose.png"), folder+"/goose.svg")
	s.run("convert", filepath.Join(dir, "goose.png"), "-quality", "95", filepath.Join(dir, "goose.jpg"))

	xvfb := s.command("Xvfb", "-displayfd", "1", "-screen", "0", "1800x1800x24", "-nolisten", "tcp", "-noreset")
	numbers, err := xvfb.StdoutPipe()
	if err != nil {
		return err
	}
	defer s.start(xvfb)()
	number, _ := bufio.NewReader(numbers).ReadString('\n')
	s.env = []string{"DISPLAY=:" + strings.TrimSpace(number), "LANG=C.UTF-8", "COLORTERM=truecolor", "NO_COLOR="}
	s.chat("chat.png", "#15171c", "#dde2ea")
	return s.err
}

func scriptedModel() *testserver.Server {
	server := testserver.Start()
	server.SetModels(testserver.Model{Name: "scripted", Input: []providers.Modality{providers.Image}, Tools: true, Context: 32768})
	server.Script(
		testserver.Say("A **greylag goose**: orange bill, pink legs. It wears a yellow ring."),
		testserver.Call("look_again", `{"attachment":1,"region":[0.44,0.805,0.55,0.86]}`),
		testserver.Say("The ring reads `K7Q`."),
	)
	return server
}

func (s *studio) chat(name, background, foreground string) {
	server := scriptedModel()
	defer server.Close()
	config := filepath.Join(s.dir, "config.toml")
	s.err = errors.Join(s.err, os.WriteFile(config, []byte(`describe_model = "off"`), 0o600))
	defer s.start(s.command("xterm", "-ti", "vt340", "-tn", "xterm-256color", "-fa", "JetBrains Mono", "-fs", "10", "-geometry", "92x48", "-b", "14",
		"-bg", background, "-fg", foreground, "-e", "env", "OLLAMA_HOST="+server.URL, "GANDER_CONFIG="+config, "GANDER_DATA_DIR="+filepath.Join(s.dir, name),
		filepath.Join(s.dir, "gander"), "-m", "ollama/scripted", "-a", filepath.Join(s.dir, "goose.jpg")))()

	window := s.run("xdotool", "search", "--sync", "--onlyvisible", "--class", "xterm")
	s.run("xdotool", "windowfocus", window)
	const settle = 3 * time.Second
	for _, question := range []string{"What bird is this?", "What does the ring say?"} {
		time.Sleep(settle)
		s.run("xdotool", "type", "--delay", "30", question)
		s.run("xdotool", "sleep", "0.2", "key", "Return")
	}
	time.Sleep(settle)
	s.run("import", "-window", window, "-strip", filepath.Join(folder, name))
}
