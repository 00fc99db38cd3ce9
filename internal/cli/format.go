package cli

import (
	"fmt"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"gander/internal/plain"
)

const timeLayout = "2006-01-02 15:04"

// table prints rows in aligned columns.
func (a *app) table(rows [][]string) {
	widths := map[int]int{}
	for _, row := range rows {
		for i, cell := range row {
			row[i] = plain.Line(cell)
			widths[i] = max(widths[i], ansi.StringWidth(row[i]))
		}
	}
	var text strings.Builder
	for _, row := range rows {
		for i, cell := range row {
			row[i] = cell + strings.Repeat(" ", widths[i]-ansi.StringWidth(cell))
		}
		text.WriteString(strings.TrimRight(strings.Join(row, "  "), " ") + "\n")
	}
	a.print(a.out, text.String())
}

// printf prints a result, without the control characters of its arguments.
func (a *app) printf(format string, args ...any) {
	a.print(a.out, plain.Text(fmt.Sprintf(format, args...)))
}

func indent(text, by string) string {
	return by + strings.ReplaceAll(strings.TrimRight(text, "\n"), "\n", "\n"+by)
}
