package records

import (
	"bytes"
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"example.com/simjoin/pipelines/records/internal/csvscan"
	"example.com/simjoin/pipelines/records/internal/lines"
)

const (
	headRows      = 100     // rows that decide the delimiter and the header
	titleRows     = 30      // rows that may stand above a header
	patientBytes  = 2 << 20 // how far to read for the sake of a second and third row
	longestHeader = 200     // bytes; a longer cell is a text, not a name
)

// separatorLine is what Excel accepts above a header.
var separatorLine = regexp.MustCompile(`^(?i)"?sep=(.)"?[,;\t ]*$`)

// settleCSV finds the delimiter, the header and the columns.
func (o *Options) settleCSV(f *File, h head) (finding, error) {
	given, err := o.delimiter()
	if err != nil {
		return finding{}, err
	}
	skipped := 0
	if first := lines.First(h.text); len(first) < len(h.text) {
		if m := separatorLine.FindSubmatch(first); m != nil && canDelimit(m[1][0]) {
			given, skipped = cmp.Or(given, m[1][0]), lines.Skip(h.text, len(first))
		}
	}
	t, err := o.chooseReading(f, head{h.text[skipped:], h.whole}, given)
	if err != nil || len(t.rows) == 0 {
		return finding{empty: true}, err
	}

	var found finding
	header := t.rows[t.header]
	line := lines.Count(h.text[:skipped+int(header.span.Start)]) + 1
	f.Delimiter = t.delimiter
	if o.NoHeader {
		for i := range t.width {
			f.Columns = append(f.Columns, strconv.Itoa(i+1))
		}
	} else {
		skipped += lines.Skip(h.text[skipped:], int(header.span.End))
		f.Columns = header.cells
		if err := o.checkHeader(&t); err != nil {
			return found, fmt.Errorf("%s:%d: %w", f.Name, line, err)
		}
		if t.header > 0 {
			found.note = fmt.Sprintf("line %d is taken for the header, and what is above it for a title", line)
		} else if t.width == 1 && !t.named && !usualName.MatchString(f.Columns[0]) {
			found.note = fmt.Sprintf("%.40q is taken for the header; give %s if it is a value", f.Columns[0], o.flag("no_header"))
		}
	}
	f.Start += int64(skipped)
	f.StartLine = int64(lines.Count(h.text[:skipped]))
	f.Seekable = f.Seekable && !slices.ContainsFunc(t.rows, func(r headRow) bool { return r.multiline })
	f.RecordBytes = int(t.rows[len(t.rows)-1].span.End) / len(t.rows)
	if err = o.chooseColumns(f); err != nil && found.note != "" {
		err = fmt.Errorf("%w (%s)", err, found.note)
	}
	return found, err
}

// checkHeader refuses a header that is unreadable, or that would cost the file its first row of data.
func (o *Options) checkHeader(t *reading) error {
	header := t.rows[t.header]
	if header.err != nil {
		return header.err
	}
	for i, name := range header.cells {
		if err := o.checkText([]byte(name)); err != nil && !o.SkipBad && !o.AllColumns {
			return err
		}
		header.cells[i] = strings.ToValidUTF8(name, "\uFFFD")
	}
	if o.AllColumns {
		return nil
	}
	if cell, isData := t.headerIsData(); isData {
		return fmt.Errorf("the first row looks like data (%.40q): give %s, or if it is a header, give a name in it to %s",
			cell, o.flag("no_header"), o.flag("column"))
	}
	return nil
}

// A reading is the head of a file as one delimiter would have it.
type reading struct {
	delimiter byte
	rows      []headRow // without the empty ones
	header    int       // index in rows; 0 if there is none
	width     int       // cells in the header
	named     bool      // the header has a column that is asked for
}

type headRow struct {
	span       lines.Span
	cells      []string // trimmed
	used       int      // cells up to the last that is not empty
	filled     int      // cells that are not empty
	afterBlank bool
	multiline  bool
	err        error
}

