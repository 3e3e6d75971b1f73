package join

import (
	"encoding/gob"
	"math/rand/v2"

	"example.com/simjoin/algorithms/join"
	"example.com/simjoin/internal/blocks"
	"example.com/simjoin/pipelines/job"
	"example.com/simjoin/pipelines/records"
	skeleton "example.com/simjoin/transforms/join"
)

func init() { gob.Register(&packing{}) }

const (
	countEmpty      = "empty"
	countEmptyBlock = "empty_block"
	countAgainst    = "against"
)

// packing turns the records that are read into blocks for the join, and into labels for the output stage.
type packing struct {
	Codec Codec
	// Width is that of the values that are joined.
	Width int
	// BlockColumns is how many of the extra columns are for blocking. The rest are shown.
	BlockColumns int
	// Labels says, by collection, whether labels are needed, and LabelValues whether the input's hold the value too.
	Labels      [2]bool
	LabelValues bool
	Ranges      *job.Ranges
}

func (j *joinJob) newPacking() *packing {
	const recordsPerRange = 1 << 16
	p := &packing{Codec: j.setup.Codec, Width: j.setup.Width, BlockColumns: len(j.Input.BlockBy), LabelValues: j.Unmatched != ""}
	if p.BlockColumns > 0 {
		p.Width = 0
	}
	var estimates []int64
	for i, c := range j.collections() {
		p.Labels[i] = j.sampled[i].Source.HasIDs || len(c.Show) > 0 || i == 0 && p.LabelValues
		estimates = append(estimates, j.sampled[i].Sample.Records)
	}
	p.Ranges = j.input.NewRanges(estimates, recordsPerRange)
	return p
}

// PackReport implements [job.ReportPacking].
func (*packing) PackReport(encoded []byte) []byte { return skeleton.PackTally(encoded) }

// An encoder adds records to a list of values.
type encoder struct {
	encode       Encoder
	blockColumns int
	key          []byte
}

func (p *packing) newEncoder(collection int) *encoder {
	return &encoder{encode: p.Codec.NewEncoder(collection), blockColumns: p.BlockColumns}
}

// add encodes record i. If it adds nothing without an error, it returns the name of the count that the record falls under.
func (e *encoder) add(to *join.Values, values *records.Column, extra []records.Column, i int) (string, error) {
	value, data := values.At(i), to.Data
	if len(value) == 0 {
		return countEmpty, nil
	}
	if e.blockColumns > 0 {
		e.key = e.key[:0]
		for c := range e.blockColumns {
			if len(extra[c].At(i)) == 0 {
				return countEmptyBlock, nil
			}
			e.key = blocks.AppendSized(e.key, extra[c].At(i))
		}
		data = join.AppendBlockKey(data, e.key)
	}
	before := len(data)
	data, err := e.encode(data, value, values.Kind(i))
	if err != nil || len(data) == before {
		return countEmpty, err
	}
	to.Data = data
	to.Close()
	return "", nil
}

// describe encodes the samples for the planner: in proportion to their collections, and shuffled so that any part of the
// result is a sample too.
func (p *packing) describe(sampled []Sampled) *join.Input {
	all := join.Values{Width: p.Width}
	var sizes [2]int64
	var ends [3]int
	rate := 1.0
	for c, s := range sampled {
		e, n := p.newEncoder(c), s.Sample.Values.Len()
		for i := range n {
			_, _ = e.add(&all, &s.Sample.Values, s.Sample.Extra, i) // the read stage will report a bad value, with its line
		}
		ends[c+1], sizes[c] = all.Len(), s.Sample.Records
		if usable := ends[c+1] - ends[c]; usable > 0 || s.Sample.Complete {
			sizes[c] = s.Sample.Records * int64(usable) / int64(max(n, 1))
			rate = min(rate, float64(max(n, 1))/float64(max(s.Sample.Records, 1)))
		}
	}
	in := &join.Input{Sample: join.Values{Width: p.Width}, Left: sizes[0], Right: sizes[1], Across: len(sampled) > 1}
	wanted := [2]float64{rate * float64(sizes[0]), rate * float64(sizes[1])}
	for _, i := range rand.New(rand.NewPCG(1, 2)).Perm(all.Len()) {
		if c := min(i/max(ends[1], 1), 1); wanted[c] > 0 || ends[1] == 0 {
			wanted[c]--
			in.Sample.Append(all.At(i))
		}
	}
	return in
}

// NewPacker implements [job.Packing].
func (p *packing) NewPacker(in *job.Input, out *job.Output) job.Packer {
	packer := &packer{packing: p, out: out, labels: newLabelWriter(in, p.Ranges, out)}
	for collection := range in.Sources {
		packer.encoders = append(packer.encoders, p.newEncoder(collection))
	}
	return packer
}

type packer struct {
	*packing
	out      *job.Output
	encoders []*encoder
	records  skeleton.Records
	labels   *labelWriter
}

func (p *packer) Pack(b *job.Batch) error {
	p.records.Reset(b.Collection, p.Width)
	e, labelled := p.encoders[b.Collection], p.Labels[b.Collection]
	for i := range b.Len() {
		switch skipped, err := e.add(&p.records.Values, &b.Values, b.Extra, i); {
		case err != nil:
			if err := b.Reject(i, err); err != nil {
				return err
			}
			continue
		case skipped != "":
			p.out.Counts[skipped]++
		default:
			p.records.Places = append(p.records.Places, b.Place(i))
		}
		if labelled {
			p.labels.write(b, i, b.Extra[p.BlockColumns:], p.LabelValues && b.Collection == 0)
		}
	}
	if b.Collection == 1 {
		p.out.Counts[countAgainst] += int64(b.Len() + len(b.Bad))
	}
	if len(p.records.Places) > 0 {
		p.out.Plain(p.records.Pack())
	}
	return nil
}

func (p *packer) Flush() { p.labels.scatter.Flush() }
