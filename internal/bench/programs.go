//go:build linux

package main

import (
	"database/sql"
	"encoding/json"
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"gander/internal/testhome"
	"gander/internal/testserver"
	"gander/session"
	"gander/store"
)

// contextTokens is large enough that no program summarises or cuts a history.
const contextTokens = 1 << 20

// A program is a chat client, and how a user works it.
type program struct {
	name, path string
	// repl marks a line REPL, which has no editor while a reply streams.
	repl bool
	// configure points the program at the stage's server, and returns its environment.
	configure func(*stage) []string
	chat      func(*stage) []string
	// ask returns the arguments of a one-shot question about a file, or "" for
	// none. They are nil if the program cannot do that.
	ask func(s *stage, file string) []string
	// drop is what to paste to attach a file.
	drop func(path string) string
	// remember stores a conversation, and reopen times a start that goes on
	// with it. They are nil for a program that keeps none.
	remember func(*stage, store.Conversation)
	reopen   func(*stage) figure
}

// programs returns gander, and then those of the peers that are installed.
func (b *bench) programs(peers ...*program) []*program {
	all := []*program{b.ganderProgram()}
	for _, p := range peers {
		if path, err := exec.LookPath(strings.Fields(p.name)[0]); err == nil && b.only.MatchString(p.name) {
			p.path = must(filepath.Abs(path))
			all = append(all, p)
		}
	}
	return all
}

func withFile(args []string, flag, file string) []string {
	if file != "" {
		args = append(args, flag, file)
	}
	return args
}

func (s *stage) data() string { return s.scratch.Data() }

func (b *bench) ganderProgram() *program {
	return &program{
		name: "gander", path: b.gander,
		configure: func(s *stage) []string {
			config := fmt.Sprintf("model = 'ollama/%s'", s.model)
			if s.url == s.server.URL {
				config = fmt.Sprintf("model = 'bench/%s'\nmodels.'bench/%[1]s'.context = %d", s.model, s.server.Models()[0].Context) +
					testhome.Provider("bench", s.server, s.wire) + "local = true"
			}
			check(s.scratch.Configure(config))
			return []string{"GANDER_PASSPHRASE=" + passphrase}
		},
		chat:     func(*stage) []string { return nil },
		ask:      func(_ *stage, file string) []string { return withFile([]string{"ask", question}, "-a", file) },
		drop:     func(path string) string { return path },
		remember: func(s *stage, _ store.Conversation) { s.copyHistory(reopened) },
		reopen: func(s *stage) figure {
			t := s.start("-c")
			defer t.stop()
			return took(later(t.firstEcho(), t.awaitText(t.began, lastWord)).Sub(t.began))
		},
	}
}

// aichat has no telemetry or update check. It needs a session to have a history.
func aichat() *program {
	return &program{
		name: "aichat", repl: true,
		configure: func(s *stage) []string {
			s.write("config.yaml", fmt.Sprintf(`model: bench:%s
compress_threshold: %[4]d
clients:
- {type: openai-compatible, name: bench, api_base: '%[2]s/v1', api_key: %[3]s,
   models: [{name: %[1]s, max_input_tokens: %[4]d, supports_vision: true}]}
`, s.model, s.url, testserver.Key, contextTokens))
			return []string{"AICHAT_CONFIG_DIR=" + s.dir}
		},
		chat: func(*stage) []string { return []string{"-s"} },
		ask:  func(_ *stage, file string) []string { return append(withFile(nil, "-f", file), "--", question) },
		drop: func(path string) string { return ".file " + path + " -- " },
		remember: func(s *stage, c store.Conversation) {
			file := []string{"model: bench:" + s.model, "messages:"}
			for _, m := range c.Messages {
				file = append(file, fmt.Sprintf("- role: %s\n  content: %s", m.Role, session.TextOf(m)))
			}
			s.write("sessions/long.yaml", strings.Join(file, "\n"))
		},
		reopen: func(s *stage) figure {
			t := s.start("-s", "long")
			defer t.stop()
			f := took(t.firstEcho().Sub(t.began))
			f.note = "shows nothing"
			return f
		},
	}
}

// ollamaRun is only a client of OLLAMA_HOST, and speaks only Ollama's format.
func ollamaRun() *program {
	return &program{
		name: "ollama run", repl: true,
		configure: func(*stage) []string { return []string{"OLLAMA_NO_CLOUD=1"} },
		chat:      func(s *stage) []string { return []string{"run", s.model} },
		ask:       func(s *stage, file string) []string { return []string{"run", s.model, file + " " + question} },
		drop:      func(path string) string { return path + " " },
	}
}

// crush has no setting for its update check, which fails at once without a network.
func crush() *program {
	return &program{
		name: "crush",
		configure: func(s *stage) []string {
			const model = `{"id": %q, "name": %[1]q, "context_window": %d, "default_max_tokens": 65536, "supports_attachments": true}`
			s.write("crush.json", fmt.Sprintf(`{
"options": {"disable_metrics": true, "disable_provider_auto_update": true, "disable_default_providers": true},
"providers": {"bench": {"type": "openai-compat", "base_url": "%s/v1", "api_key": %q, "models": [%s, %s]}},
"models": {"large": {"provider": "bench", "model": %q}, "small": {"provider": "bench", "model": "text"}}}`,
				s.url, testserver.Key, fmt.Sprintf(model, s.model, contextTokens), fmt.Sprintf(model, "text", contextTokens), s.model))
			return []string{"CRUSH_GLOBAL_CONFIG=" + s.dir, "CRUSH_DISABLE_METRICS=1", "CRUSH_DISABLE_PROVIDER_AUTO_UPDATE=1"}
		},
		chat: func(*stage) []string { return nil },
		ask: func(_ *stage, file string) []string {
			if file != "" {
				return nil
			}
			return []string{"run", "--quiet", question}
		},
		drop:     func(path string) string { return path },
		remember: rememberInCrush,
		// No flag continues a conversation, so the list is used, with no time to think.
		reopen: func(s *stage) figure {
			t := s.start()
			defer t.stop()
			total := t.firstEcho().Sub(t.began)
			for _, step := range [][2]string{{ctrlS, lastTitle}, {enter, lastWord}} {
				sent := t.send(step[0])
				total += t.awaitText(sent, step[1]).Sub(sent)
			}
			return took(total)
		},
	}
}

func rememberInCrush(s *stage, c store.Conversation) {
	db := must(sql.Open("sqlite3", filepath.Join(s.scratch.Work, ".crush", "crush.db")))
	defer db.Close()
	tx := must(db.Begin())
	now := time.Now().Unix()
	must(tx.Exec(`DELETE FROM messages; DELETE FROM sessions`))
	must(tx.Exec(`INSERT INTO sessions (id, title, updated_at, created_at) VALUES ('long', ?, ?, ?)`, lastTitle, now, now))
	for i, m := range c.Messages {
		at := now - int64(len(c.Messages)-i)
		parts := fmt.Sprintf(`[{"type": "text", "data": {"text": %s}}, {"type": "finish", "data": {"reason": "end_turn", "time": %d}}]`,
			must(json.Marshal(session.TextOf(m))), at)
		must(tx.Exec(`INSERT INTO messages (id, session_id, role, parts, model, provider, created_at, updated_at, finished_at)
			VALUES (?1, 'long', ?2, ?3, ?4, 'bench', ?5, ?5, ?5)`, m.ID, m.Role, parts, s.model, at))
	}
	check(tx.Commit())
}
