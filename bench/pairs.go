package main

import (
	"encoding/csv"
	"errors"
	"fmt"
	"hash/maphash"
	"io"
	"os"
	"strconv"
)

// SamePairs is the Check of an exact join, and its one cell is the number of pairs. Answers are CSV with a header, and
// must have the same rows, in any order, in their first columns. For a sampled tool, ids are record numbers from 1,
// and it must have just the pairs whose right record is number 1, 1+Every, 1+2*Every and so on.
func SamePairs(columns int) Check {
	return func(tool Tool, answer, ourAnswer string) ([]string, error) {
		got, err := sumPairs(answer, columns, 1)
		if err != nil {
			return nil, err
		}
		want, err := sumPairs(ourAnswer, columns, tool.Every)
		if err != nil {
			return nil, err
		}
		if got != want {
			return nil, fmt.Errorf("answers differ: %d pairs against our %d\ncompare %s with %s", got.count, want.count, answer, ourAnswer)
		}
		return []string{strconv.Itoa(got.count)}, nil
	}
}

// A pairSum stands for a multiset of rows: adding up their hashes ignores order but not repeats.
type pairSum struct {
	count  int
	hashes uint64
}

var pairSeed = maphash.MakeSeed()

func sumPairs(path string, columns, every int) (sum pairSum, err error) {
	file, err := os.Open(path)
	if err != nil {
		return sum, err
	}
	defer func() { err = errors.Join(err, file.Close()) }()
	rows := csv.NewReader(file)
	rows.ReuseRecord = true
	if header, err := rows.Read(); err != nil || len(header) < columns {
		return sum, fmt.Errorf("%s: want a header of at least %d columns", path, columns)
	}
	for {
		row, err := rows.Read()
		if errors.Is(err, io.EOF) {
			return sum, nil
		} else if err != nil {
			return sum, fmt.Errorf("%s: %w", path, err)
		}
		if every > 1 {
			right, err := strconv.Atoi(row[1])
			if err != nil {
				return sum, fmt.Errorf("%s: %w", path, err)
			}
			if (right-1)%every != 0 {
				continue
			}
		}
		var hash uint64
		for _, cell := range row[:columns] {
			hash = maphash.Comparable(pairSeed, [2]uint64{hash, maphash.String(pairSeed, cell)})
		}
		sum.count++
		sum.hashes += hash
	}
}
