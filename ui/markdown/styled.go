package markdown

import (
	"sort"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"gander/internal/plain"
)

// styled is text with its styles kept beside it, so that it can be measured
// and cut without reading escape sequences.
type styled struct {
	text  string
	spans []span
}

// A span styles the text from the end of the span before it.
type span struct {
	end  int
	pen  pen
	link string // the sequence that opens it
}

// extend styles the next n bytes of the text.
func (s *styled) extend(n int, p pen, link string) {
	if n == 0 {
		return
	}
	if len(s.spans) > 0 {
		last := &s.spans[len(s.spans)-1]
		if last.pen == p && last.link == link {
			last.end += n
			return
		}
		n += last.end
	}
	s.spans = append(s.spans, span{n, p, link})
}

// parseStyled reads Glamour's output. Only styles and links are kept, and the
// text between them is cleaned once more.
func parseStyled(out string) (s styled) {
	var (
		text strings.Builder
		p    pen
		link string
	)
	for out != "" {
		var sequence string
		switch {
		case strings.HasPrefix(out, "\x1b["):
			sequence, out = cutAfter(out, 'm')
			if p += pen(sequence); sequence == ansi.ResetStyle {
				p = ""
			}
		case strings.HasPrefix(out, "\x1b]8;"):
			if link, out = cutAfter(out, ansi.BEL); link == ansi.ResetHyperlink() {
				link = ""
			}
		default:
			end := strings.IndexByte(out[1:], ansi.ESC) + 1
			if end == 0 {
				end = len(out)
			}
			n, _ := text.WriteString(plain.Text(out[:end]))
			s.extend(n, p, link)
			out = out[end:]
		}
	}
	s.text = text.String()
	return s
}

func cutAfter(s string, last byte) (before, after string) {
	if i := strings.IndexByte(s, last); i >= 0 {
		return s[:i+1], s[i+1:]
	}
	return "", ""
}

// wrap returns at least one line.
func (s styled) wrap(width int) (lines []string) {
	for l := range breakLines(s.text, width) {
		lines = append(lines, s.draw(l, false))
	}
	return lines
}

// draw returns one line with its escape sequences. If the pens set only the
// foreground, colourOnly leaves a background that is drawn around it intact.
func (s styled) draw(l extent, colourOnly bool) string {
	var (
		out  strings.Builder
		have span
	)
	change := func(want span) {
		if have.link != want.link && have.link != "" {
			out.WriteString(ansi.ResetHyperlink())
		}
		if have.pen != want.pen {
			if colourOnly && want.pen == "" {
				out.WriteString("\x1b[39m")
			} else if !colourOnly && have.pen != "" {
				out.WriteString(ansi.ResetStyle)
			}
			out.WriteString(string(want.pen))
		}
		if have.link != want.link {
			out.WriteString(want.link)
		}
		have = want
	}
	i := sort.Search(len(s.spans), func(i int) bool { return s.spans[i].end > l.start })
	for at := l.start; at < l.end; i++ {
		change(s.spans[i])
		end := min(s.spans[i].end, l.end)
		out.WriteString(s.text[at:end])
		at = end
	}
	change(span{})
	return out.String()
}
