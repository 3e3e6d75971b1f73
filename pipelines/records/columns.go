package records

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// The names that have a meaning by default.
const (
	idName   = "id"
	textName = "text"
)

// position returns the index that a name such as "2" stands for among n columns, or -1.
func position(name string, n int) int {
	if p, err := strconv.Atoi(name); err == nil && p >= 1 && p <= n {
		return p - 1
	}
	return -1
}

// matches returns the columns called name: those spelt the same, or failing that, those that differ in case.
func matches(columns []string, name string) []int {
	name = strings.TrimSpace(name)
	var exact, folded []int
	for i, column := range columns {
		if column == name {
			exact = append(exact, i)
		} else if strings.EqualFold(column, name) {
			folded = append(folded, i)
		}
	}
	if exact != nil {
		return exact
	}
	return folded
}

// findColumn returns the index of the column with a name or position, or -1.
func (f *File) findColumn(name string) (int, error) {
	if p := position(name, len(f.Columns)); p >= 0 {
		return p, nil
	}
	switch found := matches(f.Columns, name); len(found) {
	case 0:
		return -1, nil
	case 1:
		return found[0], nil
	default:
		return -1, fmt.Errorf("%s: columns %d and %d are both called %q: give the position of one", f.Name, found[0]+1, found[1]+1, name)
	}
}

// Column returns the index of the column with a name or a position from 1, or an error that lists the columns.
func (f *File) Column(name string) (int, error) {
	column, err := f.findColumn(name)
	if err == nil && column < 0 {
		err = f.noColumn(name, f.Columns)
	}
	return column, err
}

func (f *File) noColumn(name string, columns []string) error {
	return fmt.Errorf("%s has no column %q: its columns are %s", f.Name, name, listColumns(columns))
}

// listColumns fits the names into a one-line message.
func listColumns(columns []string) string {
	const most = 30
	var quoted []string
	for _, column := range columns[:min(len(columns), most)] {
		quoted = append(quoted, fmt.Sprintf("%.40q", column))
	}
	if len(columns) > most {
		quoted = append(quoted, fmt.Sprintf("and %d more", len(columns)-most))
	}
	return strings.Join(quoted, ", ")
}

// chooseColumns sets f.ID, f.Values and f.Extra from f.Columns.
func (o *Options) chooseColumns(f *File) (err error) {
	f.ID, f.Values = -1, nil
	if o.AllColumns {
		return o.chooseExtra(f)
	}
	if o.IDColumn != "" {
		f.ID, err = f.Column(o.IDColumn)
	} else if len(f.Columns) > 1 {
		f.ID, err = f.findColumn(idName)
	}
	if err != nil {
		return err
	}
	for _, name := range o.Columns {
		column, err := f.Column(name)
		if err != nil {
			return err
		}
		f.Values = append(f.Values, column)
	}
	if err := o.chooseExtra(f); err != nil || f.Values != nil {
		return err
	}
	column, err := o.defaultColumn(f)
	f.Values = []int{column}
	return err
}

func (o *Options) chooseExtra(f *File) error {
	f.Extra = nil
	if o.AllColumns {
		for column := range f.Columns {
			f.Extra = append(f.Extra, column)
		}
		return nil
	}
	find := f.Column
	if o.OptionalExtra {
		find = f.findColumn
	}
	for _, name := range o.Extra {
		column, err := find(name)
		if err != nil {
			return err
		}
		f.Extra = append(f.Extra, column)
	}
	return nil
}

// defaultColumn is the only column besides the id, else "text". Columns without a name,
// such as a saved data frame's index or what a trailing delimiter leaves, do not count.
func (o *Options) defaultColumn(f *File) (int, error) {
	if len(f.Columns) == 1 {
		return 0, nil
	}
	var candidates []int
	for column, name := range f.Columns {
		if column != f.ID && name != "" {
			candidates = append(candidates, column)
		}
	}
	if len(candidates) == 1 {
		return candidates[0], nil
	}
	column, err := f.findColumn(textName)
	if err == nil && column < 0 {
		err = fmt.Errorf("%s: give %s to choose among its columns: %s", f.Name, o.flag("column"), listColumns(f.Columns))
	}
	return column, err
}

// chooseDocumentColumns ignores Columns and IDColumn, which may be meant for tables read beside the documents.
func (o *Options) chooseDocumentColumns(f *File) error {
	f.Columns, f.Values, f.ID = documentColumns, []int{0}, 1
	return o.chooseExtra(f)
}

// names returns the columns that the options ask for.
func (o *Options) names() []string {
	names := slices.Concat(o.Columns, o.Extra)
	if o.IDColumn != "" {
		names = append(names, o.IDColumn)
	}
	return names
}

// wanted returns the columns of f that are read, each once.
func (f *File) wanted() []int {
	columns := slices.Concat(f.Values, f.Extra, []int{f.ID})
	slices.Sort(columns)
	return slices.DeleteFunc(slices.Compact(columns), func(column int) bool { return column < 0 })
}
