package cli

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math"
	"os"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
	"github.com/google/jsonschema-go/jsonschema"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const sampleSchema = `{"type": "object", "properties": {"total": {"type": "number"}}}`

// readSchema returns nil for no path. References to other files or to URLs are
// errors: nothing is fetched.
func readSchema(path string) (*schema, error) {
	if path == "" {
		return nil, nil
	}
	source, err := os.ReadFile(localPath(path))
	if err != nil {
		return nil, fmt.Errorf("cannot read the schema: %w. Check the path", err)
	}
	s := &schema{}
	if s.source, _, err = transform.Bytes(unicode.BOMOverride(unicode.UTF8.NewDecoder()), source); err == nil {
		s.rules, err = compileSchema(s.source)
	}
	if err != nil {
		return nil, fmt.Errorf("%s is not a usable JSON Schema: %w", path, err)
	}
	return s, nil
}

func compileSchema(source []byte) (*jsonschema.Resolved, error) {
	line := func(offset int) int { return bytes.Count(source[:offset], []byte("\n")) + 1 }
	if at := bytes.IndexRune(source, '\uFFFD'); at >= 0 {
		return nil, fmt.Errorf("line %d is not UTF-8. Save the file as UTF-8", line(at))
	}
	var root jsonschema.Schema
	err := json.Unmarshal(source, &root)
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		return nil, fmt.Errorf("line %d: %w. Write plain JSON, with straight double quotes, no comments and no comma before } or ]", line(int(syntax.Offset)), err)
	}
	if !bytes.HasPrefix(bytes.TrimSpace(source), []byte("{")) {
		return nil, errors.New("it is not a JSON object. Write one such as " + sampleSchema)
	}
	if kind, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		keyword := kind.Field[strings.LastIndexByte(kind.Field, '.')+1:]
		return nil, fmt.Errorf("the %s in %q is the wrong kind of value. Write a schema such as %s", kind.Value, keyword, sampleSchema)
	}
	if err == nil {
		err = vetSchema(&root)
	}
	if err != nil {
		return nil, err
	}
	if len(root.Extra) > 0 && root.Type+root.Ref == "" &&
		len(root.Types)+len(root.Enum)+len(root.Properties)+len(root.Required)+len(root.AllOf)+len(root.AnyOf)+len(root.OneOf) == 0 {
		return nil, errors.New("it has no type, so any reply would fit. In place of a sample reply, write its shape, as in " + sampleSchema)
	}
	// The validator knows two drafts, and would fail every reply under another.
	if tuples := adapt(&root); tuples || strings.Contains(root.Schema, "/draft-0") {
		root.Schema = "http://json-schema.org/draft-07/schema#"
	} else {
		root.Schema = ""
	}
	rules, err := root.Resolve(nil)
	if err != nil {
		return nil, fmt.Errorf("%w. Correct that, and keep every $ref within the file", err)
	}
	return rules, nil
}

// adapt drops the rules that the validator would get wrong: it divides in binary,
// so that 19.99 is no multiple of 0.01, and its patterns have no look-ahead. The
// model is still given them. It reports whether s has tuples in the older style.
func adapt(s *jsonschema.Schema) (tuples bool) {
	if m := s.MultipleOf; m != nil && *m != math.Trunc(*m) {
		s.MultipleOf = nil
	}
	if _, err := regexp.Compile(s.Pattern); err != nil {
		s.Pattern = ""
	}
	for _, inner := range subschemas(s) {
		tuples = adapt(inner) || tuples
	}
	return tuples || s.ItemsArray != nil
}

// vetSchema finds the slips that the validator lets by: a type that no reply can
// have, and a rule that it would take for a comment and never apply.
func vetSchema(s *jsonschema.Schema) error {
	types := []string{"object", "array", "string", "number", "integer", "boolean", "null"}
	for _, name := range append(s.Types, s.Type) {
		if name != "" && !slices.Contains(types, name) {
			return fmt.Errorf("%q is not a type. Use one of %s", name, strings.Join(types, ", "))
		}
	}
	for _, key := range slices.Sorted(maps.Keys(s.Extra)) {
		if meant := nearestRule(key); meant != "" {
			return fmt.Errorf("%q is not a keyword. Did you mean %s?", key, meant)
		}
		if inner, _ := s.Extra[key].(map[string]any); inner["type"] != nil && !strings.HasPrefix(key, "x-") {
			return fmt.Errorf(`the schema in %q would be ignored. If it is a field, move it under "properties"; if it is the whole schema, give it alone`, key)
		}
	}
	for _, inner := range subschemas(s) {
		if err := vetSchema(inner); err != nil {
			return err
		}
	}
	return nil
}

func nearestRule(key string) string {
	const rules = "type enum const pattern items required properties additionalProperties anyOf oneOf allOf " +
		"minimum maximum minLength maxLength minItems maxItems uniqueItems"
	for rule := range strings.FieldsSeq(rules) {
		if levenshtein.ComputeDistance(strings.ToLower(key), strings.ToLower(rule)) <= 1+len(rule)/8 {
			return rule
		}
	}
	return ""
}

func subschemas(s *jsonschema.Schema) (all []*jsonschema.Schema) {
	for _, field := range reflect.ValueOf(s).Elem().Fields() {
		switch inner := field.Interface().(type) {
		case *jsonschema.Schema:
			all = append(all, inner)
		case []*jsonschema.Schema:
			all = append(all, inner...)
		case map[string]*jsonschema.Schema:
			all = slices.AppendSeq(all, maps.Values(inner))
		}
	}
	return slices.DeleteFunc(all, func(inner *jsonschema.Schema) bool { return inner == nil })
}
