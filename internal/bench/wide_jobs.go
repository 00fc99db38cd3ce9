//go:build linux

package main

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"gander/internal/storetest"
	"gander/internal/testserver"
)

func wideJobs() []job {
	return slices.Concat(fileJobs(), viewJobs(), historyJobs(), upkeepJobs(), []job{
		{name: "Memory after many turns", sizes: tenfold(100, "turns"), run: memoryAfter(0), flat: true, long: true},
		{name: "Memory after many turns and a 12 s pause", sizes: tenfold(100, "turns"), run: memoryAfter(12 * time.Second), flat: true, long: true},
	})
}

// A kind is a sort of attachment, and the model that takes it.
type kind struct {
	name, model string
	sizes       sizes
	files       func(b *bench, size int) []string
}

func kinds() []kind {
	made := func(name, model string, sizes sizes, file func(*bench, int) string) kind {
		return kind{name, model, sizes, func(b *bench, size int) []string { return []string{file(b, size)} }}
	}
	sample := func(name, model, file string) kind {
		return made(name, model, sizes{}, func(*bench, int) string { return corpus(file) })
	}
	return []kind{
		made("JPEG", "vision", tenfold(1_200_000, "pixels"), picture(".jpg")),
		made("PNG", "vision", tenfold(800_000, "pixels"), picture(".png")),
		made("GIF", "vision", tenfold(200_000, "pixels"), picture(".gif")),
		made("BMP", "vision", tenfold(800_000, "pixels"), picture(".bmp")),
		made("TIFF", "vision", tenfold(800_000, "pixels"), picture(".tiff")),
		sample("Screenshot", "vision", "screenshot/terminal-3744.png"),
		sample("HEIC, 12 MP", "vision", "heic/iphone-rotated-gps.heic"),
		sample("AVIF, 20 MP", "vision", "avif/cat-20mp.avif"),
		sample("WebP, 10 MP", "vision", "webp/rotated-10mp.webp"),
		{"Photos at once", "vision", tenfold(2, "photos"), (*bench).preparePhotos},
		made("PDF", "vision", tenfold(50, "pages"), book),
		sample("Scanned PDF", "vision", "pdf/scan.pdf"),
		made("Text", "vision", tenfold(100_000, "bytes"), notes),
		sample("Word", "vision", "office/paper.docx"),
		sample("Excel", "vision", "office/sheets.xlsx"),
		made("WAV", "omni", tenfold(30, "seconds"), tone),
		sample("MP3", "omni", "audio/jfk.mp3"),
	}
}

func fileJobs() (jobs []job) {
	for _, k := range kinds() {
		if _, err := os.Stat(corpus("")); err != nil && k.sizes.large == 0 {
			continue
		}
		var warm sync.Once // a decoder's first use compiles it
		add := func(what string, run func(*stage, []string) figure) {
			jobs = append(jobs, job{name: k.name + ": " + what, sizes: k.sizes, run: func(s *stage, size int) figure {
				s.model = k.model
				warm.Do(func() { s.piped("inspect", k.files(s.bench, k.sizes.usual)[0]) })
				return run(s, k.files(s.bench, size))
			}})
		}
		add("drop until ready", func(s *stage, files []string) figure { return s.untilQuiet(s.chat(), dropped(files)) })
		add("Enter until request", enterWith)
		add("ask", askWith)
	}
	return append(jobs, job{name: "PDF: ask, with an empty home folder", run: func(s *stage, _ int) figure {
		s.home = filepath.Join(s.dir, "home")
		return askWith(s, []string{book(s.bench, 50)})
	}})
}

func dropped(files []string) string { return pasted("'" + strings.Join(files, "' '") + "'") }

func enterWith(s *stage, files []string) figure {
	t := s.chat()
	t.send(dropped(files))
	f := s.untilRequest(t)
	if m := s.request(t).Last(); len(m.Media) < len(files) && len(m.Text) < 200 {
		fail("the request lacks the files: %q", m.Text)
	}
	return f
}

// askWith leaves out the time that the server takes to decode the request.
func askWith(s *stage, files []string) figure {
	args := []string{"ask", question}
	for _, file := range files {
		args = append(args, "-a", file)
	}
	decoding := s.timeDecoding()
	return s.piped(args...).less(decoding())
}

