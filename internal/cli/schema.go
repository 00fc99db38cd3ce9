package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"

	"gander/session"
	"gander/store"
)

// A schema is the shape that --schema asks of a reply.
type schema struct {
	source json.RawMessage
	rules  *jsonschema.Resolved
}

// unfenced is a reply without the code fence that models like to put round JSON.
func unfenced(reply string) string {
	reply = strings.TrimSpace(reply)
	if opening, rest, _ := strings.Cut(reply, "\n"); strings.HasPrefix(opening, "```") {
		reply = strings.TrimSuffix(rest, "```")
	}
	return strings.TrimSpace(reply)
}

func (s *schema) check(reply store.Message) error {
	var value any
	if err := json.Unmarshal([]byte(session.TextOf(reply)), &value); err != nil {
		return fmt.Errorf("it is not JSON: %w", err)
	}
	return s.rules.Validate(value)
}

// extract asks for a reply that fits. If one does not, it tells the model what
// was wrong and asks once more. The reply that it returns has only the JSON as
// its text, and the usage of both.
func (s *schema) extract(ctx context.Context, c *session.Conversation, in session.Input, w session.Watcher) (store.Message, error) {
	reply, err := s.ask(ctx, c, in, w)
	if err != nil {
		return reply, err
	}
	misfit := s.check(reply)
	if misfit == nil {
		return reply, nil
	}
	w.Event(session.Notice("the reply does not fit the schema, so the model is asked once more"))
	first := reply
	// The files go again, as dropped ones left the context with the first reply.
	in.Text = fmt.Sprintf("That reply does not fit the JSON Schema: %v\n\nAnswer again, with only JSON that fits this schema:\n%s", misfit, s.source)
	if reply, err = s.ask(ctx, c, in, w); reply.Status == "" {
		return first, err
	}
	reply.Usage.Input += first.Usage.Input
	reply.Usage.Output += first.Usage.Output
	reply.Usage.Cached += first.Usage.Cached
	reply.Usage.Cost += first.Usage.Cost
	if misfit = s.check(reply); misfit != nil {
		err = cmp.Or(err, fmt.Errorf("the reply still does not fit the schema: %w. Try a simpler schema or a larger model", misfit))
	}
	return reply, err
}

// ask leaves out what the model said before it used its tools.
func (s *schema) ask(ctx context.Context, c *session.Conversation, in session.Input, w session.Watcher) (store.Message, error) {
	reply, err := c.Extract(ctx, in, s.source, w)
	last := ""
	for _, p := range reply.Parts {
		if p.Type == store.PartText {
			last = p.Text
		}
	}
	reply.Parts = []store.Part{{Type: store.PartText, Text: unfenced(last)}}
	return reply, err
}
