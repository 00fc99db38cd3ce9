package desktop

import (
	"bytes"
	"context"
	"encoding/base64"
	"fmt"
	"strings"
)

// The scripts for macOS and Windows are constants: no text is ever put into
// them. Those that read print "files", "image" or "text", a space and base64,
// which no console code page can damage.

const macRead = `ObjC.import("AppKit");
function run() {
	const board = $.NSPasteboard.generalPasteboard;
	const say = (kind, data) => kind + " " + data.base64EncodedStringWithOptions(0).js;
	const utf8 = text => $(text).dataUsingEncoding($.NSUTF8StringEncoding);
	const files = ObjC.deepUnwrap(board.propertyListForType("NSFilenamesPboardType"));
	if (files && files.length) return say("files", utf8(files.join("\n")));
	for (const type of ["public.png", "public.jpeg", "public.heic", "public.tiff"]) {
		const data = board.dataForType(type);
		if (!data.isNil()) return say("image", data);
	}
	return say("text", utf8(board.stringForType("public.utf8-plain-text").js || ""));
}`

const windowsPrelude = `$ErrorActionPreference = 'Stop';
Add-Type -AssemblyName System.Windows.Forms, System.Drawing;
$board = [Windows.Forms.Clipboard];
$utf8 = [Text.Encoding]::UTF8;
function Say($kind, [byte[]]$data) { [Console]::Out.Write($kind + ' ' + [Convert]::ToBase64String($data)) };
function SayImage($image) {
	$png = New-Object IO.MemoryStream;
	$image.Save($png, [Drawing.Imaging.ImageFormat]::Png);
	Say 'image' $png.ToArray()
};`

// windowsRead prefers the PNG format, since GetImage loses transparency.
const windowsRead = `if ($board::ContainsFileDropList()) { Say 'files' $utf8.GetBytes(($board::GetFileDropList() -join [char]10)) }
elseif ($board::ContainsData('PNG')) { Say 'image' $board::GetData('PNG').ToArray() }
elseif ($board::ContainsImage()) { SayImage $board::GetImage() }
else { Say 'text' $utf8.GetBytes($board::GetText()) }`

const windowsWrite = `$text = [IO.StreamReader]::new([Console]::OpenStandardInput(), $utf8).ReadToEnd();
if ($text) { $board::SetText($text) } else { $board::Clear() }`

// windowsScreen declares that it knows of display scaling, or it would get
// only the top left of a scaled screen.
const windowsScreen = `$import = '[DllImport(' + [char]34 + 'user32.dll' + [char]34 + ')] public static extern bool SetProcessDPIAware();';
[void](Add-Type -MemberDefinition $import -Name Scaling -PassThru)::SetProcessDPIAware();
$area = [Windows.Forms.SystemInformation]::VirtualScreen;
$image = [Drawing.Bitmap]::new($area.Width, $area.Height);
[Drawing.Graphics]::FromImage($image).CopyFromScreen($area.Location, [Drawing.Point]::Empty, $area.Size);
SayImage $image`

func powershell(script string) []string {
	oneLine := strings.Join(strings.Fields(windowsPrelude+" "+script), " ")
	return []string{"powershell.exe", "-NoProfile", "-NonInteractive", "-STA", "-Command", oneLine}
}

// readByScript runs a script that reads, and decodes its answer.
func (p platform) readByScript(ctx context.Context, argv []string) (Clip, error) {
	out, err := output(ctx, clipboardTimeout, argv...)
	if err != nil {
		return Clip{}, err
	}
	kind, encoded, _ := bytes.Cut(bytes.TrimSpace(out), []byte(" "))
	if data, err := base64.StdEncoding.AppendDecode(nil, encoded); err == nil {
		switch string(kind) {
		case "text":
			return Clip{Text: string(data)}, nil
		case "image":
			return Clip{Data: data}, nil
		case "files":
			paths, err := p.translate(ctx, "-u", strings.Split(string(data), "\n")...)
			return Clip{Paths: paths}, err
		}
	}
	return Clip{}, fmt.Errorf("%s gave an answer that can't be read. Save the image and attach the file", argv[0])
}

// translate turns paths into Linux's (-u) or Windows's (-w) under WSL, and
// leaves them alone elsewhere.
func (p platform) translate(ctx context.Context, direction string, paths ...string) ([]string, error) {
	if p != wsl {
		return paths, nil
	}
	translated := make([]string, len(paths))
	for i, path := range paths {
		out, err := output(ctx, clipboardTimeout, "wslpath", direction, path)
		if err != nil {
			return nil, err
		}
		translated[i] = strings.TrimSuffix(string(out), "\n")
	}
	return translated, nil
}
