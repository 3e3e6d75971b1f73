package web

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"example.com/simjoin/algorithms/lake"
	"example.com/simjoin/pipelines/job"
	"example.com/simjoin/pipelines/joinable"
	"example.com/simjoin/pipelines/results"
)

const listedTables, mostMatches, previewRows = 100, 1000, 50

// A call is one request of the API. Its parameters are:
//
//	table or upload, column   the query: an indexed table's name or an upload's id, and a position from 1
//	with, with_column         the indexed table to join it with, and a position in that
//	top                       how many matches to find
type call struct {
	*Server
	index *joinable.Index
	w     http.ResponseWriter
	r     *http.Request
}

func (c *call) param(name string) string { return c.r.URL.Query().Get(name) }

// number returns a parameter that must be from 1 to most.
func (c *call) number(name string, most int) (int, error) {
	n, err := strconv.Atoi(c.param(name))
	if err != nil || n < 1 || n > most {
		return 0, refusal{http.StatusBadRequest, fmt.Errorf("%s must be from 1 to %d, not %q", name, most, c.param(name))}
	}
	return n, nil
}

// tableName returns a parameter that names an indexed table. JSON has given the page U+FFFD for each byte of a name that
// is not UTF-8, so such a name stands for the one table that is shown that way.
func (c *call) tableName(param string) string {
	name := c.param(param)
	if strings.ContainsRune(name, utf8.RuneError) {
		tables, _ := c.index.Tables(name, listedTables) // opening the table reports a damaged index
		if tables = slices.DeleteFunc(tables, func(t lake.Table) bool { return string([]rune(t.Name)) != name }); len(tables) == 1 {
			return tables[0].Name
		}
	}
	return name
}

// table opens the query's table.
func (c *call) table() (table *joinable.Table, name string, err error) {
	if id := c.param("upload"); id != "" {
		found, err := c.uploads.find(id)
		return found.table, found.name, err
	}
	table, err = c.index.OpenTable(c.r.Context(), c.tableName("table"))
	return table, c.param("table"), err
}

// column opens the query's table, and returns the index of its column.
func (c *call) column() (*joinable.Table, int, error) {
	table, _, err := c.table()
	if err != nil {
		return nil, 0, err
	}
	position, err := c.number("column", len(table.Columns()))
	return table, position - 1, err
}

type tableReply struct {
	Name    string        `json:"name"`
	Rows    int           `json:"rows"`
	Problem string        `json:"problem,omitempty"`
	Columns []columnReply `json:"columns"`
}

type columnReply struct {
	Name       string  `json:"name"`
	Position   int     `json:"position"`
	Distinct   int     `json:"distinct"`
	Uniqueness float64 `json:"uniqueness"`
	Numeric    bool    `json:"numeric"`
	Counter    bool    `json:"counter"`
	LikelyKey  bool    `json:"likelyKey"`
}

func replyOfColumn(c lake.Column, index int) columnReply {
	return columnReply{c.Name, index + 1, c.Distinct, c.Uniqueness(), c.Numeric, c.Counter, joinable.LikelyKey(c)}
}

func (c *call) listTables() (any, error) {
	type listed struct {
		Name    string `json:"name"`
		Rows    int    `json:"rows"`
		Columns int    `json:"columns"`
	}
	tables, err := c.index.Tables(c.param("containing"), listedTables+1)
	list := []listed{}
	for _, t := range tables[:min(len(tables), listedTables)] {
		list = append(list, listed{t.Name, t.Rows, len(t.Columns)})
	}
	return map[string]any{"tables": list, "more": len(tables) > listedTables, "maxUploadBytes": c.MaxUploadBytes}, err
}

func (c *call) upload() (any, error) {
	id, err := c.uploads.add(c.r.Context(), c.param("name"), http.MaxBytesReader(c.w, c.r.Body, c.MaxUploadBytes), c.MaxUploadBytes)
	return map[string]string{"upload": id}, err
}

func (c *call) describeTable() (any, error) {
	table, name, err := c.table()
	if err != nil {
		return nil, err
	}
	described, err := table.Describe(c.r.Context())
	answer := tableReply{name, described.Rows, described.Problem, []columnReply{}}
	for i, column := range described.Columns {
		answer.Columns = append(answer.Columns, replyOfColumn(column, i))
	}
	return answer, err
}

