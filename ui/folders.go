package ui

import (
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"gander/ui/dialog"
)

// treeRows lists the files under the working folder, nearest first, for as long
// as a key press can wait.
func treeRows(ctx context.Context) []dialog.Row {
	rows, deadline := []dialog.Row{}, time.Now().Add(300*time.Millisecond)
	for queue := []string{""}; len(queue) > 0 && len(rows) < 20_000 && time.Now().Before(deadline) && ctx.Err() == nil; queue = queue[1:] {
		for _, row := range folderRows(queue[0], "") {
			if row.Title = queue[0] + row.Title; !strings.HasSuffix(row.Title, "/") {
				rows = append(rows, row)
			} else if !strings.HasSuffix(row.Title, "node_modules/") && row.Note == "" {
				queue = append(queue, row.Title)
			}
		}
	}
	return rows
}

// folderRows lists a folder: its folders, with a slash, then its files. Hidden
// ones are listed only if typed starts with a dot.
func folderRows(folder, typed string) []dialog.Row {
	entries, _ := os.ReadDir(filepath.Clean(folder)) // what cannot be read offers nothing
	var folders, files []dialog.Row
	for _, entry := range entries {
		row, isFolder := dialog.Row{Title: entry.Name()}, entry.IsDir()
		if entry.Type()&fs.ModeSymlink != 0 {
			info, err := os.Stat(filepath.Join(folder, entry.Name()))
			row.Note, isFolder = "link", err == nil && info.IsDir()
		}
		switch {
		case strings.HasPrefix(row.Title, ".") && !strings.HasPrefix(typed, "."):
		case isFolder:
			row.Title += "/"
			folders = append(folders, row)
		default:
			files = append(files, row)
		}
	}
	return append(folders, files...)
}

func expandHome(path string) string {
	if home, err := os.UserHomeDir(); err == nil && (path == "~" || strings.HasPrefix(path, "~/")) {
		return home + path[1:]
	}
	return path
}
