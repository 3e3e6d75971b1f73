package joinable

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"example.com/simjoin/algorithms/lake"
	"example.com/simjoin/internal/keyset"
	"example.com/simjoin/pipelines/job"
	"example.com/simjoin/pipelines/records"
)

// A Join pairs each row of one table with the rows of another that have the same value in a column.
type Join struct {
	// Rows counts the pairs, and Matched the left rows that are in one.
	Rows, Matched, LeftRows int64

	left   *Table
	column int
	// The values of the left column are numbered, and right has the partners of each.
	values keyset.Set
	right  []partners
}

type partners struct {
	wanted int64 // by so many left rows
	rows   [][]string
}

// ErrTooLarge marks a join that is refused for its size.
var ErrTooLarge = errors.New("the join is too large")

// NewJoin reads both tables, and holds the right rows that have a partner. It refuses to hold more than maxBytes.
func NewJoin(ctx context.Context, left *Table, leftColumn int, right *Table, rightColumn int, maxBytes int) (*Join, error) {
	const cellBytes = 16 // besides its text
	j := &Join{left: left, column: leftColumn}
	var err error
	j.values.Reset(0)
	j.LeftRows, err = j.eachRow(ctx, left, leftColumn, func(value uint64, _ func() []string) error {
		j.values.Grow(1)
		n := int(j.values.Add(value))
		if n == len(j.right) {
			j.right = append(j.right, partners{})
		}
		j.right[n].wanted++
		return nil
	})
	if err != nil {
		return nil, err
	}
	held := 0
	_, err = j.eachRow(ctx, right, rightColumn, func(value uint64, cells func() []string) error {
		n := j.values.Find(value)
		if n < 0 {
			return nil
		}
		p := &j.right[n]
		if j.Rows += p.wanted; len(p.rows) == 0 {
			j.Matched += p.wanted
		}
		p.rows = append(p.rows, cells())
		for _, cell := range p.rows[len(p.rows)-1] {
			held += cellBytes + len(cell)
		}
		if held > maxBytes {
			return fmt.Errorf("%w: its matching rows take over %s", ErrTooLarge, job.Size(float64(maxBytes)))
		}
		return nil
	})
	return j, err
}

// Each visits at most limit pairs, in the order of the left rows and then the right.
func (j *Join) Each(ctx context.Context, limit int64, visit func(left, right []string) error) error {
	errEnough := errors.New("enough")
	_, err := j.eachRow(ctx, j.left, j.column, func(value uint64, cells func() []string) error {
		if n := j.values.Find(value); n >= 0 && len(j.right[n].rows) > 0 {
			left := cells()
			for _, right := range j.right[n].rows {
				if limit--; limit < 0 {
					return errEnough
				}
				if err := visit(left, right); err != nil {
					return err
				}
			}
		}
		return nil
	})
	if errors.Is(err, errEnough) {
		return nil
	}
	return err
}

// eachRow counts the rows of a table, and visits those that have a value in a column. A row's cells are copied only if
// they are asked for.
func (j *Join) eachRow(ctx context.Context, t *Table, column int, visit func(value uint64, cells func() []string) error) (rows int64, err error) {
	var b records.Batch
	var hasher lake.Hasher
	var filled []filledCell
	var at filledCell
	cells := func() []string {
		copied := make([]string, len(b.Extra))
		for c := range copied {
			copied[c] = strings.ToValidUTF8(string(b.Extra[c].At(at.row)), "\uFFFD")
		}
		return copied
	}
	err = t.eachChunk(ctx, func(_ int, chunk *records.Chunk) error {
		defer chunk.Release()
		if err := chunk.Parse(&b); err != nil {
			return err
		}
		rows, filled = rows+int64(b.Len()), filled[:0]
		for row := range b.Len() {
			if value, state := hasher.Hash(b.Extra[column].At(row)); state == lake.Filled {
				j.values.Prefetch(value)
				filled = append(filled, filledCell{row, value})
			}
		}
		for _, at = range filled {
			if err := visit(at.value, cells); err != nil {
				return err
			}
		}
		return nil
	})
	return rows, err
}
