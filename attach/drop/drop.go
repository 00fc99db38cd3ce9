// Package drop finds the files in what a terminal sends when files are dropped
// on it.
//
// Terminals send paths as text, and each quotes them in its own way: with
// backslashes, with quotes, as file URIs or not at all. So the text is never
// parsed by one grammar. Every reading of it is tried against the disk, the
// longest and most literal first, and text that names no file stays text.
package drop

import (
	"os"
	"path"
	"runtime"
	"slices"
	"strings"

	"gander/internal/plain"
)

// maxText is far more than any drop. Longer text is not searched.
const maxText = 256 << 10

// A Resolver knows how paths are written on one machine.
type Resolver struct {
	OS        string // as runtime.GOOS
	MountRoot string // where WSL mounts Windows drives; empty outside WSL
	Home      string // what ~ stands for
}

// System returns the Resolver for this machine.
func System() Resolver {
	home, _ := os.UserHomeDir() // without one, ~ names no file
	r := Resolver{OS: runtime.GOOS, Home: home}
	if r.OS == "linux" && os.Getenv("WSL_DISTRO_NAME") != "" {
		conf, _ := os.ReadFile("/etc/wsl.conf") // the file is optional
		r.MountRoot = mountRoot(string(conf))
	}
	return r
}

// mountRoot reads the root setting under [automount] in wsl.conf.
func mountRoot(conf string) string {
	var section string
	for line := range strings.Lines(conf) {
		line, _, _ = strings.Cut(line, "#")
		key, value, _ := strings.Cut(line, "=")
		key = strings.ToLower(strings.TrimSpace(key))
		if strings.HasPrefix(key, "[") {
			section = key
		} else if section == "[automount]" && key == "root" {
			return strings.Trim(value, "\"' \t\r\n")
		}
	}
	return "/mnt"
}

// Path is a file that some text named.
type Path struct {
	File  string // on disk
	Typed string // the text it came from, to turn it back
}

// Normalize turns line endings into LF and removes NULs.
func Normalize(text string) string {
	text = strings.ReplaceAll(text, "\x00", "")
	return strings.ReplaceAll(strings.ReplaceAll(text, "\r\n", "\n"), "\r", "\n")
}

// Paste returns the files of a paste that is nothing but absolute paths of
// files, each once. If it is only paths but some images or PDFs are not on
// this machine, it returns those as missing instead.
func (r Resolver) Paste(text string) (paths []Path, missing []string) {
	return (&search{Resolver: r}).all(text)
}

// Argument returns what the argument of a command names, or nil unless all of
// it exists. Paths may be relative. Folders and devices are returned too, so
// that the caller can say why it refuses them.
func (r Resolver) Argument(text string) []Path {
	paths, _ := (&search{Resolver: r, explicit: true}).all(text)
	return paths
}

// Typed takes dropped paths out of text that arrived as keystrokes. Among
// other words, only a path that is quoted, escaped or a file URI counts as
// dropped. With no paths, rest is text unchanged.
func (r Resolver) Typed(text string) (paths []Path, rest string) {
	s := &search{Resolver: r}
	if paths, _ = s.all(text); paths != nil {
		return paths, ""
	}
	if len(text) > maxText {
		return nil, text
	}
	var kept strings.Builder
	from, multiline := 0, strings.Contains(text, "\n")
	for i := 0; i < len(text); i++ {
		p, ok := s.among(text, i)
		end := i + len(p.Typed)
		// A script that is pasted as keystrokes quotes paths too.
		if !ok || multiline && !IsMedia(p.File) && strings.TrimSpace(text[end:]) != "" {
			continue
		}
		paths = appendNew(paths, p)
		kept.WriteString(text[from:i])
		if from = end; i == 0 || isSpace(text[i-1]) {
			from = len(text) - len(strings.TrimLeft(text[end:], " "))
		}
		i = from - 1
	}
	if paths == nil {
		return nil, text
	}
	return paths, strings.TrimSpace(kept.String() + text[from:])
}

// MissingHint is the notice for a dropped path that does not exist here.
func MissingHint(name string, getenv func(string) string) string {
	name = plain.Line(path.Base(strings.ReplaceAll(name, `\`, "/")))
	if getenv("SSH_CONNECTION") == "" && getenv("SSH_TTY") == "" {
		return name + " was not found, so its path stays as text. Check that the file is still there, and drop it again"
	}
	return name + " is not on this machine: over SSH a drop sends only the path. " +
		"Copy the file here with scp, or in kitty copy the image itself and paste it"
}

func appendNew(paths []Path, p Path) []Path {
	if slices.ContainsFunc(paths, func(q Path) bool { return q.File == p.File }) {
		return paths
	}
	return append(paths, p)
}

// IsMedia reports whether name has the extension of an image or a PDF.
func IsMedia(name string) bool {
	switch strings.ToLower(path.Ext(name)) {
	case ".png", ".jpg", ".jpeg", ".gif", ".webp", ".heic", ".heif", ".avif", ".tif", ".tiff", ".bmp", ".pdf":
		return true
	}
	return false
}
