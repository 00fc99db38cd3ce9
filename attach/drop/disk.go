package drop

import (
	"os"
	"path/filepath"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

// maxLookups bounds the time that one text can spend on the disk.
const maxLookups = 4000

// A search is one call's look at the disk.
type search struct {
	Resolver
	explicit bool // the user said that the text is paths
	lookups  int
	folders  map[string]map[string]string // folder, folded name, name
}

// find returns the file that some reading of typed names.
func (s *search) find(typed string) (file string, ok bool) {
	if s.lookups++; len(typed) > maxPath || s.lookups > maxLookups {
		return "", false
	}
	var files []string
	for _, reading := range s.readings(typed) {
		for _, p := range append(fileURI(reading), reading) {
			if file, ok := s.native(p); ok {
				files = append(files, file)
			}
		}
	}
	for _, file := range files {
		if s.exists(file) {
			return file, true
		}
	}
	for _, file := range files {
		if file = s.respell(file); s.exists(file) {
			return file, true
		}
	}
	return "", false
}

func (s *search) exists(file string) bool {
	info, err := os.Stat(file)
	return err == nil && (s.explicit || info.Mode().IsRegular())
}

// native turns p into an absolute path of this machine.
func (s *search) native(p string) (file string, ok bool) {
	if s.isWindowsPath(p) {
		p = strings.ReplaceAll(p, `\`, "/")
	}
	switch {
	case strings.HasPrefix(p, "~/") && s.Home != "":
		p = s.Home + p[1:]
	case s.MountRoot != "" && hasDrive(p):
		p = filepath.Join(s.MountRoot, strings.ToLower(p[:1]), p[2:])
	case s.MountRoot != "" && (hasPrefixFold(p, "//wsl.localhost/") || hasPrefixFold(p, "//wsl$/")):
		_, p, _ = strings.Cut(p[2:], "/") // the host
		_, p, _ = strings.Cut(p, "/")     // the distribution
		p = "/" + p
	}
	p = filepath.FromSlash(p)
	if filepath.IsAbs(p) {
		return p, true
	}
	if !s.explicit || p == "" {
		return "", false
	}
	file, err := filepath.Abs(p)
	return file, err == nil
}

// respell finds the one file whose path differs from this only in its kinds of
// space or its Unicode form, both of which programs change on the way. It
// returns "" if there is none.
func (s *search) respell(file string) string {
	if !strings.ContainsFunc(file, func(r rune) bool { return r == ' ' || r > unicode.MaxASCII }) {
		return file
	}
	if _, err := os.Lstat(file); err == nil {
		return file
	}
	folder := filepath.Dir(file)
	if folder == file {
		return ""
	}
	if folder = s.respell(folder); folder == "" {
		return ""
	}
	name := s.list(folder)[fold(filepath.Base(file))]
	if name == "" {
		return ""
	}
	return filepath.Join(folder, name)
}

// list maps the folded names in folder to real ones, or to "" where two clash.
func (s *search) list(folder string) map[string]string {
	if names, ok := s.folders[folder]; ok {
		return names
	}
	names := map[string]string{}
	entries, _ := os.ReadDir(folder) // a folder that cannot be read has no match
	for _, entry := range entries {
		name, folded := entry.Name(), fold(entry.Name())
		if _, clash := names[folded]; clash {
			name = ""
		}
		names[folded] = name
	}
	if s.folders == nil {
		s.folders = map[string]map[string]string{}
	}
	s.folders[folder] = names
	return names
}

func fold(name string) string {
	return strings.Map(func(r rune) rune {
		if unicode.Is(unicode.Zs, r) {
			return ' '
		}
		return r
	}, norm.NFC.String(name))
}
