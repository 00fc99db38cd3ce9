package cli

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"gander/internal/testenv"
)

var update = flag.Bool("update", false, "rewrite docs/command-line.md")

const referenceIntro = `# Command line

<!-- Generated from the commands: go test ./internal/cli -run TestReference -update -->

Flags may follow arguments. Results go to standard output, and notices, questions and errors to standard error.
`

const referenceNotes = `
## In scripts

- **Standard input.** Unless it is a terminal, 'ask' reads it to its end, however slow the writer. A pipe that is open but idle looks the same, so after two seconds gander says that it is waiting. Give '-n', or redirect from '/dev/null', when nothing is coming.
- **Questions.** Without a terminal, a tool that needs approval is denied, a guard that asks blocks, a locked PDF is an error, and 'delete' and 'prune' go ahead.
- **'ask --json'** prints 'session' (empty under '--private'), 'model', 'status', 'text', 'usage', and 'problem' if the reply failed or is not whole. A failure before anything is sent prints no object.
- **'ask --schema'** prints only JSON that fits the schema (draft 2020-12 or 07). If the first reply does not, the model is told why and asked once more. 'format', a fractional 'multipleOf' and a 'pattern' beyond RE2 syntax are given to the model, but not checked. A file with an unknown type, a misspelt keyword or no rules is refused before anything is sent. With '--json', that JSON is the string in 'text'.
- **Escape sequences** in replies, titles and names are removed from text, and escaped in JSON.

## Shell completion

Completion covers commands, flags, models, personas and conversations.

| Shell | Add to its start-up file |
| --- | --- |
| bash | 'source <(gander completion bash)' |
| zsh | 'source <(gander completion zsh)' |
| fish | 'gander completion fish \| source' |
| PowerShell | 'gander completion powershell \| Out-String \| Invoke-Expression' |

'gander man' prints this page as a man page.
`

func reference() string {
	var page strings.Builder
	table := func(heading string, rows [][2]string) {
		if len(rows) > 0 {
			fmt.Fprintf(&page, "\n| %s | Meaning |\n| --- | --- |\n", heading)
		}
		for _, row := range rows {
			fmt.Fprintf(&page, "| `%s` | %s |\n", row[0], row[1])
		}
	}
	commands := documented(new(app).rootCommand())
	page.WriteString(referenceIntro + "\n| Command | What it does |\n| --- | --- |\n")
	for _, cmd := range commands {
		fmt.Fprintf(&page, "| [`%s`](#%s) | %s |\n", cmd.CommandPath(), strings.ReplaceAll(cmd.CommandPath(), " ", "-"), cmd.Short)
	}
	for _, cmd := range commands {
		fmt.Fprintf(&page, "\n## %s\n\n`%s`\n\n%s\n", cmd.CommandPath(), cmd.UseLine(), description(cmd))
		table("Flag", flagHelp(cmd))
		if cmd.Example != "" {
			fmt.Fprintf(&page, "\n```sh%s\n```\n", strings.ReplaceAll("\n"+cmd.Example, "\n  ", "\n"))
		}
	}
	page.WriteString(strings.ReplaceAll(referenceNotes, "'", "`") + "\n## Environment\n")
	table("Variable", environment())
	page.WriteString("\n[Providers](providers.md) lists the variables for addresses and keys.\n\n## Exit status\n")
	table("Status", exitStatuses())
	return page.String()
}

func TestReference(t *testing.T) {
	path, want := filepath.Join(testenv.Root(), "docs", "command-line.md"), reference()
	if *update {
		if err := os.WriteFile(path, []byte(want), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if got, _ := os.ReadFile(path); strings.ReplaceAll(string(got), "\r\n", "\n") != want {
		t.Error("docs/command-line.md is stale. Run go test ./internal/cli -run TestReference -update")
	}
}
