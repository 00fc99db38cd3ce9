package session

import (
	"context"
	"encoding/json"

	"gander/attach"
)

// Watcher follows a turn. Either function may be nil. They are called one at
// a time, though not all from one goroutine, and the turn waits for them.
type Watcher struct {
	Event func(Event)
	// Ask puts a question to the user. Without it, every answer is no.
	Ask func(context.Context, Question) Answer
	// Share says that the user has just named the model, which answers
	// AboutSharing with yes.
	Share bool
}

func (w Watcher) emit(e Event) {
	if w.Event != nil {
		w.Event(e)
	}
}

func (w Watcher) ask(ctx context.Context, q Question) Answer {
	if w.Ask == nil {
		return No
	}
	return w.Ask(ctx, q)
}

// Event is a step of a turn: [Started], [Text], [Thinking], [ToolCalled],
// [ToolDone], [Notice] or [Activity].
type Event interface{ event() }

// Started says that the user's message is stored. It comes before any of the
// reply; if a turn fails without it, nothing was stored.
type Started struct{}

// Text continues the reply. The pieces add up to [TextOf] the reply.
type Text string

// Thinking continues the model's reasoning.
type Thinking string

// ToolCalled says that a tool is about to be run, or refused.
type ToolCalled struct {
	Name      string
	Arguments json.RawMessage
}

// ToolDone carries the text form of a tool's result.
type ToolDone struct {
	Name, Digest string
	Failed       bool
}

// Notice is something that the user should know, such as a page left out.
type Notice string

// Activity says what the turn is waiting for. The next event outdates it.
type Activity string

func (Started) event()    {}
func (Text) event()       {}
func (Thinking) event()   {}
func (ToolCalled) event() {}
func (ToolDone) event()   {}
func (Notice) event()     {}
func (Activity) event()   {}

// Topic is what a Question is about.
type Topic int

// The topics.
const (
	// AboutSharing: may a conversation held with a local model go to a remote
	// one?
	AboutSharing Topic = iota
	// AboutGuard: may a message that a guard stopped be sent?
	AboutGuard
	// AboutTool: may a tool run with these arguments?
	AboutTool
	// AboutCapture: may the model see what a tool captured?
	AboutCapture
)

// Question needs the user's answer before a turn can go on.
type Question struct {
	Topic         Topic
	Title, Detail string
	Files         []*attach.File // for AboutCapture
}

// Answer is the user's reply to a Question.
type Answer int

// The answers. Always holds for a tool until the program ends, and for a
// guard's question in that conversation; elsewhere it means Yes.
const (
	No Answer = iota
	Yes
	Always
)
