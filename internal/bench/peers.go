//go:build linux

package main

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"gander/internal/testserver"
)

// A workload is run by each program in turn, and gives a figure for each row.
type workload struct {
	measure func(*stage) []figure
	long    bool
	rows    []row
}

type row struct {
	name   string
	target target
}

// A target is a share of a peer's figure, or else a bound on gander's own.
type target struct {
	share       float64
	of          string // a program's name, or best
	most, least figure
}

const best = "the best"

func peerWorkloads() []workload {
	const ms = time.Millisecond
	half, threeQuarters := target{share: 0.5, of: best}, target{share: 0.75, of: best}
	ofCrush := func(share float64) target { return target{share: share, of: "crush"} }
	prompt, smooth := target{most: took(50 * ms)}, target{least: figure{value: 20, unit: perSecond}}
	return []workload{
		{enterWithPhoto, false, []row{{"Enter until the server has the request; photo dropped 1 s before", half}}},
		{oneShotPhoto, false, []row{{"One-shot question with the photo, plus its upload at 50 Mbit/s (computed)", half}}},
		{uploaded, true, []row{{"Bytes uploaded in 10 turns, with photos in turns 1, 4 and 7", target{share: 1.0 / 30, of: best}}}},
		{reopen, false, []row{{"Reopen a 2,000-message conversation, until it is shown and keys echo", half}}},
		{streamed(prose), true, []row{
			{"CPU to show 40 kB of Markdown, streamed at 1,000 chunks a second", threeQuarters},
			{"Markdown: last chunk until it is on screen", prompt},
			{"Markdown: screen updates", smooth},
		}},
		{streamed(codeFence), true, []row{
			{"CPU to show one 2,000-line code fence, streamed alike", threeQuarters},
			{"Code fence: last chunk until it is on screen", prompt},
			{"Code fence: screen updates", smooth},
		}},
		{keysInStream, true, []row{{"Key until echo during the Markdown stream, p99", ofCrush(0.1)}}},
		{keysWhenIdle, true, []row{{"Key until echo when idle, p99", ofCrush(0.6)}}},
		{func(s *stage) []figure { return []figure{s.startUp()} }, false, []row{{"Start until a key echoes", ofCrush(0.5)}}},
		{oneShot, false, []row{
			{"One-shot text question, whole process, on the terminal", ofCrush(0.5)},
			{"One-shot text question, whole process, into a pipe", ofCrush(0.5)},
		}},
		{idle, true, []row{{"CPU in 5 idle seconds", target{most: took(5 * ms)}}}},
		{func(s *stage) []figure { return []figure{weighs(s.chat().memory())} }, false, []row{{"Memory after start", ofCrush(0.75)}}},
	}
}

func (b *bench) peers() {
	programs := b.programs(aichat(), ollamaRun(), crush())
	header := []string{"Workload"}
	for _, p := range programs {
		header = append(header, p.name)
	}
	printHeader(append(header, "Ratio", "Target", "Result")...)
	for _, w := range peerWorkloads() {
		warm := w
		warm.measure = func(s *stage) []figure {
			s.piped(s.program.ask(s, "")...)
			s.newServer()
			return w.measure(s)
		}
		b.compare(programs, warm, func(r row, medians []figure) []string { return r.target.judge(programs, medians) })
	}
	fmt.Printf(`
Medians of %d interleaved runs, and of %d for uploads, streams, keys and idling. Each program has answered one question before it is measured. gander uses the %s format as a local model, so its uploads include image descriptions and preloads; aichat and crush use the openai format, and ollama run uses Ollama's and renders no Markdown. Uploads are the bodies of chat requests. crush reopens a conversation through its list. A stream is cut short after %v.

`, b.runs, b.longRuns, b.wire, b.cap)
}

// compare runs a workload, interleaved, and prints its rows with more cells at
// their ends. A program that fails, can't or is cut short does not run again.
func (b *bench) compare(programs []*program, w workload, more func(row, []figure) []string) {
	if !slices.ContainsFunc(w.rows, func(r row) bool { return b.rows.MatchString(r.name) }) {
		return
	}
	runs := make([][][]figure, len(programs))
	for range b.runsOf(w.long) {
		for i, p := range programs {
			if done := runs[i]; len(done) > 0 && (done[len(done)-1][0].unit == absent || done[len(done)-1][0].over) {
				continue
			}
			figures := b.perform(w.rows[0].name, p, w.measure)
			if figures == nil {
				figures = slices.Repeat([]figure{failedRun()}, len(w.rows))
			}
			runs[i] = append(runs[i], figures)
		}
	}
	for n, r := range w.rows {
		cells, medians := []string{r.name}, make([]figure, len(programs))
		for i := range programs {
			var figures []figure
			for _, run := range runs[i] {
				figures = append(figures, run[n])
			}
			medians[i] = median(figures)
			cells = append(cells, medians[i].String())
		}
		printRow(append(cells, more(r, medians)...)...)
	}
}

