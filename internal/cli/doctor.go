package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"gander/internal/config"
	"gander/internal/desktop"
	"gander/providers"
	"gander/store"
	"gander/ui/draw"
	"gander/ui/graphics"
)

func (a *app) doctorCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "doctor",
		Short: "Check the setup, and say how to fix it",
		Long: `Checks the config, providers, MCP servers, graphics, tmux, clipboard and
storage, and verifies every attachment against its hash. It sends no prompt.

A line marked "note" is something that gander works without. Only one marked
"FAIL" makes the exit status 1.`,
		Args: takes(0, 0), ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, _ []string) error {
			a.running = true // a broken config is a finding here
			return (&doctor{app: a}).examine(cmd.Context())
		},
	}
}

type verdict string

const (
	fine   verdict = "ok"
	noted  verdict = "note"
	failed verdict = "FAIL"
)

type doctor struct {
	*app
	failures int
}

func (d *doctor) report(v verdict, subject, format string, args ...any) {
	if v == failed {
		d.failures++
	}
	lead := fmt.Sprintf("%-4s  %-11s ", v, subject)
	d.printf("%s%s\n", lead, indent(fmt.Sprintf(format, args...), strings.Repeat(" ", len(lead)))[len(lead):])
}

func (d *doctor) examine(ctx context.Context) error {
	d.report(fine, "gander", "%s, %s/%s", currentVersion(), runtime.GOOS, runtime.GOARCH)
	checks := []func(context.Context){d.checkGraphics, d.checkDesktop, d.checkStorage}
	if d.checkConfig() {
		checks = append([]func(context.Context){d.checkProviders, d.checkServers}, checks...)
	}
	for _, check := range checks {
		if check(ctx); ctx.Err() != nil {
			return ctx.Err()
		}
	}
	if d.failures > 0 {
		return fmt.Errorf("found %s", draw.Count(d.failures, "problem"))
	}
	return nil
}

// checkConfig reports whether the file can be relied on to name the providers.
func (d *doctor) checkConfig() bool {
	if err := d.configure(); err != nil {
		d.report(failed, "config", "%v", err)
		d.report(noted, "providers", "not checked. Fix the config first")
		d.config = &config.Config{}
		return false
	}
	switch err := d.config.CheckScreen(); {
	case err != nil:
		d.report(failed, "config", "%v", err)
	case d.config.Found:
		d.report(fine, "config", "%s", d.config.Path)
	default:
		d.report(fine, "config", "none, and none is needed. Its place is %s", cmp.Or(d.config.Path, "wherever GANDER_CONFIG says"))
	}
	return true
}

func (d *doctor) checkProviders(ctx context.Context) {
	d.status("Asking the providers…")
	for _, l := range d.listModels(ctx) {
		_, configured := d.config.Providers[l.provider]
		switch {
		case l.provider == "echo":
		case l.err == nil:
			seeing := slices.DeleteFunc(slices.Clone(l.models), func(m providers.Model) bool { return !m.Takes(providers.Image) })
			d.report(fine, l.provider, "%s has %s, %d with vision", d.registry.Address(l.provider), draw.Count(len(l.models), "model"), len(seeing))
		case l.provider == "ollama" && !configured: // it is asked whether or not the user has it
			d.report(noted, l.provider, "%v", l.err)
		default:
			d.report(failed, l.provider, "%v", l.err)
		}
	}
	id := d.config.Model
	if id == "" {
		var err error
		if id, err = d.registry.Default(ctx); err != nil {
			d.report(failed, "model", "there is none to talk to: %v.\nFor a cloud model, set its key, such as OPENAI_API_KEY or ANTHROPIC_API_KEY", err)
			return
		}
	}
	switch _, model, err := d.registry.Resolve(ctx, id); {
	case err != nil:
		d.report(failed, "model", "%v", err)
	case !model.Takes(providers.Image):
		d.report(noted, "model", "%s has no vision. For pictures, choose another from `gander models`", id)
	case model.Local:
		d.report(fine, "model", "%s, on this machine", id)
	default:
		d.report(fine, "model", "%s, remote", id)
	}
}

