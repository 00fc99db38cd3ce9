package config

import (
	"errors"
	"os"
	"path/filepath"
	"runtime"
)

// usualPath is where the settings are when GANDER_CONFIG does not say. It is
// empty for a user with no home folder.
func usualPath() string {
	dir, err := os.UserConfigDir()
	if err != nil {
		return ""
	}
	return filepath.Join(dir, "gander", "config.toml")
}

// DataDir is the folder of the history: GANDER_DATA_DIR, or the platform's own.
func DataDir() (string, error) {
	if dir := os.Getenv("GANDER_DATA_DIR"); dir != "" {
		return dir, nil
	}
	dir, err := userDataDir()
	if err != nil {
		return "", errors.New("there is no home folder to keep the history in. Set GANDER_DATA_DIR")
	}
	return filepath.Join(dir, "gander"), nil
}

func userDataDir() (string, error) {
	switch runtime.GOOS {
	case "windows":
		return os.UserCacheDir() // %LocalAppData%, which does not roam to a server
	case "darwin":
		return os.UserConfigDir()
	}
	if dir := os.Getenv("XDG_DATA_HOME"); filepath.IsAbs(dir) {
		return dir, nil
	}
	home, err := os.UserHomeDir()
	return filepath.Join(home, ".local", "share"), err
}
