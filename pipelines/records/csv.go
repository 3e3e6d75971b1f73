package records

import (
	"bytes"
	"fmt"
	"strings"
	"unicode/utf8"

	"example.com/simjoin/pipelines/records/internal/csvscan"
)

var delimiterNames = map[string]byte{"comma": ',', "semicolon": ';', "tab": '\t', `\t`: '\t', "bar": '|', "pipe": '|', "space": ' '}

// delimiter returns the delimiter that the options name, or 0.
func (o *Options) delimiter() (byte, error) {
	if d, ok := delimiterNames[strings.ToLower(o.Delimiter)]; ok || o.Delimiter == "" {
		return d, nil
	}
	if len(o.Delimiter) != 1 || !canDelimit(o.Delimiter[0]) {
		return 0, fmt.Errorf("%s must be one ASCII character other than a quote, or comma, semicolon, tab or bar, not %q", o.flag("delimiter"), o.Delimiter)
	}
	return o.Delimiter[0], nil
}

func canDelimit(b byte) bool { return b > 0 && b < 0x80 && b != '"' && b != '\r' && b != '\n' }

// frameRows leaves out empty rows, so that they take no number.
func frameRows(c *Chunk, atEnd bool) (int, error) {
	f := c.file
	rows := csvscan.NewRows(c.data, f.Delimiter, atEnd)
	for row, ok := rows.Next(); ok; row, ok = rows.Next() {
		// A table of one column writes an empty value as "", to tell it from an empty row.
		if text := row.Of(c.data); !csvscan.Blank(text, f.Delimiter) || len(f.Columns) == 1 && bytes.Contains(text, []byte{'"'}) {
			c.rows = append(c.rows, row)
		}
	}
	c.Count = len(c.rows)
	return rows.Consumed(), nil
}

// parseRow takes a short row to lack its last values. A long row is bad, since its values may have shifted.
func (c *Chunk) parseRow(b *Batch, row []byte) error {
	if err := b.csv.Split(row, c.file.Delimiter); err != nil {
		return err
	}
	values := b.csv.Values
	for len(values) > len(b.cells) {
		if len(trim(values[len(values)-1])) > 0 {
			return fmt.Errorf("the row has %d cells and the table has %s: quote any value that holds %q, or give %s",
				len(values), plural(len(b.cells), "column"), c.file.Delimiter, c.source.Options.flag("delimiter"))
		}
		values = values[:len(values)-1]
	}
	for i, value := range values {
		b.cells[i] = cell{text: value}
		if c.source.Options.AllColumns && !utf8.Valid(value) {
			b.cells[i].kind = Binary
		}
	}
	if len(values) < len(b.cells) {
		clear(b.cells[len(values):])
	}
	return nil
}

func plural(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
}
