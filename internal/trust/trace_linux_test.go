package trust

import (
	"maps"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"gander/internal/testenv"
	"gander/internal/testserver"
)

// A trace is what gander and its children asked of the kernel.
type trace struct {
	// changed lists the files and folders that were made, opened for writing,
	// renamed or removed.
	changed map[string]bool
	// written holds the first 4,200 bytes of each write, by file. SQLite
	// writes a page of 4,096 at a time.
	written map[string][]byte
	// reached lists the addresses that were connected or sent to.
	reached  map[string]bool
	programs int
}

// traced runs use, with each gander that it starts under strace.
func (h *home) traced(use func()) trace {
	h.t.Helper()
	dir := h.t.TempDir()
	h.under = []string{
		testenv.Program(h.t, "strace"), "-ff", "--seccomp-bpf", "-y", "-x", "-s", "4200", "-o", filepath.Join(dir, "thread"), "-e",
		"trace=%file,memfd_create,shmget,write,writev,pwrite64,pwritev,pwritev2,connect,sendto,sendmsg,sendmmsg",
	}
	use()
	h.under = nil
	tr := trace{changed: map[string]bool{}, written: map[string][]byte{}, reached: map[string]bool{}}
	for _, path := range files(dir) {
		for call := range strings.Lines(string(must(os.ReadFile(path)))) {
			tr.add(call)
		}
	}
	return tr
}

var (
	quoted   = regexp.MustCompile(`"(?:[^"\\]|\\.)*"`)
	writing  = regexp.MustCompile(`^p?write\w*\(\d+<(/[^>]*)>`)
	changing = regexp.MustCompile(`^(open.*O_(WRONLY|RDWR|CREAT|TMPFILE)|creat|mk|rename|unlink|rmdir|link|symlink|truncate|l?setxattr|memfd_create|shmget)`)
	terminal = regexp.MustCompile(`^/dev/(tty|null|pts/\d+)$`)
	address  = regexp.MustCompile(`\{sa_family=[^}]*\}`)
)

func (tr *trace) add(call string) {
	name, _, _ := strings.Cut(call, "(")
	switch {
	case name == "execve":
		tr.programs++
	case name == "connect" || strings.HasPrefix(name, "send"):
		for _, to := range address.FindAllString(call, -1) {
			tr.reached[to] = true
		}
	case changing.MatchString(call):
		if path := strings.Trim(quoted.FindString(call), `"`); !terminal.MatchString(path) {
			tr.changed[path] = true
		}
	default:
		if file := writing.FindStringSubmatch(call); file != nil && !terminal.MatchString(file[1]) {
			for _, text := range quoted.FindAllString(call, -1) {
				tr.written[file[1]] = append(tr.written[file[1]], must(strconv.Unquote(text))...)
			}
		}
	}
}

// leaks names the secrets that were written, and each change to the disk other
// than to the database, its locks and its empty folders.
func (tr trace) leaks(h *home, s secrets) (found []string) {
	bookkeeping := regexp.MustCompile(`^` + regexp.QuoteMeta(h.Data()) + `(/gander\.(lock|db|db-wal|db-shm|db-journal)|/locks(/[\w-]+)?|/pending)?$`)
	for path := range tr.changed {
		if !bookkeeping.MatchString(path) {
			found = append(found, "changed "+path)
		}
	}
	for path, data := range tr.written {
		if !bookkeeping.MatchString(path) {
			found = append(found, "wrote to "+path)
		}
		for _, what := range s.in(data) {
			found = append(found, "wrote "+what+" to "+path)
		}
	}
	return found
}

