package registry

import (
	"cmp"
	"context"
	"fmt"
	"os/exec"
	"strings"
	"sync"
	"time"
	"unicode"

	"gander/providers"
)

// keyCommandTimeout leaves time to unlock a password manager.
const keyCommandTimeout = 2 * time.Minute

// key is one provider's secret, from a variable or a command.
type key struct {
	provider string
	source   string // for hints
	command  []string
	required bool
	// present reports that a variable is set or a command configured.
	present bool

	mu    sync.Mutex
	value string
}

func newKey(provider string, vars, command []string, getenv func(string) string) *key {
	k := &key{provider: provider, command: command, source: "providers." + provider + ".api_key_command", present: true}
	if len(command) == 0 {
		k.source, k.value = firstSet(vars, getenv)
		k.present = k.value != ""
		k.source = cmp.Or(k.source, cmp.Or(vars...), "providers."+provider+".api_key_env")
	}
	return k
}

func (k *key) get(ctx context.Context) (string, error) {
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.value == "" && len(k.command) > 0 {
		if err := k.run(ctx); err != nil {
			return "", cmp.Or(ctx.Err(), err)
		}
	}
	switch {
	case k.value == "" && k.required:
		return "", &providers.Error{Cause: providers.ErrAuth, Message: "there is no key for " + k.provider, Hint: "Set " + k.source}
	case strings.ContainsFunc(k.value, unicode.IsControl):
		return "", &providers.Error{Cause: providers.ErrAuth, Message: "the key for " + k.provider + " has a control character in it", Hint: "Check " + k.source}
	}
	return k.value, nil
}

// run takes the first line that the command prints, as password managers put
// notes after it. Nothing that it prints is shown, since any of it may be secret.
func (k *key) run(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, keyCommandTimeout)
	defer cancel()
	cmd := exec.CommandContext(ctx, k.command[0], k.command[1:]...)
	cmd.WaitDelay = time.Second
	out, err := cmd.Output()
	line, _, _ := strings.Cut(strings.TrimSpace(strings.TrimPrefix(string(out), "\uFEFF")), "\n")
	problem := "printed nothing"
	if err != nil {
		problem = fmt.Sprintf("failed (%v)", err)
	} else if k.value = strings.TrimSpace(line); k.value != "" {
		return nil
	}
	return &providers.Error{Cause: providers.ErrAuth, Message: k.source + " " + problem, Hint: "Run the command yourself to see why"}
}

// expire has the command run again, as what it printed may have been a token
// with a short life. It reports whether there is a command.
func (k *key) expire() bool {
	k.mu.Lock()
	defer k.mu.Unlock()
	if len(k.command) == 0 || k.value == "" {
		return false
	}
	k.value = ""
	return true
}
