package office

import (
	"encoding/xml"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// hiding is the rows and columns that a sheet hides, by hand or by a filter.
type hiding struct {
	thisRow bool
	rows    map[string]bool // by number
	columns [][2]int        // the first and last of each run, from 1
}

// see must get the sheet's start tags in order.
func (h *hiding) see(e xml.StartElement) {
	switch name := e.Name.Local; {
	case name == "row":
		if h.thisRow = isOn(e, "hidden"); h.thisRow {
			h.rows[attribute(e, "r")] = true
		}
	case name == "col" && isOn(e, "hidden") && len(h.columns) < maxColumns:
		first, _ := strconv.Atoi(attribute(e, "min"))
		last, _ := strconv.Atoi(attribute(e, "max"))
		h.columns = append(h.columns, [2]int{first, last})
	}
}

// column takes an index from 0.
func (h *hiding) column(i int) bool {
	return slices.ContainsFunc(h.columns, func(run [2]int) bool { return i+1 >= run[0] && i+1 <= run[1] })
}

// cell takes a reference such as "C7".
func (h *hiding) cell(reference string) bool {
	return h.rows[strings.TrimLeftFunc(reference, unicode.IsLetter)] || h.column(column(reference))
}
