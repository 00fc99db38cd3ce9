// Package realserver runs the real Ollama and llama.cpp servers for tests.
//
// They serve the tiny models of ../shared/tinymodel, which name the dominant
// colour of each image ("I see red.", "I see red and blue.", "I see no
// image."). Ollama has tiny-native, tiny-vision, tiny-text and tiny-endless;
// llama-server answers to any name as tiny-vision.
package realserver

import (
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"gander/internal/testenv"
)

// Server is a running server.
type Server struct {
	URL string // with no path

	dir    string
	env    []string
	cmd    *exec.Cmd
	exited chan struct{}
}

// Ollama starts Ollama for one test and returns its URL. Each of env is a
// NAME=value for the server.
func Ollama(tb testing.TB, env ...string) string {
	tb.Helper()
	return forTest(tb, "ollama", func() (*Server, error) { return StartOllama(env...) })
}

// Llama starts llama-server for one test and returns its URL.
func Llama(tb testing.TB) string {
	tb.Helper()
	return forTest(tb, "llama-server", StartLlama)
}

func forTest(tb testing.TB, program string, start func() (*Server, error)) string {
	tb.Helper()
	testenv.Program(tb, program)
	testenv.Shared(tb, "tinymodel")
	s, err := start()
	if err != nil {
		tb.Fatal(err)
	}
	tb.Cleanup(s.Close)
	return s.URL
}

// StartOllama starts the ollama on PATH. The caller must close it.
func StartOllama(env ...string) (*Server, error) {
	return start(func(s *Server, _ string) error {
		s.env = append(s.env, "OLLAMA_HOST="+s.URL, "OLLAMA_MODELS="+filepath.Join(s.dir, "models"), "OLLAMA_NO_CLOUD=1")
		s.env = append(s.env, env...)
		if err := s.serve("/", "ollama", "serve"); err != nil {
			return err
		}
		for _, name := range []string{"tiny-native", "tiny-vision", "tiny-text", "tiny-endless"} {
			if err := run(s.command("ollama", "create", name, "-f", name+".Modelfile")); err != nil {
				return err
			}
		}
		return nil
	})
}

// StartLlama starts the llama-server on PATH, with 4,096 tokens of context. The
// caller must close it.
func StartLlama() (*Server, error) {
	return start(func(s *Server, port string) error {
		// With its prompt cache on, the server aborts after some prompts with adjacent images.
		return s.serve("/health", "llama-server", "-m", "tiny.gguf", "--mmproj", "tiny-mmproj.gguf", "--alias", "tiny-vision",
			"-c", "4096", "-t", "1", "--no-cache-prompt", "--host", "127.0.0.1", "--port", port)
	})
}

func start(launch func(s *Server, port string) error) (*Server, error) {
	dir, err := os.MkdirTemp("", "gander-realserver-")
	if err != nil {
		return nil, err
	}
	s := &Server{dir: dir, env: []string{"HOME=" + dir, "PATH=" + os.Getenv("PATH")}}
	if err := s.prepare(launch); err != nil {
		s.Close()
		return nil, err
	}
	return s, nil
}

func (s *Server) prepare(launch func(s *Server, port string) error) error {
	build := exec.Command("go", "run", ".", s.dir)
	build.Dir = filepath.Join(testenv.Root(), "..", "shared", "tinymodel")
	if err := run(build); err != nil {
		return err
	}
	free, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return err
	}
	s.URL = "http://" + free.Addr().String()
	_, port, _ := net.SplitHostPort(free.Addr().String())
	if err := free.Close(); err != nil {
		return err
	}
	return launch(s, port)
}

func (s *Server) command(program string, args ...string) *exec.Cmd {
	cmd := exec.Command(program, args...)
	cmd.Dir, cmd.Env = s.dir, s.env
	return cmd
}

func run(cmd *exec.Cmd) error {
	if out, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w\n%s", cmd, err, out)
	}
	return nil
}

// serve starts the server and waits until the path answers.
func (s *Server) serve(path, program string, args ...string) error {
	log, err := os.Create(filepath.Join(s.dir, "log"))
	if err != nil {
		return err
	}
	defer log.Close()
	cmd := s.command(program, args...)
	cmd.Stdout, cmd.Stderr = log, log
	if err := cmd.Start(); err != nil {
		return err
	}
	s.cmd, s.exited = cmd, make(chan struct{})
	go func() {
		_ = cmd.Wait()
		close(s.exited)
	}()
	client, deadline := http.Client{Timeout: 10 * time.Second}, time.After(2*time.Minute)
	for {
		if res, err := client.Get(s.URL + path); err == nil {
			res.Body.Close()
			if res.StatusCode == http.StatusOK {
				return nil
			}
		}
		select {
		case <-time.After(25 * time.Millisecond):
			continue
		case <-s.exited:
		case <-deadline:
		}
		text, _ := os.ReadFile(log.Name())
		return fmt.Errorf("%s did not start:\n%s", program, text)
	}
}

// Close stops the server and removes its files.
func (s *Server) Close() {
	if s.cmd != nil {
		_ = s.cmd.Process.Signal(os.Interrupt) // which lets Ollama stop its runners
		select {
		case <-s.exited:
		case <-time.After(10 * time.Second):
			_ = s.cmd.Process.Kill()
			<-s.exited
		}
	}
	_ = os.RemoveAll(s.dir)
}
