//go:build !amd64 || purego

package scan

func bestLevel() level { return portable }

func (t *Table) near(tile int, queries []Span, limit int) int {
	return t.nearPortable(tile, queries, limit)
}
