package dedup

import (
	"context"
	"encoding/binary"
	"encoding/gob"
	"encoding/json"
	"errors"
	"net/url"
	"time"
	"unicode/utf8"

	"example.com/simjoin/algorithms/dedup"
	"example.com/simjoin/algorithms/text"
	"example.com/simjoin/internal/blocks"
	"example.com/simjoin/pipelines/job"
	"example.com/simjoin/pipelines/records"
	"example.com/simjoin/pipelines/staging"
	transform "example.com/simjoin/transforms/dedup"
)

func init() {
	gob.Register(&sketching{})
	gob.Register(&routing{})
}

// Names of counts in reports. They leave out references.
const (
	countEmpty      = "empty"
	countShort      = "short"
	countUnranked   = "unranked"
	countTextRanked = "text_ranked"
	countUndated    = "undated"
)

// shortWords is the length under which one changed word takes a text well below the default threshold.
const shortWords = 50

// A reading turns records into documents. Their extra columns are those of the block, and then that of Keep.
type reading struct {
	Plan         *transform.Plan
	Keep         dedup.Keep
	BlockColumns int
}

// A reader is a reading with its scratch space.
type reader struct {
	reading
	items, block []byte
}

// text returns what is compared of record i.
func (r *reader) text(b *records.Batch, i int) ([]byte, error) {
	switch value, kind := b.Values.At(i), b.Values.Kind(i); {
	case kind == records.List && r.Plan.Tokens.Unit == text.Items:
		return r.joinItems(value)
	case kind == records.Binary && r.Plan.Method != dedup.Exact && !utf8.Valid(value):
		return nil, errors.New("the value is not UTF-8 text: only --method exact compares bytes")
	default:
		return value, nil
	}
}

// joinItems writes a JSON list with spaces between its items, and with those inside them escaped.
func (r *reader) joinItems(list []byte) ([]byte, error) {
	var items []json.RawMessage
	if err := json.Unmarshal(list, &items); err != nil {
		return nil, err
	}
	r.items = r.items[:0]
	for _, raw := range items {
		var item string
		if json.Unmarshal(raw, &item) != nil {
			item = string(raw)
		}
		r.items = append(append(r.items, url.PathEscape(item)...), ' ')
	}
	return r.items, nil
}

// blockOf returns the block of record i, or false if a part of it is empty.
func (r *reader) blockOf(b *records.Batch, i int) ([]byte, bool) {
	r.block = r.block[:0]
	for column := range r.BlockColumns {
		value := b.Extra[column].At(i)
		if len(value) == 0 {
			return nil, false
		}
		r.block = blocks.AppendSized(r.block, value)
	}
	return r.block, true
}

// field returns the value that Keep ranks record i by, and whether it has that column.
func (r *reader) field(b *records.Batch, i int) ([]byte, bool) {
	if len(b.Extra) == r.BlockColumns {
		return nil, false
	}
	return b.Extra[r.BlockColumns].At(i), true
}

// sketching is the first pass over the input. Its keyed blocks are sketches, and its plain ones are ledgers.
type sketching struct{ Reading reading }

func (s *sketching) NewPacker(in *job.Input, out *job.Output) job.Packer {
	return &sketchPacker{Packer: s.Reading.Plan.NewPacker(keyedTo(out)), reader: reader{reading: s.Reading}, in: in, out: out}
}

func keyedTo(out *job.Output) func(int, []byte) {
	return func(key int, block []byte) { out.Keyed(blocks.Block{Key: key, Data: block}) }
}

type sketchPacker struct {
	*transform.Packer
	reader
	in  *job.Input
	out *job.Output
}

func (p *sketchPacker) Pack(b *job.Batch) error {
	var empty, short, unranked, textRanked, undated int64
	entries := ledger{block: make([]byte, 0, 3*b.Len()+binary.MaxVarintLen64)}
	for _, bad := range b.Bad {
		entries.add(p.in.Place(b.Split, bad.Ordinal), unreadable)
	}
	for i := range b.Len() {
		document, err := p.text(&b.Batch, i)
		if err != nil {
			if err := b.Reject(i, err); err != nil {
				return err
			}
			entries.add(b.Place(i), unreadable)
			continue
		}
		entries.add(b.Place(i), int64(len(document)))
		if block, ok := p.blockOf(&b.Batch, i); !ok || !p.Add(b.Place(i), document, block) {
			empty++
		} else if p.Shingles()+p.Plan.Tokens.K <= shortWords {
			short++
		}
		if field, ranked := p.field(&b.Batch, i); ranked && len(field) == 0 {
			unranked++
		} else if ranked && dedup.IsNumber(field) {
			undated++
		} else if ranked {
			if textRanked++; !startsWithDate(field) {
				undated++
			}
		}
	}
	p.out.Plain(entries.block)
	if b.Collection == 0 {
		p.out.Counts.Add(map[string]int64{
			countEmpty: empty, countShort: short, countUnranked: unranked, countTextRanked: textRanked, countUndated: undated,
		})
	}
	return nil
}

func startsWithDate(field []byte) bool {
	_, err := time.Parse(time.DateOnly, string(field[:min(len(field), len(time.DateOnly))]))
	return err == nil
}

// routing is the second pass, which sends the nominated documents to their components.
type routing struct {
	Reading reading
	// Components has, for each record, 0 or else 1 more than the index of the first record in its component.
	Components staging.Column
	TextBytes  int64
}

func (r *routing) NewPacker(_ *job.Input, out *job.Output) job.Packer {
	return &routePacker{
		Router: r.Reading.Plan.NewRouter(r.TextBytes, keyedTo(out)), reader: reader{reading: r.Reading},
		components: staging.ColumnReader{Column: r.Components},
	}
}

type routePacker struct {
	*transform.Router
	reader
	components staging.ColumnReader
	rank       []byte
}

func (p *routePacker) Pack(b *job.Batch) error {
	for i, ordinal := range b.Ordinals {
		cell, err := p.components.At(context.Background(), b.Split, ordinal)
		if err != nil {
			return err
		}
		if cell == 0 {
			continue
		}
		d := dedup.Document{Place: b.Place(i), Reference: b.Collection > 0, ID: b.ID(i)}
		if d.Text, err = p.text(&b.Batch, i); err != nil {
			return err
		}
		d.Block, _ = p.blockOf(&b.Batch, i)
		if !d.Reference {
			field, _ := p.field(&b.Batch, i)
			p.rank = p.Keep.AppendRank(p.rank[:0], d.Text, field)
			d.Rank = p.rank
		}
		p.Add(cell-1, &d)
	}
	return nil
}
