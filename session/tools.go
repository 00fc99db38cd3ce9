package session

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"gander/providers"
	"gander/store"
)

// Tool is a function that a model may call.
type Tool struct {
	Name, Description string
	// Schema is the JSON Schema of the arguments. Nil means that there are none.
	Schema json.RawMessage
	// Confirm asks the user before each call, showing its arguments.
	Confirm bool
	// Review shows the user each result's files, and asks before they are sent
	// or stored.
	Review bool
	// Run gets the turn's context. An error goes to the model, as the result.
	// Attachments in the result are stored and retained like the user's.
	Run func(ctx context.Context, call *Call) (Input, error)
}

func (t Tool) schema() json.RawMessage {
	if t.Schema == nil {
		return json.RawMessage(`{"type":"object","properties":{}}`)
	}
	return t.Schema
}

// Call is one use of a tool. It is valid until the tool's Run returns.
type Call struct {
	Arguments    json.RawMessage
	Conversation *Conversation

	turn   *turn
	look   *store.Part
	queued []Input
	ended  bool
}

// Queue sends more input, as if from the user, in the next round of this turn.
func (c *Call) Queue(in Input) { c.queued = append(c.queued, in) }

// EndRound skips the other calls of this round. The model is then asked again
// only if input is queued; otherwise the turn ends.
func (c *Call) EndRound() { c.ended = true }

// maxResultText keeps one result from filling the context; see fitResult.
const maxResultText = 256 << 10

func (c *Conversation) gatherTools(ctx context.Context, model providers.Model) ([]Tool, error) {
	if !model.Tools {
		return nil, nil
	}
	c.mu.Lock()
	tools := slices.Concat(c.engine.opts.Tools, c.tools)
	c.mu.Unlock()
	if hook := c.engine.opts.BeforeTurn; hook != nil {
		more, err := hook(ctx, c)
		return append(tools, more...), err
	}
	return tools, nil
}

// runCalls runs a round's calls in order, and reports whether the model should
// be asked again.
func (t *turn) runCalls(ctx context.Context, calls []store.Part) (again bool, err error) {
	var (
		followUps []store.Part
		ended     bool
	)
	for _, request := range calls {
		call := &Call{Arguments: request.Arguments, Conversation: t.conv, turn: t}
		result := store.Part{Type: store.PartToolResult, CallID: request.CallID, Tool: request.Tool}
		t.gate.watcher.emit(ToolCalled{Name: request.Tool, Arguments: request.Arguments})
		began, callErr := time.Now(), errors.New("skipped, as an earlier tool ended the round")
		if !ended {
			result.Parts, callErr = t.runCall(ctx, request, call, len(calls))
		}
		if ctx.Err() != nil {
			return false, ctx.Err()
		}
		if callErr != nil {
			result.Failed, result.Parts, call.queued = true, textParts(callErr.Error()), nil
		}
		if err := t.addWithFiles(ctx, result); err != nil {
			return false, err
		}
		t.conv.engine.trace.tool(t, result, began, callErr)
		t.gate.watcher.emit(ToolDone{Name: request.Tool, Digest: digest(result.Parts, t.intake.records), Failed: result.Failed})
		ended = ended || call.ended
		for _, in := range call.queued {
			parts, err := t.admit(ctx, in)
			if err != nil {
				parts = textParts("A follow-up from " + request.Tool + " was withheld: " + err.Error())
			}
			followUps = append(followUps, store.Part{Type: store.PartFollowUp, Tool: request.Tool, Parts: parts})
		}
	}
	return !ended || len(followUps) > 0, t.addWithFiles(ctx, followUps...)
}

func (t *turn) runCall(ctx context.Context, request store.Part, call *Call, siblings int) ([]store.Part, error) {
	tools := t.offered()
	i := slices.IndexFunc(tools, func(tool Tool) bool { return tool.Name == request.Tool })
	switch {
	case i < 0:
		return nil, fmt.Errorf("there is no tool called %q", request.Tool)
	case request.Failed:
		return nil, errors.New("the arguments are not valid JSON")
	case !t.approve(ctx, tools[i], request.Arguments):
		return nil, errors.New("the user did not allow this call")
	}
	out, err := tools[i].Run(ctx, call)
	if err != nil {
		return nil, err
	}
	if tools[i].Review && !t.review(ctx, tools[i], out) {
		return nil, errors.New("the user chose not to share this capture")
	}
	if call.look != nil {
		err := t.gate.check(ctx, Outgoing{Text: sizeMarker(findAttachment(t.intake.records, call.look.Attachment).Info), Media: true}, nil)
		return []store.Part{*call.look}, err
	}
	out.Text = t.fitResult(request.Tool, out.Text, siblings)
	return t.admit(ctx, out)
}

// fitResult cuts text that would leave no room to answer, and says so.
func (t *turn) fitResult(tool, text string, siblings int) string {
	room := min(maxResultText, t.scene.budget()*bytesPerToken/2/siblings)
	if len(text) <= room {
		return text
	}
	note := fmt.Sprintf("the result of %s was cut from %s to %s to fit the context", tool, byteCount(len(text)), byteCount(room))
	t.gate.watcher.emit(Notice(note))
	return string(bytes.ToValidUTF8([]byte(text[:room]), nil)) + "\n[" + note + "]"
}

// admit takes in what a tool made, if the guards allow it. What they refuse is
// not stored, or it would block every later prompt too.
func (t *turn) admit(ctx context.Context, in Input) ([]store.Part, error) {
	out := Outgoing{Text: in.Text, Media: len(in.Attachments) > 0}
	for _, a := range in.Attachments {
		if a.File != nil {
			out.Text += "\n" + sizeMarker(a.File.Info())
		}
	}
	if err := t.gate.check(ctx, out, nil); err != nil {
		return nil, err
	}
	return t.intake.parts(ctx, in)
}

func (t *turn) approve(ctx context.Context, tool Tool, arguments json.RawMessage) bool {
	trusted := t.conv.engine.trusted
	if _, ok := trusted.Load(tool.Name); !tool.Review && (ok || !tool.Confirm) {
		return true
	}
	if t.gate.watcher.Ask == nil {
		t.gate.tellOnce(tool.Name + " needs approval, and there is no terminal to ask on, so the call was denied")
		return false
	}
	if !tool.Confirm {
		return true
	}
	var shown bytes.Buffer
	_ = json.Indent(&shown, arguments, "", "  ") // receiveCall checked them
	answer := t.gate.watcher.Ask(ctx, Question{Topic: AboutTool, Title: "Run " + tool.Name + "?", Detail: shown.String()})
	if answer == Always {
		trusted.Store(tool.Name, true)
	}
	return answer != No
}

func (t *turn) review(ctx context.Context, tool Tool, out Input) bool {
	q := Question{Topic: AboutCapture, Title: "Show this to " + t.scene.Model.ID() + "?", Detail: "The model called " + tool.Name + "."}
	for _, a := range out.Attachments {
		if a.File != nil {
			q.Files = append(q.Files, a.File)
		}
	}
	return t.gate.watcher.ask(ctx, q) != No
}
