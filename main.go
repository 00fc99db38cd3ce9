// Gander is a terminal chat client for pictures and documents, with local and
// cloud models.
package main

import (
	"os"

	"gander/internal/cli"
)

func main() { os.Exit(cli.Main()) }
