package ui

import (
	"flag"
	"os"
	"testing"
)

var update = flag.Bool("update", false, "rewrite docs/keys.md")

func TestKeyReferenceIsCurrent(t *testing.T) {
	const path = "../docs/keys.md"
	if *update {
		if err := os.WriteFile(path, []byte(KeyReference()), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if page, err := os.ReadFile(path); err != nil || string(page) != KeyReference() {
		t.Fatalf("docs/keys.md is out of date (%v). Run: go test ./ui -run Reference -update", err)
	}
}