func (d *doctor) checkServers(ctx context.Context) {
	d.status("Starting MCP servers…")
	for _, s := range d.startServers(nil).Wait(ctx) {
		if s.Err != nil {
			log := ""
			if s.Log != "" {
				log = ". It last wrote:\n" + indent(s.Log, "│ ")
			}
			d.report(failed, "mcp", "%s %v. Check [mcp.%[1]s] in the config%[3]s", s.Name, s.Err, log)
			continue
		}
		names := make([]string, len(s.Tools))
		for i, tool := range s.Tools {
			names[i] = tool.Name
		}
		d.report(fine, "mcp", "%s has %s", s.Name, strings.TrimSuffix(draw.Count(len(names), "tool")+": "+strings.Join(names, ", "), ": "))
		for _, approved := range d.config.MCP[s.Name].Approve {
			if approved != "*" && !slices.Contains(names, approved) {
				d.report(noted, "mcp", "%s has no tool called %s. Correct its approve list", s.Name, approved)
			}
		}
	}
}

func (d *doctor) checkGraphics(ctx context.Context) {
	d.status("")
	if !isTerminal(os.Stdin) || !drawable(os.Stdout) {
		d.report(noted, "graphics", "not checked, nor is tmux. Run gander doctor on the terminal that you use")
		return
	}
	r, err := graphics.Probe(ctx, os.Stdin, os.Stdout)
	if err != nil {
		d.report(noted, "graphics", "%v", err)
		return
	}
	found := fmt.Sprintf("%s in %s", r.Protocol, cmp.Or(r.Terminal, "this terminal"))
	if chosen, _ := graphics.ParseProtocol(d.config.UI.Graphics); chosen != "" && chosen != graphics.Auto && chosen != r.Protocol {
		found += fmt.Sprintf(", but the config chooses %s", chosen)
	}
	if r.Advice != "" {
		d.report(noted, "graphics", "%s. %s", found, r.Advice)
	} else {
		d.report(fine, "graphics", "%s", found)
	}
	switch {
	case !r.Tmux:
		d.report(fine, "tmux", "not in use")
	case r.Passthrough:
		d.report(fine, "tmux", "passthrough is on")
	default:
		d.report(noted, "tmux", "passthrough is off. For kitty graphics, add `set -g allow-passthrough on` to tmux.conf")
	}
}

func (d *doctor) checkDesktop(context.Context) {
	own := map[string][]string{"camera": d.config.Tools.CameraCommand, "screenshot": d.config.Tools.ScreenshotCommand}
	for _, f := range desktop.Check() {
		if command := own[f.Name]; len(command) > 0 {
			f.OK, f.Detail = true, command[0]
			if _, err := exec.LookPath(command[0]); err != nil {
				d.report(failed, f.Name, "%s is not installed. Install it, or correct %s_command in the config", command[0], f.Name)
				continue
			}
		}
		if f.OK {
			d.report(fine, f.Name, "%s", f.Detail)
		} else {
			d.report(noted, f.Name, "%s", f.Detail)
		}
	}
}

func (d *doctor) checkStorage(ctx context.Context) {
	dir, err := config.DataDir()
	if err == nil && !hasHistory(dir) {
		d.report(fine, "storage", "nothing is stored yet. Its place is %s", dir)
		return
	}
	var db *store.Store
	if err == nil {
		db, err = store.Open(dir, d.unlocking(ctx))
	}
	if errors.Is(err, store.ErrLocked) {
		d.report(noted, "storage", "not checked, as %v", err)
		return
	} else if err != nil {
		d.report(failed, "storage", "%v", err)
		return
	}
	defer db.Close()
	if err := db.Tidy(ctx); err != nil {
		d.report(failed, "storage", "clearing up after an earlier run did not finish: %v", err)
	}
	d.status("Verifying attachments…")
	problems, err := db.Verify(ctx)
	sessions, listErr := db.Sessions(ctx, 0)
	files, bytes, useErr := db.DiskUse(ctx, "")
	if err = cmp.Or(err, listErr, useErr); err != nil {
		problems = append(problems, err.Error())
	}
	if len(problems) > 0 {
		d.report(failed, "storage", "%s\nRestore %s from a backup, or delete the conversations named. The rest still work", strings.Join(problems, "\n"), dir)
		return
	}
	state := "not encrypted"
	if db.Encrypted() {
		state = "encrypted"
	}
	d.report(fine, "storage", "%s, %s\n%s, and %s of %s, all matching their hashes",
		dir, state, draw.Count(len(sessions), "conversation"), draw.Count(files, "attachment"), draw.Bytes(bytes))
}
