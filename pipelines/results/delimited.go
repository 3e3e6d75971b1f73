package results

import (
	"bytes"
	"io"
)

// dialect is CSV or TSV. Both quote as RFC 4180 does.
type dialect struct {
	separator byte
	quoted    [256]bool // The bytes that put a cell in quotes.
}

var dialects = map[Format]*dialect{
	// Spreadsheets may split CSV at semicolons and tabs too, which would start a new, unguarded cell.
	CSV: newDialect(',', ";\t"),
	TSV: newDialect('\t', ""),
}

func newDialect(separator byte, alsoQuoted string) *dialect {
	d := &dialect{separator: separator}
	for _, c := range []byte(alsoQuoted + "\"\r\n") {
		d.quoted[c] = true
	}
	d.quoted[separator] = true
	return d
}

func (d *dialect) needsQuotes(cell []byte) bool {
	for _, c := range cell {
		if d.quoted[c] {
			return true
		}
	}
	return false
}

// writeHeader writes the column names, if the format starts with them.
func (t Table) writeHeader(w io.Writer) error {
	if !t.Format.delimited() {
		return nil
	}
	header := Rows{dialect: dialects[t.Format], columns: t.Columns, guard: !t.Options.RawCells}
	for _, column := range t.Columns {
		header.appendText([]byte(column.Name))
	}
	header.buffer[len(header.buffer)-1] = '\n'
	_, err := w.Write(header.buffer)
	return err
}

func (r *Rows) appendText(cell []byte) {
	buffer := r.buffer
	// An empty cell alone on its line would be skipped as a blank line.
	quote := r.dialect.needsQuotes(cell) || len(cell) == 0 && len(r.columns) == 1
	if quote {
		buffer = append(buffer, '"')
	}
	if r.guard && isFormula(cell) {
		buffer = append(buffer, '\'')
		r.guarded++
	}
	if quote {
		for piece := range bytes.SplitSeq(cell, []byte(`"`)) {
			buffer = append(append(buffer, piece...), `""`...)
		}
		buffer = buffer[:len(buffer)-1] // After the last piece, one quote closes the cell.
	} else {
		buffer = append(buffer, cell...)
	}
	buffer = append(buffer, r.dialect.separator)
	r.buffer = buffer
}

// isFormula reports whether a spreadsheet might run a cell. Some skip a
// leading tab or line break before they decide.
func isFormula(cell []byte) bool {
	if len(cell) == 0 {
		return false
	}
	switch cell[0] {
	case '=', '+', '@', '\t', '\r', '\n':
		return true
	case '-':
		notDigits := bytes.Trim(cell[1:], "0123456789")
		return len(notDigits) > 0 && string(notDigits) != "."
	default:
		return false
	}
}
