package trust

import (
	"bytes"
	"encoding/binary"
	"errors"
	"flag"
	"hash/crc32"
	"image"
	"image/jpeg"
	"image/png"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/image/bmp"

	"gander/attach"
	"gander/internal/testenv"
	"gander/internal/testserver"
	"gander/session"
	"gander/store"
)

var largest = flag.Bool("largest", false, "also try the largest inputs under each limit, which takes minutes")

// capped returns a home where each process may map 1 GiB of writable memory.
// A limit on address space would not do: Go reserves far more than it uses.
func capped(t *testing.T) *home {
	h := newHome(t)
	h.under = []string{testenv.Program(t, "prlimit"), "--data=1073741824"}
	return h
}

func cpuTime(cmd *exec.Cmd) time.Duration {
	return (cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()).Round(time.Millisecond)
}

// pixelBombs are small images whose headers claim 16,000 pixels each way.
func pixelBombs(t *testing.T) map[string][]byte {
	const edge = 16_000
	big, little := binary.BigEndian, binary.LittleEndian
	both32 := func(order binary.AppendByteOrder) []byte {
		return order.AppendUint32(order.AppendUint32(nil, edge), edge)
	}
	both16 := func(order binary.AppendByteOrder) []byte {
		return order.AppendUint16(order.AppendUint16(nil, edge), edge)
	}
	patch := func(data []byte, after string, skip int, with []byte) []byte {
		copy(data[bytes.Index(data, []byte(after))+len(after)+skip:], with)
		return data
	}
	asPNG := patch(makePNG(1, 8), "IHDR", 0, both32(big))
	big.PutUint32(asPNG[29:], crc32.ChecksumIEEE(asPNG[12:29]))
	var asBMP bytes.Buffer
	check(t, bmp.Encode(&asBMP, picture(1, 8)))
	tag := func(id byte) []byte { return little.AppendUint32([]byte{id, 1, 4, 0, 1, 0, 0, 0}, edge) }
	sample := func(name string) []byte { return must(os.ReadFile(testenv.Shared(t, "corpus/"+name))) }
	return map[string][]byte{
		"bomb.png":  asPNG,
		"bomb.jpg":  patch(makeJPEG(1, 8), "\xff\xc0", 3, both16(big)),
		"bomb.gif":  slices.Concat([]byte("GIF89a"), both16(little), []byte("\x00\x00\x00;")),
		"bomb.bmp":  patch(asBMP.Bytes(), "BM", 16, both32(little)),
		"bomb.webp": slices.Concat([]byte("RIFF\x16\x00\x00\x00WEBPVP8L\x0a\x00\x00\x00\x2f"), little.AppendUint32(nil, (edge-1)|(edge-1)<<14), make([]byte, 5)),
		"bomb.tiff": slices.Concat([]byte("II*\x00\x08\x00\x00\x00\x03\x00"), tag(0), tag(1), []byte{6, 1, 3, 0, 1, 0, 0, 0, 1, 0, 0, 0}, make([]byte, 4)),
		"bomb.heic": patch(sample("heic/10bit.heif"), "ispe", 4, both32(big)),
		"bomb.avif": patch(sample("avif/rotate90.avif"), "ispe", 4, both32(big)),
	}
}

// sparse makes a file of zeros that takes no room.
func (h *home) sparse(name string, size int64) string {
	path := h.input(name, noise(1, 1000))
	check(h.t, os.Truncate(path, size))
	return path
}

func TestInputPastALimitIsRefusedUnderAMemoryCap(t *testing.T) {
	t.Parallel()
	h := capped(t)
	h.withPDFEngine()
	refused := func(name, want string, stdin io.Reader, args ...string) {
		t.Helper()
		cmd := h.command(args...)
		cmd.Stdin = stdin
		expectRefusal(t, cmd, want)
		t.Logf("%s: %v of CPU", name, cpuTime(cmd))
	}
	attached := func(path, want string) {
		t.Helper()
		refused(strings.TrimPrefix(path, h.inputs), want, nil, "ask", "-a", path, "hello")
	}
	for name, bomb := range pixelBombs(t) {
		attached(h.input(name, bomb), "past the limit of 200 megapixels")
	}
	attached(h.input("long.pdf", makePDF(attach.MaxPages+1, "")), "limit of 2")
	attached(h.sparse("large.bin", attach.MaxFileSize+1), "limit of 200 MB")
	attached(h.sparse("vast.bin", 50<<30), "limit of 200 MB")
	attached("/dev/zero", "not a file")
	attached(h.input("bomb.docx", makeDocx(io.LimitReader(endless('a'), attach.MaxUnzipped))), "100 MB")
	bomb := h.input("bomb.zip", makeZip(entries{"conversation.json": io.LimitReader(endless(' '), 100_000_000)}))
	refused("bomb.zip", "unpacks to far more", nil, "sessions", "import", bomb)
	values := h.input("values.zip", makeZip(entries{"conversation.json": strings.NewReader(`{"format":1,"messages":[` + strings.Repeat("{},", 5_000_000) + `{}]}`)}))
	refused("values.zip", "more than 1000000 values", nil, "sessions", "import", values)
	refused("an endless pipe", "limit of 200 MB", endless('a'), "ask", "hello")
	if len(h.Requests()) > 0 || len(h.history()) > 0 {
		t.Error("something was sent or stored")
	}
}

