package desktop

// A Finding says whether the program for one feature is installed.
type Finding struct {
	Name   string // "clipboard", "camera" or "screenshot"
	OK     bool
	Detail string // the program, or what is wrong and how to fix it
}

// Check looks for the platform's programs. It runs none of them.
func Check() []Finding { return current().check(cameraSystem()) }

func (p platform) check(goos string) []Finding {
	var reader, shooter string
	commands, clipboardErr := p.clipboard()
	if clipboardErr == nil {
		reader = commands.read[0]
	}
	programs, screenshotErr := p.screenshotPrograms()
	if screenshotErr == nil {
		shooter = programs[0].argv[0]
	}
	return []Finding{
		finding("clipboard", reader, clipboardErr),
		finding("camera", ffmpegFor(goos), nil),
		finding("screenshot", shooter, screenshotErr),
	}
}

func finding(name, program string, err error) Finding {
	if err == nil {
		err = need(program)
	}
	if err != nil {
		return Finding{Name: name, Detail: err.Error()}
	}
	return Finding{Name: name, OK: true, Detail: program}
}
