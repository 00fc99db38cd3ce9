package config

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/agnivade/levenshtein"
)

// settings lists the keys of a table that is a struct, with their types.
func settings(table reflect.Type) map[string]reflect.Type {
	all := map[string]reflect.Type{}
	if table.Kind() != reflect.Struct {
		return all
	}
	for _, field := range reflect.VisibleFields(table) {
		name, _, _ := strings.Cut(field.Tag.Get("toml"), ",")
		if name == "" || name == "-" {
			continue
		}
		if all[name] = field.Type; field.Type.Kind() == reflect.Pointer {
			all[name] = field.Type.Elem()
		}
	}
	return all
}

// typeAt follows a key as far as it is known, and returns the type there.
func typeAt(key []string) (t reflect.Type, depth int) {
	t = reflect.TypeFor[Config]()
	for _, name := range key {
		next := settings(t)[strings.ToLower(name)]
		if t.Kind() == reflect.Map {
			next = t.Elem()
		}
		if next == nil {
			break
		}
		t, depth = next, depth+1
	}
	return t, depth
}

// homes lists the tables under t that have a setting of this name.
func homes(t reflect.Type, table []string, name string) (found []string) {
	if t.Kind() == reflect.Map {
		return homes(t.Elem(), append(table, "NAME"), name)
	}
	keys := settings(t)
	switch {
	case keys[name] != nil && len(table) == 0:
		return []string{"to the top of the file, above the first [table]"}
	case keys[name] != nil:
		return []string{"under [" + dotted(table) + "]"}
	}
	for _, key := range slices.Sorted(maps.Keys(keys)) {
		found = append(found, homes(keys[key], append(table, key), name)...)
	}
	return found
}

func unknownKey(key []string) error {
	table, depth := typeAt(key)
	depth = min(depth, len(key)-1)
	name, known := strings.ToLower(key[depth]), slices.Sorted(maps.Keys(settings(table)))
	advice := "The settings here are " + strings.Join(known, ", ")
	if near := nearest(name, known); near != "" {
		advice = "Did you mean " + near + "?"
	} else if places := homes(reflect.TypeFor[Config](), nil, name); len(places) > 0 {
		advice = "Move it " + strings.Join(places, " or ")
	} else if name == "api_key" {
		advice = "Put the key in an environment variable, and name that in api_key_env"
	}
	return fmt.Errorf("%s is not a setting. %s", dotted(key[:depth+1]), advice)
}

// nearest is the name that word is most likely a slip for, if any.
func nearest(word string, names []string) (near string) {
	least := len(word)/4 + 2
	for _, name := range names {
		if distance := levenshtein.ComputeDistance(word, strings.ToLower(name)); distance < least {
			near, least = name, distance
		}
	}
	return near
}

// dotted writes a key as TOML does.
func dotted(key []string) string {
	parts := slices.Clone(key)
	for i, part := range parts {
		if part == "" || strings.ContainsAny(part, `./ :"`) {
			parts[i] = strconv.Quote(part)
		}
	}
	return strings.Join(parts, ".")
}
