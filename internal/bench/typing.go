//go:build linux

package main

import (
	"bytes"
	"math/rand/v2"
	"slices"
	"sync"
	"time"
	"unicode"

	"golang.org/x/sys/unix"
)

// Keys, as a terminal sends them.
const (
	enter    = "\r"
	ctrlL    = "\x0c"
	ctrlS    = "\x13"
	ctrlU    = "\x15"
	altG     = "\x1b[103;3u" // as kitty sends it: after a bare Esc, a program must wait for more
	pageUp   = "\x1b[5~"
	pageDown = "\x1b[6~"
	ctrlHome = "\x1b[1;5H"
)

// probes are the keys whose echo is timed, in order: letters one cell wide that
// no screen shows of its own accord.
var probes = sync.OnceValue(func() (letters []rune) {
	for r := rune(0x100); r < 0x1f00; r++ {
		if unicode.IsLetter(r) && unicode.In(r, unicode.Latin, unicode.Cyrillic, unicode.Canadian_Aboriginal) {
			letters = append(letters, r)
		}
	}
	return letters
})

// lastProbe is the index of the latest probe in a text, or -1.
func lastProbe(text string) int {
	last := -1
	for _, r := range text {
		if r > unicode.MaxLatin1 {
			if i, ok := slices.BinarySearch(probes(), r); ok {
				last = max(last, i)
			}
		}
	}
	return last
}

// firstEcho types from the moment that the program reads keys, since it may
// discard early ones, and returns when one showed. It then clears the line.
func (t *terminal) firstEcho() time.Time {
	since := time.Now()
	t.poll("raw mode", 250*time.Microsecond, func() bool { return t.modes().Lflag&unix.ICANON == 0 })
	seen, sent := len(t.written()), 0
	t.poll("a key to echo", 2*time.Millisecond, func() bool {
		for writes := t.written(); seen < len(writes); seen++ {
			if bytes.ContainsFunc(writes[seen].data, func(r rune) bool { return lastProbe(string(r)) >= 0 }) {
				return true
			}
		}
		if sent < 40 { // more would look like a paste
			t.send(string(probes()[sent]))
			sent++
		}
		return false
	})
	at := t.await(since, "a key to echo", func(screen string) bool { return lastProbe(screen) >= 0 })
	t.await(t.send(ctrlU), "the line to clear", func(screen string) bool { return lastProbe(screen) < 0 })
	return at
}

// typeFor types for a while, and returns when each key was sent. The gaps are
// uneven, so that keys fall on every phase of a program's frame timer.
func (t *terminal) typeFor(span time.Duration) (sent []time.Time) {
	for end := time.Now().Add(span); time.Now().Before(end) && len(sent) < len(probes()); {
		sent = append(sent, t.send(string(probes()[len(sent)])))
		time.Sleep(20*time.Millisecond + rand.N(17*time.Millisecond))
	}
	return sent
}

// echoes returns how long each key of typeFor took until it, or a later one,
// showed. The delay of a key that has not shown yet is a lower bound.
func (t *terminal) echoes(sent []time.Time) (delays []figure) {
	now := time.Now()
	for _, f := range t.framesSince(sent[0]) {
		for last := lastProbe(f.text); len(delays) <= last && len(delays) < len(sent); {
			delays = append(delays, took(f.at.Sub(sent[len(delays)])))
		}
	}
	for _, at := range sent[len(delays):] {
		delays = append(delays, took(now.Sub(at)).atLeast(true))
	}
	return delays
}
