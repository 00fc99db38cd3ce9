//go:build linux

package main

import (
	"fmt"
	"log"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"gander/internal/storetest"
)

// A job is one row of the wide suite.
type job struct {
	name  string
	sizes sizes
	run   func(s *stage, size int) figure
	// flat is set if the cost must not grow with the size, and limit if the
	// largest size has one.
	flat  bool
	limit time.Duration
	long  bool
}

// sizes are the usual size and a large one, or nothing for a sample file.
type sizes struct {
	usual, large int
	of           string
}

func tenfold(usual int, of string) sizes { return sizes{usual, 10 * usual, of} }

const (
	// The most that a cost may grow from the usual size to the large one: about
	// tenfold, or for a flat one, as far as noise goes.
	linearGrowth, flatGrowth = 12, 1.25
	slowestKey               = 50 * time.Millisecond
)

func (b *bench) wide() {
	printHeader("Workload", "Sizes", "Usual", "Large", "Ratio", "CPU, large", "Worst key", "Target", "Result")
	for _, j := range wideJobs() {
		if b.rows.MatchString(j.name) {
			printRow(b.runJob(j)...)
		}
	}
	fmt.Printf(`
Medians of %d runs, and of %d for memory, on the %s format, in a terminal with kitty graphics unless a row names another. "Until ready" and the screen's exports, deletes and compaction last until gander stops writing and working, to within 5 ms. The worst key is from one more run of the largest size, with a key every 20 to 37 ms; its limit is %v.
`, b.runs, b.longRuns, b.wire, slowestKey)
	fmt.Println("Generated histories have 640×480 images. Keys typed in the list, search and gallery go to their filters.")
	if b.encrypted {
		fmt.Println("Histories are encrypted, and their keys are made cheap to unlock.")
	}
	fmt.Println()
}

func (b *bench) runJob(j job) []string {
	var last *stage
	once := func(size int, typing time.Duration) figure {
		figures := b.perform(j.name, b.ganderProgram(), func(s *stage) []figure {
			last, s.encrypt, s.typing = s, b.encrypted, typing
			s.copyHistory(storetest.Size{})
			return []figure{j.run(s, size)}
		})
		return append(figures, failedRun())[0]
	}
	var usuals, larges, cpus []figure
	for range b.runsOf(j.long) {
		if j.sizes.large > 0 {
			usuals = append(usuals, once(j.sizes.usual, 0))
		}
		larges = append(larges, once(j.sizes.large, 0))
		cpus = append(cpus, last.cpu)
	}
	usual, large, key := median(usuals), median(larges), figure{}
	if last.lasted > 0 {
		if key = once(j.sizes.large, max(last.lasted, 200*time.Millisecond)); key.unit != absent {
			key = last.worstKey
		}
	}
	met := large.unit != absent && key.note == "" && key.value <= took(slowestKey).value
	if j.sizes.large == 0 {
		return []string{j.name, "", "", large.String(), "", median(cpus).String(), key.String(), "", verdict(met)}
	}
	growth := float64(linearGrowth)
	if j.flat {
		growth = flatGrowth
	}
	target := fmt.Sprintf("≤ %v ×", growth)
	if met = met && large.value <= growth*usual.value; j.limit > 0 {
		target, met = fmt.Sprintf("%s, ≤ %v", target, took(j.limit)), met && large.value <= took(j.limit).value
	}
	scale := fmt.Sprintf("%s and %s %s", humanize.Comma(int64(j.sizes.usual)), humanize.Comma(int64(j.sizes.large)), j.sizes.of)
	return []string{j.name, scale, usual.String(), large.String(), ratio(large, usual), median(cpus).String(), key.String(), target, verdict(met)}
}

// timed sends input and returns the time until done says that its work ended.
// In a job's typing run, it types for as long as the work took before instead.
func (s *stage) timed(t *terminal, input string, done func(sent time.Time) time.Time) figure {
	before, sent := t.cpu(), t.send(input)
	if s.typing > 0 {
		time.Sleep(10 * time.Millisecond) // a key on the heels of Enter would make it a paste
		s.typeDuring(t)
		return took(0)
	}
	s.lasted = done(sent).Sub(sent)
	s.cpu = took(t.cpu() - before)
	return took(s.lasted)
}

func (s *stage) typeDuring(t *terminal) {
	keys := t.typeFor(s.typing)
	t.settle()
	delays := t.echoes(keys)
	if s.worstKey = percentile(delays, 100); s.verbose {
		log.Print("keys: ", delays)
	}
}

// untilQuiet times work whose end nothing on the screen is sure to mark.
func (s *stage) untilQuiet(t *terminal, input string) figure {
	return s.timed(t, input, func(time.Time) time.Time { return t.settle() })
}

// untilShown times input that brings text to the screen.
func (s *stage) untilShown(t *terminal, input, text string) figure {
	return s.timed(t, input, func(sent time.Time) time.Time { return t.awaitText(sent, text) })
}

// untilRequest asks the question, and times Enter until the server has it.
func (s *stage) untilRequest(t *terminal) figure {
	t.compose(question)
	t.settle()
	f := s.timed(t, enter, func(time.Time) time.Time { return s.request(t).At })
	s.request(t) // a typing run must have sent it too
	return f
}

// stepCost repeats a step at the pace of a held key, and returns the CPU for
// each, the pictures that it brings into view included.
func (s *stage) stepCost(t *terminal, step func(n int)) figure {
	const steps, pace = 25, 50 * time.Millisecond
	before, began := t.cpu(), time.Now()
	stepped := make(chan error, 1)
	go func() {
		stepped <- attempt(func() {
			for n := range steps {
				step(n)
				time.Sleep(pace)
			}
		})
	}()
	if s.typing > 0 {
		s.typeDuring(t)
	}
	check(<-stepped)
	t.settle()
	cost := took((t.cpu() - before) / steps)
	if s.lasted = steps * pace; len(t.framesSince(began)) < 2 {
		fail("the screen did not change")
	}
	return cost
}

// pictureCells counts half blocks, which also lie under painted pictures, and
// kitty's placeholders.
func pictureCells(screen string) int {
	return strings.Count(screen, "▄") + strings.Count(screen, "\U0010EEEE")
}

func hasPictures(screen string) bool { return pictureCells(screen) > 0 }
