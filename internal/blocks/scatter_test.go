package blocks

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestRowsComeBackInTheirBins(t *testing.T) {
	const keys, tags = 5, 2
	for field := Uint(1); field <= 8; field++ {
		for _, s := range []*Scatter{NewScatter(keys, tags, 1e5), NewGrowingScatter(keys, tags)} {
			random := rand.New(rand.NewPCG(uint64(field), 0))
			var sent []Block
			s.Send = func(b Block) { sent = append(sent, b) }
			want, got := make([][]string, keys*tags), make([][]string, keys*tags)
			for range 3000 {
				bin, number := s.Bin(random.IntN(keys), random.IntN(tags)), random.Uint64()>>(64-8*field)
				value := fmt.Appendf(nil, "%0*d", 1<<random.IntN(13), 7)[1:] // from empty to larger than a block
				PutSized(field.Put(s.Row(bin, int(field)+SizedLen(len(value))), number), value)
				want[bin] = append(want[bin], fmt.Sprint(number, string(value)))
			}
			s.Flush()
			for _, block := range sent {
				bin := s.Bin(block.Key, int(block.Data[0]))
				for rows := block.Data[1:]; len(rows) > 0; {
					number := field.Get(rows)
					var value []byte
					value, rows = CutSized(rows[field:])
					got[bin] = append(got[bin], fmt.Sprint(number, string(value)))
				}
			}
			if !cmp.Equal(got, want) {
				t.Errorf("rows with a field of %d bytes were changed", field)
			}
		}
	}
}