// everyKind writes one file of each kind, and returns what is secret in them.
func (h *home) everyKind() (paths []string, s secrets) {
	sample := func(name string) []byte { return must(os.ReadFile(testenv.Shared(h.t, "corpus/"+name))) }
	paths = []string{
		h.input("xphoto.jpg", makeJPEG(1, 300)),
		h.input("xscreen.png", makePNG(2, 100)),
		h.input("xphone.heic", sample("heic/10bit.heif")),
		h.input("xletter.pdf", makePDF(1, "pdfwords")),
		h.input("xnotes.txt", []byte("textwords")),
		h.input("xreport.docx", makeDocx(strings.NewReader("docxwords"))),
		h.input("xvoice.mp3", sample("audio/chirp-id3.mp3")),
		h.input("xother.bin", noise(3, 2000)),
	}
	h.withPDFEngine()
	return paths, words("pdfwords", "textwords", "docxwords", anyJPEG, anyPNG).addFiles(paths...)
}

func (h *home) sawEveryKind() {
	h.t.Helper()
	if m := h.Requests()[0].Last(); len(m.Media) != 6 || len(words("textwords", "docxwords").in([]byte(m.Text))) != 2 {
		h.t.Errorf("the model got %d files and %q", len(m.Media), m.Text)
	}
}

func attaching(paths []string, args ...string) []string {
	for _, path := range paths {
		args = append(args, "-a", path)
	}
	return args
}

func askAboutAll(flags ...string) func(*home, []string) {
	return func(h *home, paths []string) {
		h.run(attaching(paths, append([]string{"ask", "-m", "cloud/omni", "--pdf", "vision", "myquestion"}, flags...)...)...)
	}
}

// chatAboutAll drops each file, sees it previewed before and after sending and
// in the viewer, and quits with a draft. prepare runs first, and each after
// every drop.
func chatAboutAll(flags []string, prepare, each string) func(*home, []string) {
	return func(h *home, paths []string) {
		s := h.screen(append([]string{"-m", "cloud/omni"}, flags...)...)
		if prepare != "" {
			s.enter(prepare)
			s.WaitFor("remote · private")
		}
		drop := func(path string) {
			s.drop(path)
			if each != "" {
				s.enter(each)
				s.WaitGone(each)
			}
		}
		for _, path := range paths {
			drop(path)
			s.waitForPicture()
		}
		s.send("myquestion", "myanswer")
		s.waitForPicture()
		s.Press("alt+i")
		s.WaitGone("myanswer")
		s.waitForPicture()
		s.Press("esc")
		s.WaitFor("myanswer")
		drop(paths[0])
		s.Type("mydraft")
		s.quit()
	}
}

// traceEveryKind uses a file of every kind under strace.
func traceEveryKind(t *testing.T, use func(*home, []string)) (*home, trace, secrets) {
	t.Parallel()
	h := newHome(t)
	h.Script(testserver.Say("myanswer"))
	paths, s := h.everyKind()
	tr := h.traced(func() { use(h, paths) })
	h.sawEveryKind()
	if tr.programs < 3 {
		t.Errorf("%d programs were traced, want gander and its PDF and HEIC decoders", tr.programs)
	}
	return h, tr, h.addDerived(s)
}

func TestPrivateChangesNoFile(t *testing.T) {
	t.Parallel()
	for name, use := range map[string]func(*home, []string){
		"ask":    askAboutAll("--private"),
		"screen": chatAboutAll([]string{"--private"}, "", ""),
	} {
		t.Run(name, func(t *testing.T) {
			if _, tr, _ := traceEveryKind(t, use); len(tr.changed)+len(tr.written) > 0 {
				t.Errorf("changed %v, and wrote to %q", tr.changed, slices.Collect(maps.Keys(tr.written)))
			}
		})
	}
}

func TestThePrivateCommandWritesNoContent(t *testing.T) {
	h, tr, s := traceEveryKind(t, chatAboutAll(nil, "/private", ""))
	maps.Copy(s, words("myquestion", "myanswer", "mydraft"))
	if found := append(tr.leaks(h, s), h.scan(s)...); len(found) > 0 || len(h.history()) > 0 {
		t.Errorf("%q, and %d conversations", found, len(h.history()))
	}
}