func (c *call) findMatches() (any, error) {
	type matchReply struct {
		Table       string      `json:"table"`
		Rows        int         `json:"rows"`
		Column      columnReply `json:"column"`
		Overlap     int         `json:"overlap"`
		Containment float64     `json:"containment"`
		Shared      []string    `json:"shared"`
	}
	top, err := c.number("top", mostMatches)
	if err != nil {
		return nil, err
	}
	table, column, err := c.column()
	if err != nil {
		return nil, err
	}
	keys, _, err := table.Keys(c.r.Context(), []int{column})
	if err != nil {
		return nil, err
	}
	key := &keys[0]
	matches, _, err := c.index.Search(lake.Query{Values: key.Values, Top: top, Skip: c.tableName("table"), Examples: joinable.Examples})
	answer := []matchReply{}
	for _, m := range matches {
		containment := float64(m.Overlap) / float64(key.Distinct)
		answer = append(answer, matchReply{m.Table, m.Rows, replyOfColumn(m.Column, m.Position), m.Overlap, containment, key.Spell(m)})
	}
	return answer, err
}

// join returns the join that the parameters name, and the columns of its two sides.
func (c *call) join() (j *joinable.Join, left, right []string, err error) {
	table, column, err := c.column()
	if err != nil {
		return nil, nil, nil, err
	}
	with, err := c.index.OpenTable(c.r.Context(), c.tableName("with"))
	if err != nil {
		return nil, nil, nil, err
	}
	position, err := c.number("with_column", len(with.Columns()))
	if err != nil {
		return nil, nil, nil, err
	}
	j, err = joinable.NewJoin(c.r.Context(), table, column, with, position-1, c.MaxJoinBytes)
	if errors.Is(err, joinable.ErrTooLarge) {
		err = fmt.Errorf("%w, the limit that --max_join_bytes sets", err)
	}
	return j, table.Columns(), with.Columns(), err
}

// checkRows refuses a download that would be too long.
func (c *call) checkRows(j *joinable.Join) error {
	if j.Rows > c.MaxJoinRows {
		return fmt.Errorf("%w to download: it has %s, and --max_join_rows is %s", joinable.ErrTooLarge, job.Counted(j.Rows, "row"), job.Commas(c.MaxJoinRows))
	}
	return nil
}

func (c *call) previewJoin() (any, error) {
	j, left, right, err := c.join()
	if err != nil {
		return nil, err
	}
	rows := [][]string{}
	err = j.Each(c.r.Context(), previewRows, func(left, right []string) error {
		rows = append(rows, slices.Concat(left, right))
		return nil
	})
	answer := map[string]any{"left": left, "right": right, "preview": rows, "rows": j.Rows, "matched": j.Matched, "leftRows": j.LeftRows}
	if refused := c.checkRows(j); refused != nil {
		answer["refusal"] = refused.Error()
	}
	return answer, err
}

func (c *call) downloadJoin() (any, error) {
	j, left, right, err := c.join()
	if err == nil {
		err = c.checkRows(j)
	}
	if err != nil {
		return nil, err
	}
	table, err := results.New(results.Options{}, distinctColumns(slices.Concat(left, right)))
	if err != nil {
		return nil, err
	}
	c.w.Header().Set("Content-Type", "text/csv; charset=utf-8")
	c.w.Header().Set("Content-Disposition", `attachment; filename="joined.csv"`)
	err = table.Print(c.r.Context(), c.w, func(rows *results.Rows) error {
		return j.Each(c.r.Context(), math.MaxInt64, func(left, right []string) error {
			for _, cell := range slices.Concat(left, right) {
				rows.Text([]byte(cell))
			}
			rows.End()
			return rows.Err()
		})
	})
	if err != nil {
		panic(http.ErrAbortHandler) // so that the browser does not take a part for the whole
	}
	return nil, nil
}

// distinctColumns numbers the names that are repeated or empty, as in state, state_2.
func distinctColumns(names []string) (columns []results.Column) {
	taken, suffixes := map[string]bool{}, map[string]int{}
	for _, name := range names {
		name = cmp.Or(name, "column")
		distinct := name
		for taken[distinct] {
			suffixes[name]++
			distinct = name + "_" + strconv.Itoa(suffixes[name]+1)
		}
		taken[distinct], columns = true, append(columns, results.Column{Name: distinct})
	}
	return columns
}
