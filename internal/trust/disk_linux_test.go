package trust

import (
	"bytes"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"strings"
	"syscall"
	"testing"

	"gander/internal/testenv"
	"gander/internal/testserver"
	"gander/session"
	"gander/store"
)

const (
	namespaceVariable = "GANDER_TEST_NAMESPACE"
	page              = 4096
	diskSize          = 2 << 20
	freeSomeSpace     = "Free some space"
	makeItWritable    = "Make the data folder writable"
)

// A disk is a home whose data folder is a small file system, with one
// conversation in it.
type disk struct {
	*home
	old store.Conversation
}

// onSmallDisk runs the calling test again in a mount namespace of its own.
func onSmallDisk(t *testing.T, test func(disk)) {
	t.Parallel()
	if os.Getenv(namespaceVariable) != "" {
		h := newHome(t)
		check(t, os.Mkdir(h.Data(), 0o700))
		check(t, syscall.Mount("tmpfs", h.Data(), "tmpfs", 0, "size=2m"))
		t.Cleanup(func() { _ = syscall.Unmount(h.Data(), syscall.MNT_DETACH) })
		h.run("ask", "-a", h.input("old.png", makePNG(1, 50)), "oldquestion")
		test(disk{h, h.history()[0]})
		return
	}
	unshare := []string{testenv.Program(t, "unshare"), "--map-root-user", "--mount"}
	if exec.Command(unshare[0], append(unshare[1:], "mount", "-t", "tmpfs", "tmpfs", t.TempDir())...).Run() != nil {
		testenv.Missing(t, "permission to mount in a private namespace")
	}
	cmd := exec.Command(unshare[0], append(unshare[1:], os.Args[0], "-test.v", "-test.run=^"+t.Name()+"$", "-gander", *gander)...)
	cmd.Env = append(os.Environ(), namespaceVariable+"=1")
	out, err := cmd.CombinedOutput()
	if t.Logf("%s", out); err != nil || !bytes.Contains(out, []byte("--- PASS")) {
		t.Error(err)
	}
}

// fill leaves only so many pages free, until undo is called.
func (d disk) fill(free int) (undo func()) {
	ballast := d.Data("ballast")
	if err := os.WriteFile(ballast, make([]byte, diskSize), 0o600); !errors.Is(err, syscall.ENOSPC) {
		d.t.Fatalf("filling the disk: %v", err)
	}
	check(d.t, os.Truncate(ballast, must(os.Stat(ballast)).Size()-int64(free*page)))
	return func() { check(d.t, os.Remove(ballast)) }
}

// freeze makes the data folder read-only, until undo is called. As with a
// change of permissions, files that are open stay writable.
func (d disk) freeze() (undo func()) {
	check(d.t, syscall.Mount(d.Data(), d.Data(), "", syscall.MS_BIND, ""))
	check(d.t, syscall.Mount("", d.Data(), "", syscall.MS_BIND|syscall.MS_REMOUNT|syscall.MS_RDONLY, ""))
	return func() { check(d.t, syscall.Unmount(d.Data(), syscall.MNT_DETACH)) }
}

// intact starts gander again, and returns the conversations beside the old one.
func (d disk) intact() []store.Conversation {
	d.t.Helper()
	d.run("sessions", "list")
	all := d.sound()
	if last := all[len(all)-1]; !reflect.DeepEqual(last, d.old) {
		d.t.Fatalf("the old conversation is now %+v", last)
	}
	return all[:len(all)-1]
}