func TestAHugePasteLeavesTheScreenWorking(t *testing.T) {
	t.Parallel()
	tooLong := 10_000_001
	if *largest {
		tooLong = 500_000_000
	}
	s := capped(t).screen()
	s.Paste(strings.Repeat("a", tooLong))
	s.WaitFor("the paste is over 10 MB")
	s.Paste(strings.Repeat("a", 1_000_000))
	s.WaitFor("pasted text")
	s.Type("still typing")
	s.WaitFor("still typing")
}

// Each input is either taken or refused in words; none may crash gander.
func TestTheLargestInputsFitUnderAMemoryCap(t *testing.T) {
	if !*largest {
		t.Skip("give -largest to run this")
	}
	area := image.Rect(0, 0, 16_000, attach.MaxPixels/16_000)
	asPNG := (&png.Encoder{CompressionLevel: png.BestSpeed}).Encode
	copied := func(w io.Writer, r io.Reader, size int64) error { _, err := io.CopyN(w, r, size); return err }
	for name, write := range map[string]func(io.Writer) error{
		"jpeg": func(w io.Writer) error {
			return jpeg.Encode(w, image.NewYCbCr(area, image.YCbCrSubsampleRatio420), nil)
		},
		"png":        func(w io.Writer) error { return asPNG(w, image.NewNRGBA(area)) },
		"16-bit png": func(w io.Writer) error { return asPNG(w, image.NewNRGBA64(area)) },
		"pdf":        func(w io.Writer) error { _, err := w.Write(makePDF(attach.MaxPages, "words")); return err },
		"docx": func(w io.Writer) error {
			_, err := w.Write(makeDocx(io.LimitReader(endless('a'), attach.MaxUnzipped-1000)))
			return err
		},
		"text":  func(w io.Writer) error { return copied(w, endless('a'), attach.MaxFileSize) },
		"other": func(w io.Writer) error { return copied(w, endless(0), attach.MaxFileSize) },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			h := capped(t)
			h.withPDFEngine()
			file := must(os.Create(filepath.Join(h.inputs, "largest")))
			check(t, errors.Join(write(file), file.Close()))
			cmd := h.command("ask", "-m", "cloud/omni", "-a", file.Name(), "hello")
			out, _ := cmd.CombinedOutput()
			t.Logf("%v, %v of CPU: %.200s", cmd.ProcessState, cpuTime(cmd), out)
			if status := cmd.ProcessState.ExitCode(); status != 0 && status != 1 {
				t.Error("gander crashed")
			}
		})
	}
}

func TestABrokenServerCostsOnlyTheRestOfTheReply(t *testing.T) {
	t.Parallel()
	for _, wire := range testserver.Wires {
		if wire == "bedrock" { // its credentials come from elsewhere
			continue
		}
		for fault, reply := range map[string]testserver.Reply{
			"stall": {Stall: true}, "reset": {Reset: true}, "garbage": {Garbage: true}, "endless line": {Endless: true},
		} {
			t.Run(wire+"/"+fault, func(t *testing.T) {
				t.Parallel()
				h := capped(t)
				h.configure(h.Server, wire)
				if reply.Stall {
					h.configure(h.Server, wire, "timeout = 1")
				}
				reply.Chunks = []string{"half an answer"}
				h.Script(reply)
				h.refused("half an answer", "ask", "-m", "cloud/omni", "hello")
				if m := h.sound()[0].Messages[1]; m.Status != store.CutOff || session.TextOf(m) != "half an answer" || m.Problem == "" {
					t.Errorf("stored %+v", m)
				}
			})
		}
	}
}
