package desktop

import (
	"encoding/base64"
	"fmt"
	"strings"
	"testing"
)

func encode(s string) string { return base64.StdEncoding.EncodeToString([]byte(s)) }

func status(id int, status string) string {
	return fmt.Sprintf("\x1b]5522;type=read:status=%s:id=%d\x1b\\", status, id)
}

func chunk(id int, mediaType, data string) string {
	return fmt.Sprintf("\x1b]5522;type=read:status=DATA:id=%d:mime=%s;%s\x1b\\", id, encode(mediaType), encode(data))
}

// feed checks that only the last sequence has a result, and returns it.
func feed(t *testing.T, c *TerminalClipboard, all ...string) (reply string, clip *Clip, err error) {
	t.Helper()
	for _, seq := range all {
		if reply != "" || clip != nil || err != nil {
			t.Fatalf("before %q: %q, %v, %v", seq, reply, clip, err)
		}
		reply, clip, err = c.Feed(seq)
	}
	return reply, clip, err
}

func TestTerminalClipboard(t *testing.T) {
	var c TerminalClipboard
	if got := c.RequestTypes(); got != "\x1b]5522;type=read:id=1;Lg==\x1b\\" {
		t.Errorf("asked %q", got)
	}
	reply, _, _ := feed(t, &c, status(1, "OK"), chunk(1, ".", "text/html text/plain image/png\n"), status(1, "DONE"))
	if reply != "\x1b]5522;type=read:id=2;"+encode("image/png text/plain")+"\x1b\\" {
		t.Errorf("then asked %q", reply)
	}
	_, clip, err := feed(t, &c, status(2, "OK"), chunk(2, "image/png", "a"), "\x1b]11;rgb:0/0/0\a", chunk(1, "image/png", "stale"),
		chunk(2, "image/png", "b"), chunk(2, "text/plain", "c"), status(2, "DONE"))
	if err != nil || clip == nil || string(clip.Data) != "ab" || clip.Text != "" {
		t.Errorf("got %v, %v", clip, err)
	}
	if _, clip, _ := c.Feed(status(2, "DONE")); clip != nil {
		t.Error("an answer that was not asked for gave a clip")
	}
}

func TestTerminalClipboardEndings(t *testing.T) {
	for seq, want := range map[string]string{
		status(1, "DONE"):  "&{[] [] } <nil>",
		status(1, "EPERM"): "refused",
		status(1, "EBUSY"): "EBUSY",
		"\x1b]5522;type=read:status=DATA:id=1:mime=Lg==;!\a": "damaged",
	} {
		var c TerminalClipboard
		c.RequestTypes()
		if _, clip, err := c.Feed(seq); !strings.Contains(fmt.Sprint(clip, err), want) {
			t.Errorf("%q: got %v, %v", seq, clip, err)
		}
	}
}
