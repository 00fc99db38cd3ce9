package claude

import (
	"fmt"
	"testing"

	"gander/providers"
)

func TestSettingsByGeneration(t *testing.T) {
	midTurn := []providers.Message{
		{Role: providers.RoleAssistant, Parts: []providers.Part{providers.Thinking{Signature: "stale"}, providers.ToolCall{ID: "a"}}},
		{Role: providers.RoleTool, Parts: []providers.Part{providers.ToolResult{CallID: "a"}}},
	}
	for _, tt := range []struct {
		name     string
		effort   providers.Effort
		limit    int
		messages []providers.Message
		want     string // budget, adaptive, effort, temperature sent
	}{
		{"claude-haiku-4-5", "", 0, nil, `0 false "" true`},
		{"claude-sonnet-4-20250514", "high", 0, nil, `24576 false "" false`},
		{"claude-3-7-sonnet", "high", 1500, nil, `1024 false "" false`},
		{"claude-haiku-4-5", "high", 500, nil, `0 false "" true`},
		{"claude-haiku-4-5", "high", 0, midTurn, `0 false "" true`},
		{"us.anthropic.claude-opus-4-6-v1", "medium", 0, nil, `0 true "medium" false`},
		{"claude-opus-4-7", "off", 0, nil, `0 false "" false`},
		{"claude-opus-5", "", 0, nil, `0 true "" false`},
		{"claude-fable-5-1", "off", 0, nil, `0 true "low" false`},
	} {
		model := providers.Model{Name: tt.name, Thinking: true, Context: 200000, MaxOutput: 64000}
		p := Prepare(providers.Request{Model: model, Effort: tt.effort, MaxOutput: tt.limit, Messages: tt.messages, Temperature: new(0.5)})
		if got := fmt.Sprintf("%d %t %q %t", p.Budget, p.Adaptive, p.Effort, p.Temperature != nil); got != tt.want {
			t.Errorf("%s at %q: got %s, want %s", tt.name, tt.effort, got, tt.want)
		}
	}
}

func TestClosed(t *testing.T) {
	const schema = `{"properties":{"properties":{"items":{"properties":{}}},"open":{"properties":{},"additionalProperties":true}}}`
	const want = `{"additionalProperties":false,"properties":{"open":{"additionalProperties":true,"properties":{}},"properties":{"items":{"additionalProperties":false,"properties":{}}}}}`
	if got := Closed([]byte(schema)); string(got) != want {
		t.Errorf("got %s", got)
	}
}
