package passages

import (
	"context"
	"encoding/binary"
	"time"

	"example.com/simjoin/algorithms/passages"
	"example.com/simjoin/internal/blocks"
	"example.com/simjoin/pipelines/kept"
	"example.com/simjoin/pipelines/records"
	"example.com/simjoin/pipelines/staging"
)

// cleanSummaryName starts with an underscore, so that a job which reads the folder passes over it.
const cleanSummaryName = "_summary.json"

// eachPair passes on the staged pairs, in no fixed order. A pair is valid only during the call.
func (j *search) eachPair(ctx context.Context, use func(*passages.Pair)) error {
	var pair passages.Pair
	return staging.Read(ctx, j.input.read, stagedPairs, func(block []byte) error {
		for _, row := range blocks.AppendRows(nil, 0, block) {
			pair.Decode(row)
			use(&pair)
		}
		return context.Cause(ctx)
	})
}

// writeClean copies the input without the documents that have a passage, and without those that could not be read.
func (j *search) writeClean(ctx context.Context, summary *Summary, start time.Time) error {
	fates, err := j.fates(ctx)
	if err != nil {
		return err
	}
	counts := j.input.read.SplitCounts
	if err := j.clean.Copy(ctx, j.runner, j.folder, counts, fates); err != nil {
		return err
	}
	starts := kept.FileStarts(j.input.source(), counts)
	for i, file := range j.input.source().Files {
		if file.Format != records.Document || starts[i] == starts[i+1] || fates[starts[i]] == kept.Unmarked {
			summary.Outputs = append(summary.Outputs, j.clean.Copies[i])
		}
	}
	summary.Outputs = append(summary.Outputs, j.clean.Others...)
	summary.Kept, summary.Seconds = new(summary.Read-summary.Rejected-*summary.Copying), time.Since(start).Seconds()
	return j.clean.Finish(ctx, summary)
}

func (j *search) fates(ctx context.Context) ([]kept.Fate, error) {
	starts := make([]int64, len(j.input.Splits)+1)
	for split := range j.input.Splits {
		starts[split+1] = starts[split] + j.input.read.SplitCounts[split]
	}
	fates := make([]kept.Fate, starts[len(starts)-1])
	mark := func(place uint64, fate kept.Fate) {
		split, ordinal := j.input.Unplace(place)
		fates[starts[split]+ordinal] = fate
	}
	if err := j.eachPair(ctx, func(p *passages.Pair) { mark(p.Left.Place, kept.Removed) }); err != nil {
		return nil, err
	}
	return fates, staging.Read(ctx, j.input.read, stagedRejected, func(places []byte) error {
		for len(places) > 0 {
			place, size := binary.Uvarint(places)
			mark(place, kept.Rejected)
			places = places[size:]
		}
		return nil
	})
}