func TestDontStoreWritesNothingOfAFile(t *testing.T) {
	t.Parallel()
	for name, use := range map[string]func(*home, []string){
		"ask":                   askAboutAll("--retention", "never"),
		"chosen after the drop": chatAboutAll(nil, "", "/retention never"),
	} {
		t.Run(name, func(t *testing.T) {
			h, tr, s := traceEveryKind(t, use)
			if found := append(tr.leaks(h, s), h.scan(s)...); len(found) > 0 {
				t.Error(strings.Join(found, "\n"))
			}
			h.stored("myquestion", "myanswer")
			// The index holds hashes, which no scan would find.
			if hits := h.run("sessions", "search", "--json", "xphoto"); hits != "[]" {
				t.Errorf("search found %s", hits)
			}
		})
	}
}

// The other traces would prove nothing if they could not see a stored file.
func TestATraceSeesWhatIsStored(t *testing.T) {
	h, tr, s := traceEveryKind(t, askAboutAll())
	found := strings.Join(tr.leaks(h, s), "\n")
	for _, want := range []string{"wrote xphone.heic to", "wrote xvoice.mp3's hash in hex", "wrote xother.bin at", "wrote " + anyJPEG, "wrote textwords", "changed " + h.Data("attachments")} {
		if !strings.Contains(found, want) {
			t.Errorf("no %q in:\n%s", want, found)
		}
	}
}

func TestOnlyTheChosenProviderIsReached(t *testing.T) {
	t.Parallel()
	ask := func(h *home, args []string) { h.run(append(args, "ask", "hello")...) }
	chat := func(h *home, args []string) {
		s := h.screen(args...)
		s.send("hello", "Look")
		s.WaitUntil(func(string) bool { return h.history()[0].Attachments[0].Caption != "" })
		s.quit()
	}
	for name, c := range map[string]struct {
		use           func(*home, []string)
		model         string
		ollama, cloud bool
	}{
		"ask, local":    {ask, "ollama/vision", true, false},
		"ask, remote":   {ask, "cloud/omni", false, true},
		"screen, local": {chat, "ollama/vision", true, false},
		// The caption of a dropped image is written on this machine.
		"screen, remote": {chat, "cloud/omni", true, true},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			h, cloud, linked := newHome(t), testserver.New(t), testserver.New(t)
			h.configure(cloud, "openai")
			for _, s := range []*testserver.Server{h.Server, cloud} {
				s.Script(testserver.Say("Look: ![chart](" + linked.URL + "/chart.png) and <" + linked.URL + "/page>"))
			}
			tr := h.traced(func() { c.use(h, []string{"-m", c.model, "-a", h.input("photo.jpg", makeJPEG(1, 100))}) })
			want := map[string]bool{}
			for s, reached := range map[*testserver.Server]bool{h.Server: c.ollama, cloud: c.cloud} {
				if reached {
					want[`{sa_family=AF_INET, sin_port=htons(`+must(url.Parse(s.URL)).Port()+`), sin_addr=inet_addr("127.0.0.1")}`] = true
				}
			}
			if !maps.Equal(tr.reached, want) || len(cloud.Requests()) > 1 {
				t.Errorf("reached %v, want %v; %d remote requests", tr.reached, want, len(cloud.Requests()))
			}
		})
	}
}

// A kill cannot show this order, since the kernel keeps what was not synced.
func TestNotesAndBytesAreSyncedBeforeRows(t *testing.T) {
	t.Parallel()
	h, log := newHome(t), filepath.Join(t.TempDir(), "trace")
	h.under = []string{testenv.Program(t, "strace"), "-f", "-y", "-o", log, "-e", "trace=fsync,fdatasync,/^rename"}
	h.run("ask", "-a", h.input("photo.jpg", makeJPEG(1, 100)), "hello")
	order := []string{`/pending/\w+>`, `/pending>`, `\.tmp>`, `rename`, `/attachments/\w+>`, `gander\.db-wal>`}
	if calls := must(os.ReadFile(log)); !regexp.MustCompile(`(?s)` + strings.Join(order, ".*")).Match(calls) {
		t.Errorf("want %q in:\n%s", order, calls)
	}
}
