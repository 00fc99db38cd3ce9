package config

import (
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"gander/internal/testenv"
	"gander/session"
	"gander/store"
)

func parse(t *testing.T, text string) *Config {
	t.Helper()
	c, err := Parse("config.toml", []byte(text))
	if err == nil {
		err = c.CheckScreen()
	}
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func repositoryFile(t *testing.T, name string) string {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(testenv.Root(), name))
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

// example is config.example.toml with every setting switched on.
func example(t *testing.T) string {
	return regexp.MustCompile(`(?m)^#([a-z\[])`).ReplaceAllString(repositoryFile(t, "config.example.toml"), "$1")
}

// everySetting lists the keys under t, with * for a name that the user chooses.
func everySetting(t reflect.Type, key string) (all []string) {
	if t.Kind() == reflect.Map {
		return everySetting(t.Elem(), key+".*")
	}
	if t.Kind() != reflect.Struct {
		return []string{key[1:]}
	}
	for name, inner := range settings(t) {
		all = append(all, everySetting(inner, key+"."+name)...)
	}
	return all
}

func TestTheExampleHasEverySetting(t *testing.T) {
	var shown []string
	parse(t, example(t)).source.walk(func(key []string, _ int) {
		general := slices.Clone(key)
		for i := range key {
			if table, _ := typeAt(key[:i]); table.Kind() == reflect.Map {
				general[i] = "*"
			}
		}
		shown = append(shown, strings.Join(general, "."))
	})
	for _, key := range everySetting(reflect.TypeFor[Config](), "") {
		if !slices.Contains(shown, key) {
			t.Errorf("config.example.toml lacks %s", key)
		}
	}
}

func TestTheExampleChangesNothingAsItIs(t *testing.T) {
	c := parse(t, repositoryFile(t, "config.example.toml"))
	if c.Path, c.Found, c.source = "", false, (source{}); !reflect.DeepEqual(c, &Config{}) {
		t.Errorf("got %+v", c)
	}
}

func TestTheExamplesInTheDocsLoad(t *testing.T) {
	for _, page := range []string{"docs/configuration.md", "docs/tools.md"} {
		blocks := regexp.MustCompile("(?s)```toml\n(.*?)```").FindAllStringSubmatch(repositoryFile(t, page), -1)
		if len(blocks) == 0 {
			t.Errorf("%s has no example", page)
		}
		for _, block := range blocks {
			parse(t, block[1])
		}
	}
}

func TestMistakesGiveTheirLineAndAWayOut(t *testing.T) {
	for text, want := range map[string]string{
		"\nmodl = 'a/b'":                                   "line 2: modl is not a setting. Did you mean model?",
		"[atachments]\npdf = 'text'":                       "line 1: atachments is not a setting. Did you mean attachments?",
		"[guards]\n\nremote-media = 'block'":               "line 3: guards.remote-media is not a setting. Did you mean remote_media?",
		"guards = { redcat = ['x'] }":                      "line 1: guards.redcat is not a setting. Did you mean redact?",
		"[ui]\nmodel = 'a/b'":                              "line 2: ui.model is not a setting. Move it to the top of the file",
		"remote_media = 'block'":                           "Move it under [guards]",
		"[providers.x]\napi_key = 'sk-secret'":             "line 2: providers.x.api_key is not a setting. Put the key in an environment variable",
		"[tools]\nbanana = 1":                              "The settings here are camera, camera_command,",
		"[models.'a/b.1']\ncontxt = 1":                     `line 2: models."a/b.1".contxt is not a setting. Did you mean context?`,
		"path = 'x'":                                       "path is not a setting",
		"[attachments]\nimages = 'kep'":                    `line 2: attachments.images: "kep" is not a choice. Did you mean keep?`,
		"[personas.a]\n[personas.b]\nthinking = 'lots'":    "line 3: personas.b.thinking",
		"\n\ntemperature = '0.5'":                          "line 3: temperature has the wrong kind of value. Write a number",
		"max_output = 1.5":                                 "max_output has the wrong kind of value. Write a whole number",
		"[mcp.x]\ncommand = 'server --stdio'":              "line 2: mcp.x.command has the wrong kind of value. Write a list",
		"[ui]\nmouse = 'no'":                               "Write true or false",
		"[[personas]]\nsystem = 'x'":                       "line 1: personas has the wrong kind of value. Write a table",
		"temperature = 7":                                  "line 1: temperature is out of range",
		"temperature = nan":                                "out of range",
		"model = 'llava'":                                  `such as "ollama/llava"`,
		"model = ollama/llava":                             `as key = "text"`,
		"model =\u00a0'a/b'":                               "line 1: there is a no-break space",
		"\nmodel = “a/b”":                                  "line 2: there are curly quotes",
		"```toml\n":                                        "Markdown fence",
		"system = '''\n":                                   "line 1",
		"system = 'a'\nsystem = 'b'":                       "line 2",
		"[guards]\nredact = ['(']":                         "line 2: guards.redact: error parsing regexp",
		"[guards]\nredact = ['x*']":                        "matches empty text",
		`guards.redact = ["\bsecret\b"]`:                   "is a backspace. Put it in single quotes",
		`guards.redact = ["\d+"]`:                          "backslashes in single quotes",
		`mcp.x.command = ["C:\Users\x.exe"]`:               "backslashes in single quotes",
		"mcp.x = { command = ['x'], timeout = inf }":       "timeout is out of range",
		"\n[models.llava]\ncontext = 1":                    "line 2: models.llava would match no model",
		"[models.'olama/llava']":                           "would match no model",
		"\n[mcp.x]\napprove = ['a']":                       "line 2: mcp.x needs a command or a url",
		"[mcp.x]\nurl = 'example.com'":                     "line 2: mcp.x.url is not a web address",
		"\n[providers.x]\ntype = 'opnai'":                  "line 2: providers.x has no known type",
		"\n[models.'echo/b']\ninput = ['video']":           `line 2: models."echo/b" has the unknown input "video"`,
		"[ui]\n\ntheme = 'nope'":                           "line 3",
		"[ui]\ngraphics = 'vga'":                           "line 2",
		"\n[themes.mine]\naccent = 'orangey'":              "line 2",
		"\n[keys]\nno-such-command = ['f9']":               "line 2",
		"thinking = 'x'\n[attachments]\ndetail = 'utmost'": "high\nconfig.toml, line 3",
	} {
		c, err := Parse("config.toml", []byte(text))
		if err == nil {
			err = c.CheckScreen()
		}
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "sk-secret") {
			t.Errorf("%q\n got %v\nwant %s", text, err, want)
		}
	}
}

