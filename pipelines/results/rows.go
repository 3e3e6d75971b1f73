package results

import (
	"context"
	"errors"
	"fmt"
	"io"
)

// bufferSize is how many bytes of text gather before they are written. They
// stay in a core's own cache.
const bufferSize = 128 << 10

// newBuffer has room for the row that crosses bufferSize, unless that is a long one.
func newBuffer() []byte { return make([]byte, 0, bufferSize+4096) }

// Rows takes a table's rows: the cells of each in column order, then [Rows.End].
// It is not safe for concurrent use, and is valid only inside the function it was given to.
//
// CSV and TSV, the usual formats, are encoded here without an indirect call.
// Each cell is followed by the separator, and End turns the last into a newline.
type Rows struct {
	buffer []byte
	cell   int // The column of the next cell.
	// quickBelow bounds the integers that take the shortest path. It is 0 if other is set.
	quickBelow uint64
	dialect    *dialect
	other      encoder // Set for the formats that are not delimited.

	columns        []Column
	guard          bool
	count, guarded int64
	out            io.Writer
	interrupted    func() error
	err            error
}

// encoder writes the rows of a format that has types and column names.
type encoder interface {
	text(column int, value []byte)
	integer(column int, value int64)
	float(column int, value float64)
	// end finishes a row, and reports whether enough have gathered to flush.
	end() bool
	flush() error
	close() error
}

// encode writes to w the rows that fill gives, without a header.
func (t Table) encode(ctx context.Context, w io.Writer, fill func(*Rows) error) (*Rows, error) {
	r := &Rows{columns: t.Columns, guard: !t.Options.RawCells, out: w, interrupted: ctx.Err}
	switch t.Format {
	case CSV, TSV:
		r.buffer, r.dialect, r.quickBelow = newBuffer(), dialects[t.Format], quickLimit
	case JSONLines, JSONArray:
		r.other = newJSONEncoder(w, t.Columns)
	case Parquet:
		r.other = newParquetEncoder(w, t.Columns)
	}
	if err := fill(r); err != nil {
		return r, err
	}
	if r.cell != 0 {
		r.fail(errors.New("the last result row was not ended"))
	}
	if r.flush(); r.err == nil && r.other != nil {
		r.err = r.other.close()
	}
	return r, r.err
}

// Text writes a cell of a [Text] column. It does not keep value.
func (r *Rows) Text(value []byte) {
	switch {
	case r.other == nil:
		r.appendText(value)
	case r.expect(Text):
		r.other.text(r.cell, value)
	}
	r.cell++
}

// Int writes a cell of an [Int] column, or a number as a cell of a [Text] column.
func (r *Rows) Int(value int64) {
	used := len(r.buffer)
	if uint64(value) >= r.quickBelow || cap(r.buffer)-used < quickRoom {
		r.anyInt(value)
		return
	}
	room := (*[quickRoom]byte)(r.buffer[used : used+quickRoom])
	digits := putDigits(room, uint32(value))
	room[digits%quickRoom] = r.dialect.separator
	r.buffer = r.buffer[:used+digits+1]
	r.cell++
}

func (r *Rows) anyInt(value int64) {
	switch {
	case r.other == nil:
		r.buffer = append(appendInt(r.buffer, value), r.dialect.separator)
	case r.holds(Text):
		r.buffer = appendInt(r.buffer[:0], value)
		r.other.text(r.cell, r.buffer)
		r.buffer = r.buffer[:0]
	case r.expect(Int):
		r.other.integer(r.cell, value)
	}
	r.cell++
}

// Float writes a cell of a [Float] column. Text formats round it to at most
// six decimals, but never up to 1, which readers take to mean equal.
func (r *Rows) Float(value float64) {
	switch {
	case r.other == nil:
		r.buffer = append(appendFloat(r.buffer, value), r.dialect.separator)
	case r.expect(Float):
		r.other.float(r.cell, value)
	}
	r.cell++
}

// End finishes a row.
func (r *Rows) End() {
	last := len(r.buffer) - 1
	if r.cell != len(r.columns) || uint(last) >= bufferSize {
		r.anyEnd()
		return
	}
	r.buffer[last] = '\n'
	r.cell = 0
	r.count++
}

func (r *Rows) anyEnd() {
	switch {
	case r.cell != len(r.columns):
		r.fail(fmt.Errorf("a result row has %d cells for %d columns", r.cell, len(r.columns)))
		r.flush()
	case r.other == nil:
		r.buffer[len(r.buffer)-1] = '\n'
		r.flush()
	case r.err == nil && r.other.end():
		r.flush()
	}
	r.cell = 0
	r.count++
}

// Err returns the first failure to write, or the end of the context. Later
// rows are dropped and the failure is reported in any case, so it is only of
// use for leaving a long loop early.
func (r *Rows) Err() error { return r.err }

// Guarded returns how many cells so far got an apostrophe to keep them from being formulas.
func (r *Rows) Guarded() int64 { return r.guarded }

func (r *Rows) flush() {
	r.fail(r.interrupted())
	switch {
	case r.err != nil:
	case r.other != nil:
		r.err = r.other.flush()
	case len(r.buffer) > 0:
		_, r.err = r.out.Write(r.buffer)
	}
	r.buffer = r.buffer[:0]
}

func (r *Rows) fail(err error) {
	if r.err == nil {
		r.err = err
	}
}

func (r *Rows) holds(kind Type) bool {
	return r.err == nil && r.cell < len(r.columns) && r.columns[r.cell].Type == kind
}

// expect reports whether the next cell is of the given type, and fails if not.
func (r *Rows) expect(kind Type) bool {
	ok := r.holds(kind)
	if !ok && r.err == nil {
		r.err = fmt.Errorf("cell %d of a result row does not fit the table's columns", r.cell+1)
	}
	return ok
}
