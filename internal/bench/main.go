//go:build linux

package main

import (
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"time"

	"gander/internal/testhome"
)

// A bench is one run of the command: its flags and its folders.
type bench struct {
	suites, gander, wire, fixtures string
	rows, only                     regexp.Regexp
	runs, longRuns                 int
	cap                            time.Duration
	encrypted, verbose             bool

	temp   string
	failed bool
}

// tempEnv passes the temporary folder to the copy that runs in the namespace.
const tempEnv = "GANDER_BENCH_TEMP"

func main() {
	log.SetFlags(0)
	b := bench{temp: os.Getenv(tempEnv)}
	flag.StringVar(&b.suites, "suites", "peers", "which of peers, wide and ollama to run, with commas between")
	flag.TextVar(&b.rows, "rows", regexp.MustCompile(""), "run only the rows that match this `regexp`")
	flag.TextVar(&b.only, "only", regexp.MustCompile(""), "run, besides gander, only the peers that match this `regexp`")
	flag.IntVar(&b.runs, "runs", 3, "runs of each workload")
	flag.IntVar(&b.longRuns, "long-runs", 1, "runs of each workload that takes five seconds or more by definition")
	flag.DurationVar(&b.cap, "cap", 13*time.Second, "how long a program may take over a ten-second stream")
	flag.StringVar(&b.gander, "gander", "", "a gander `binary`, in place of building one")
	flag.StringVar(&b.wire, "wire", "openai", "the wire format that gander uses: openai, as aichat and crush do, or ollama")
	flag.StringVar(&b.fixtures, "fixtures", "", "keep generated files and histories in this `folder`, for later runs")
	flag.BoolVar(&b.encrypted, "encrypted", false, "run the wide suite on encrypted histories")
	flag.BoolVar(&b.verbose, "v", false, "log each figure, and the screen that each run ends on")
	flag.Parse()
	if min(b.runs, b.longRuns) < 1 || b.wire != "openai" && b.wire != "ollama" || flag.NArg() > 0 {
		flag.Usage()
		os.Exit(2)
	}
	run := b.runSuites
	if b.temp == "" {
		run = b.enterNamespace
	}
	if err := attempt(run); err != nil {
		log.Print("bench: ", err)
		b.failed = true
	}
	if b.failed {
		os.Exit(1)
	}
}

// enterNamespace builds gander, and runs this command again without a network.
func (b *bench) enterNamespace() {
	temp := must(os.MkdirTemp("", "gander-bench-"))
	defer os.RemoveAll(temp)
	if b.gander == "" {
		b.gander = must(testhome.Build(must(os.MkdirTemp(temp, "built-"))))
	}
	// The linker leaves its output cached in huge pages, which adds some 30 MB
	// to the resident memory of a program that has not been copied since.
	installed := filepath.Join(temp, "gander")
	output(exec.Command("cp", "--", b.gander, installed))
	if b.fixtures == "" {
		b.fixtures = filepath.Join(temp, "fixtures")
	}
	cmd := exec.Command(must(os.Executable()), os.Args[1:]...)
	cmd.Args = append(cmd.Args, "-gander", installed, "-fixtures", must(filepath.Abs(b.fixtures)))
	cmd.Env = append(os.Environ(), tempEnv+"="+temp, "TMPDIR="+temp)
	cmd.Stdout, cmd.Stderr, cmd.SysProcAttr = os.Stdout, os.Stderr, withoutNetwork()
	// Ctrl+C ends the child, and leaves this process to remove the folder.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGINT)
	if err := cmd.Start(); err != nil {
		fail("cannot make a network namespace: %w. Allow unprivileged user namespaces, or run as root", err)
	}
	b.failed = cmd.Wait() != nil
}

func (b *bench) runSuites() {
	raiseLoopback()
	adoptOrphans()
	check(os.MkdirAll(b.fixtures, 0o700))
	suites := map[string]func(){"peers": b.peers, "wide": b.wide, "ollama": b.ollama}
	for name := range strings.SplitSeq(b.suites, ",") {
		if suites[name] == nil {
			fail("there is no suite %q. Use peers, wide or ollama", name)
		}
		began := time.Now()
		fmt.Printf("## %s\n\n%s\n\n", name, hardware())
		suites[name]()
		log.Printf("%s took %v", name, time.Since(began).Round(time.Second))
	}
}

// runsOf is how often to run a workload.
func (b *bench) runsOf(long bool) int {
	if long {
		return b.longRuns
	}
	return b.runs
}

// A failure ends one run of a workload, as Fatal ends a test.
type failure struct{ error }

func fail(format string, args ...any) { panic(failure{fmt.Errorf(format, args...)}) }

func check(err error) {
	if err != nil {
		panic(failure{err})
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

// attempt returns the failure of work, if it has one.
func attempt(work func()) (err error) {
	defer func() {
		r := recover()
		if f, ok := r.(failure); ok {
			err = f.error
		} else if r != nil {
			panic(r)
		}
	}()
	work()
	return nil
}

// output runs a command that must succeed.
func output(cmd *exec.Cmd) string { return must(testhome.Output(cmd)) }
