package termtest

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"image"
	"image/color"
	"image/png"
	"regexp"
	"strings"

	uv "github.com/charmbracelet/ultraviolet"
	"github.com/charmbracelet/x/ansi"
	"github.com/charmbracelet/x/ansi/kitty"
	"github.com/charmbracelet/x/ansi/sixel"
	"github.com/charmbracelet/x/vt"
)

// The size of a cell in pixels.
const (
	CellWidth  = 10
	CellHeight = 20
)

// Pixels is the text of a cell under a sixel image, until something is written
// over it. Its background is the colour of the image at the cell's top left.
const Pixels = "▩"

// An emulator adds to vt the answers and the records that it lacks.
type emulator struct {
	*vt.Emulator
	modes     map[ansi.DECMode]bool
	keyboards int // the depth of the kitty keyboard stack
	clipboard string
	images    map[int]bool // kitty's, by id
	uploadID  int
	upload    []byte
}

func initialModes() map[ansi.DECMode]bool {
	return map[ansi.DECMode]bool{ansi.ModeTextCursorEnable: true, ansi.ModeAutoWrap: true}
}

// NewVT returns an emulator that, as real terminals do, keeps a scrolling region
// within the screen. A frame drawn just before the window shrank can ask for more.
func NewVT(cols, rows int) *vt.Emulator {
	e := vt.NewEmulator(cols, rows)
	e.RegisterCsiHandler('r', func(params ansi.Params) bool {
		if bottom, _, _ := params.Param(1, 0); bottom > e.Height() {
			params[1] = ansi.Param(e.Height())
		}
		return false
	})
	return e
}

func newEmulator(opts Options) *emulator {
	e := &emulator{Emulator: NewVT(opts.Cols, opts.Rows), modes: initialModes(), images: map[int]bool{}}
	if opts.Light {
		e.SetDefaultBackgroundColor(color.White)
		e.SetDefaultForegroundColor(color.Black)
	}
	record := func(on bool) func(ansi.Mode) {
		return func(mode ansi.Mode) {
			if mode, ok := mode.(ansi.DECMode); ok {
				e.modes[mode] = on
			}
		}
	}
	e.SetCallbacks(vt.Callbacks{EnableMode: record(true), DisableMode: record(false)})
	e.RegisterOscHandler(52, e.copy)
	e.onCSI('>', 'u', func(int) { e.keyboards++ })
	e.onCSI('<', 'u', func(n int) { e.keyboards = max(0, e.keyboards-max(1, n)) })

	name, attributes := "termtest", []int{62, 22}
	if opts.Kitty {
		name = "kitty(0.41.0)"
		e.RegisterApcHandler(e.kittyCommand)
	}
	if opts.Sixel {
		attributes = append(attributes, 4)
		e.RegisterDcsHandler('q', e.paintSixel)
	}
	e.onCSI(0, 'c', func(int) { e.SendText(ansi.PrimaryDeviceAttributes(attributes...)) })
	e.onCSI('>', 'q', func(int) { e.SendText("\x1bP>|" + name + "\x1b\\") })
	e.onCSI(0, 't', e.reportSize)
	e.RegisterCsiHandler(ansi.Command('?', '$', 'p'), e.reportMode)
	return e
}

func (e *emulator) onCSI(prefix, final byte, handle func(param int)) {
	e.RegisterCsiHandler(ansi.Command(prefix, 0, final), func(params ansi.Params) bool {
		n, _, _ := params.Param(0, 0)
		handle(n)
		return true
	})
}

func (e *emulator) reportSize(request int) {
	switch request {
	case 14:
		e.SendText(ansi.WindowOp(4, e.Height()*CellHeight, e.Width()*CellWidth))
	case 16:
		e.SendText(ansi.WindowOp(6, CellHeight, CellWidth))
	case 18:
		e.SendText(ansi.WindowOp(8, e.Height(), e.Width()))
	}
}

// reportMode claims synchronized output, and the grapheme widths that vt
// always uses. Other modes are left to vt.
func (e *emulator) reportMode(params ansi.Params) bool {
	n, _, _ := params.Param(0, 0)
	mode := ansi.DECMode(n)
	if mode != ansi.ModeSynchronizedOutput && mode != ansi.ModeUnicodeCore {
		return false
	}
	e.SendText(ansi.ReportMode(mode, ansi.ModeReset))
	return true
}

func (e *emulator) copy(data []byte) bool {
	encoded := data[bytes.LastIndexByte(data, ';')+1:]
	if string(encoded) == "?" {
		e.SendText(ansi.SetSystemClipboard(e.clipboard))
	} else if text, err := base64.StdEncoding.AppendDecode(nil, encoded); err == nil {
		e.clipboard = string(text)
	}
	return true
}

// kittyCommand keeps count of the valid PNG images sent inline and not deleted.
func (e *emulator) kittyCommand(data []byte) bool {
	command, ok := strings.CutPrefix(string(data), "G")
	if !ok {
		return false
	}
	keys, payload, _ := strings.Cut(command, ";")
	var opts kitty.Options
	_ = opts.UnmarshalText([]byte(keys))
	switch opts.Action {
	case kitty.Query:
		e.SendText(ansi.KittyGraphics([]byte("OK"), fmt.Sprint("i=", opts.ID)))
		return true
	case kitty.Delete:
		delete(e.images, opts.ID)
		return true
	case kitty.Transmit, kitty.TransmitAndPut:
		e.uploadID, e.upload = opts.ID, nil
	}
	e.upload = append(e.upload, payload...)
	if !strings.Contains(keys, "m=1") {
		if _, err := png.Decode(base64.NewDecoder(base64.StdEncoding, bytes.NewReader(e.upload))); err == nil {
			e.images[e.uploadID] = true
		}
		e.upload = nil
	}
	return true
}

// DecodeSixel decodes the payload of a sixel sequence.
func DecodeSixel(payload []byte) (image.Image, error) {
	// x/ansi's decoder loses the sixels that follow a repeat, unless something
	// that it ignores comes between.
	spaced := regexp.MustCompile(`![0-9]+.`).ReplaceAll(payload, []byte("$0 "))
	return new(sixel.Decoder).Decode(bytes.NewReader(spaced))
}

func (e *emulator) paintSixel(_ ansi.Params, data []byte) bool {
	m, err := DecodeSixel(data)
	if err != nil {
		return false
	}
	size := m.Bounds().Size()
	for y := 0; y < size.Y; y += CellHeight {
		for x := 0; x < size.X; x += CellWidth {
			at := e.CursorPosition().Add(image.Pt(x/CellWidth, y/CellHeight))
			e.SetCell(at.X, at.Y, &uv.Cell{Content: Pixels, Width: 1, Style: uv.Style{Bg: m.At(x, y)}})
		}
	}
	return true
}
