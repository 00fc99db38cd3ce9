package drop

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"gander/internal/testenv"
)

// folder makes a working directory that holds the named files.
func folder(t testing.TB, names ...string) string {
	dir := t.TempDir()
	t.Chdir(dir)
	for _, name := range names {
		if err := os.MkdirAll(filepath.Dir(name), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(name, []byte("x"), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func names(dir string, paths []Path) (all []string) {
	for _, p := range paths {
		all = append(all, strings.TrimPrefix(p.File, dir+"/"))
	}
	return all
}

func TestWhatTerminalsSend(t *testing.T) {
	data, err := os.ReadFile(testenv.Shared(t, "drops.json"))
	if err != nil {
		t.Fatal(err)
	}
	var cases []struct {
		Name, OS, Input, Text string
		Bracketed             bool
		Files, Attach         []string
	}
	if err := json.Unmarshal(data, &cases); err != nil || len(cases) == 0 {
		t.Fatal("no cases: ", err)
	}
	for _, c := range cases {
		t.Run(c.Name, func(t *testing.T) {
			dir := folder(t, c.Files...)
			r := Resolver{OS: c.OS}
			if c.OS == "wsl" {
				r = Resolver{OS: "linux", MountRoot: dir}
			}
			var paths []Path
			text := strings.ReplaceAll(c.Input, "{DIR}", dir)
			if !c.Bracketed {
				paths, text = r.Typed(text)
			} else if paths, _ = r.Paste(text); paths != nil {
				text = ""
			}
			if got := names(dir, paths); !slices.Equal(got, c.Attach) || Normalize(text) != strings.ReplaceAll(c.Text, "{DIR}", dir) {
				t.Errorf("attached %q and left %q", got, text)
			}
		})
	}
}

func TestMissing(t *testing.T) {
	dir := folder(t, "here.png")
	for text, want := range map[string][]string{
		`@/not\ here.PNG `:              {"@/not here.PNG"},
		`'@/here.png' '@/gone.pdf'`:     {"@/gone.pdf"},
		"@/a b.jpg\n@/c.heic":           {"@/a b.jpg", "@/c.heic"},
		`"C:\Pics\a b.png"`:             {`C:\Pics\a b.png`},
		`file://@/a%20b.png`:            {"@/a b.png"},
		`@/gone.txt`:                    nil,
		`@/*.png`:                       nil,
		`@/here.png looks like old.png`: nil,
		"@/gone.png\nis what I meant":   nil,
		`// draws logo.png`:             nil,
	} {
		paths, missing := Resolver{OS: "linux"}.Paste(strings.ReplaceAll(text, "@", dir))
		if got := strings.ReplaceAll(fmt.Sprint(missing), dir, "@"); paths != nil || got != fmt.Sprint(want) {
			t.Errorf("%s: paths %v, missing %s", text, paths, got)
		}
	}
}

func TestTyped(t *testing.T) {
	dir := folder(t, "a.png", "b c.png", "notes.txt")
	for _, c := range []struct{ text, files, rest string }{
		{`compare '@/a.png' and @/b\ c.png please`, "a.png,b c.png", "compare and please"},
		{`what's this?'@/a.png'`, "a.png", "what's this?"},
		{`see file://@/b%20c.png now`, "b c.png", "see now"},
		{"read\nthis '@/notes.txt'", "notes.txt", "read\nthis"},
		{"cat '@/notes.txt'\nexit", "", ""},
		{`I left it at @/a.png for you`, "", ""},
		{`@/a.png: permission denied`, "", ""},
		{`open("@/a.png")`, "", ""},
		{`src="@/a.png"`, "", ""},
	} {
		if c.files == "" {
			c.rest = c.text
		}
		paths, rest := Resolver{OS: "linux"}.Typed(strings.ReplaceAll(c.text, "@", dir))
		if files := strings.Join(names(dir, paths), ","); files != c.files || strings.ReplaceAll(rest, dir, "@") != c.rest {
			t.Errorf("%s: attached %q and left %q", c.text, files, rest)
		}
	}
}

func TestArgument(t *testing.T) {
	dir := folder(t, "a.png", "b c.png", "home/d.pdf", "cafe\u0301/e.png", "x\u202fy.png", "x\u00a0y.png")
	for text, want := range map[string]string{
		`a.png b c.png ~/d.pdf`: "a.png,b c.png,home/d.pdf",
		`"b c.png" ./a.png`:     "b c.png,a.png",
		"caf\u00e9/e.png":       "cafe\u0301/e.png",
		`home`:                  "home",
		`a.png gone.png`:        "",
		`x y.png`:               "",
		`''`:                    "",
	} {
		if got := strings.Join(names(dir, Resolver{OS: "linux", Home: dir + "/home"}.Argument(text)), ","); got != want {
			t.Errorf("%s: got %q", text, got)
		}
	}
}

func TestManyFilesOnOneLine(t *testing.T) {
	var files []string
	for i := range 500 {
		files = append(files, fmt.Sprintf("photo %d.jpg", i))
	}
	dir := folder(t, files...)
	paths, _ := Resolver{OS: "linux"}.Paste(dir + "/" + strings.Join(files, " "+dir+"/"))
	if !slices.Equal(names(dir, paths), files) {
		t.Errorf("attached %d", len(paths))
	}
}

func TestMountRoot(t *testing.T) {
	for conf, want := range map[string]string{
		"":                    "/mnt",
		"[boot]\nroot = /x\n": "/mnt",
		"[automount]\r\n# root = /y\r\nroot = \"/win/\" # drives\r\n": "/win/",
	} {
		if got := mountRoot(conf); got != want {
			t.Errorf("%q: got %q", conf, got)
		}
	}
}

func TestMissingHint(t *testing.T) {
	local := MissingHint("/a/b\x1b.png", func(string) string { return "" })
	remote := MissingHint(`C:\a\b.png`, func(string) string { return "set" })
	if !strings.HasPrefix(local, "b.png ") || strings.Contains(local, "SSH") || !strings.HasPrefix(remote, "b.png ") || !strings.Contains(remote, "scp") {
		t.Errorf("got %q and %q", local, remote)
	}
}

func FuzzResolver(f *testing.F) {
	dir := f.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "a b.png"), nil, 0o600); err != nil {
		f.Fatal(err)
	}
	for _, seed := range []string{`'@/a b.png' `, `see @/a\ b.png`, `& '@\a b.png'`, "file://@/a%20b.png\r\n~/a b.png", `C:\x.png`} {
		f.Add(seed, uint8(len(seed)))
	}
	f.Fuzz(func(t *testing.T, text string, system uint8) {
		text = Normalize(strings.ReplaceAll(text, "@", dir))
		r := []Resolver{{OS: "linux", Home: dir}, {OS: "windows"}, {OS: "linux", MountRoot: dir}}[system%3]
		pasted, missing := r.Paste(text)
		typed, rest := r.Typed(text)
		if pasted != nil && missing != nil || typed == nil && rest != text {
			t.Fatalf("pasted %v, missing %q, left %q", pasted, missing, rest)
		}
		for _, p := range slices.Concat(pasted, typed, r.Argument(text)) {
			if _, err := os.Stat(p.File); err != nil || !strings.Contains(text, p.Typed) {
				t.Fatalf("%+v: %v", p, err)
			}
		}
	})
}

func BenchmarkHugePaste(b *testing.B) {
	for name, unit := range map[string]string{"prose": "some words ", "paths": "/no/such\\ file.png ", "quotes": "'/a "} {
		text := strings.Repeat(unit, maxText/len(unit))
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				Resolver{OS: "linux"}.Typed(text)
			}
		})
	}
}
