package termtest

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// WaitFor waits until text is on the screen.
func (t *Term) WaitFor(text string) {
	t.tb.Helper()
	t.wait(fmt.Sprintf("%q to appear", text), func(screen string) bool { return strings.Contains(screen, text) })
}

// WaitGone waits until text is not on the screen.
func (t *Term) WaitGone(text string) {
	t.tb.Helper()
	t.wait(fmt.Sprintf("%q to go", text), func(screen string) bool { return !strings.Contains(screen, text) })
}

// WaitUntil waits until done returns true. It is called after all output and
// every so often, and may use the Term or look at anything else.
func (t *Term) WaitUntil(done func(screen string) bool) {
	t.tb.Helper()
	t.wait("a condition", done)
}

func (t *Term) wait(what string, done func(screen string) bool) {
	t.tb.Helper()
	timeout := time.After(t.timeout)
	for {
		exited := t.exited()
		changed := locked(t, func() chan struct{} { return t.changed })
		if done(t.Screen()) {
			return
		}
		if exited {
			t.fail("the program ended (%v) while waiting for %s", t.cmd.ProcessState, what)
		}
		select {
		case <-changed:
		case <-t.ended:
		case <-time.After(20 * time.Millisecond):
		case <-timeout:
			t.fail("waited %v for %s", t.timeout, what)
		}
	}
}

// Wait waits for the program to exit and returns its exit code, which is -1 if
// a signal killed it.
func (t *Term) Wait() int {
	t.tb.Helper()
	select {
	case <-t.ended:
	case <-time.After(t.timeout):
		t.fail("waited %v for the program to exit", t.timeout)
	}
	return t.cmd.ProcessState.ExitCode()
}

// Settle waits until the program has read all input and dealt with it, and
// long enough after that for the next key to count as a separate one. A
// benchmark calls it before starting its clock, then sends the key with Burst.
func (t *Term) Settle() {
	t.tb.Helper()
	t.pause(max(t.owed, keyGap))
}

func (t *Term) pause(gap time.Duration) {
	t.tb.Helper()
	t.owed = 0
	if !t.poll(t.timeout, func() bool { return !t.tty.unread() }) {
		t.fail("waited %v for the program to read its input", t.timeout)
	}
	// A program that is busy with something else may never be seen asleep.
	idle := func() bool { return asleep(t.cmd.Process.Pid) }
	t.poll(time.Second, idle)
	time.Sleep(gap)
	if gap == escapeGap {
		t.poll(time.Second, idle) // its timer has fired, but it may not have run yet
	}
}

func (t *Term) poll(limit time.Duration, done func() bool) bool {
	for deadline := time.Now().Add(limit); !t.exited() && !done(); time.Sleep(time.Millisecond) {
		if time.Now().After(deadline) {
			return false
		}
	}
	return true
}

// asleep reports whether no thread of a process is running or waiting to run.
// Without Linux's /proc it is always true.
func asleep(pid int) bool {
	threads, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/stat", pid))
	// Twice, since work can pass to a thread that was already looked at.
	for _, path := range slices.Concat(threads, threads) {
		stat, _ := os.ReadFile(path)
		if bytes.Contains(stat, []byte(") R ")) || bytes.Contains(stat, []byte(") D ")) {
			return false
		}
	}
	return true
}

func (t *Term) fail(format string, args ...any) {
	t.tb.Helper()
	rule := strings.Repeat("─", locked(t, t.emu.Width))
	t.tb.Fatalf("%s. The screen:\n%s\n%s\n%s", fmt.Sprintf(format, args...), rule, t.Screen(), rule)
}
