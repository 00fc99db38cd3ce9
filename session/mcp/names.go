package mcp

import (
	"strconv"
	"strings"
)

// maxName is the longest name that every provider takes for a tool.
const maxName = 64

type toolID struct{ server, tool string }

// names gives each tool the name that models call it by. A name never moves to
// another tool, since the user's "always" is remembered by name.
type names struct {
	given map[toolID]string
	taken map[string]bool
}

func newNames(taken []string) names {
	n := names{given: map[toolID]string{}, taken: map[string]bool{"look_again": true}}
	for _, name := range taken {
		n.taken[name] = true
	}
	return n
}

// assign returns a valid, distinct name for each tool. Those that can keep
// their own choose first.
func (n names) assign(tools []toolID) []string {
	for _, id := range tools {
		if validName(id.tool) == id.tool {
			n.offer(id, id.tool)
		}
	}
	assigned := make([]string, len(tools))
	for i, id := range tools {
		n.offer(id, validName(id.tool))
		long := validName(id.server + "_" + id.tool)
		n.offer(id, long)
		for number := 2; n.given[id] == ""; number++ {
			suffix := "_" + strconv.Itoa(number)
			n.offer(id, long[:min(len(long), maxName-len(suffix))]+suffix)
		}
		assigned[i] = n.given[id]
	}
	return assigned
}

func (n names) offer(id toolID, name string) {
	if n.given[id] == "" && !n.taken[name] {
		n.given[id], n.taken[name] = name, true
	}
}

// validName fits a name to what all providers accept: an ASCII letter, then
// letters, digits, underscores and hyphens.
func validName(name string) string {
	name = strings.Map(func(r rune) rune {
		if isLetter(r) || r >= '0' && r <= '9' || r == '-' {
			return r
		}
		return '_'
	}, name)
	if name == "" || !isLetter(rune(name[0])) {
		name = "tool_" + name
	}
	return name[:min(len(name), maxName)]
}

func isLetter(r rune) bool { return r >= 'a' && r <= 'z' || r >= 'A' && r <= 'Z' }
