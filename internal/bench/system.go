//go:build linux

package main

import (
	"fmt"
	"net"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

func withoutNetwork() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{
		Cloneflags:  syscall.CLONE_NEWUSER | syscall.CLONE_NEWNET,
		UidMappings: []syscall.SysProcIDMap{{HostID: os.Getuid(), Size: 1}},
		GidMappings: []syscall.SysProcIDMap{{HostID: os.Getgid(), Size: 1}},
	}
}

// raiseLoopback brings up the namespace's loopback, and refuses any other network.
func raiseLoopback() {
	for _, device := range must(net.Interfaces()) {
		if device.Flags&net.FlagUp != 0 && device.Flags&net.FlagLoopback == 0 {
			fail("the network device %s is up, and programs run only without a network. Unset %s", device.Name, tempEnv)
		}
	}
	socket := must(unix.Socket(unix.AF_INET, unix.SOCK_DGRAM, 0))
	defer unix.Close(socket)
	request := must(unix.NewIfreq("lo"))
	request.SetUint16(unix.IFF_UP | unix.IFF_LOOPBACK | unix.IFF_RUNNING)
	check(unix.IoctlIfreq(socket, unix.SIOCSIFFLAGS, request))
}

func hardware() string {
	_, model, _ := strings.Cut(proc("cpuinfo"), "model name\t: ")
	model, _, _ = strings.Cut(model, "\n")
	var info unix.Sysinfo_t
	check(unix.Sysinfo(&info))
	return fmt.Sprintf("%s, %d cores, %.0f GB, Linux %s, %s. Load average at the start: %s.",
		model, runtime.NumCPU(), float64(info.Totalram)*float64(info.Unit)/(1<<30), strings.TrimSpace(proc("sys/kernel/osrelease")),
		time.Now().Format("2 January 2006"), strings.Fields(proc("loadavg"))[0])
}

// proc reads a file of /proc, which is empty if its process has gone.
func proc(name string) string {
	data, _ := os.ReadFile(filepath.Join("/proc", name))
	return string(data)
}

// A process is a process id.
type process int

// A stat is the fields of a stat file in /proc, from the state on.
type stat []string

// Positions in a stat.
const (
	statChildrenUser   = 13
	statChildrenSystem = 14
	statResident       = 21
)

func readStat(folder string) stat {
	line := proc(folder + "/stat")
	return strings.Fields(line[strings.LastIndex(line, ")")+1:])
}

func (s stat) number(field int) (n int) {
	if field < len(s) {
		n, _ = strconv.Atoi(s[field])
	}
	return n
}

func (p process) stat() stat { return readStat(strconv.Itoa(int(p))) }

// threads returns the folder in /proc of each thread.
func (p process) threads() (folders []string) {
	entries, _ := os.ReadDir(fmt.Sprintf("/proc/%d/task", p))
	for _, entry := range entries {
		folders = append(folders, fmt.Sprintf("%d/task/%s", p, entry.Name()))
	}
	return folders
}

func (p process) children() (children []process) {
	for _, thread := range p.threads() {
		for id := range strings.FieldsSeq(proc(thread + "/children")) {
			children = append(children, process(must(strconv.Atoi(id))))
		}
	}
	return children
}

// ownCPU reads the clock that clock_getcpuclockid names, which is exact where
// /proc counts in ticks.
func (p process) ownCPU() time.Duration {
	var used unix.Timespec
	_ = unix.ClockGettime(^int32(p)<<3|2, &used)
	return time.Duration(used.Nano())
}

// cpu is the CPU time of a process and all its descendants, living or not.
func (p process) cpu() time.Duration {
	const tick = 10 * time.Millisecond
	s := p.stat()
	total := p.ownCPU() + tick*time.Duration(s.number(statChildrenUser)+s.number(statChildrenSystem))
	for _, child := range p.children() {
		total += child.cpu()
	}
	return total
}

// orphansCPU waits for what is left of an ended process's group, which
// adoptOrphans made ours, and returns its CPU time.
func (p process) orphansCPU() (total time.Duration) {
	for {
		var used unix.Rusage
		if _, err := unix.Wait4(-int(p), nil, 0, &used); err != nil {
			return total
		}
		total += time.Duration(used.Utime.Nano() + used.Stime.Nano())
	}
}

// adoptOrphans makes sure that no descendant's work goes uncounted.
func adoptOrphans() {
	must(os.Stat("/proc/thread-self/children"))
	check(unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0))
}

// memory is the resident bytes of a process and its descendants.
func (p process) memory() float64 {
	total := float64(p.stat().number(statResident) * os.Getpagesize())
	for _, child := range p.children() {
		total += child.memory()
	}
	return total
}

// working reports whether a thread of a process or its descendants is running,
// or waiting for a core or a disk.
func (p process) working() bool {
	for _, thread := range p.threads() {
		if s := readStat(thread); len(s) > 0 && (s[0] == "R" || s[0] == "D") {
			return true
		}
	}
	return slices.ContainsFunc(p.children(), process.working)
}

// flush writes out the file system that holds path, so that a program's first
// sync does not pay for the benchmark's own files.
func flush(path string) {
	f := must(os.Open(path))
	defer f.Close()
	check(unix.Syncfs(int(f.Fd())))
}
