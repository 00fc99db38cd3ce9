package wire

import (
	"bufio"
	"bytes"
	"crypto/rand"
	"encoding/json"
	"errors"
	"io"
	"strings"

	"gander/providers"
)

// ErrDone is what an event's handler returns after the final event.
var ErrDone = errors.New("done")

// Events decodes each server-sent event of r as a T and hands it to handle,
// with its JSON. It stops at the end of r, at "[DONE]" or at an error, and
// returns nil for [ErrDone]. Whether the reply was whole is for the caller to
// say.
func Events[T any](r io.Reader, handle func(event *T, raw []byte) error) error {
	err := eachData(r, func(data []byte) error {
		if string(data) == "[DONE]" {
			return ErrDone
		}
		var event T
		if err := json.Unmarshal(data, &event); err != nil {
			return err
		}
		return handle(&event, data)
	})
	if errors.Is(err, ErrDone) {
		return nil
	}
	return err
}

func eachData(r io.Reader, handle func([]byte) error) error {
	source := bufio.NewReaderSize(r, readSize)
	var line, data []byte
	for {
		piece, err := source.ReadSlice('\n')
		line = append(line, piece...)
		switch {
		case len(line)+len(data) > maxEvent:
			return errTooLong
		case errors.Is(err, bufio.ErrBufferFull):
			continue
		case err != nil && !errors.Is(err, io.EOF):
			return err
		}
		if value, ok := bytes.CutPrefix(bytes.TrimPrefix(line, []byte("\uFEFF")), []byte("data:")); ok {
			data = append(data, value...)
		}
		if event := bytes.TrimSpace(data); len(event) > 0 && (err != nil || len(bytes.TrimSpace(line)) == 0) {
			if err := handle(event); err != nil {
				return err
			}
			data = data[:0]
		}
		if err != nil {
			return nil
		}
		line = line[:0]
	}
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
