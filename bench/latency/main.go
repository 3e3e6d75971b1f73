// Latency times single searches of a joinable index, for the benchmark harness:
//
//	latency INDEX QUERIES ALGORITHM OUTPUT
//
// A time covers hashing the query's values and finding the best ten columns. It is the least of five passes over all
// the queries, which leaves out first reads from disk and interruptions by other programs.
package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"log"
	"os"
	"time"

	"example.com/simjoin/algorithms/lake"
	"example.com/simjoin/pipelines/joinable"
)

const passes = 5

func main() {
	if len(os.Args) != 5 {
		log.Fatal("usage: latency INDEX QUERIES ALGORITHM OUTPUT")
	}
	if err := run(os.Args[1], os.Args[2], os.Args[3], os.Args[4]); err != nil {
		log.Fatal(err)
	}
}

type query struct {
	table string
	cells [][]byte

	least   time.Duration
	matches []lake.Match
	work    lake.Work
}

func run(folder, queryPath, algorithm, output string) (err error) {
	queries, err := readQueries(queryPath)
	if err != nil {
		return err
	}
	index, err := joinable.Open(context.Background(), folder)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, index.Close()) }()
	for range passes {
		for i := range queries {
			if err := queries[i].run(index, algorithm); err != nil {
				return err
			}
		}
	}
	table := []byte("size,seconds,results,answer,postings,sets\n")
	for _, q := range queries {
		var answer []byte
		for _, m := range q.matches {
			answer = fmt.Appendln(answer, m.Table, m.Position, m.Overlap)
		}
		table = fmt.Appendf(table, "%d,%g,%d,%d,%d,%d\n",
			len(q.cells), q.least.Seconds(), len(q.matches), crc32.ChecksumIEEE(answer), q.work.Postings, q.work.Sets)
	}
	return os.WriteFile(output, table, 0o666)
}

func readQueries(path string) (queries []query, err error) {
	text, err := os.ReadFile(path)
	for line := range bytes.Lines(text) {
		var column struct {
			Table  string
			Values []string
		}
		if err := json.Unmarshal(line, &column); err != nil {
			return nil, err
		}
		q := query{table: column.Table}
		for _, value := range column.Values {
			q.cells = append(q.cells, []byte(value))
		}
		queries = append(queries, q)
	}
	return queries, err
}

func (q *query) run(index *joinable.Index, algorithm string) (err error) {
	start := time.Now()
	var hasher lake.Hasher
	values := make([]uint64, 0, len(q.cells))
	for _, cell := range q.cells {
		if value, state := hasher.Hash(cell); state == lake.Filled {
			values = append(values, value)
		}
	}
	q.matches, q.work, err = index.Search(lake.Query{Values: values, Top: joinable.DefaultTop, Algorithm: algorithm, Skip: q.table})
	if took := time.Since(start); q.least == 0 || took < q.least {
		q.least = took
	}
	return err
}
