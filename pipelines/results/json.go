package results

import (
	"bytes"
	"encoding/json"
	"io"
	"math"
	"slices"
	"unicode/utf8"
)

// jsonEncoder writes JSON Lines: an object a row.
type jsonEncoder struct {
	out    io.Writer
	keys   [][]byte // What comes before each column's value.
	buffer []byte
}

func newJSONEncoder(w io.Writer, columns []Column) *jsonEncoder {
	e := &jsonEncoder{out: w, buffer: newBuffer()}
	for _, column := range columns {
		e.keys = append(e.keys, append(appendJSONString([]byte(","), []byte(column.Name)), ':'))
	}
	e.keys[0][0] = '{'
	return e
}

func (e *jsonEncoder) key(column int) []byte { return append(e.buffer, e.keys[column]...) }

func (e *jsonEncoder) text(column int, value []byte) {
	e.buffer = appendJSONString(e.key(column), value)
}

func (e *jsonEncoder) integer(column int, value int64) {
	e.buffer = appendInt(e.key(column), value)
}

func (e *jsonEncoder) float(column int, value float64) {
	if math.IsNaN(value) || math.IsInf(value, 0) {
		e.buffer = append(e.key(column), "null"...)
		return
	}
	e.buffer = appendFloat(e.key(column), value)
}

func (e *jsonEncoder) end() bool {
	e.buffer = append(e.buffer, "}\n"...)
	return len(e.buffer) >= bufferSize
}

func (e *jsonEncoder) flush() error {
	_, err := e.out.Write(e.buffer)
	e.buffer = e.buffer[:0]
	return err
}

func (*jsonEncoder) close() error { return nil }

func appendJSONString(buffer, value []byte) []byte {
	needsEscape := func(c byte) bool { return c < ' ' || c == '"' || c == '\\' }
	if slices.ContainsFunc(value, needsEscape) || !utf8.Valid(value) {
		escaped, _ := json.Marshal(string(value)) // A string always marshals.
		return append(buffer, escaped...)
	}
	return append(append(append(buffer, '"'), value...), '"')
}

// writeJSONArray writes as one array the JSON Lines that body writes.
func writeJSONArray(w io.Writer, body func(io.Writer) error) error {
	array := &arrayWriter{out: w, buffer: []byte("["), beforeRow: "\n"}
	if err := body(array); err != nil {
		return err
	}
	_, err := w.Write(append(array.buffer, "\n]\n"...))
	return err
}

// arrayWriter holds back each line's end until it knows that a comma is due.
type arrayWriter struct {
	out       io.Writer
	buffer    []byte
	beforeRow string // Empty within a row.
}

func (a *arrayWriter) Write(p []byte) (int, error) {
	for line := range bytes.Lines(p) {
		row, ended := bytes.CutSuffix(line, []byte("\n"))
		a.buffer = append(append(a.buffer, a.beforeRow...), row...)
		if a.beforeRow = ""; ended {
			a.beforeRow = ",\n"
		}
	}
	_, err := a.out.Write(a.buffer)
	a.buffer = a.buffer[:0]
	if err != nil {
		return 0, err
	}
	return len(p), nil
}
