// Command pictures takes the screenshots in docs/pictures, of the real program
// in xterm. The model's replies are scripted, and the image is goose.svg.
//
// It needs Xvfb, xterm, xdotool, ImageMagick and rsvg-convert, and looks best
// with the JetBrains Mono font.
//
//	go run ./internal/pictures
package main

import (
	"bufio"
	"cmp"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"gander/internal/testenv"
	"gander/internal/testhome"
	"gander/internal/testserver"
	"gander/providers"
)

func inDocs(name string) string { return filepath.Join(testenv.Root(), "docs", "pictures", name) }

func main() {
	if err := takePictures(); err != nil {
		log.Fatal(err)
	}
}

// A studio runs programs in its own home and on its own display, until one fails.
type studio struct {
	*testhome.Home
	err error
}

func (s *studio) command(program string, args ...string) *exec.Cmd {
	return s.Adopt(exec.Command(program, args...))
}

func (s *studio) run(program string, args ...string) (out string) {
	if s.err == nil {
		out, s.err = testhome.Output(s.command(program, args...))
	}
	return out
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
	server := scriptedModel()
	defer server.Close()
	s := &studio{}
	if s.Home, err = testhome.New(dir, server.URL); err != nil {
		return err
	}
	gander, err := testhome.Build(dir)
	s.err = cmp.Or(err, s.Configure(`describe_model = "off"`))
	s.run("rsvg-convert", "-w", "4000", "-o", "goose.png", inDocs("goose.svg"))
	s.run("convert", "goose.png", "-quality", "95", "goose.jpg")

	xvfb := s.command("Xvfb", "-displayfd", "1", "-screen", "0", "1800x1800x24", "-nolisten", "tcp", "-noreset")
	numbers, err := xvfb.StdoutPipe()
	if err != nil {
		return err
	}
	defer s.start(xvfb)()
	number, _ := bufio.NewReader(numbers).ReadString('\n')
	// The fonts may be in the user's own home.
	s.Env = []string{"DISPLAY=:" + strings.TrimSpace(number), "COLORTERM=truecolor", "HOME=" + os.Getenv("HOME")}
	s.chat(gander)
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

func (s *studio) chat(gander string) {
	defer s.start(s.command("xterm", "-ti", "vt340", "-tn", "xterm-256color", "-fa", "JetBrains Mono", "-fs", "10", "-geometry", "92x48", "-b", "14",
		"-bg", "#15171c", "-fg", "#dde2ea", "-e", gander, "-m", "ollama/scripted", "-a", "goose.jpg"))()

	window := s.run("xdotool", "search", "--sync", "--onlyvisible", "--class", "xterm")
	s.run("xdotool", "windowfocus", window)
	const settle = 3 * time.Second
	for _, question := range []string{"What bird is this?", "What does the ring say?"} {
		time.Sleep(settle)
		s.run("xdotool", "type", "--delay", "30", question)
		s.run("xdotool", "sleep", "0.2", "key", "Return")
	}
	time.Sleep(settle)
	s.run("import", "-window", window, "-strip", inDocs("chat.png"))
}
