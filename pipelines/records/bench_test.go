package records_test

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"example.com/simjoin/pipelines/records"
)

// BenchmarkRead frames and parses a file of 32 MB on one goroutine.
func BenchmarkRead(b *testing.B) {
	rng := rand.New(rand.NewPCG(1, 1))
	word := func() string { return "abcdefghijklmnop"[:2+rng.IntN(10)] }
	document := func() string {
		var text strings.Builder
		for range 800 {
			text.WriteString(word() + pick(rng, " ", " ", " ", " ", " ", " ", " ", "\n"))
		}
		quoted, err := json.Marshal(text.String())
		must(b, err)
		return string(quoted)
	}
	for _, test := range []struct {
		name, header string
		row          func() string
	}{
		{"hashes.txt", "", func() string { return fmt.Sprintf("%016x", rng.Uint64()) }},
		{"words.txt", "", word},
		{"table.csv", "id,text,city,year\n", func() string {
			return fmt.Sprintf(`%d,"%s, %s %s",%s,2024`, rng.Uint32(), word(), word(), word(), word())
		}},
		{"documents.jsonl", "", func() string { return fmt.Sprintf(`{"id":%d,"text":%s}`, rng.Uint32(), document()) }},
	} {
		b.Run(test.name, func(b *testing.B) {
			content := []byte(test.header)
			for len(content) < 32e6 {
				content = append(append(content, test.row()...), '\n')
			}
			files{test.name: string(content)}.enter(b)
			source, err := resolve(b, options{}, test.name)
			must(b, err)
			var batch records.Batch
			parsed := 0
			for b.SetBytes(int64(len(content))); b.Loop(); {
				for split := range source.Splits {
					_, err := source.Chunks(b.Context(), split, func(c *records.Chunk) error {
						defer c.Release()
						parsed += c.Count
						return c.Parse(&batch)
					})
					must(b, err)
				}
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(parsed), "ns/record")
		})
	}
}