// continued opens a conversation of some length, at its end.
func (s *stage) continued(messages int) *terminal {
	s.copyHistory(oneConversation(messages))
	t := s.chat("-c")
	t.awaitText(t.began, lastWord)
	return t
}

func viewJobs() []job {
	long := tenfold(1000, "messages")
	jobs := []job{
		{name: "Scroll text: CPU a page", sizes: long, flat: true, run: func(s *stage, messages int) figure {
			t := s.continued(messages)
			return s.stepCost(t, func(int) { t.send(pageUp) })
		}},
		{name: "Switch to a conversation", sizes: long, run: func(s *stage, messages int) figure {
			s.copyHistory(oneConversation(messages))
			t := s.chat()
			t.awaitText(t.send(ctrlL), lastTitle)
			t.settle()
			return s.untilShown(t, enter, lastWord)
		}},
		{name: "Follow-up: Enter until request", sizes: long, run: func(s *stage, messages int) figure {
			return s.untilRequest(s.continued(messages))
		}},
	}
	for _, graphics := range []string{"kitty", "sixel", "iterm2", "blocks"} {
		add := func(name string, step func(t *terminal, n int)) {
			jobs = append(jobs, job{name: fmt.Sprintf(name, graphics), sizes: long, flat: true, run: func(s *stage, messages int) figure {
				s.graphics = graphics
				t := s.continued(messages)
				t.await(t.send(ctrlHome), "pictures", hasPictures)
				t.settle()
				return s.stepCost(t, func(n int) { step(t, n) })
			}})
		}
		add("Scroll images, %s: CPU a page", func(t *terminal, _ int) { t.send(pageDown) })
		add("Resize, %s: CPU a step", func(t *terminal, n int) { t.resize(columns-2*(n+1), lines-n%2) })
	}
	return jobs
}

func historyJobs() []job {
	const ms = time.Millisecond
	many := tenfold(storetest.Large().Conversations/10, "conversations")
	in := func(run func(*stage) figure) func(*stage, int) figure {
		return func(s *stage, count int) figure {
			s.shareHistory(manyConversations(count))
			return run(s)
		}
	}
	command := func(args ...string) func(*stage, int) figure {
		return in(func(s *stage) figure { return s.piped(args...) })
	}
	common, rare := storetest.Word(0), storetest.Word(storetest.Vocabulary/2)
	return []job{
		{name: "Start until a key echoes", sizes: sizes{0, many.large, many.of}, flat: true, run: in((*stage).startUp)},
		{name: "List: open", sizes: many, limit: 50 * ms, run: in(func(s *stage) figure { return s.untilShown(s.chat(), ctrlL, lastTitle) })},
		{name: "List: until all work ends", sizes: many, run: in(func(s *stage) figure { return s.untilQuiet(s.chat(), ctrlL) })},
		{name: "List: sessions list", sizes: many, run: command("sessions", "list")},
		{name: "Search as you type, a common word: slowest key", sizes: many, limit: 50 * ms, run: in(search(common))},
		{name: "Search as you type, a rare word: slowest key", sizes: many, limit: 50 * ms, run: in(search(rare))},
		{name: "Search: sessions search, a common word", sizes: many, run: command("sessions", "search", common)},
		{name: "Search: sessions search, a rare word", sizes: many, run: command("sessions", "search", rare)},
		{name: "Gallery: first screen, no thumbnails cached", sizes: many, limit: 200 * ms, run: in(coldGallery)},
		{name: "Gallery: first screen, thumbnails cached", sizes: many, limit: 200 * ms, run: in(func(s *stage) figure {
			t := s.chat()
			t.await(t.send(altG), "pictures", hasPictures)
			t.settle()
			t.stop()
			return gallery(s)
		})},
		{name: "Gallery: first screen of 12 MP photos, no thumbnails cached", sizes: tenfold(2, "photos"), run: func(s *stage, count int) figure {
			askWith(s, s.preparePhotos(count))
			return coldGallery(s)
		}},
	}
}