// judge returns the ratio, the target and the result. gander comes first.
func (t target) judge(programs []*program, medians []figure) []string {
	own := medians[0]
	whole := own.unit != absent && !own.over
	switch {
	case t.most.unit != absent:
		return []string{"", "≤ " + t.most.String(), verdict(whole && own.value <= t.most.value)}
	case t.least.unit != absent:
		return []string{"", "≥ " + t.least.String(), verdict(whole && own.value >= t.least.value)}
	}
	var rival figure
	for i, f := range medians[1:] {
		if (t.of == best || t.of == programs[i+1].name) && f.unit != absent && (rival.unit == absent || f.value < rival.value) {
			rival = f
		}
	}
	text := fmt.Sprintf("≤ %.2g × %s", t.share, t.of)
	if rival.unit == absent {
		return []string{"", text, "no peer"}
	}
	return []string{ratio(own, rival), text, verdict(whole && own.value <= t.share*rival.value)}
}

func cannot(why string) []figure { return []figure{{note: why}} }

func withImage(r testserver.Request) testserver.Request {
	if len(r.Images()) == 0 {
		fail("the request holds no image")
	}
	return r
}

func enterWithPhoto(s *stage) []figure {
	drop := pasted(s.program.drop(s.photo(0)))
	t := s.chat()
	dropped := t.send(drop)
	time.Sleep(300 * time.Millisecond)
	t.send(pasted(question))
	time.Sleep(time.Until(dropped.Add(time.Second)))
	sent := t.send(enter)
	return []figure{took(withImage(s.request(t)).At.Sub(sent))}
}

func oneShotPhoto(s *stage) []figure {
	args := s.program.ask(s, s.photo(0))
	if args == nil {
		return cannot("can't")
	}
	decoding := s.timeDecoding()
	t := s.start(args...)
	ran := t.wait() - decoding()
	withImage(s.request(t))
	const bytesPerSecond = 50e6 / 8
	return []figure{took(ran + time.Duration(s.uploaded()/bytesPerSecond*float64(time.Second)))}
}

func (s *stage) uploaded() (bytes float64) {
	for _, r := range slices.Concat(s.server.Requests(), s.server.Loads()) {
		bytes += float64(len(r.Body))
	}
	return bytes
}

func uploaded(s *stage) []figure {
	s.preparePhotos(3)
	t := s.chat()
	s.tenTurns(t, time.Second)
	t.settle()
	return []figure{weighs(s.uploaded())}
}

func reopen(s *stage) []figure {
	if s.program.reopen == nil {
		return cannot("keeps none")
	}
	s.program.remember(s, s.conversation(reopened))
	s.program.reopen(s) // the first time may tidy up
	return []figure{s.program.reopen(s)}
}

// stream has the server answer the question with text, four bytes a millisecond.
// It returns how long that takes, and when the last chunk was sent.
func (s *stage) stream(text string) (time.Duration, <-chan time.Time) {
	var chunks []string
	for chunk := range slices.Chunk([]byte(text), 4) {
		chunks = append(chunks, string(chunk))
	}
	ended := make(chan time.Time, 1)
	s.server.Handle(func(r testserver.Request) testserver.Reply {
		if !s.asks(r) {
			return testserver.Say(shortReply)
		}
		return testserver.Reply{Chunks: append(chunks, lastWord), Pace: time.Millisecond, Sent: func(chunk int) {
			if chunk == len(chunks) {
				ended <- time.Now()
			}
		}}
	})
	return time.Duration(len(chunks)) * time.Millisecond, ended
}

func streamed(text func() string) func(*stage) []figure {
	return func(s *stage) []figure {
		_, ended := s.stream(text())
		t := s.chat()
		t.compose(question)
		before, sent := t.cpu(), t.send(enter)
		deadline := sent.Add(s.cap)
		var last time.Time
		select {
		case last = <-ended:
		case <-time.After(s.cap):
			last = time.Now()
		}
		stopped, _ := t.quiet(deadline)
		cpu := t.cpu() - before
		t.stop()
		shown, whole := t.shown(sent, holds(lastWord))
		if !whole {
			shown = stopped
		}
		frames := t.framesSince(sent)
		updates := float64(len(frames)-len(t.framesSince(last))) / last.Sub(sent).Seconds()
		return []figure{took(cpu).atLeast(!whole), took(shown.Sub(last)).atLeast(!whole), {value: updates, unit: perSecond}}
	}
}

func keysInStream(s *stage) []figure {
	if s.program.repl {
		return cannot("no editor")
	}
	span, _ := s.stream(prose())
	t := s.chat()
	t.compose(question)
	sent := t.send(enter)
	s.request(t)
	time.Sleep(50 * time.Millisecond)
	keys := t.typeFor(span)
	t.quiet(later(time.Now().Add(time.Second), sent.Add(s.cap)))
	return []figure{percentile(t.echoes(keys), 99)}
}

func keysWhenIdle(s *stage) []figure {
	t := s.chat()
	keys := t.typeFor(5 * time.Second)
	t.settle()
	return []figure{percentile(t.echoes(keys), 99)}
}

func oneShot(s *stage) []figure {
	args := s.program.ask(s, "")
	onTerminal := medianOf(func() figure { return took(s.start(args...).wait()) })
	piped := medianOf(func() figure {
		f, out := s.capture(args...)
		if !strings.Contains(out, shortReply) {
			fail("the program printed %q, and not the reply", out)
		}
		return f
	})
	return []figure{onTerminal, piped}
}

func idle(s *stage) []figure {
	t := s.chat()
	time.Sleep(time.Second)
	before := t.cpu()
	time.Sleep(5 * time.Second)
	return []figure{took(t.cpu() - before)}
}
