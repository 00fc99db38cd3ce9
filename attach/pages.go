package attach

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// ParsePages reads a choice such as "1-3, 7, 10-" from a document of the given
// length. The result is sorted and has no repeats.
func ParsePages(s string, pages int) ([]int, error) {
	s = strings.NewReplacer("–", "-", "—", "-", "..", "-").Replace(s)
	var chosen []int
	for group := range strings.FieldsFuncSeq(s, func(r rune) bool { return r == ',' || r == ';' }) {
		group = strings.Join(strings.FieldsFunc(group, unicode.IsSpace), " ")
		for item := range strings.FieldsSeq(strings.NewReplacer(" - ", "-", " -", "-", "- ", "-").Replace(group)) {
			first, last, err := parseRange(item, pages)
			if err != nil {
				return nil, err
			}
			for page := first; page <= last; page++ {
				chosen = append(chosen, page)
			}
		}
	}
	if len(chosen) == 0 {
		return nil, errNoPages
	}
	return sortedSet(chosen), nil
}

var errNoPages = errors.New("no pages were chosen. Write them like 1-3, 7, 10-")

func parseRange(item string, pages int) (first, last int, err error) {
	from, to, isRange := strings.Cut(item, "-")
	switch {
	case !isRange:
		to = from
	case from == "":
		from = "1"
	case to == "":
		to = strconv.Itoa(pages)
	}
	first, errFirst := strconv.Atoi(from)
	last, errLast := strconv.Atoi(to)
	if errFirst != nil || errLast != nil {
		return 0, 0, fmt.Errorf("%q is not a page or a range. Write pages like 1-3, 7, 10-", item)
	}
	for _, page := range []int{first, last} {
		if err := checkPage(page, pages); err != nil {
			return 0, 0, err
		}
	}
	if first > last {
		return 0, 0, fmt.Errorf("the range %s runs backwards. Write it as %d-%d", item, last, first)
	}
	return first, last, nil
}

func checkPage(page, pages int) error {
	if page < 1 || page > pages {
		return fmt.Errorf("there is no page %d. Choose a page from 1 to %d", page, pages)
	}
	return nil
}

// FormatPages writes pages the way [ParsePages] reads them: "1-3, 7".
func FormatPages(pages []int) string {
	pages = sortedSet(pages)
	var runs []string
	for i := 0; i < len(pages); i++ {
		first := pages[i]
		for i+1 < len(pages) && pages[i+1] == pages[i]+1 {
			i++
		}
		run := strconv.Itoa(first)
		if pages[i] != first {
			run += "-" + strconv.Itoa(pages[i])
		}
		runs = append(runs, run)
	}
	return strings.Join(runs, ", ")
}

func sortedSet(pages []int) []int {
	return slices.Compact(slices.Sorted(slices.Values(pages)))
}
