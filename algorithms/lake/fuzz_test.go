package lake

import (
	"bytes"
	"encoding/binary"
	"errors"
	"maps"
	"math/rand/v2"
	"runtime/metrics"
	"slices"
	"strings"
	"testing"

	"example.com/simjoin/algorithms/ratio"
	"example.com/simjoin/internal/paged"
)

// An edit overwrites one 32-bit word of one array, counted from the end of that. With Word 0 it cuts the array short.
type edit struct {
	Array uint8
	Word  uint16
	Value uint32
}

// forge edits a segment and gives it sound checksums, as only a fault in the writer or a forger would.
func forge(t *testing.T, sound []byte, layout Layout, edits []edit) (Source, Layout) {
	names, arrays := slices.Sorted(maps.Keys(layout.Arrays)), map[string][]byte{}
	for name, span := range layout.Arrays {
		arrays[name] = slices.Clone(sound[span[0]:][:span[1]])
	}
	for _, e := range edits {
		name := names[int(e.Array)%len(names)]
		if data := arrays[name]; e.Word == 0 || len(data) < 4 {
			arrays[name] = data[:min(len(data), int(e.Value))]
		} else {
			binary.LittleEndian.PutUint32(data[len(data)-4*(1+int(e.Word-1)%(len(data)/4)):], e.Value)
		}
	}
	fields := paged.Fields{}
	for name, data := range arrays {
		fields[name] = new(paged.Of(data))
	}
	var file bytes.Buffer
	layout, err := paged.Write(&file, fields)
	if err != nil {
		t.Fatal(err)
	}
	return Source{Name: "forged.segment", Data: file.Bytes()}, layout
}

// useFully reads a segment in every way, and returns the errors.
func useFully(source Source, layout Layout, tables []Table) []error {
	segment, err := OpenSegment(source, layout)
	if err != nil {
		return []error{err}
	}
	_, err = segment.Extract(tables[0].Name, tables[len(tables)-1].Name)
	errs := []error{err, segment.Each(nil, func(Table) bool { return true })}
	var s Searcher
	for _, c := range tables[0].Columns {
		for _, q := range []Query{{Top: 2}, {Algorithm: AllLists}, {Algorithm: LSHEnsemble, Threshold: ratio.MustParse("0.5")}} {
			q.Values, q.Skip, q.Examples = c.Values, tables[0].Name, 2
			_, err := s.Search([]*Segment{segment, segment}, q)
			errs = append(errs, err)
		}
	}
	return errs
}

func allocated() uint64 {
	sample := []metrics.Sample{{Name: "/gc/heap/allocs:bytes"}}
	metrics.Read(sample)
	return sample[0].Value.Uint64()
}

func FuzzForgedSegment(f *testing.F) {
	random := rand.New(rand.NewPCG(4, 4))
	tables := randomTables(random)[:30]
	// The first table has so many lists that the filters are used.
	for i := range 10 {
		var cells []string
		for n := range 1 << 10 {
			if i == 0 || n>>i&1 == 0 || random.IntN(2) == 0 {
				cells = append(cells, string(rune('一'+n)))
			}
		}
		tables[i].Columns = []Column{columnOf(cells...), columnOf(cells[:1+random.IntN(len(cells))]...)}
	}
	built, err := NewSegment(f.Context(), tables, 2)
	if err != nil {
		f.Fatal(err)
	}
	var sound bytes.Buffer
	layout, err := built.Write(&sound)
	if err != nil {
		f.Fatal(err)
	}
	// The counts that size scratch space and loops are in the last words of the arrays.
	for array := range uint8(len(layout.Arrays)) {
		for word := range uint16(7) {
			for _, value := range []uint32{0, 1 << 30, 1<<32 - 1} {
				seed, _ := binary.Append(nil, binary.LittleEndian, edit{array, word, value}) // it has a fixed size
				f.Add(seed)
			}
		}
	}
	f.Fuzz(func(t *testing.T, encoded []byte) {
		edits := make([]edit, len(encoded)/binary.Size(edit{}))
		if _, err := binary.Decode(encoded, binary.LittleEndian, edits); err != nil {
			t.Fatal(err)
		}
		source, layout := forge(t, sound.Bytes(), layout, edits)
		before := allocated()
		for _, err := range useFully(source, layout, tables) {
			if err != nil && (!errors.Is(err, ErrDamaged) || !strings.Contains(err.Error(), source.Name)) {
				t.Errorf("%+v: got %v", edits, err)
			}
		}
		if used := allocated() - before; used > 200*uint64(sound.Len()) {
			t.Errorf("%+v: reading %d bytes took %d", edits, sound.Len(), used)
		}
	})
}
