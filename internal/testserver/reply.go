package testserver

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"sync/atomic"
	"time"

	"gander/providers"
)

// Reply is the answer to one chat request: thinking, then text, then images,
// then tool calls.
type Reply struct {
	Thinking  string
	Signature string // of the thinking, on wires that sign it; "signed" if empty
	Chunks    []string
	// Images are PNGs that the model made. Ollama and Anthropic have no way to send one.
	Images [][]byte
	// Calls that have no ID are given one.
	Calls []providers.ToolCall
	Usage providers.Usage
	// Length ends the reply as cut off by the output limit.
	Length bool

	// Pace is the time from one chunk to the next.
	Pace time.Duration
	// Gate, if set, holds the reply after GateAfter chunks, until it is closed
	// or sent to, or the client leaves.
	Gate      <-chan struct{}
	GateAfter int
	// Sent, if set, is called after each chunk has been written.
	Sent func(chunk int)
	// Done, if set, is closed when the reply has ended, for any reason.
	Done chan<- struct{}

	// Status, if set, refuses the request with Error as the message.
	Status     int
	RetryAfter string // the header; "0" makes a client retry at once
	// Overflow refuses the request as too long, in the wire's own words.
	Overflow bool

	// These replace all that would follow the chunks.
	Error   string // an error event
	Cut     bool   // a clean end of the body
	Reset   bool   // a dropped connection
	Stall   bool   // silence, until the client leaves
	Garbage bool   // bytes that are not the wire format
	Endless bool   // a line that never ends
}

// Say is a reply of text, in these chunks.
func Say(chunks ...string) Reply { return Reply{Chunks: chunks} }

// Call is a reply that calls one tool with arguments in JSON.
func Call(name, arguments string) Reply {
	return Reply{Calls: []providers.ToolCall{{Name: name, Arguments: json.RawMessage(arguments)}}}
}

// format is one wire format, for the span of one request.
type format interface {
	decode(body node, into *Request) error
	refuse(status int, message string)
	overflow() string
	begin(Reply) // up to the end of the thinking
	text(string)
	fail(message string)
	end(Reply) // from the end of the text
}

// stream is the response to one request.
type stream struct {
	w            http.ResponseWriter
	gone, closed <-chan struct{}
}

func (s *stream) open(contentType string) { s.w.Header().Set("Content-Type", contentType) }

func (s *stream) write(data []byte) bool {
	_, err := s.w.Write(data)
	s.w.(http.Flusher).Flush()
	return err == nil
}

// data writes a server-sent event.
func (s *stream) data(v obj) { s.write(fmt.Appendf(nil, "data: %s\n\n", marshal(v))) }

// event writes a server-sent event that is named for its type.
func (s *stream) event(name string, v obj) {
	v["type"] = name
	s.write(fmt.Appendf(nil, "event: %s\ndata: %s\n\n", name, marshal(v)))
}

// wait reports whether the client is still there when ready is.
func wait[T any](s *stream, ready <-chan T) bool {
	select {
	case <-ready:
		return true
	case <-s.gone:
	case <-s.closed:
	}
	return false
}

func (s *stream) play(f format, r Reply) {
	if r.Done != nil {
		defer close(r.Done)
	}
	if r.RetryAfter != "" {
		s.w.Header().Set("Retry-After", r.RetryAfter)
	}
	switch {
	case r.Overflow:
		f.refuse(http.StatusBadRequest, f.overflow())
		return
	case r.Status != 0:
		f.refuse(r.Status, cmp.Or(r.Error, http.StatusText(r.Status)))
		return
	}
	r.Signature, r.Calls = cmp.Or(r.Signature, "signed"), slices.Clone(r.Calls)
	for i := range r.Calls {
		r.Calls[i].ID = cmp.Or(r.Calls[i].ID, fmt.Sprintf("call_%d_%d", calls.Add(1), i))
	}
	f.begin(r)
	if !s.chunks(f, r) {
		return
	}
	switch {
	case r.Error != "":
		f.fail(r.Error)
	case r.Cut:
	case r.Reset:
		panic(http.ErrAbortHandler)
	case r.Stall:
		wait[struct{}](s, nil)
	case r.Garbage:
		s.write([]byte("data: \x1b[2J\xff{not json\n\n"))
	case r.Endless:
		for filler := bytes.Repeat([]byte("x"), 1<<16); s.write(filler); {
		}
	default:
		f.end(r)
	}
}

func (s *stream) chunks(f format, r Reply) bool {
	start := time.Now()
	for i := 0; ; i++ {
		if r.Gate != nil && i == min(r.GateAfter, len(r.Chunks)) {
			if !wait(s, r.Gate) {
				return false
			}
			start = time.Now().Add(-time.Duration(i) * r.Pace)
		}
		if i == len(r.Chunks) {
			return true
		}
		// Each chunk has its own due time, so that late ones do not slow the rate.
		if due := time.Until(start.Add(time.Duration(i) * r.Pace)); due > 0 && !wait(s, time.After(due)) {
			return false
		}
		f.text(r.Chunks[i])
		if r.Sent != nil {
			r.Sent(i)
		}
	}
}

// stop picks a wire's word for why r ends.
func (r Reply) stop(done, tools, length string) string {
	switch {
	case r.Length:
		return length
	case len(r.Calls) > 0:
		return tools
	}
	return done
}

// halves splits arguments, as services stream them in pieces.
func halves(arguments []byte) []string {
	runes := []rune(string(arguments))
	return []string{string(runes[:len(runes)/2]), string(runes[len(runes)/2:])}
}

// page returns two models from the one after a cursor, and the next cursor.
func page(models []Model, after string) (some []Model, next string) {
	models = models[slices.IndexFunc(models, func(m Model) bool { return m.Name == after })+1:]
	if len(models) > 2 {
		return models[:2], models[1].Name
	}
	return models, ""
}

// calls numbers tool calls, so that IDs differ within a conversation.
var calls atomic.Int64
