//go:build linux

package main

import (
	"fmt"
	"os"
	"os/exec"
	"slices"
	"time"

	"gander/internal/realserver"
)

// ollama times one job against the real server, beside its own client.
func (b *bench) ollama() {
	self := process(os.Getpid())
	earlier := self.children()
	server := must(realserver.StartOllama())
	defer server.Close()
	children := slices.DeleteFunc(self.children(), func(p process) bool { return slices.Contains(earlier, p) })
	if len(children) != 1 {
		fail("cannot tell the server among %d child processes", len(children))
	}
	programs := b.programs(ollamaRun())
	drop, keep := *programs[0], *programs[0]
	drop.name, keep.name = "gander, drop after turn", "gander, keep in context"
	keep.chat = func(*stage) []string { return []string{"--retention", "keep"} }
	programs = append([]*program{&drop, &keep}, programs[1:]...)

	job := func(pause time.Duration) func(*stage) []figure {
		return func(s *stage) []figure {
			s.preparePhotos(3)
			s.url, s.model = server.URL, "tiny-native"
			unload := s.command()
			unload.Path, unload.Args = must(exec.LookPath("ollama")), []string{"ollama", "stop", s.model}
			output(unload)
			before := children[0].cpu()
			t := s.start(s.program.chat(s)...)
			t.firstEcho()
			waited := s.tenTurns(t, pause)
			total := time.Since(t.began)
			t.settle()
			if pause > 0 {
				total = waited
			}
			return []figure{took(total), took(children[0].cpu() - before), took(t.cpu())}
		}
	}
	header := []string{"Ten turns, with 12 MP photos in turns 1, 4 and 7"}
	for _, p := range programs {
		header = append(header, p.name)
	}
	printHeader(append(header, "Ratio, drop", "Ratio, keep")...)
	for _, w := range []workload{
		{job(0), false, []row{{name: "Back to back: total time"}, {name: "Back to back: server CPU"}, {name: "Back to back: client CPU"}}},
		{job(time.Second), true, []row{{name: "With pauses: time from Enter to replies"}, {name: "With pauses: server CPU"}, {name: "With pauses: client CPU"}}},
	} {
		b.compare(programs, w, func(_ row, medians []figure) []string {
			medians = append(medians, figure{})
			return []string{ratio(medians[0], medians[2]), ratio(medians[1], medians[2])}
		})
	}
	fmt.Printf(`
Medians of %d interleaved runs, and of %d with pauses. The model is tiny-native, unloaded before each run, so the server's work is nearly all reading images. The total includes starting the program, and about 50 ms of typing a turn. The pauses are 1 s after a drop and 1.5 s after its reply, in which gander has a dropped image described.

`, b.runs, b.longRuns)
}
