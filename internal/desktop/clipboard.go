package desktop

import (
	"context"
	"errors"
	"net/url"
	"os/exec"
	"slices"
	"strings"
)

// ErrNoClipboard means that there is no desktop to ask, as over SSH. The
// terminal may still give its own: see [TerminalClipboard].
var ErrNoClipboard = errors.New("there is no clipboard here, as there is no display. Attach the file by its path")

// Clip is what the clipboard holds: copied files, else an image, else text.
// At most one field is set, and none for an empty clipboard.
type Clip struct {
	Paths []string
	Data  []byte
	Text  string
}

// ReadClipboard returns the contents of the system's clipboard.
func ReadClipboard(ctx context.Context) (Clip, error) { return current().readClipboard(ctx) }

// WriteClipboard puts text on the system's clipboard.
func WriteClipboard(ctx context.Context, text string) error {
	return current().writeClipboard(ctx, text)
}

// clipboardCommands are one platform's ways to the clipboard.
type clipboardCommands struct {
	list  []string // prints the types on offer; nil if read is a script that chooses
	read  []string // takes a type as its last argument
	write []string
}

func (p platform) clipboard() (clipboardCommands, error) {
	switch p {
	case wayland:
		if need("wl-paste") != nil && need("xclip") == nil {
			return x11.clipboard() // through XWayland
		}
		return clipboardCommands{
			list:  []string{"wl-paste", "--list-types"},
			read:  []string{"wl-paste", "--no-newline", "--type"},
			write: []string{"wl-copy", "--type", utf8Text},
		}, nil
	case x11:
		return clipboardCommands{
			list:  []string{"xclip", "-selection", "clipboard", "-o", "-t", "TARGETS"},
			read:  []string{"xclip", "-selection", "clipboard", "-o", "-t"},
			write: []string{"xclip", "-selection", "clipboard", "-i"},
		}, nil
	case macOS:
		return clipboardCommands{
			read:  []string{"osascript", "-l", "JavaScript", "-e", macRead},
			write: []string{"env", "LC_ALL=en_US.UTF-8", "pbcopy"},
		}, nil
	case windows, wsl:
		return clipboardCommands{read: powershell(windowsRead), write: powershell(windowsWrite)}, nil
	}
	return clipboardCommands{}, ErrNoClipboard
}

func (p platform) readClipboard(ctx context.Context) (Clip, error) {
	commands, err := p.clipboard()
	if err != nil {
		return Clip{}, err
	}
	if commands.list == nil {
		return p.readByScript(ctx, commands.read)
	}
	offered, err := output(ctx, clipboardTimeout, commands.list...)
	if f, ok := errors.AsType[*failure](err); ok {
		switch said := strings.ToLower(f.stderr); {
		case containsAny(said, "not available", "no owner", "nothing is copied", "no selection"):
			return Clip{}, nil
		case containsAny(said, "open display", "failed to connect"):
			return Clip{}, ErrNoClipboard
		}
	}
	if err != nil {
		return Clip{}, err
	}
	return firstClip(wanted(strings.Fields(string(offered))), func(mediaType string) ([]byte, error) {
		return output(ctx, clipboardTimeout, append(commands.read, mediaType)...)
	})
}

func containsAny(s string, parts ...string) bool {
	return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(s, part) })
}

func (p platform) writeClipboard(ctx context.Context, text string) error {
	commands, err := p.clipboard()
	if err != nil {
		return err
	}
	// xclip and wl-copy leave a child to serve the text, which would hold a
	// pipe open, so their output is not read.
	return run(ctx, clipboardTimeout, commands.write, func(cmd *exec.Cmd) { cmd.Stdin = strings.NewReader(text) })
}

const (
	uriList    = "text/uri-list"
	gnomeFiles = "x-special/gnome-copied-files"
	utf8Text   = "text/plain;charset=utf-8"
)

// wanted picks the best of the offered types for files, an image and text, in
// that order.
func wanted(offered []string) (types []string) {
	for _, group := range [][]string{
		{uriList, gnomeFiles},
		{"image/png", "image/jpeg", "image/webp", "image/gif", "image/avif", "image/heic", "image/tiff", "image/bmp"},
		{utf8Text, "UTF8_STRING", "text/plain", "STRING"},
	} {
		if i := slices.IndexFunc(group, func(t string) bool { return slices.Contains(offered, t) }); i >= 0 {
			types = append(types, group[i])
		}
	}
	return types
}

// firstClip reads types in turn until one holds something.
func firstClip(types []string, read func(mediaType string) ([]byte, error)) (Clip, error) {
	for _, mediaType := range types {
		data, err := read(mediaType)
		switch {
		case err != nil:
			return Clip{}, err
		case len(data) == 0:
		case strings.HasPrefix(mediaType, "image/"):
			return Clip{Data: data}, nil
		case mediaType != uriList && mediaType != gnomeFiles:
			return Clip{Text: string(data)}, nil
		default:
			if paths := localFiles(string(data)); paths != nil {
				return Clip{Paths: paths}, nil
			}
		}
	}
	return Clip{}, nil
}

// localFiles leaves out web addresses, which browsers list beside an image.
func localFiles(list string) (paths []string) {
	for line := range strings.Lines(list) {
		u, err := url.Parse(strings.TrimRight(line, "\r\n\x00"))
		if err == nil && u.Scheme == "file" && (u.Host == "" || u.Host == "localhost") {
			paths = append(paths, u.Path)
		}
	}
	return paths
}
