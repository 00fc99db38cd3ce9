package wire

import (
	"bufio"
	"bytes"
	"crypto/rand"
	"encoding/json"
	"errors"
	"io"
	"strings"

	fastjson "github.com/segmentio/encoding/json"

	"gander/providers"
)

// ErrDone is what an event's handler returns after the final event.
var ErrDone = errors.New("done")

const lastEvent = "[DONE]"

// Events decodes each server-sent event of r as a T and hands it to handle,
// with its JSON. A body that is one JSON object counts as one event. It stops
// at the end of r or at an error, and reports whether the end was marked: by
// "[DONE]", by [ErrDone] or by the close of that one object.
func Events[T any](r io.Reader, handle func(event *T, raw []byte) error) (marked bool, err error) {
	err = eachData(r, func(data []byte) error {
		if string(data) == lastEvent {
			return ErrDone
		}
		var event T
		if err := Unmarshal(data, &event); err != nil {
			return err
		}
		return handle(&event, data)
	})
	if errors.Is(err, ErrDone) {
		return true, nil
	}
	return false, err
}

// smallEvent is the most JSON that the fast decoder is given. It has no limit on
// nesting, so a large event could overflow the stack.
const smallEvent = 16 << 10

// Unmarshal is [json.Unmarshal], several times faster on the events of a stream.
func Unmarshal(data []byte, v any) error {
	if len(data) > smallEvent {
		return json.Unmarshal(data, v)
	}
	return fastjson.Unmarshal(data, v)
}

func valid(data []byte) bool {
	if len(data) > smallEvent {
		return json.Valid(data)
	}
	return fastjson.Valid(data)
}

func eachData(r io.Reader, handle func([]byte) error) error {
	source := bufio.NewReaderSize(r, readSize)
	var line []byte
	var f framer
	for {
		piece, err := source.ReadSlice('\n')
		line = append(line, piece...)
		switch {
		case len(line)+len(f.data) > maxEvent:
			return errTooLong
		case errors.Is(err, bufio.ErrBufferFull):
			continue
		case err != nil && !errors.Is(err, io.EOF):
			return err
		}
		if ended := f.add(line); len(f.data) > 0 && (ended || err != nil) {
			if err := handle(f.data); err != nil {
				return err
			}
			f.data = f.data[:0]
		}
		switch {
		case err == nil:
			line = line[:0]
		case f.plain:
			return ErrDone
		default:
			return nil
		}
	}
}

// framer gathers lines into the data of one event.
type framer struct {
	data  []byte
	began bool
	plain bool // the body is JSON, not events
}

// add reports whether line ends an event. A first line that is whole in itself
// does, since some servers leave out the blank line.
func (f *framer) add(line []byte) bool {
	line = bytes.TrimSpace(bytes.TrimPrefix(line, []byte("\uFEFF")))
	if len(line) == 0 {
		return !f.plain
	}
	if !f.began {
		f.began, f.plain = true, line[0] == '{'
	}
	value, isData := bytes.CutPrefix(line, []byte("data:"))
	if !isData && !f.plain {
		return false
	}
	first := len(f.data) == 0
	f.data = append(f.data, bytes.TrimSpace(value)...)
	return first && !f.plain && (string(f.data) == lastEvent || valid(f.data))
}

// CallID returns id, or a new one if the service gave none.
func CallID(id string) string {
	if id != "" {
		return id
	}
	return "call_" + rand.Text()[:16]
}

// Arguments makes valid JSON of a tool call's arguments. Text that is not JSON
// becomes a string, which the tool can refuse and the model can then correct.
func Arguments(text string) json.RawMessage {
	if strings.TrimSpace(text) == "" || text == "null" {
		return json.RawMessage("{}")
	}
	if json.Valid([]byte(text)) {
		return json.RawMessage(text)
	}
	quoted, _ := json.Marshal(text)
	return quoted
}

// Finish closes a reply whose final event gave stop, or none if stop is empty.
// Some servers report a plain stop after tool calls.
func Finish(stop providers.Stop, called bool, usage providers.Usage) (providers.Result, error) {
	switch {
	case stop == "":
		return providers.Result{Usage: usage}, io.ErrUnexpectedEOF
	case stop == providers.StopDone && called:
		stop = providers.StopTools
	}
	return providers.Result{Stop: stop, Usage: usage}, nil
}
