package graphics

import (
	"fmt"
	"hash/maphash"
	"image"
	"slices"
	"strconv"
	"strings"
)

// Tags and markers are APC strings, which have no width and survive cutting.
// A tag starts each row of a picture and goes no further than Frame. A marker
// names a frame's scene: the renderer sends it with exactly that frame, and
// the painter takes it out.
const (
	tagStart    = "\x1b_gander-row;"
	markerStart = "\x1b_gander-scene;"
	stringEnd   = "\x1b\\"
)

func tagged(rows []string, id int) []string {
	out := make([]string, len(rows))
	for y, row := range rows {
		out[y] = fmt.Sprint(tagStart, id, ";", y, stringEnd, row)
	}
	return out
}

// A crop is the visible rows [from, to) of a picture, with its corner at a cell.
type crop struct {
	pic      *picture
	at       image.Point
	from, to int
}

// A placement is a crop and a checksum of all the text on its lines. When that
// text changes, the renderer may write over the picture.
type placement struct {
	crop
	text uint64
}

// A scene is what should be painted over one frame.
type scene struct {
	id         int
	placements []placement
	cursor     bool
	layered    bool // the terminal keeps images when text is written over them
}

// Frame joins the lines of the whole screen into a view's content, and must be
// the last step of every View. cursor says whether the view shows a cursor.
func (s *Screen) Frame(lines []string, cursor bool) string {
	s.out.need(s.cache.endFrame())
	// Painting on the screen's last line could scroll it, so the marker goes there.
	last := min(len(lines), s.size.Y) - 1
	if len(lines) == 0 || !s.format.protocol.driver().paints && s.scene.id == 0 {
		return strings.Join(lines, "\n")
	}
	lines = slices.Clone(lines)
	var found finder
	for y, line := range lines {
		if strings.Contains(line, tagStart) {
			lines[y] = s.scan(line, y, y < last, &found)
		}
	}
	placements := found.placements(lines, s.seed)
	if s.scene.id == 0 || cursor != s.scene.cursor || !slices.Equal(placements, s.scene.placements) {
		s.scene = scene{s.scene.id + 1, placements, cursor, s.terminal.is("konsole")}
		s.out.expect(s.scene)
	}
	last = max(last, 0)
	// The marker needs a cell to ride on, so the line gets a space at least.
	lines[last] = markerStart + strconv.Itoa(s.scene.id) + stringEnd + lines[last] + " "
	return strings.Join(lines, "\n")
}

// scan returns a line without its tags, noting the picture rows on it if they
// may be painted.
func (s *Screen) scan(line string, y int, paintable bool, found *finder) string {
	var out strings.Builder
	out.Grow(len(line))
	var whole, cut []origin
	for x := 0; ; {
		before, rest, ok := strings.Cut(line, tagStart)
		out.WriteString(before)
		if !ok {
			break
		}
		x += s.method.StringWidth(before)
		var tag string
		tag, line, _ = strings.Cut(rest, stringEnd)
		pic, row := s.lookup(tag)
		if pic == nil || !paintable {
			continue
		}
		blocks := pic.blocks[row]
		if !strings.HasPrefix(line, blocks) || x+pic.size.X > s.size.X {
			cut = append(cut, origin{pic, y - row})
			continue
		}
		whole = append(whole, origin{pic, y - row})
		found.add(pic, row, image.Pt(x, y))
		out.WriteString(blocks)
		x, line = x+pic.size.X, line[len(blocks):]
	}
	// Cutting a line leaves its tags in both halves, also beside a whole row.
	for _, o := range cut {
		if !slices.Contains(whole, o) {
			found.covered = append(found.covered, o)
		}
	}
	return out.String()
}

func (s *Screen) lookup(tag string) (*picture, int) {
	idText, rowText, _ := strings.Cut(tag, ";")
	id, _ := strconv.Atoi(idText)
	row, _ := strconv.Atoi(rowText)
	e := s.cache.byID[id]
	if e == nil || e.pic == nil || e.pic.encode == nil || row < 0 || row >= e.pic.size.Y {
		return nil, 0
	}
	return e.pic, row
}

// An origin tells the copies of a picture apart, by the line of their first row.
type origin struct {
	pic *picture
	y   int
}

// A finder gathers picture rows, from the top of the screen down, into crops.
type finder struct {
	crops   []crop
	covered []origin
}

func (f *finder) add(pic *picture, row int, at image.Point) {
	for i, c := range f.crops {
		if c.pic == pic && c.to == row && c.at.Add(image.Pt(0, c.to-c.from)) == at {
			f.crops[i].to++
			return
		}
	}
	f.crops = append(f.crops, crop{pic, at, row, row + 1})
}

// placements returns the crops of the pictures that nothing covers.
func (f *finder) placements(lines []string, seed maphash.Seed) (placements []placement) {
	for _, c := range f.crops {
		if slices.Contains(f.covered, origin{c.pic, c.at.Y - c.from}) {
			continue
		}
		p := placement{crop: c}
		for _, line := range lines[c.at.Y:][:c.to-c.from] {
			p.text = p.text*31 + maphash.String(seed, line)
		}
		placements = append(placements, p)
	}
	return placements
}