// The disk is given a little more room each time, so that the turn fails at a
// later step: opening, the file, the question, the reply.
func TestAFullDiskAtEachStepOfATurn(t *testing.T) {
	onSmallDisk(t, func(d disk) {
		t, photo := d.t, d.input("xphoto.jpg", makeJPEG(2, 150))
		d.Handle(func(testserver.Request) testserver.Reply { return testserver.Say(strings.Repeat("myanswer ", 2000)) })
		faults := map[string]int{}
		for free := 0; ; free += 2 {
			undo := d.fill(free)
			out, err := d.command("ask", "-a", photo, "myquestion").CombinedOutput()
			undo()
			added := d.intact()
			if err == nil && len(added) == 1 && added[0].Messages[1].Status == store.Complete {
				break
			}
			if err == nil || !bytes.Contains(out, []byte(freeSomeSpace)) {
				t.Fatalf("with %d pages free: %v: %s", free, err, out[max(0, len(out)-500):])
			}
			if len(added) == 1 {
				faults["after the question was stored"]++
				d.run("sessions", "delete", added[0].Session.ID)
			} else if faults["before it"]++; bytes.Contains(out, []byte("myanswer")) {
				t.Fatalf("with %d pages free, a reply began and its question is lost", free)
			}
			d.noTrace(words("myquestion", "myanswer").addFiles(photo))
		}
		if t.Log("faults:", faults); len(faults) != 2 {
			t.Error("want faults both before and after the question is stored")
		}
	})
}

func TestAWriteThatFailedLeavesNoText(t *testing.T) {
	onSmallDisk(t, func(d disk) {
		d.screen("-c") // keeps the log from being removed
		undo := d.fill(8)
		d.refused(freeSomeSpace, "ask", strings.Repeat("myquestion ", 4000))
		undo()
		d.noTrace(words("myquestion"))
		d.intact()
	})
}

// keepsTheDraft checks that a fault of the disk loses no draft: when sending,
// when quitting, and when starting with one that was saved.
func keepsTheDraft(d disk, fault func() (undo func()), advice string) {
	photo := d.input("xphoto.jpg", makeJPEG(2, 150))
	d.Handle(func(testserver.Request) testserver.Reply { return testserver.Say("myanswer") })
	s := d.screen("-a", photo)
	s.waitForPicture()
	undo := fault()
	s.enter("myquestion")
	s.waitToSay(advice)
	undo()
	s.send("", "myanswer")
	if c := d.history()[0]; session.TextOf(c.Messages[0]) != "myquestion" || len(c.Attachments) != 1 {
		d.t.Errorf("the draft was sent as %+v", c)
	}
	s.Type("saveddraft")
	s.quit()

	undo = fault()
	cmd := d.command("-c")
	s = d.terminal(cmd)
	s.waitToSay(advice)
	undo()
	_ = cmd.Process.Signal(syscall.SIGTERM) // it may have refused to start
	s.Wait()

	s = d.screen("-c")
	s.WaitFor("saveddraft")
	s.drop(photo)
	s.waitForPicture()
	undo = fault()
	s.Press("ctrl+q")
	status := s.Wait()
	undo()
	if status != 1 || !s.says(advice) || !s.says("saveddraft") {
		d.t.Errorf("a draft that cannot be saved must be printed; exit status %d\n%s", status, s.Screen())
	}
	d.intact()
}

func TestAFullDiskKeepsTheDraft(t *testing.T) {
	onSmallDisk(t, func(d disk) { keepsTheDraft(d, func() func() { return d.fill(0) }, freeSomeSpace) })
}

func TestAReadOnlyFolderKeepsTheDraft(t *testing.T) {
	onSmallDisk(t, func(d disk) { keepsTheDraft(d, d.freeze, makeItWritable) })
}

func TestCommandsThatCannotWriteChangeNothing(t *testing.T) {
	onSmallDisk(t, func(d disk) {
		archive := filepath.Join(d.inputs, "chat.zip")
		d.run("sessions", "export", d.old.Session.ID, "-o", archive)
		d.Env = []string{"GANDER_PASSPHRASE=" + passphrase}
		for advice, fault := range map[string]func() func(){freeSomeSpace: func() func() { return d.fill(9) }, makeItWritable: d.freeze} {
			undo := fault()
			d.refused(advice, "ask", "-c", "more")
			d.refused(advice, "sessions", "import", archive)
			d.refused(advice, "sessions", "rename", d.old.Session.ID, "new")
			d.refused(advice, "sessions", "delete", d.old.Session.ID)
			d.refused(advice, "encrypt")
			d.run("ask", "--private", "this needs no disk")
			undo()
			if added := d.intact(); len(added) > 0 {
				d.t.Errorf("added %+v", added)
			}
		}
	})
}