func TestAFileAsPeopleSaveItReadsTheSame(t *testing.T) {
	const clean = "system = '''\nSé\nbreve'''\nthinking = 'low'\n[attachments]\nimages = 'never'\n[guards]\nremote_media = 'block'\n"
	wide, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	if err != nil {
		t.Fatal(err)
	}
	for name, text := range map[string]string{
		"clean": clean, "BOM": "\uFEFF" + clean, "UTF-16": wide, "CRLF": strings.ReplaceAll(clean, "\n", "\r\n"),
		"CR":       strings.ReplaceAll(clean, "\n", "\r"),
		"capitals": strings.NewReplacer("low", "LOW", "never", "Never", "block", "Block", "attachments", "Attachments").Replace(clean),
	} {
		c := parse(t, text)
		if s := c.Defaults(); s.System != "Sé\nbreve" || s.Effort != "low" || c.Engine().Policy.Media != store.Never || c.Guards.RemoteMedia != session.Block {
			t.Errorf("%s: got %+v", name, c)
		}
	}
}

func TestAnyProvidersModelsCanBeCorrected(t *testing.T) {
	for name := range strings.FieldsSeq("Work Ollama openai azure anthropic gemini bedrock llamacpp lmstudio vllm litellm openrouter echo") {
		parse(t, "providers.work = { type = 'ollama' }\n[models.'"+name+"/x']\n[models."+name+"]")
	}
}

func TestAPersonaInheritsAllButTheModel(t *testing.T) {
	c := parse(t, "model = 'a/b'\nsystem = 'top'\ntemperature = 1\nmax_output = 9\n[personas.p]\ntemperature = 0\nretention = 'KEEP'")
	want := store.Settings{Persona: "p", System: "top", Temperature: new(0.0), MaxOutput: 9, Retention: store.Keep}
	if got := c.PersonaSettings()["p"]; !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v", got)
	}
}

func TestFolders(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("these are Linux's conventions")
	}
	home := t.TempDir()
	for name, value := range map[string]string{"HOME": home, "XDG_CONFIG_HOME": "", "XDG_DATA_HOME": "relative", "GANDER_CONFIG": "", "GANDER_DATA_DIR": ""} {
		t.Setenv(name, value)
	}
	if c, err := Load(); err != nil || c.Found || c.Path != home+"/.config/gander/config.toml" {
		t.Errorf("with no file: %+v, %v", c, err)
	}
	if dir, _ := DataDir(); dir != home+"/.local/share/gander" {
		t.Errorf("data folder %s", dir)
	}
	t.Setenv("XDG_DATA_HOME", "/data")
	if dir, _ := DataDir(); dir != "/data/gander" {
		t.Errorf("data folder %s", dir)
	}
	t.Setenv("GANDER_CONFIG", home+"/missing.toml")
	if _, err := Load(); err == nil {
		t.Error("a named file that is missing must be an error, or its guards would be off")
	}
}
