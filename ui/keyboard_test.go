package ui

import (
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	tea "charm.land/bubbletea/v2"
)

func TestClipboardRepliesLeaveTheInputWhereverItIsCut(t *testing.T) {
	const reply = "\x1b]5522;type=read:status=DATA;aGVyb24=\x1b\\"
	others := []string{"key", "\x1b[A", "\x1b]11;rgb:00/00/00\a", "\x1b]52;c;aGk=\a", "\x1b[200~" + reply + "\x1b[201~"}
	in, feed, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	defer in.Close()
	defer feed.Close()
	random := rand.New(rand.NewPCG(1, 2))
	for range 300 {
		var (
			pieces, replies, wantReplies []string
			keys, wantKeys               strings.Builder
		)
		for range 6 {
			other, cut := others[random.IntN(len(others))], 3+random.IntN(len(reply)-3)
			pieces = append(pieces, other+reply[:cut], reply[cut:]+reply[:1], reply[1:])
			wantKeys.WriteString(other)
			wantReplies = append(wantReplies, reply, reply)
		}
		k := keyboard{File: in}
		k.replies.send = func(msg tea.Msg) { replies = append(replies, string(msg.(clipboardReply))) }
		buffer := make([]byte, 4096)
		for _, piece := range pieces {
			if _, err := feed.WriteString(piece); err != nil {
				t.Fatal(err)
			}
			n, err := k.Read(buffer)
			if err != nil {
				t.Fatal(err)
			}
			keys.WriteString(strings.TrimSuffix(string(buffer[:n]), markOf(k.batch.open.Load())))
		}
		if keys.String() != wantKeys.String() || !slices.Equal(replies, wantReplies) {
			t.Fatalf("%q gave the keys %q and the replies %q", pieces, keys.String(), replies)
		}
	}
}
