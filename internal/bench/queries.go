//go:build linux

package main

import (
	"bytes"
	"fmt"
	"slices"

	"github.com/charmbracelet/x/ansi"
	"github.com/charmbracelet/x/ansi/kitty"

	"gander/internal/termtest"
)

// queryParser follows synchronized updates, and answers what programs ask of a
// dark terminal. It is many times quicker than the emulator, which only the
// cursor's position needs. Answers are made once the output has been recorded.
func (t *terminal) queryParser(queue func(answer func() string)) *ansi.Parser {
	say := func(answer string) {
		if answer != "" {
			queue(func() string { return answer })
		}
	}
	parser := ansi.NewParser()
	parser.SetHandler(ansi.Handler{
		HandleCsi: func(cmd ansi.Cmd, params ansi.Params) {
			switch n, _, _ := params.Param(0, 0); {
			case cmd.Prefix() == '?' && ansi.DECMode(n) == ansi.ModeSynchronizedOutput && cmd.Intermediate() == 0:
				t.holding = cmd.Final() == 'h'
			case cmd == 'n' && n == 6:
				queue(t.cursorReport)
			default:
				say(t.answerCSI(cmd, n))
			}
		},
		HandleOsc: func(cmd int, data []byte) {
			if colour, ok := map[int]string{10: "ffff/ffff/ffff", 11: "0000/0000/0000"}[cmd]; ok && bytes.HasSuffix(data, []byte("?")) {
				say(fmt.Sprintf("\x1b]%d;rgb:%s\x1b\\", cmd, colour))
			}
		},
		HandleApc: func(data []byte) {
			keys, _, _ := bytes.Cut(bytes.TrimPrefix(data, []byte("G")), []byte(";"))
			var command kitty.Options
			if command.UnmarshalText(keys) == nil && command.Action == kitty.Query && t.graphics == "kitty" {
				say(ansi.KittyGraphics([]byte("OK"), fmt.Sprint("i=", command.ID)))
			}
		},
	})
	return parser
}

func (t *terminal) cursorReport() string {
	t.draw()
	t.drawing.Lock()
	defer t.drawing.Unlock()
	at := t.emu.CursorPosition()
	return ansi.CursorPositionReport(at.Y+1, at.X+1)
}

func (t *terminal) answerCSI(cmd ansi.Cmd, n int) string {
	switch int(cmd) {
	case 'c':
		if t.graphics == "sixel" {
			return ansi.PrimaryDeviceAttributes(62, 22, 4)
		}
		return ansi.PrimaryDeviceAttributes(62, 22)
	case ansi.Command('>', 0, 'q'):
		names := map[string]string{"kitty": "kitty(0.41.0)", "iterm2": "iTerm2 3.5.0", "sixel": "foot(1.20.0)", "blocks": "VTE(7800)"}
		return "\x1bP>|" + names[t.graphics] + "\x1b\\"
	case ansi.Command('?', '$', 'p'):
		if mode := ansi.DECMode(n); slices.Contains([]ansi.DECMode{ansi.ModeSynchronizedOutput, ansi.ModeUnicodeCore}, mode) {
			return ansi.ReportMode(mode, ansi.ModeReset)
		}
		return ansi.ReportMode(ansi.DECMode(n), ansi.ModeNotRecognized)
	case 't':
		return map[int]string{
			14: ansi.WindowOp(4, lines*termtest.CellHeight, columns*termtest.CellWidth),
			16: ansi.WindowOp(6, termtest.CellHeight, termtest.CellWidth),
			18: ansi.WindowOp(8, lines, columns),
		}[n]
	}
	return ""
}
