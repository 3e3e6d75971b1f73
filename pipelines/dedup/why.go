package dedup

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"

	"example.com/simjoin/algorithms/dedup"
	"example.com/simjoin/pipelines/job"
	"example.com/simjoin/pipelines/records"
	"example.com/simjoin/pipelines/storage"
	transform "example.com/simjoin/transforms/dedup"
)

// A Comparison says how similar two records are, and what differs.
type Comparison struct {
	// Records has the file and number of each.
	Records    [2]string `json:"records"`
	Similarity float64   `json:"similarity"`
	// Shared and Union count shingles.
	Shared int `json:"shared"`
	Union  int `json:"union"`
	// Verdict says whether a job with these options could remove one for the other, and why.
	Verdict     string             `json:"verdict"`
	Differences []dedup.Difference `json:"differences"`
}

// Why compares two records as [Run] would. Each is named as in removed.csv: by its id, or as "path:number".
// It reads the collections in this process, and writes nothing.
func Why(ctx context.Context, options Options, first, second string) (*Comparison, error) {
	s, err := options.parse()
	if err != nil {
		return nil, err
	}
	if _, err := s.readState(ctx); err != nil {
		return nil, err
	}
	folder := job.Folder(storage.TempName(os.TempDir()))
	defer folder.Remove(ctx)
	in, err := openInput(ctx, s.readOptions(folder))
	if err != nil {
		return nil, err
	}
	search := recordSearch{
		reader: reader{reading: reading{Plan: &transform.Plan{Plan: s.rule}, BlockColumns: len(s.Input.BlockBy)}},
		names:  [2]string{first, second},
	}
	for collection, source := range in.Sources {
		search.inReferences = collection > 0
		if err := search.scan(ctx, source); err != nil {
			return nil, err
		}
	}
	a, b, err := search.result()
	if err != nil {
		return nil, err
	}
	sketcher := s.rule.NewSketcher()
	overlap := sketcher.Compare(a.text, b.text)
	c := &Comparison{
		Records: [2]string{a.where, b.where}, Similarity: overlap.Similarity(), Shared: overlap.Shared, Union: overlap.Union,
		Differences: sketcher.Differences(a.text, b.text),
	}
	switch threshold := s.rule.Threshold; {
	case a.where == b.where && a.reference == b.reference:
		c.Verdict = "They are one record, which is never removed for itself."
	case a.reference && b.reference:
		c.Verdict = "Both are references, which are never removed."
	case !overlap.Reaches(threshold):
		c.Verdict = fmt.Sprintf("That is under the threshold of %v, so neither is removed for the other.", threshold)
	case !a.blocked || !b.blocked || !bytes.Equal(a.block, b.block):
		c.Verdict = "Their --block_by values differ or are empty, so neither is removed for the other."
	case !sketcher.Nominates(slices.Clone(sketcher.Sketch(a.text)), sketcher.Sketch(b.text)):
		c.Verdict = fmt.Sprintf("That reaches the threshold of %v, but their sketches do not nominate them, as happens to %.2g%% of such pairs.",
			threshold, 100*(1-s.rule.Recall(c.Similarity)))
	default:
		c.Verdict = fmt.Sprintf("That reaches the threshold of %v and their sketches nominate them, so once one is kept the other is removed.", threshold)
	}
	return c, nil
}

// String gives the comparison for a person to read. Changed words are in [-these-] and {+these+} marks.
func (c *Comparison) String() string {
	var text strings.Builder
	fmt.Fprintf(&text, "- %s\n+ %s\nSimilarity %s: they share %s of %s.\n%s\n", c.Records[0], c.Records[1],
		formatSimilarity(dedup.Overlap{Shared: c.Shared, Union: c.Union}), job.Commas(int64(c.Shared)), job.Counted(int64(c.Union), "shingle"), c.Verdict)
	if len(c.Differences) == 0 {
		text.WriteString("Their words are the same.\n")
	}
	for _, d := range c.Differences {
		text.WriteByte('\n')
		for side, format := range [2]string{"- %s[-%s-]%s", "+ %s{+%s+}%s"} {
			fmt.Fprintln(&text, strings.Join(strings.Fields(fmt.Sprintf(format, d[side].Before, d[side].Changed, d[side].After)), " "))
		}
	}
	return text.String()
}

type foundRecord struct {
	where       string
	text, block []byte
	blocked     bool // false if a part of the block is empty
	reference   bool
}

// A recordSearch looks for the records that have two names.
type recordSearch struct {
	reader
	names        [2]string
	inReferences bool
	// found has at most two records for each name, which is enough to show that it is ambiguous.
	found      [2][]foundRecord
	unreadable int64
}

func (s *recordSearch) scan(ctx context.Context, source *records.Source) error {
	var batch records.Batch
	before := make([]int64, len(source.Files))
	for i, split := range source.Splits {
		count, err := source.Chunks(ctx, i, func(chunk *records.Chunk) error {
			defer chunk.Release()
			if err := chunk.Parse(&batch); err != nil {
				return err
			}
			return s.look(&batch, source.Files[split.File].Name, before[split.File])
		})
		if err != nil {
			return err
		}
		before[split.File] += count
	}
	return nil
}

func (s *recordSearch) look(b *records.Batch, file string, before int64) error {
	where := []byte(file + ":")
	for _, bad := range b.Bad {
		number := strconv.FormatInt(before+bad.Ordinal+1, 10)
		if slices.Contains(s.names[:], file+":"+number) {
			return fmt.Errorf("%s:%s cannot be read, so a run leaves it out: %s", file, number, bad.Reason)
		}
	}
	s.unreadable += int64(len(b.Bad))
	for i, ordinal := range b.Ordinals {
		where = strconv.AppendInt(where[:len(file)+1], before+ordinal+1, 10)
		id := b.ID(i)
		if len(id) == 0 {
			id = where[len(file)+1:]
		}
		for n, name := range s.names {
			if name != string(id) && name != string(where) || len(s.found[n]) == 2 {
				continue
			}
			text, err := s.text(b, i)
			if err != nil {
				return fmt.Errorf("%s: %w", where, err)
			}
			block, blocked := s.blockOf(b, i)
			s.found[n] = append(s.found[n], foundRecord{string(where), slices.Clone(text), slices.Clone(block), blocked, s.inReferences})
		}
	}
	return nil
}

func (s *recordSearch) result() (a, b foundRecord, err error) {
	for n, found := range s.found {
		switch len(found) {
		case 0:
			if s.unreadable > 0 {
				return a, b, fmt.Errorf("no readable record is named %q, and --skip_bad passed over %s: give the path:number of one to see why",
					s.names[n], job.Counted(s.unreadable, "unreadable record"))
			}
			return a, b, fmt.Errorf("no record is named %q: give an id, or path:number", s.names[n])
		case 2:
			return a, b, fmt.Errorf("several records are named %q: give the place of one, such as %s or %s", s.names[n], found[0].where, found[1].where)
		}
	}
	return s.found[0][0], s.found[1][0], nil
}
