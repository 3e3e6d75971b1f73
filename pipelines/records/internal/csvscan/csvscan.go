// Package csvscan finds the rows of delimited text and, as a separate step, the cells of a row,
// so that one reader can frame a file while many goroutines split it. encoding/csv can do neither
// apart, nor say which bytes a row took.
//
// It reads RFC 4180, and also: any line ends; spaces around a quoted cell; a quote inside an unquoted
// cell, as in 5" disk; and in tab-separated text, which often has no quoting at all, a cell that merely
// begins with a quotation.
package csvscan

import (
	"bytes"
	"errors"

	"example.com/simjoin/pipelines/records/internal/lines"
)

// The ways in which a row can be malformed.
var (
	ErrUnclosedQuote = errors.New("a quote opens a cell and never closes")
	ErrAfterQuote    = errors.New(`text follows a cell's closing quote: a quote inside a quoted cell is written ""`)
)

// Rows finds the successive rows of one buffer.
type Rows struct {
	data      []byte
	delimiter byte
	atEnd     bool
	start     int
	ends      lines.Ends
	quotes    lines.Finder
}

// NewRows returns the rows of data, which begins with one. AtEnd says that no more input follows.
func NewRows(data []byte, delimiter byte, atEnd bool) Rows {
	if !atEnd {
		data = data[:lines.Whole(data)]
	}
	return Rows{data: data, delimiter: delimiter, atEnd: atEnd, ends: lines.NewEnds(), quotes: lines.NewFinder('"')}
}

// Consumed returns the length of the rows found so far, with their line ends.
func (r *Rows) Consumed() int { return r.start }

// Next returns the next whole row, without its line end. A row with a malformed quoted cell ends with the
// line on which that cell opens, so it swallows no others, and [Split] reports it.
func (r *Rows) Next() (row lines.Span, ok bool) {
	data := r.data
	if r.start == len(data) {
		return row, false
	}
	end := 0
	for at := r.start; ; {
		end = r.ends.Next(data, at)
		open := r.quotes.Next(data, at)
		if open >= end {
			break
		}
		if at = open + 1; !r.opensCell(open) {
			continue
		}
		closing, _ := closingQuote(data, at)
		if closing < 0 {
			if !r.atEnd {
				return row, false
			}
			break
		}
		if after := skipPadding(data, closing+1, r.delimiter); after == len(data) || data[after] == r.delimiter || lines.IsEnd(data[after]) {
			at = after
		} else if r.delimiter != '\t' || closing > end {
			break
		}
	}
	row, r.start = lines.NewSpan(r.start, end), lines.Skip(data, end)
	return row, true
}

func (r *Rows) opensCell(quote int) bool {
	for quote > r.start && isPadding(r.data[quote-1], r.delimiter) {
		quote--
	}
	return quote == r.start || r.data[quote-1] == r.delimiter
}

func isPadding(b, delimiter byte) bool { return (b == ' ' || b == '\t') && b != delimiter }

func skipPadding(data []byte, i int, delimiter byte) int {
	for i < len(data) && isPadding(data[i], delimiter) {
		i++
	}
	return i
}

// closingQuote returns the first quote at or after i that is not doubled, or -1, and whether it passed any that are.
func closingQuote(data []byte, i int) (closing int, doubled bool) {
	for {
		n := bytes.IndexByte(data[i:], '"')
		if n < 0 {
			return -1, doubled
		}
		if i += n; i+1 == len(data) || data[i+1] != '"' {
			return i, doubled
		}
		i, doubled = i+2, true
	}
}

// Cells holds the cells of one row at a time.
type Cells struct {
	// Values refer to the row or to a buffer that the next Split overwrites.
	Values   [][]byte
	unquoted []byte
}

// Split sets c.Values to the cells of a row that [Rows] found.
func (c *Cells) Split(row []byte, delimiter byte) error {
	c.Values, c.unquoted = c.Values[:0], c.unquoted[:0]
	for {
		end := -1
		if open := skipPadding(row, 0, delimiter); open < len(row) && row[open] == '"' {
			closing, doubled := closingQuote(row, open+1)
			if closing < 0 {
				return ErrUnclosedQuote
			}
			if after := skipPadding(row, closing+1, delimiter); after == len(row) || row[after] == delimiter {
				end = after
				c.addQuoted(row[open+1:closing], doubled)
			} else if delimiter != '\t' {
				return ErrAfterQuote
			}
		}
		if end < 0 {
			if end = bytes.IndexByte(row, delimiter); end < 0 {
				end = len(row)
			}
			c.Values = append(c.Values, row[:end])
		}
		if end == len(row) {
			return nil
		}
		row = row[end+1:]
	}
}

func (c *Cells) addQuoted(text []byte, doubled bool) {
	if doubled {
		start := len(c.unquoted)
		for i := bytes.IndexByte(text, '"'); i >= 0; i = bytes.IndexByte(text, '"') {
			c.unquoted, text = append(c.unquoted, text[:i+1]...), text[i+2:]
		}
		c.unquoted = append(c.unquoted, text...)
		text = c.unquoted[start:]
	}
	c.Values = append(c.Values, text)
}

// Blank reports whether a row has nothing in any of its cells.
func Blank(row []byte, delimiter byte) bool {
	for i := 0; i < len(row); i++ {
		switch {
		case row[i] == delimiter || isPadding(row[i], delimiter):
		case row[i] == '"' && i+1 < len(row) && row[i+1] == '"' && (i+2 == len(row) || row[i+2] == delimiter):
			i++
		default:
			return false
		}
	}
	return true
}
