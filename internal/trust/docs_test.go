package trust

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"gander/internal/testenv"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func TestEveryClaimNamesATestThatExists(t *testing.T) {
	declared, declaration := map[string]bool{}, regexp.MustCompile(`(?m)^func (Test\w+)\(`)
	err := filepath.WalkDir(testenv.Root(), func(path string, _ fs.DirEntry, err error) error {
		if strings.HasSuffix(path, "_test.go") {
			for _, m := range declaration.FindAllSubmatch(must(os.ReadFile(path)), -1) {
				declared[string(m[1])] = true
			}
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	claims, inClaims, name := 0, false, regexp.MustCompile(`\bTest[A-Z]\w+`)
	for line := range strings.Lines(string(must(os.ReadFile(filepath.Join(testenv.Root(), "docs", "privacy.md"))))) {
		named := name.FindAllString(line, -1)
		for _, test := range named {
			if !declared[test] {
				t.Errorf("there is no %s", test)
			}
		}
		switch {
		case !strings.HasPrefix(line, "| "):
			inClaims = false
		case strings.HasSuffix(strings.TrimSpace(line), "| Test |"):
			inClaims = true
		case inClaims && !strings.HasPrefix(line, "| ---"):
			if claims++; len(named) == 0 {
				t.Errorf("no test is named in %s", line)
			}
		}
	}
	if claims == 0 {
		t.Error("the page has no table of claims")
	}
}
