package dedup

import (
	"context"
	"encoding/binary"
	"encoding/gob"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strconv"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"example.com/simjoin/algorithms/dedup"
	"example.com/simjoin/algorithms/join"
	"example.com/simjoin/internal/blocks"
	"example.com/simjoin/internal/failure"
	"example.com/simjoin/internal/wire"
	"example.com/simjoin/pipelines/job"
	"example.com/simjoin/pipelines/staging"
	"example.com/simjoin/pipelines/state"
	"example.com/simjoin/pipelines/storage"
	transform "example.com/simjoin/transforms/dedup"
)

func init() {
	gob.Register(&history{})
	beam.RegisterDoFn(reflect.TypeFor[*routeCandidatesFn]())
}

const (
	stagedCandidates = "candidates"
	// countEarlier counts the removals that name a document of an earlier run.
	countEarlier = "earlier"
)

// A history is the documents of a state that are numbered below a bound, so a replay sees what its run saw.
type history struct {
	State  *state.Snapshot
	Before uint64
}

func (h *history) Open() transform.HistoryReader {
	return historyReader{h.State.NewReader(h.Before), h.State}
}

type historyReader struct {
	*state.Reader
	state *state.Snapshot
}

func (r historyReader) Fetch(ctx context.Context, numbers []uint64) ([]dedup.Document, error) {
	stored, err := r.Reader.Fetch(ctx, numbers)
	if err != nil {
		return nil, err
	}
	documents := make([]dedup.Document, len(stored))
	for i, d := range stored {
		name := origin{d, []byte(r.state.RunOf(d.Number).Output)}.encode()
		documents[i] = dedup.Document{Place: earlierPlace | d.Number, Reference: true, Block: d.Block, ID: name, Text: d.Text}
	}
	return documents, nil
}

// earlierPlace marks the place of a document of an earlier run. Its id is an encoded [origin].
const earlierPlace = 1 << 63

// An origin names a document of an earlier run, whose file may be long gone.
type origin struct {
	state.Document
	run []byte
}

func (o origin) encode() (id []byte) {
	for _, field := range [...][]byte{o.run, o.File, o.ID} {
		id = blocks.AppendSized(id, field)
	}
	return binary.AppendVarint(id, o.Record)
}

// originOf reports false for a document of this run.
func originOf(place uint64, id []byte) (o origin, earlier bool) {
	if place&earlierPlace == 0 {
		return o, false
	}
	o.run, id = blocks.CutSized(id)
	o.File, id = blocks.CutSized(id)
	o.ID, id = blocks.CutSized(id)
	o.Record, _ = binary.Varint(id)
	return o, true
}

// label is the id, or else "path:number".
func (o origin) label() []byte {
	if len(o.ID) > 0 {
		return o.ID
	}
	return o.AppendPlace(nil)
}

func (o origin) String() string { return fmt.Sprintf("%s (earlier run %s)", o.AppendPlace(nil), o.run) }

// linkCandidates joins the components that share an earlier document, so that it is fetched once and heads one cluster.
// It returns the candidates in order, each with a record of its component as Left and its number as Right.
func (c *census) linkCandidates(ctx context.Context, report job.Report, sets join.UnionFind) ([]join.Pair, error) {
	records := map[uint64]uint32{}
	var pairs []join.Pair
	err := staging.Read(ctx, report, stagedCandidates, func(block []byte) error {
		pairs = transform.CandidateFormat.Append(pairs[:0], block)
		for _, pair := range pairs {
			if other, seen := records[pair.Right]; seen {
				sets.Union(other, c.index(pair.Left))
			} else {
				records[pair.Right] = c.index(pair.Left)
			}
		}
		return nil
	})
	candidates := make([]join.Pair, 0, len(records))
	for _, number := range slices.Sorted(maps.Keys(records)) {
		if first := sets.Root(records[number]); int64(first) < c.inputs {
			candidates = append(candidates, join.Pair{Left: uint64(first), Right: number})
		}
	}
	return candidates, err
}

// stageCandidates writes the candidates for workers to route, and returns the paths.
func (j *dedupJob) stageCandidates(ctx context.Context) (paths []string, err error) {
	const perFile = 1 << 20
	for some := range slices.Chunk(j.components.candidates, perFile) {
		var data []byte
		transform.SendPairs(transform.CandidateFormat, some, func(block []byte) { data = append(data, block...) })
		paths = append(paths, j.folder.Path(stagedCandidates+strconv.Itoa(len(paths))))
		if err := staging.WriteFile(ctx, paths[len(paths)-1], data); err != nil {
			return nil, err
		}
	}
	j.components.candidates = nil
	return paths, nil
}

// withCandidates adds staged candidates to the routed documents.
func (r *routing) withCandidates(s beam.Scope, documents beam.PCollection, paths []string) beam.PCollection {
	if len(paths) == 0 {
		return documents
	}
	s = s.Scope("RouteCandidates")
	return beam.Flatten(s, documents, beam.ParDo(s, &routeCandidatesFn{Routing: wire.Encode(r), Paths: paths}, job.Numbers(s, len(paths))))
}

type routeCandidatesFn struct {
	Routing []byte
	Paths   []string
}

func (fn *routeCandidatesFn) ProcessElement(ctx context.Context, file int, emit func(int, []byte)) error {
	r, err := wire.Decode[*routing](fn.Routing)
	if err != nil {
		return err
	}
	data, err := storage.ReadFile(ctx, fn.Paths[file])
	if err != nil {
		return failure.Mark(err)
	}
	router := r.Reading.Plan.NewRouter(r.TextBytes, emit)
	for _, candidate := range transform.CandidateFormat.Append(nil, data) {
		router.AddCandidate(candidate.Left, candidate.Right)
	}
	router.Flush()
	return nil
}
