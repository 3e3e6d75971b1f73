package joinable

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"example.com/simjoin/algorithms/lake"
	"example.com/simjoin/pipelines/job"
	"example.com/simjoin/pipelines/records"
)

// A Join pairs each row of one table with the rows of another that have the same value in a column.
type Join struct {
	// Rows counts the pairs, and Matched the left rows that are in one.
	Rows, Matched, LeftRows int64

	left   *Table
	column int
	right  map[uint64]*partners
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
	j := &Join{left: left, column: leftColumn, right: map[uint64]*partners{}}
	err := left.eachRow(ctx, leftColumn, func(value uint64, filled bool, _ func() []string) error {
		if j.LeftRows++; filled {
			if j.right[value] == nil {
				j.right[value] = new(partners)
			}
			j.right[value].wanted++
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	held := 0
	return j, right.eachRow(ctx, rightColumn, func(value uint64, filled bool, cells func() []string) error {
		p := j.right[value]
		if !filled || p == nil {
			return nil
		}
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
}

// Each visits at most limit pairs, in the order of the left rows and then the right.
func (j *Join) Each(ctx context.Context, limit int64, visit func(left, right []string) error) error {
	errEnough := errors.New("enough")
	err := j.left.eachRow(ctx, j.column, func(value uint64, filled bool, cells func() []string) error {
		if p := j.right[value]; filled && p != nil && len(p.rows) > 0 {
			left := cells()
			for _, right := range p.rows {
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

// eachRow visits the value that each row has in a column. The row's cells are copied only if they are asked for.
func (t *Table) eachRow(ctx context.Context, column int, visit func(value uint64, filled bool, cells func() []string) error) error {
	var b records.Batch
	var hasher lake.Hasher
	var row int
	cells := func() []string {
		copied := make([]string, len(b.Extra))
		for c := range copied {
			copied[c] = strings.ToValidUTF8(string(b.Extra[c].At(row)), "\uFFFD")
		}
		return copied
	}
	return t.scan(ctx, 0, t.splits(), &b, func(int) error {
		for row = range b.Len() {
			value, state := hasher.Hash(b.Extra[column].At(row))
			if err := visit(value, state == lake.Filled, cells); err != nil {
				return err
			}
		}
		return nil
	})
}
