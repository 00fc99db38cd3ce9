// Package claude holds the rules of Anthropic's models, which are the same
// whether Anthropic or Bedrock serves them.
//
// Claude's thinking is bound to all that came before it, and is refused once
// any of that has changed. In gander it changes often: an image becomes a
// marker after its turn. So each signature is stamped with a checksum of the
// prompt that it answered, and thinking goes back only while the stamp fits.
package claude

import (
	"cmp"
	"fmt"
	"hash"
	"hash/crc32"
	"slices"
	"strconv"
	"strings"

	"gander/providers"
	"gander/providers/internal/catalog"
	"gander/providers/internal/wire"
)

// Prompt is a request as Claude accepts it.
type Prompt struct {
	// Messages alternate. Their thinking has the service's own signatures.
	Messages []providers.Message
	Stamp    Stamp

	MaxTokens   int
	Temperature *float64
	// Budget is the tokens to think with, for the models that take a number.
	// Adaptive and Effort are for the later ones.
	Budget   int
	Adaptive bool
	Effort   string
}

// Stamp identifies a prompt.
type Stamp string

// Sign returns the event that closes a block of thinking in reply to the prompt.
func (s Stamp) Sign(signature string) providers.Thinking {
	return providers.Thinking{Signature: string(s) + signature}
}

// Redacted starts the signature of thinking that came encrypted. The rest is its data.
const Redacted = "redacted:"

// Prepare applies Claude's rules to a request.
func Prepare(req providers.Request) Prompt {
	p := Prompt{Messages: wire.UserFirst(wire.Tidy(req.Messages, providers.RoleUser))}
	sum := crc32.NewIEEE()
	fmt.Fprintf(sum, "%q %q", req.System, req.Tools)
	stamp := func() Stamp { return Stamp(fmt.Sprintf("%08x:", sum.Sum32())) }
	thought, inToolLoop := false, false // in the turn so far
	for i, m := range p.Messages {
		m.Parts = bind(m.Parts, stamp())
		p.Messages[i] = m
		fmt.Fprint(sum, m.Role)
		checksum(sum, m.Parts)
		if m.Role == providers.RoleUser {
			inToolLoop = len(wire.Only[providers.ToolResult](m.Parts)) > 0
		}
		thought = thought && (inToolLoop || m.Role != providers.RoleUser) || len(wire.Only[providers.Thinking](m.Parts)) > 0
	}
	p.Stamp = stamp()
	p.configure(req, inToolLoop && !thought)
	return p
}

// bind keeps the thinking that bears the stamp, and makes IDs from other
// services fit.
func bind(parts []providers.Part, stamp Stamp) []providers.Part {
	var out []providers.Part
	for _, part := range parts {
		switch p := part.(type) {
		case providers.Thinking:
			var fits bool
			if p.Signature, fits = strings.CutPrefix(p.Signature, string(stamp)); fits {
				out = append(out, p)
			}
		case providers.ToolCall:
			p.ID, p.Signature = callID(p.ID), ""
			out = append(out, p)
		case providers.ToolResult:
			p.CallID = callID(p.CallID)
			out = append(out, p)
		default:
			out = append(out, p)
		}
	}
	for { // a message may not end in thinking, as a stopped one can
		if _, last := out[len(out)-1].(providers.Thinking); !last {
			return out
		}
		out = out[:len(out)-1]
	}
}

func callID(id string) string {
	const allowed = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-"
	if id != "" && len(id) <= 64 && strings.Trim(id, allowed) == "" {
		return id
	}
	return fmt.Sprintf("call_%08x", crc32.ChecksumIEEE([]byte(id)))
}

func checksum(sum hash.Hash, parts []providers.Part) {
	for _, part := range parts {
		switch p := part.(type) {
		case providers.Media:
			fmt.Fprint(sum, "media", p.MediaType, p.Name, p.URL, len(p.Data))
			sum.Write(p.Data)
		case providers.ToolResult:
			fmt.Fprint(sum, "result", p.CallID, p.Failed, len(p.Parts))
			checksum(sum, p.Parts)
		default:
			fmt.Fprintf(sum, "%T%s\x00", p, p)
		}
	}
}

// configure sets what the model's generation takes. unthought reports that the
// turn is under way with no thinking in it, where a budget would be refused.
func (p *Prompt) configure(req providers.Request, unthought bool) {
	const leastBudget = 1024
	room := max(req.Model.Context-req.Tokens, leastBudget)
	p.MaxTokens = cmp.Or(req.MaxOutput, min(cmp.Or(req.Model.MaxOutput, 8192), room))
	version := Version(req.Model.Name)
	asked := req.Effort != "" && req.Effort != providers.EffortOff
	switch {
	case !req.Model.Thinking:
	case version >= 50 && req.Effort == providers.EffortOff: // some of these cannot stop thinking
		p.Adaptive, p.Effort = true, string(providers.EffortLow)
	case version >= 50 || version >= 46 && asked:
		p.Adaptive, p.Effort = true, string(req.Effort)
	case asked && !unthought && p.MaxTokens > leastBudget:
		budget := map[providers.Effort]int{providers.EffortLow: 2048, providers.EffortMedium: 8192, providers.EffortHigh: 24576}[req.Effort]
		p.Budget = max(min(budget, p.MaxTokens/2), leastBudget)
	}
	if t := req.Temperature; t != nil && version < 47 && p.Budget == 0 && !p.Adaptive {
		p.Temperature = new(min(*t, 1))
	}
}

// Version is 46 for Claude 4.6, and zero for a model that is not Claude.
func Version(name string) int {
	words := strings.Split(catalog.Bare(name), "-")
	if words[0] != "claude" {
		return 0
	}
	digit := func(word string) bool { return len(word) == 1 && word[0] >= '0' && word[0] <= '9' }
	i := slices.IndexFunc(words, digit)
	if i < 0 {
		return 50 // a preview, of the latest kind
	}
	minor := "0"
	if i+1 < len(words) && digit(words[i+1]) {
		minor = words[i+1]
	}
	version, _ := strconv.Atoi(words[i] + minor)
	return version
}

// Stop translates a reason to stop.
func Stop(reason string) providers.Stop {
	switch reason {
	case "", "malformed_model_output", "malformed_tool_use":
		return ""
	case "max_tokens", "model_context_window_exceeded":
		return providers.StopLength
	case "refusal", "guardrail_intervened", "content_filtered":
		return providers.StopFiltered
	}
	return providers.StopDone
}

// Calls gathers streamed tool calls by the index of their block.
type Calls struct {
	indexes []int
	calls   []providers.ToolCall
}

// Start begins a call.
func (c *Calls) Start(index int, id, name string) {
	c.indexes, c.calls = append(c.indexes, index), append(c.calls, providers.ToolCall{ID: wire.CallID(id), Name: name})
}

// Add continues a call's arguments.
func (c *Calls) Add(index int, text string) {
	if i := slices.Index(c.indexes, index); i >= 0 {
		c.calls[i].Arguments = append(c.calls[i].Arguments, text...)
	}
}

// Finish emits the calls, unless the reply was cut short, and closes the reply.
func (c *Calls) Finish(stop providers.Stop, usage providers.Usage, emit func(providers.Event)) (providers.Result, error) {
	for _, call := range c.calls {
		if call.Arguments = wire.Arguments(string(call.Arguments)); stop == providers.StopDone {
			emit(call)
		}
	}
	return wire.Finish(stop, len(c.calls) > 0, usage)
}
