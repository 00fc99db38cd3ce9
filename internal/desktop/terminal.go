package desktop

import (
	"encoding/base64"
	"errors"
	"fmt"
	"strconv"
	"strings"
)

// ClipboardOSC starts each sequence of the clipboard protocol.
const ClipboardOSC = "\x1b]5522;"

// TerminalClipboard reads the clipboard through the terminal with kitty's
// OSC 5522, which works over SSH. It does no I/O: write what RequestTypes
// returns, then Feed it each OSC sequence that arrives. Most terminals never
// answer, so the caller needs a timeout. The zero value is ready.
type TerminalClipboard struct {
	id       int               // of the newest request
	received map[string][]byte // by media type; nil when no request is open
	size     int
	asked    []string // nil while the types are being listed
}

// RequestTypes starts a read, abandoning any that is under way.
func (c *TerminalClipboard) RequestTypes() string { return c.request(nil, ".") }

func (c *TerminalClipboard) request(asked []string, payload string) string {
	*c = TerminalClipboard{id: c.id + 1, received: map[string][]byte{}, asked: asked}
	return fmt.Sprintf("%stype=read:id=%d;%s\x1b\\", ClipboardOSC, c.id, base64.StdEncoding.EncodeToString([]byte(payload)))
}

// Feed takes one whole OSC sequence, and ignores any that does not answer the
// open request. A reply must be written to the terminal, which may then ask
// the user for permission. A clip or an error ends the read.
func (c *TerminalClipboard) Feed(seq string) (reply string, clip *Clip, err error) {
	p, ok := parsePacket(seq)
	if !ok || c.received == nil || p.id != strconv.Itoa(c.id) {
		return "", nil, nil
	}
	switch p.status {
	case "OK":
	case "DATA":
		err = c.receive(p)
	case "DONE":
		reply, clip, err = c.done()
	case "EPERM":
		err = errors.New("the terminal refused to share its clipboard. Allow it when asked, or in kitty's clipboard_control setting")
	default:
		err = fmt.Errorf("the terminal could not read its clipboard (%.20q). Try again", p.status)
	}
	if clip != nil || err != nil {
		c.received = nil
	}
	return reply, clip, err
}

func (c *TerminalClipboard) receive(p packet) error {
	mediaType, typeErr := base64.StdEncoding.DecodeString(p.mime)
	data, dataErr := base64.StdEncoding.DecodeString(p.payload)
	if typeErr != nil || dataErr != nil {
		return errors.New("the terminal's clipboard arrived damaged. Try again")
	}
	if c.size += len(mediaType) + len(data); c.size > maxOutput {
		return tooLarge("the clipboard")
	}
	c.received[string(mediaType)] = append(c.received[string(mediaType)], data...)
	return nil
}

func (c *TerminalClipboard) done() (reply string, clip *Clip, err error) {
	if c.asked == nil {
		// One request for all the useful types means one permission prompt.
		if types := wanted(strings.Fields(string(c.received["."]))); types != nil {
			return c.request(types, strings.Join(types, " ")), nil, nil
		}
	}
	first, err := firstClip(c.asked, func(mediaType string) ([]byte, error) { return c.received[mediaType], nil })
	return "", &first, err
}

type packet struct {
	id, status, mime, payload string
}

func parsePacket(seq string) (p packet, ok bool) {
	body, ok := strings.CutPrefix(seq, ClipboardOSC)
	if !ok {
		return p, false
	}
	var metadata string
	metadata, p.payload, _ = strings.Cut(strings.TrimSuffix(strings.TrimSuffix(body, "\x1b\\"), "\a"), ";")
	for field := range strings.SplitSeq(metadata, ":") {
		switch key, value, _ := strings.Cut(field, "="); key {
		case "id":
			p.id = value
		case "status":
			p.status = value
		case "mime":
			p.mime = value
		}
	}
	return p, true
}