// chooseReading returns the reading with the given delimiter, or else the most plausible one.
func (o *Options) chooseReading(f *File, h head, given byte) (reading, error) {
	tabbed := strings.EqualFold(o.Format, "tsv") || slices.Contains([]string{".tsv", ".tab"}, extension(f.Name))
	delimiters := []byte(",;\t|")
	if given != 0 {
		delimiters = []byte{given}
	} else if tabbed {
		delimiters = []byte("\t,;|")
	}
	var best reading
	bestRank, rival := -1, byte(0)
	for i, delimiter := range delimiters {
		if i > 0 && bytes.IndexByte(h.text, delimiter) < 0 && best.width > 1 && best.header == 0 && (best.named || len(o.names()) == 0) {
			continue // it finds one column, where the file begins with several
		}
		t := o.read(h, delimiter)
		if !h.whole && (len(t.rows) == 0 || len(t.rows) < 3 && len(h.text) < patientBytes) {
			return t, errShortHead
		}
		if len(t.rows) == 0 {
			return t, nil
		}
		rank := t.rank()
		if tabbed && i > 0 && !t.named && (o.NoHeader || t.header > 0 || best.width > 1) {
			continue // only a plain header overrules the extension
		}
		switch order := cmp.Or(cmp.Compare(rank, bestRank), cmp.Compare(t.width, best.width)); {
		case order > 0 && (i == 0 || rank > 0):
			best, bestRank, rival = t, rank, 0
		case order == 0 && rank > 0 && t.width > 1:
			rival = delimiter
		}
	}
	if rival != 0 {
		return best, fmt.Errorf("%s reads as a table with %q between cells, and as well with %q: give %s", f.Name, best.delimiter, rival, o.flag("delimiter"))
	}
	return best, nil
}

// rank orders readings by the evidence for them. It is 0 if there is none.
func (t *reading) rank() int {
	fitting := 0
	for _, row := range t.rows[t.header:] {
		if len(row.cells) == t.width || row.used == t.rows[t.header].used {
			fitting++
		}
	}
	regular := t.width > 1 && fitting*5 >= 4*len(t.rows[t.header:])
	strongestLast := []bool{t.width > 1 && t.header == 0, regular, regular && t.header == 0, t.named, t.named && t.width > 1}
	rank := 0
	for i, holds := range strongestLast {
		if holds {
			rank = i + 1
		}
	}
	return rank
}

func (o *Options) read(h head, delimiter byte) reading {
	t := reading{delimiter: delimiter}
	rows := csvscan.NewRows(h.text, delimiter, h.whole)
	var cells csvscan.Cells
	afterBlank := false
	for span, ok := rows.Next(); ok && len(t.rows) < headRows; span, ok = rows.Next() {
		text := span.Of(h.text)
		if csvscan.Blank(text, delimiter) {
			afterBlank = true
			continue
		}
		row := headRow{span: span, afterBlank: afterBlank, multiline: bytes.ContainsAny(text, "\r\n")}
		if row.err = cells.Split(text, delimiter); row.err == nil {
			row.cells = make([]string, 0, len(cells.Values))
			for i, value := range cells.Values {
				if row.cells = append(row.cells, string(trim(value))); row.cells[i] != "" {
					row.used, row.filled = i+1, row.filled+1
				}
			}
		}
		t.rows, afterBlank = append(t.rows, row), false
	}
	switch {
	case len(t.rows) == 0:
	case o.NoHeader:
		t.width = max(1, t.rows[0].used, t.usualWidth())
	default:
		t.findHeader(o.names())
		t.width = len(t.rows[t.header].cells)
	}
	return t
}

// usualWidth returns the commonest number of used cells, the larger if several tie.
func (t *reading) usualWidth() int {
	counts, usual := map[int]int{}, 0
	for _, row := range t.rows {
		if counts[row.used]++; cmp.Or(cmp.Compare(counts[row.used], counts[usual]), cmp.Compare(row.used, usual)) > 0 {
			usual = row.used
		}
	}
	return usual
}

