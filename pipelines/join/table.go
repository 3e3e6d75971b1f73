package join

import (
	"slices"

	"example.com/simjoin/pipelines/job"
	"example.com/simjoin/pipelines/results"
	"example.com/simjoin/pipelines/storage"
)

// The names of the tables in a report.
const (
	resultName    = "result"
	unmatchedName = "unmatched"
)

type rowKind int

const (
	pairRows rowKind = iota
	groupRows
	unmatchedRows
)

// A table is one of the job's outputs, with what a worker needs to write its rows.
type table struct {
	results.Table
	Name  string
	Kind  rowKind
	Input *job.Input
	Codec Codec
	// LeftLabels and RightLabels say whose labels the rows need.
	LeftLabels, RightLabels bool
	Places                  bool
	// Shown is the number of shown columns in each collection.
	Shown [2]int
}

func (j *joinJob) makeTables() (err error) {
	last := len(j.input.Sources) - 1
	base := table{Input: j.input, Codec: j.setup.Codec, Places: j.Places, Shown: [2]int{len(j.Input.Show), len(j.Against.Show)}}
	needsLabels := func(c int) bool { return j.input.Sources[c].HasIDs || base.Shown[c] > 0 }

	result, columns := base, []results.Column(nil)
	result.Name, result.LeftLabels, result.RightLabels = resultName, needsLabels(0), needsLabels(last)
	if j.Groups {
		if j.across() && len(j.Input.Show) != len(j.Against.Show) {
			return job.Usagef("with --groups, --show and --against_show must name equally many columns")
		}
		result.Kind, result.LeftLabels, result.RightLabels = groupRows, needsLabels(0) || needsLabels(last), j.input.Sources[0].HasIDs
		columns = []results.Column{j.idColumn("id", 0, last), j.idColumn("group", 0)}
		if j.across() {
			columns = append(columns, results.Column{Name: "side"})
		}
		columns = append(columns, j.detailColumns("", 0)...)
	} else {
		columns = slices.Concat([]results.Column{j.idColumn("left", 0), j.idColumn("right", last)},
			j.setup.Codec.ScoreColumns(), j.detailColumns("left_", 0), j.detailColumns("right_", last))
	}
	j.result = &result
	if result.Table, err = j.newTable(j.Output, j.Shards, columns); err != nil || j.Unmatched == "" {
		return err
	}

	if !isStdout(j.Unmatched) && !storage.IsStream(j.Unmatched) && result.Replaces(j.Unmatched) {
		return job.Usagef("--unmatched and --output are the same file")
	}
	j.lonely = &base
	base.Name, base.Kind = unmatchedName, unmatchedRows
	base.Table, err = j.newTable(j.Unmatched, 0, append([]results.Column{j.idColumn("id", 0), {Name: "value"}}, j.detailColumns("", 0)...))
	return err
}

func (j *joinJob) newTable(path string, shards int, columns []results.Column) (results.Table, error) {
	// A shown column may be called what one of ours is.
	for i := range columns {
		for slices.ContainsFunc(columns[:i], func(c results.Column) bool { return c.Name == columns[i].Name }) {
			columns[i].Name += "_"
		}
	}
	t, err := results.New(results.Options{Path: path, Shards: shards, RawCells: j.RawCells, Staging: string(j.folder)}, columns)
	if err != nil {
		return t, err
	}
	for _, source := range j.input.Sources {
		for _, file := range source.Files {
			if t.Replaces(file.Path) {
				return t, job.Usagef("the output would replace the input file %s", file.Name)
			}
		}
	}
	return t, nil
}

// idColumn is a column of integers if all of those collections name their records by number alone.
func (j *joinJob) idColumn(name string, collections ...int) results.Column {
	for _, c := range collections {
		if !j.input.Sources[c].NamedByNumber() {
			return results.Column{Name: name, Type: results.Text}
		}
	}
	return results.Column{Name: name, Type: results.Int}
}

func (j *joinJob) detailColumns(prefix string, collection int) (columns []results.Column) {
	if j.Places {
		columns = []results.Column{{Name: prefix + "file"}, {Name: prefix + "number", Type: results.Int}}
	}
	for _, name := range j.collections()[collection].Show {
		columns = append(columns, results.Column{Name: prefix + name})
	}
	return columns
}
