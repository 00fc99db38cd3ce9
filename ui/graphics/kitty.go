package graphics

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"image"
	"image/png"
	"math/rand/v2"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/charmbracelet/x/ansi"
	"github.com/charmbracelet/x/ansi/kitty"
)

func suitsKitty(t *terminal) bool { return t.hasPlaceholders() && (!t.inTmux || t.tmux.passthrough) }

// hasPlaceholders goes by name because no query tells: Konsole and WezTerm
// accept kitty graphics, and then draw the placeholders as garbage.
func (t *terminal) hasPlaceholders() bool {
	var minor int
	if _, err := fmt.Sscanf(t.name(), "kitty(0.%d", &minor); err == nil {
		return minor >= 28
	}
	return t.is("kitty") || t.is("ghostty")
}

// pieceChunks is how many chunks of an image are sent before a frame gets a turn.
const pieceChunks = 16

// An upload is an image for the terminal to hold and to show wherever the view
// has its placeholders. It is sent inline, never through a file.
type upload struct {
	id   uint32
	size image.Point // in cells
	data []byte      // PNG in base64
	held atomic.Bool
}

func prepareKitty(p *picture, pixels *image.NRGBA) {
	var file bytes.Buffer
	encoder := png.Encoder{CompressionLevel: png.BestSpeed}
	_ = encoder.Encode(&file, pixels) // fails only on an empty image
	p.upload = &upload{size: p.size, data: base64.StdEncoding.AppendEncode(nil, file.Bytes())}
	p.cost += len(pixels.Pix) + len(p.upload.data)
}

// placeholders returns the text that shows the image. Every cell names its own
// row and column, so the text can be cut anywhere.
func (u *upload) placeholders() []string {
	rows := make([]string, u.size.Y)
	for y := range rows {
		var b strings.Builder
		fmt.Fprintf(&b, "\x1b[38;5;%dm", u.id&0xff)
		for x := range u.size.X {
			for _, r := range [...]rune{kitty.Placeholder, kitty.Diacritic(y), kitty.Diacritic(x), kitty.Diacritic(int(u.id >> 24))} {
				b.WriteRune(r)
			}
		}
		rows[y] = b.String() + ansi.ResetStyle
	}
	return rows
}

// kittyIDs are the free image ids, longest unused first. The low byte travels
// as an indexed colour, which no colour profile alters from 16 up. The high
// byte is random because the panes of a tmux share one set of ids.
type kittyIDs []uint32

func newKittyIDs() kittyIDs {
	high := (1 + rand.Uint32N(127)) << 24
	ids := make(kittyIDs, 256-16)
	for i, low := range rand.Perm(len(ids)) {
		ids[i] = high | uint32(16+low)
	}
	return ids
}

func (ids *kittyIDs) assign(u *upload) bool {
	if len(*ids) == 0 {
		return false
	}
	u.id, *ids = (*ids)[0], (*ids)[1:]
	return true
}

func (ids *kittyIDs) release(u *upload) { *ids = append(*ids, u.id) }

// A kittyStore tracks the images in the terminal. While one is partly sent,
// text may be written but no other graphics command.
type kittyStore struct {
	inTmux  bool
	needed  []*upload
	sent    []*upload
	current *upload
	offset  int    // of the next chunk of current
	queued  string // commands to write before any more chunks
}

func (k *kittyStore) command(payload []byte, options ...string) string {
	seq := ansi.KittyGraphics(payload, append(options, "q=2")...)
	if k.inTmux {
		return ansi.TmuxPassthrough(seq)
	}
	return seq
}

func (k *kittyStore) missing() *upload {
	for _, u := range k.needed {
		if !slices.Contains(k.sent, u) {
			return u
		}
	}
	return nil
}

func (k *kittyStore) pending() bool { return k.queued != "" || k.current != nil || k.missing() != nil }

// nextPiece returns the next commands to write, and whether they complete an image.
func (k *kittyStore) nextPiece() (piece string, complete bool) {
	if k.current != nil && !slices.Contains(k.needed, k.current) {
		k.abort()
	}
	if k.queued != "" {
		piece, k.queued = k.queued, ""
		return piece, false
	}
	if k.current == nil {
		k.current, k.offset = k.missing(), 0
	}
	u := k.current
	var out strings.Builder
	for range pieceChunks {
		var options []string
		if k.offset == 0 {
			options = []string{fmt.Sprintf("a=T,U=1,f=100,t=d,i=%d,c=%d,r=%d", u.id, u.size.X, u.size.Y)}
		}
		chunk := u.data[k.offset:min(k.offset+kitty.MaxChunkSize, len(u.data))]
		if k.offset += len(chunk); k.offset == len(u.data) {
			k.current, k.sent = nil, append(k.sent, u)
			u.held.Store(true)
			return out.String() + k.command(chunk, append(options, "m=0")...), true
		}
		out.WriteString(k.command(chunk, append(options, "m=1")...))
	}
	return out.String(), false
}

// abort ends a partly sent image, which the terminal then rejects in silence.
func (k *kittyStore) abort() {
	if u := k.current; u != nil {
		k.current = nil
		k.queued += k.command(nil, "m=0")
		k.remove(u)
	}
}

func (k *kittyStore) remove(u *upload) {
	u.held.Store(false)
	k.queued += k.command(nil, fmt.Sprintf("a=d,d=I,i=%d", u.id))
}

func (k *kittyStore) discard(u *upload) {
	is := func(other *upload) bool { return other == u }
	k.needed = slices.DeleteFunc(k.needed, is)
	if k.current == u || slices.Contains(k.sent, u) {
		k.abort()
		k.sent = slices.DeleteFunc(k.sent, is)
		k.remove(u)
	}
}

// resend deletes every image, so that those needed are sent again.
func (k *kittyStore) resend() {
	k.abort()
	for _, u := range k.sent {
		k.remove(u)
	}
	k.sent = nil
}

// leave returns the commands that delete every image. They would otherwise
// stay in the terminal's memory with the alternate screen.
func (k *kittyStore) leave() string {
	k.resend()
	commands := k.queued
	k.queued = ""
	return commands
}
