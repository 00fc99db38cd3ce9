package dialog

import (
	"image"
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"
	"github.com/sahilm/fuzzy"

	"gander/ui/draw"
)

// Row is one choice. Its texts may come from outside; the list cleans them.
type Row struct {
	Title string
	Lead  string // a word in a column to the left
	Note  string // to the right
	Under string // on a second line
	// Alias is more text for the filter to match.
	Alias string
	// Key chooses the row at once, in a list without a filter.
	Key string
	Dim bool
	// Heading marks the title of the rows that follow.
	Heading bool
	// Match finds what to highlight in Under, or else in Title.
	Match func(text string) (start, end int, ok bool)
	// Choose runs when the row is chosen. The list then closes, unless Stay.
	Choose func()
	Stay   bool
	// Actions are other keys that act on the row, and leave the list open.
	Actions []Action
	// Preview draws beside the list, or above a list without a filter.
	Preview func(cols, rows int) []string
}

// Action is a key of a list or a row.
type Action struct {
	draw.Hint
	Run func()
}

// List offers rows to choose from.
type List struct {
	Title, Text, Footer string
	// Empty is shown when there are no rows.
	Empty string
	// Filter, if not nil, narrows the rows as the user types: fuzzily, or by
	// calling Search if that is set.
	Filter *Field
	Search func(query string)
	// Extra gives rows made from the query, to follow those that match it.
	Extra   func(query string) []Row
	Actions []Action
	// Cancel runs if the list is closed with nothing chosen.
	Cancel func()
	// Yield closes a list without a filter as soon as the user types or
	// pastes, for a list that opened unasked.
	Yield bool
	// Wide makes room for previews and long rows.
	Wide bool

	rows, shown     []Row
	selected, first int
	textTop         int
	tallest         int   // so that the box does not shrink as rows are filtered out
	drawn           []int // the row on each line of the last view, or -1
}

// SetRows replaces the rows, keeping the place.
func (l *List) SetRows(rows []Row) *List {
	l.rows = rows
	l.narrow()
	return l
}

// Select moves to a row by its index.
func (l *List) Select(i int) { l.selected = max(0, min(i, len(l.shown)-1)) }

// Query is what is typed in the filter.
func (l *List) Query() string {
	if l.Filter == nil {
		return ""
	}
	return strings.TrimSpace(l.Filter.Value())
}

type searchable []Row

func (s searchable) String(i int) string { return s[i].Title + " " + s[i].Alias }
func (s searchable) Len() int            { return len(s) }

// Match returns the rows that fit a query: those that hold it as typed, in
// their own order, then fuzzy matches from the best.
func Match(query string, rows []Row) []Row {
	if query == "" {
		return rows
	}
	var named, holding, rest []Row
	lower := strings.ToLower(query)
	for i, row := range rows {
		switch {
		case strings.EqualFold(row.Title, query) || strings.EqualFold(row.Alias, query):
			named = append(named, row)
		case strings.Contains(strings.ToLower(searchable(rows).String(i)), lower):
			holding = append(holding, row)
		default:
			rest = append(rest, row)
		}
	}
	matched := append(named, holding...)
	if len(matched) < fuzzyBelow {
		for _, m := range fuzzy.FindFrom(query, searchable(rest)) {
			matched = append(matched, rest[m.Index])
		}
	}
	return matched
}

// fuzzyBelow spares a long list the fuzzy search while plain matches abound.
const fuzzyBelow = 50

func (l *List) narrow() {
	l.shown = l.rows
	if l.Search == nil {
		l.shown = Match(l.Query(), l.rows)
	}
	if l.Extra != nil {
		l.shown = slices.Concat(l.shown, l.Extra(l.Query()))
	}
	l.Select(l.selected)
}

// Yields reports whether the list gives way to an event, unhandled.
func (l *List) Yields(msg tea.Msg) bool {
	key, _ := msg.(tea.KeyPressMsg)
	_, pasted := msg.(tea.PasteMsg)
	return l.Yield && (pasted || key.Text != "" || key.Mod&(tea.ModCtrl|tea.ModAlt) != 0)
}

// Update implements Dialog.
func (l *List) Update(msg tea.Msg) bool {
	switch msg := msg.(type) {
	case tea.KeyPressMsg:
		if done, handled := l.press(msg); handled {
			return done
		}
	case tea.MouseWheelMsg:
		l.Select(l.selected + WheelStep(msg))
	case tea.MouseClickMsg:
		if y := msg.Y - 1; y >= 0 && y < len(l.drawn) && l.drawn[y] >= 0 {
			again := l.selected == l.drawn[y]
			if l.Select(l.drawn[y]); again {
				return l.choose()
			}
		}
	}
	if l.Filter == nil || !l.Filter.Update(msg) {
		return false
	}
	l.selected = 0
	l.narrow()
	if l.Search != nil {
		l.Search(l.Query())
	}
	return false
}

// WheelStep is -1 for a turn of the wheel upwards, and 1 for one downwards.
func WheelStep(msg tea.MouseWheelMsg) int {
	switch msg.Button {
	case tea.MouseWheelUp:
		return -1
	case tea.MouseWheelDown:
		return 1
	default:
		return 0
	}
}

const pageStep = 10

func (l *List) press(key tea.KeyPressMsg) (done, handled bool) {
	name := key.String()
	for _, action := range l.actions() {
		if action.Key == name {
			action.Run()
			return false, true
		}
	}
	if i := slices.IndexFunc(l.shown, func(r Row) bool { return r.Key == name }); i >= 0 && l.Filter == nil {
		l.selected, name = i, "enter"
	}
	switch name {
	case "esc", "ctrl+c":
		if l.Cancel != nil {
			l.Cancel()
		}
		return true, true
	case "enter":
		done = l.choose()
	case "up", "ctrl+p", "shift+tab":
		l.Select(l.selected - 1)
	case "down", "ctrl+n", "tab":
		l.Select(l.selected + 1)
	case "pgup":
		l.page(-pageStep)
	case "pgdown":
		l.page(pageStep)
	default:
		return false, false
	}
	return done, true
}

// page scrolls the text of a question, or the rows of anything else.
func (l *List) page(by int) {
	if l.Text != "" && len(l.shown) < pageStep {
		l.textTop = max(0, l.textTop+by/2)
	} else {
		l.Select(l.selected + by)
	}
}

func (l *List) current() Row {
	if len(l.shown) == 0 {
		return Row{}
	}
	return l.shown[l.selected]
}

func (l *List) actions() []Action { return slices.Concat(l.current().Actions, l.Actions) }

func (l *List) choose() bool {
	row := l.current()
	if row.Choose == nil {
		return false
	}
	row.Choose()
	return !row.Stay
}

func (l *List) size(screen image.Point) image.Point {
	if l.Wide {
		return image.Pt(boxWidth(wideWidth, screen), min(screen.Y, 32))
	}
	return image.Pt(boxWidth(usualWidth, screen), min(screen.Y, 24))
}