// findHeader takes the first row that has a wanted name and stands apart from those above it.
// Failing that, it passes over what can only be a title.
func (t *reading) findHeader(asked []string) {
	asked = slices.DeleteFunc(asked, func(name string) bool { return position(name, mostKeys) >= 0 })
	top := t.rows[:min(len(t.rows), titleRows)]
	fullestAbove, widestAbove := 0, 0
	for i, row := range top {
		explicit, usual := row.count(asked), row.count([]string{idName, textName})
		// Data holds words such as "id" too, so those take more to convince.
		apart := row.used > widestAbove || row.used > 1 && (row.afterBlank || explicit+usual > 1) ||
			explicit > 0 && (row.filled > fullestAbove || t.followsTitle(i))
		if explicit+usual > 0 && apart {
			t.header, t.named = i, true
			return
		}
		fullestAbove, widestAbove = max(fullestAbove, row.filled), max(widestAbove, row.used)
	}
	t.header = t.titleLength(top)
}

// count returns how many of the names the row has.
func (r *headRow) count(names []string) (n int) {
	for _, name := range names {
		if matches(r.cells, name) != nil {
			n++
		}
	}
	return n
}

// followsTitle reports whether an empty row or a comment is just above row i.
func (t *reading) followsTitle(i int) bool {
	return t.rows[i].afterBlank || i > 0 && t.rows[i-1].used > 0 && strings.HasPrefix(t.rows[i-1].cells[0], "#")
}

// usualName matches the headers that lists of one column tend to have.
var usualName = regexp.MustCompile(`(?i)^([a-z]+[ _]?)?(name|text|hash|word|value|title|string|sequence|address|item|url|id)s?$`)

// titleLength returns how many rows are a title: lone cells, or narrow rows and then an empty one.
// In a table of one column every row is a lone cell, so there the header has to look like one.
func (t *reading) titleLength(top []headRow) int {
	if top[0].err != nil {
		return 0
	}
	usual, widestAbove := t.usualWidth(), 0
	for i, row := range top {
		if usual == 1 {
			if row.used == 1 && (i == 0 || t.followsTitle(i)) && usualName.MatchString(row.cells[0]) {
				return i
			}
		} else if row.used >= usual && (widestAbove <= 1 || row.afterBlank && row.used > widestAbove) {
			return i
		}
		widestAbove = max(widestAbove, row.used)
	}
	if usual == 1 {
		return 0
	}
	// The rows are wider than their header, which reading them will report.
	return max(0, slices.IndexFunc(top, func(row headRow) bool { return row.used > 1 }))
}

// dataShapes are forms that values take and names do not: numbers and dates, hashes, addresses, sequences.
var dataShapes = []*regexp.Regexp{
	regexp.MustCompile(`^[-+]?\.?[0-9][-+0-9.,:/ eETZ]*$`),
	regexp.MustCompile(`^(0[xX])?[-0-9a-fA-F]{8,}$`),
	regexp.MustCompile(`^(\S+@\S+\.\S+|https?://\S+)$`),
	regexp.MustCompile(`^[ACGTN]{8,}$`),
}

// headerIsData reports whether the header is plainly a row of data, and a cell that shows it. One cell
// that is unlike the numbers or hashes below it proves a header; one that is like them suggests none.
func (t *reading) headerIsData() (cell string, isData bool) {
	if t.named {
		return "", false
	}
	header, body := t.rows[t.header], t.rows[t.header+1:]
	for column, name := range header.cells {
		var below []string
		for _, row := range body {
			if column < len(row.cells) && row.cells[column] != "" {
				below = append(below, row.cells[column])
			}
		}
		if name == "" || len(below) == 0 {
			continue
		}
		shaped, alike := false, len(name) > longestHeader || t.width == 1 && slices.Contains(below, name)
		for _, shape := range dataShapes {
			if !slices.ContainsFunc(below, func(value string) bool { return !shape.MatchString(value) }) {
				shaped, alike = true, alike || shape.MatchString(name)
			}
		}
		if shaped && !alike {
			return "", false
		}
		if alike && !isData {
			cell, isData = name, true
		}
	}
	return cell, isData
}
