package trust

import (
	"archive/zip"
	"bytes"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"image"
	"image/jpeg"
	"image/png"
	"io"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// How the pixels of any JPEG or PNG that gander writes begin.
const (
	anyJPEG = "\xff\xd8\xff\xdb\x00"
	anyPNG  = "\x00\x0dIHDR"
)

// secrets are byte strings that must not be found, by what they are.
type secrets map[string][]byte

func words(all ...string) secrets {
	s := secrets{}
	for _, word := range all {
		s[word] = []byte(word)
	}
	return s
}

// addBytes adds data's hash and samples of it, raw and as they would be encoded.
func (s secrets) addBytes(what string, data []byte) secrets {
	sum := sha256.Sum256(data)
	s[what+"'s hash"], s[what+"'s hash in hex"] = sum[:], []byte(hex.EncodeToString(sum[:]))
	const size = 24 // whole groups of base64
	for part := 1; part <= 4 && len(data) > 5*size; part++ {
		at := len(data) * part / 5 / 3 * 3
		// Padding is no secret, and would be found everywhere.
		if sample := data[at : at+size]; len(slices.Compact(slices.Sorted(slices.Values(sample)))) > size/3 {
			s[fmt.Sprint(what, " at ", at)] = sample
			s[fmt.Sprint(what, " in base64 at ", at)] = []byte(base64.StdEncoding.EncodeToString(sample))
		}
	}
	return s
}

// addFiles adds files' names, folders and bytes.
func (s secrets) addFiles(paths ...string) secrets {
	for _, path := range paths {
		maps.Copy(s, words(filepath.Base(path), filepath.Dir(path)))
		s.addBytes(filepath.Base(path), must(os.ReadFile(path)))
	}
	return s
}

// addDerived adds what the models were sent of files, and the cached previews.
func (h *home) addDerived(s secrets) secrets {
	for i, r := range h.Requests() {
		for j, media := range r.Last().Media {
			s.addBytes(fmt.Sprint("file ", j, " of request ", i), media.Data)
		}
	}
	for _, path := range h.previews() {
		s.addBytes(filepath.Base(path), must(os.ReadFile(path)))
	}
	return s
}

// in names the secrets that data holds.
func (s secrets) in(data []byte) (found []string) {
	for what, secret := range s {
		if bytes.Contains(data, secret) {
			found = append(found, what)
		}
	}
	return found
}

// scan looks for secrets in the names and bytes of all the files in the home,
// data, temporary and cache folders.
func (h *home) scan(s secrets) (found []string) {
	for _, path := range append(files(h.Root), files(h.cache)...) {
		data, _ := os.ReadFile(path) // it may be gone by now
		for _, what := range s.in(append(data, path...)) {
			found = append(found, what+" in "+strings.TrimPrefix(path, h.Root))
		}
	}
	slices.Sort(found)
	return found
}

func (h *home) noTrace(s secrets) {
	h.t.Helper()
	if found := h.scan(s); len(found) > 0 {
		h.t.Fatalf("found on disk:\n%s", strings.Join(found, "\n"))
	}
}

// stored fails unless a scan finds each word, so that not finding it later
// means something.
func (h *home) stored(all ...string) secrets {
	h.t.Helper()
	for _, word := range all {
		if len(h.scan(words(word))) == 0 {
			h.t.Fatalf("%q was not stored", word)
		}
	}
	return words(all...)
}

func noise(seed byte, size int) []byte {
	data := make([]byte, size)
	must(rand.NewChaCha8([32]byte{seed}).Read(data))
	return data
}

func picture(seed byte, edge int) image.Image {
	return &image.Gray{Pix: noise(seed, edge*edge), Stride: edge, Rect: image.Rect(0, 0, edge, edge)}
}

func makeJPEG(seed byte, edge int) []byte {
	var out bytes.Buffer
	must(0, jpeg.Encode(&out, picture(seed, edge), nil))
	return out.Bytes()
}

func makePNG(seed byte, edge int) []byte {
	var out bytes.Buffer
	must(0, png.Encode(&out, picture(seed, edge)))
	return out.Bytes()
}

func makePDF(pages int, text string) []byte {
	content := "BT /F 14 Tf 20 100 Td (" + text + ") Tj ET"
	var kids strings.Builder
	for i := range pages {
		fmt.Fprintf(&kids, "%d 0 R ", 5+i)
	}
	objects := append([]string{
		"<</Type/Catalog/Pages 2 0 R>>",
		fmt.Sprintf("<</Type/Pages/Kids[%s]/Count %d>>", &kids, pages),
		"<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>",
		fmt.Sprintf("<</Length %d>>\nstream\n%s\nendstream", len(content), content),
	}, slices.Repeat([]string{"<</Type/Page/Parent 2 0 R/MediaBox[0 0 400 200]/Resources<</Font<</F 3 0 R>>>>/Contents 4 0 R>>"}, pages)...)
	file, table := []byte("%PDF-1.4\n"), fmt.Appendf(nil, "xref\n0 %d\n0000000000 65535 f \n", len(objects)+1)
	for i, object := range objects {
		table = fmt.Appendf(table, "%010d 00000 n \n", len(file))
		file = fmt.Appendf(file, "%d 0 obj\n%s\nendobj\n", i+1, object)
	}
	return fmt.Appendf(file, "%strailer\n<</Size %d/Root 1 0 R>>\nstartxref\n%d\n%%%%EOF\n", table, len(objects)+1, len(file))
}

type entries map[string]io.Reader

func makeZip(all entries) []byte {
	var out bytes.Buffer
	archive := zip.NewWriter(&out)
	for _, name := range slices.Sorted(maps.Keys(all)) {
		must(io.Copy(must(archive.Create(name)), all[name]))
	}
	must(0, archive.Close())
	return out.Bytes()
}

func makeDocx(text io.Reader) []byte {
	const start = `<w:document xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main"><w:body><w:p><w:r><w:t>`
	return makeZip(entries{
		"[Content_Types].xml": strings.NewReader("<Types/>"),
		"word/document.xml":   io.MultiReader(strings.NewReader(start), text, strings.NewReader("</w:t></w:r></w:p></w:body></w:document>")),
	})
}

// endless reads as one byte, for ever.
type endless byte

func (e endless) Read(p []byte) (int, error) {
	return copy(p, bytes.Repeat([]byte{byte(e)}, len(p))), nil
}
