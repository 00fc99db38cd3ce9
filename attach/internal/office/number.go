package office

import (
	"cmp"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"
	"unicode"
)

// A numberFormat is the first section of a cell's format code.
type numberFormat struct {
	tokens   []string // placeholders, and literal text with its quotes or backslash
	marks    string   // the placeholders alone, in lower case
	currency string
}

var formatToken = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`"[^"]*"|\[[^\]]*\]|[\\_*].|.`) })

func parseFormat(code string) (f numberFormat) {
	const maxTokens = 255 // Excel's limit
	for _, token := range formatToken().FindAllString(code, maxTokens) {
		if token == ";" {
			break
		}
		f.tokens, f.currency = append(f.tokens, token), cmp.Or(f.currency, currency(token))
		if lower := strings.ToLower(token); len(token) == 1 || token[0] == '[' && strings.Trim(lower, "[hms]") == "" {
			f.marks += lower
		}
	}
	return f
}

// currency reads a token such as $, "€" or [$CHF-807], and is "" for any other.
func currency(token string) string {
	if named, ok := strings.CutPrefix(token, "[$"); ok {
		named, _, _ = strings.Cut(strings.TrimSuffix(named, "]"), "-")
		return named
	}
	spacing := token[0] == '_' || token[0] == '*'
	if spacing || !strings.ContainsFunc(token, func(r rune) bool { return unicode.Is(unicode.Sc, r) }) {
		return ""
	}
	return strings.Trim(token, `"\ `)
}

// builtInFormat gives the code of a format that files name only by its number,
// if it changes what a value means.
func builtInFormat(id int) string {
	switch {
	case id == 9:
		return "0%"
	case id == 10:
		return "0.00%"
	case id >= 18 && id <= 21, id == 45:
		return "hh:mm:ss"
	case id == 46:
		return "[h]:mm:ss"
	case id == 47:
		return "mm:ss.0"
	case id >= 14 && id <= 22, id >= 27 && id <= 36, id >= 50 && id <= 58:
		return "yyyy-mm-dd hh:mm:ss"
	}
	return ""
}

// apply writes elapsed times, dates, percentages, money, zero-padded numbers and
// units. For any other format the plain number says as much.
func (f numberFormat) apply(number float64, plain string, epoch time.Time) string {
	const maxDays = 3e6
	sign, size := "", math.Abs(number)
	if number < 0 {
		sign = "-"
	}
	whole, fraction, _ := strings.Cut(f.marks, ".")
	decimals := strings.Count(fraction, "0") + strings.Count(fraction, "#")
	switch {
	case strings.Contains(f.marks, "[") && size < maxDays:
		return sign + f.elapsed(size, decimals)
	case strings.ContainsAny(f.marks, "ymdhs") && number >= 0 && size < maxDays:
		return f.date(number, decimals, epoch)
	case strings.Contains(f.marks, "%"):
		return sign + fixed(100*size, decimals) + "%"
	case f.currency != "":
		return sign + f.currency + strings.TrimPrefix(plain, "-")
	case strings.Count(whole, "0") > 1 && !strings.ContainsAny(f.marks, ",e?"):
		return sign + f.padded(fixed(size, decimals))
	}
	return f.labelled(plain)
}

// labelled puts the format's words, such as "kr" or "kg", around a number. It
// leaves out those of a format that shows thousands or millions.
func (f numberFormat) labelled(number string) string {
	var before, after string
	side := &before
	for _, token := range f.tokens {
		switch token[0] {
		case '0', '#', '?':
			side, after = &after, ""
		case '"', '\\', ' ':
			*side += strings.Trim(token, `"\`)
		}
	}
	if side == &before || !strings.ContainsFunc(before+after, unicode.IsLetter) || strings.HasSuffix(strings.TrimRight(f.marks, " )"), ",") {
		return number
	}
	return strings.TrimSpace(before + number + after)
}

// fixed rounds halves up, as spreadsheets do, once binary noise is gone.
func fixed(number float64, decimals int) string {
	scale := math.Pow10(decimals)
	scaled, _ := strconv.ParseFloat(strconv.FormatFloat(number*scale, 'g', 15, 64), 64)
	return strconv.FormatFloat(math.Round(scaled)/scale, 'f', decimals, 64)
}

// elapsed writes days from the unit in brackets down to the format's smallest.
func (f numberFormat) elapsed(days float64, decimals int) string {
	digits, fraction, _ := strings.Cut(fixed(days*24*60*60, decimals), ".")
	seconds, _ := strconv.ParseInt(digits, 10, 64)
	_, units, _ := strings.Cut(f.marks, "[")
	width := strings.Index(units, "]")
	var fields []string
	for i, length := range []int64{60 * 60, 60, 1} {
		if strings.IndexByte(units, "hms"[i]) >= 0 {
			fields = append(fields, fmt.Sprintf("%0*d", width, seconds/length))
			seconds, width = seconds%length, 2
		}
	}
	return strings.TrimSuffix(strings.Join(fields, ":")+"."+fraction, ".")
}

// padded fills a pattern such as 000-00-0000 from the right.
func (f numberFormat) padded(number string) string {
	digits, fraction, _ := strings.Cut(number, ".")
	text, tokens := "", f.tokens
	if point := slices.Index(tokens, "."); point >= 0 {
		text, tokens = "."+fraction, tokens[:point]
	}
	first := slices.IndexFunc(tokens, func(token string) bool { return token == "0" || token == "#" })
	for i, token := range slices.Backward(tokens) {
		switch token[0] {
		case '0', '#':
			if digits == "" && token == "0" {
				digits = "0"
			}
			keep := max(0, len(digits)-1)
			if i == first {
				keep = 0
			}
			digits, text = digits[:keep], digits[keep:]+text
		case '[', '_', '*': // colour and spacing
		default:
			text = strings.Trim(token, `"\`) + text
		}
	}
	return text
}

func (f numberFormat) date(days float64, decimals int, epoch time.Time) string {
	clock := strings.TrimSuffix(time.TimeOnly+"."+strings.Repeat("0", min(decimals, 3)), ".")
	layout := time.DateOnly + " " + clock
	switch {
	case days < 1 || strings.ContainsAny(f.marks, "hs") && !strings.ContainsAny(f.marks, "yd"):
		layout = clock
	case days == math.Trunc(days):
		layout = time.DateOnly
	}
	if epoch.Year() < 1900 && days < 60 { // Excel takes 1900 for a leap year
		days++
	}
	unit := time.Second / time.Duration(math.Pow10(min(decimals, 3)))
	return time.UnixMilli(epoch.UnixMilli() + int64(math.Round(days*24*60*60*1000))).Round(unit).UTC().Format(layout)
}
