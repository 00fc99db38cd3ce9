package config

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"reflect"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"github.com/pelletier/go-toml/v2/unstable"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Load reads the file that GANDER_CONFIG names, or else the one in the
// platform's folder if it is there.
func Load() (*Config, error) {
	named := os.Getenv("GANDER_CONFIG")
	path := cmp.Or(named, usualPath())
	data, err := os.ReadFile(path)
	switch {
	case err == nil:
		return Parse(path, data)
	case !errors.Is(err, fs.ErrNotExist):
		return nil, fmt.Errorf("cannot read the settings: %w. Fix that, or name another file in GANDER_CONFIG", err)
	case named != "":
		return nil, fmt.Errorf("GANDER_CONFIG names %s, which does not exist. Create it, or unset the variable", named)
	}
	return &Config{Path: path}, nil
}

// Parse reads the content of the file at path. Its error has a line for each
// mistake.
func Parse(path string, data []byte) (*Config, error) {
	data, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w. Save it as UTF-8", path, err)
	}
	data = []byte(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(data)))
	c := &Config{Path: path, Found: true, source: source{path, data}}
	if err = toml.NewDecoder(bytes.NewReader(data)).DisallowUnknownFields().Decode(c); err != nil {
		return nil, c.source.explain(err)
	}
	if err := c.check(); err != nil {
		return nil, err
	}
	return c, nil
}

// A source is the text of a settings file, for saying where a mistake is.
type source struct {
	path string
	data []byte
}

func (s source) at(line int, err error) error {
	return fmt.Errorf("%s, line %d: %w", s.path, line, err)
}

// explain rewords the decoder's errors, which speak of Go's types.
func (s source) explain(err error) error {
	if unknown, ok := errors.AsType[*toml.StrictMissingError](err); ok {
		var all []error
		for _, e := range unknown.Errors {
			line, _ := e.Position()
			all = append(all, s.at(line, unknownKey(s.keyOn(line, e.Key()))))
		}
		return errors.Join(all...)
	}
	e, ok := errors.AsType[*toml.DecodeError](err)
	if !ok {
		return fmt.Errorf("%s: %w", s.path, err)
	}
	line, _ := e.Position()
	message := strings.TrimPrefix(e.Error(), "toml: ")
	if strings.HasPrefix(message, "cannot ") {
		if t, depth := typeAt(e.Key()); depth > 0 {
			return s.at(line, fmt.Errorf("%s has the wrong kind of value. Write %s", dotted(e.Key()[:depth]), shape(t)))
		}
	}
	// Text that was copied from a web page or a chat looks right, and is not.
	switch text := strings.Split(string(s.data), "\n")[line-1]; {
	case strings.Contains(text, "\u00a0"):
		message = "there is a no-break space. Type the line's spaces again"
	case strings.ContainsAny(text, "“”‘’"):
		message = `there are curly quotes. Use straight ones, as in "this"`
	case strings.HasPrefix(text, "```"):
		message = "there is a Markdown fence. Remove the line"
	case strings.Contains(text, `\`) && strings.Contains(message, "escape"):
		message += `. Put a path or a pattern that has backslashes in single quotes, as in 'C:\this'`
	default:
		message += `. Write each setting once, as key = "text", and save the file as UTF-8`
	}
	return s.at(line, errors.New(message))
}

// lineOf is the line of a key, or else of the nearest table around it.
func (s source) lineOf(key []string) int {
	line, best := 1, 0
	s.walk(func(found []string, on int) {
		shared := 0
		for shared < min(len(key), len(found)) && strings.EqualFold(key[shared], found[shared]) {
			shared++
		}
		if shared > best {
			line, best = on, shared
		}
	})
	return line
}

// keyOn completes the key of an unknown setting, which the decoder gives
// without the inline tables around it.
func (s source) keyOn(line int, partial []string) []string {
	key := partial
	s.walk(func(found []string, on int) {
		if _, depth := typeAt(found); on == line && depth < len(found) && found[len(found)-1] == partial[len(partial)-1] {
			key = found
		}
	})
	return key
}

// walk visits every table and key, with its whole path.
func (s source) walk(visit func(key []string, line int)) {
	var p unstable.Parser
	var descend func(key []string, n *unstable.Node) []string
	descend = func(key []string, n *unstable.Node) []string {
		key, line := slices.Clone(key), 0
		for parts := n.Key(); parts.Next(); {
			key, line = append(key, string(parts.Node().Data)), p.Shape(parts.Node().Raw).Start.Line
		}
		visit(key, line)
		if n.Kind == unstable.KeyValue && n.Value().Kind == unstable.InlineTable {
			for inner := n.Value().Children(); inner.Next(); {
				descend(key, inner.Node())
			}
		}
		return key
	}
	var table []string
	for p.Reset(s.data); p.NextExpression(); {
		if n := p.Expression(); n.Kind == unstable.KeyValue {
			descend(table, n)
		} else {
			table = descend(nil, n)
		}
	}
}

// shape says how a value of a type is written.
func shape(t reflect.Type) string {
	switch t.Kind() {
	case reflect.Bool:
		return "true or false, without quotes"
	case reflect.Int:
		return "a whole number, without quotes"
	case reflect.Float64:
		return "a number, without quotes"
	case reflect.String:
		return `text in quotes, as in "this"`
	case reflect.Slice:
		return `a list, as in ["one", "two"]`
	default:
		return "a table, with its [name] in single brackets on a line above its settings"
	}
}
