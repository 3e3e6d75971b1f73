package main

import (
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
)

const (
	columnsPerTable       = 10
	fewestRows, mostRows  = 5, 100_000
	vocabulary            = 100_000_000
	queriesPerSize        = 200
	smallestQuery         = 10
	lakeTables, lakeQuery = "lake", "queries.jsonl"
)

// querySizes are the upper ends, exclusive, of the classes of query.
var querySizes = []int{100, 1000, 5000, math.MaxInt}

func sizeClass(size int) int {
	return slices.IndexFunc(querySizes, func(end int) bool { return size < end })
}

// A lakeColumn is a line of the file of queries.
type lakeColumn struct {
	Table  string   `json:"table"`
	Values []string `json:"values"`
}

// writeLake fills a folder with tables and with queries, which are some of their columns. The chance of a table's having
// r rows falls as 1/r², and that of a cell's holding the value of rank v as 1/v.
func writeLake(folder string, columns int) error {
	random := rand.New(rand.NewPCG(1, 2))
	var queries, text []byte
	chosen := make([]int, len(querySizes))
	for t := range columns / columnsPerTable {
		rows := int(1 / (1.0/mostRows + random.Float64()*(1.0/fewestRows-1.0/mostRows)))
		query := lakeColumn{Table: fmt.Sprintf("%03d/%06d.csv", t/1000, t)}
		text = append(text[:0], "a,b,c,d,e,f,g,h,i,j\n"...)
		for cell := range rows * columnsPerTable {
			start, rank := len(text), int64(math.Pow(vocabulary, random.Float64()))
			text = strconv.AppendInt(append(text, 'v'), rank, 36)
			if cell%columnsPerTable == 0 {
				query.Values = append(query.Values, string(text[start:]))
			}
			text = append(text, ',')
			if cell%columnsPerTable == columnsPerTable-1 {
				text[len(text)-1] = '\n'
			}
		}
		path := filepath.Join(folder, lakeTables, query.Table)
		if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
			return err
		}
		if err := os.WriteFile(path, text, 0o666); err != nil {
			return err
		}

		slices.Sort(query.Values)
		query.Values = slices.Compact(query.Values)
		if class := sizeClass(len(query.Values)); len(query.Values) >= smallestQuery && chosen[class] < queriesPerSize {
			chosen[class]++
			line, err := json.Marshal(query)
			if err != nil {
				return err
			}
			queries = append(append(queries, line...), '\n')
		}
	}
	return os.WriteFile(filepath.Join(folder, lakeQuery), queries, 0o666)
}