// search types a word, and returns the longest that the screen took to stop
// changing after a letter.
func search(word string) func(*stage) figure {
	return func(s *stage) figure {
		t := s.chat()
		t.send(ctrlS)
		t.settle()
		var delays []figure
		for _, letter := range word {
			if delays = append(delays, s.timed(t, string(letter), t.lastFrame)); s.typing > 0 {
				return delays[0]
			}
		}
		if strings.Count(t.screen(), word) < 2 {
			fail("%s was not found", word)
		}
		return percentile(delays, 100)
	}
}

// lastFrame waits for the program to fall quiet, and returns when it last wrote.
func (t *terminal) lastFrame(sent time.Time) time.Time {
	t.settle()
	return later(sent, t.lastWrite())
}

func coldGallery(s *stage) figure {
	s.forgetPreviews()
	return gallery(s)
}

// gallery times until the screen has as much of its pictures as it will have.
func gallery(s *stage) figure {
	t := s.chat()
	return s.timed(t, altG, func(sent time.Time) time.Time {
		t.settle()
		all := max(1, pictureCells(t.screen()))
		return t.await(sent, "pictures", func(screen string) bool { return pictureCells(screen) == all })
	})
}

func upkeepJobs() (jobs []job) {
	add := func(name string, run func(s *stage, messages int) figure) {
		jobs = append(jobs, job{name: name, sizes: tenfold(1000, "messages"), run: run})
	}
	for _, format := range []string{".md", ".html", ".json", ".zip"} {
		add("Export "+format+": screen", func(s *stage, messages int) figure {
			t, file := s.continued(messages), filepath.Join(s.dir, "export"+format)
			t.compose("/export " + file)
			f := s.untilQuiet(t, enter)
			must(os.Stat(file))
			return f
		})
		add("Export "+format+": command line", func(s *stage, messages int) figure {
			return s.piped("sessions", "export", s.stored(messages), "-o", "export"+format)
		})
	}
	add("Import: command line", func(s *stage, messages int) figure {
		s.piped("sessions", "export", s.stored(messages), "-o", "export.zip")
		s.copyHistory(storetest.Size{})
		return s.piped("sessions", "import", "export.zip")
	})
	add("Delete: screen", func(s *stage, messages int) figure {
		t := s.continued(messages)
		t.compose("/delete")
		t.send(enter)
		t.settle()
		f := s.untilQuiet(t, "y")
		if list := output(s.command("sessions", "list")); strings.Contains(list, lastTitle) {
			fail("the conversation is still there")
		}
		return f
	})
	add("Delete: command line", func(s *stage, messages int) figure {
		return s.piped("sessions", "delete", s.stored(messages))
	})
	add("Compaction: screen", func(s *stage, messages int) figure {
		t := s.continued(messages)
		t.compose("/compact")
		decoding := s.timeDecoding()
		f := s.untilQuiet(t, enter).less(decoding())
		if len(s.server.Requests()) == 0 {
			fail("no summary was asked for")
		}
		return f
	})
	return append(jobs, job{name: "Delete one of many: command line", sizes: tenfold(1000, "conversations"), run: deleteOne})
}

// stored gives gander a conversation of some length, and returns its id.
func (s *stage) stored(messages int) string {
	s.copyHistory(oneConversation(messages))
	return s.conversation(oneConversation(messages)).Session.ID
}

// deleteOne imports what it deletes, to leave the shared history as it was.
func deleteOne(s *stage, count int) figure {
	s.piped("sessions", "export", s.stored(20), "-o", "export.zip")
	s.shareHistory(manyConversations(count))
	_, out := s.capture("sessions", "import", "export.zip")
	fields := strings.Fields(out)
	return s.piped("sessions", "delete", fields[len(fields)-1])
}

// memoryAfter uses a context of the usual size, so older turns get summarised.
func memoryAfter(pause time.Duration) func(*stage, int) figure {
	return func(s *stage, turns int) figure {
		s.server.SetContext(32768)
		s.server.Handle(func(r testserver.Request) testserver.Reply {
			return testserver.Say(shortReply, "\n\n", words(len(r.Body), 60))
		})
		t := s.chat()
		for n := range turns {
			t.turn(n)
		}
		t.settle()
		time.Sleep(pause)
		return weighs(t.memory())
	}
}
