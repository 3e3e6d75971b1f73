package dedup

import (
	"bytes"

	"github.com/spaolacci/murmur3"

	"example.com/simjoin/algorithms/text"
)

// A Sketcher sketches and compares texts on one goroutine. Each of its results is valid until that method's next call.
type Sketcher struct {
	plan      Plan
	nominator nominator
	shingler  *text.Shingler
	sorter    text.Sorter
	repeats   occurrences
	items     itemTable

	shingles, sketch, keys []uint64
}

// NewSketcher returns a sketcher for the plan.
func (p Plan) NewSketcher() *Sketcher {
	return &Sketcher{plan: p, nominator: p.newNominator(), shingler: text.NewShingler(p.Tokens)}
}

func (s *Sketcher) shingle(document []byte) []uint64 {
	s.shingles = s.shingles[:0]
	if s.plan.Method != Exact {
		s.shingles = s.shingler.Append(s.shingles, document)
	} else if len(bytes.TrimSpace(document)) > 0 {
		s.shingles = append(s.shingles, murmur3.Sum64(document))
	}
	return s.shingles
}

func (s *Sketcher) set(document []byte) []uint64 {
	if s.plan.Method == Weighted {
		return s.repeats.set(s.shingle(document))
	}
	return s.sorter.Set(s.shingle(document))
}

// Sketch returns a document's band hashes, its SimHash, or the hash of its text. A blank document has no sketch.
func (s *Sketcher) Sketch(document []byte) []uint64 { return s.sketchShingles(s.shingle(document)) }

// sketchOf sketches a document whose set is known.
func (s *Sketcher) sketchOf(document []byte, set []uint64) []uint64 {
	if s.plan.Method == Weighted {
		return s.Sketch(document) // the set has no counts
	}
	return s.sketchShingles(set)
}

func (s *Sketcher) sketchShingles(shingles []uint64) []uint64 {
	if len(shingles) == 0 {
		return nil
	}
	s.sketch = s.nominator.appendSketch(s.sketch[:0], shingles)
	return s.sketch
}

// Shingles returns how many shingles the last document had, counting repeats.
func (s *Sketcher) Shingles() int { return len(s.shingles) }

// Keys returns the keys of a sketch. Documents that are nominated share one; see [Plan.Keys].
func (s *Sketcher) Keys(sketch []uint64) []uint64 {
	s.keys = s.nominator.appendKeys(s.keys[:0], sketch)
	return s.keys
}

// KeysInBlock is like Keys, but documents of different blocks seldom share one. The empty block leaves the keys as they are.
func (s *Sketcher) KeysInBlock(sketch []uint64, block []byte) []uint64 {
	keys := s.Keys(sketch)
	if len(block) > 0 {
		salt := murmur3.Sum64(block)
		for i := range keys {
			keys[i] = text.Mix(keys[i] + salt)
		}
	}
	return keys
}

// Nominates reports whether two sketches nominate their documents.
func (s *Sketcher) Nominates(a, b []uint64) bool {
	return len(a) > 0 && len(b) > 0 && s.nominator.nominates(a, b)
}
