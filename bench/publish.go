package main

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
)

func (w *Workspace) figuresPath(suite Suite) string {
	return filepath.Join(w.dir, "figures", suite.Name+".json")
}

// remembered returns the latest paired figures of each tool in each case of a suite.
func remembered(w *Workspace, suite Suite) (rows []row, err error) {
	if err = readJSON(w.figuresPath(suite), &rows); errors.Is(err, os.ErrNotExist) {
		return nil, nil
	}
	return rows, err
}

// remember keeps the figures of a case for [publish], so that slow peers can be run apart from the rest.
func remember(w *Workspace, suite Suite, measured []row) error {
	rows, err := remembered(w, suite)
	if err != nil {
		return err
	}
	for _, r := range measured {
		if r.Excuse != "" || r.Unpaired {
			continue
		}
		if at := slices.IndexFunc(rows, func(old row) bool { return old.Case == r.Case && old.Tool == r.Tool }); at >= 0 {
			rows[at] = r
		} else {
			rows = append(rows, r)
		}
	}
	position := func(r row) int { return slices.IndexFunc(suite.Cases, func(c Case) bool { return c.Name == r.Case }) }
	rows = slices.DeleteFunc(rows, func(r row) bool { return position(r) < 0 })
	slices.SortStableFunc(rows, func(a, b row) int { return cmp.Compare(position(a), position(b)) })
	return errors.Join(os.MkdirAll(filepath.Dir(w.figuresPath(suite)), 0o777), writeJSON(w.figuresPath(suite), rows))
}

// publish rewrites each suite's table on the page of figures, and the chart. Every suite must have been run, because
// the chart is drawn from them all.
func publish(w *Workspace, docs string) error {
	path := filepath.Join(docs, "benchmarks.md")
	page, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	var bars []bar
	for _, name := range slices.Sorted(maps.Keys(suites)) {
		suite := suites[name]
		rows, err := remembered(w, suite)
		if err != nil {
			return err
		} else if len(rows) == 0 {
			return fmt.Errorf("the suite %s has not been run in %s", name, w.dir)
		}
		opening, closing := "<!-- "+name+" table -->\n", "<!-- end -->\n"
		section := regexp.MustCompile("(?s)" + opening + ".*?" + closing)
		if !section.Match(page) {
			return fmt.Errorf("%s has no place marked for the table of %s", path, name)
		}
		page = section.ReplaceAllLiteral(page, []byte(opening+"\n"+publishedTable(suite, rows)+"\n"+closing))
		bars = append(bars, barsOf(suite, rows)...)
	}
	return errors.Join(os.WriteFile(path, page, 0o666), os.WriteFile(filepath.Join(docs, "benchmarks.svg"), chart(bars), 0o666))
}

// publishedTable shows, of the forced algorithms, only the best. Rows of other tools go from fast to slow.
func publishedTable(suite Suite, rows []row) string {
	var shown []row
	for _, ofCase := range byCase(rows) {
		best, forced := fastest(ofCase, isForced)
		if !suite.Grid {
			slices.SortStableFunc(ofCase[1:], func(a, b row) int { return cmp.Compare(a.Ratio, b.Ratio) })
		}
		shown = append(shown, slices.DeleteFunc(ofCase, isForced)...)
		if best.Tool = "best forced algorithm"; forced {
			shown = append(shown, best)
		}
	}
	if suite.Grid {
		return grid(suite, shown)
	}
	return fullTable(suite, shown)
}
