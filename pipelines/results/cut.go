package results

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"runtime"

	"golang.org/x/sync/errgroup"

	"example.com/simjoin/pipelines/storage"
)

var errShortPart = errors.New("a staged part of the result has fewer rows than were written to it")

// deal returns the staged files of each shard. Shards differ by one row at
// most, whatever the parts were; a part that spans several is cut into pieces.
func (t Table) deal(ctx context.Context, parts []Part) ([][]string, error) {
	var total int64
	for _, part := range parts {
		total += part.Rows
	}
	count := int64(t.Options.Shards)
	shards := make([][]string, count)
	shard, room := int64(-1), int64(0)

	group, ctx := workers(ctx)
	for _, part := range parts {
		var pieces []Part
		for left := part.Rows; left > 0; {
			if room == 0 {
				shard++
				room = (total + count - 1 - shard) / count // The first shards take the remainder.
			}
			piece := part
			if piece.Rows = min(left, room); piece.Rows < part.Rows {
				dir, _ := storage.Split(part.Path)
				piece.Path = storage.TempName(dir)
				pieces = append(pieces, piece)
			}
			shards[shard] = append(shards[shard], piece.Path)
			left, room = left-piece.Rows, room-piece.Rows
		}
		if len(pieces) > 0 {
			group.Go(func() error { return t.cut(ctx, part.Path, pieces) })
		}
	}
	return shards, group.Wait()
}

// workers returns a group that runs a task on each core.
func workers(ctx context.Context) (*errgroup.Group, context.Context) {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(runtime.GOMAXPROCS(0))
	return group, ctx
}

// cut deals the rows of a part out to the pieces, in order and in one pass.
func (t Table) cut(ctx context.Context, part string, pieces []Part) (err error) {
	if t.Format == Parquet {
		return t.cutParquet(ctx, part, pieces)
	}
	staged, err := storage.OpenRange(ctx, storage.File{Path: part}, 0, -1)
	if err != nil {
		return err
	}
	defer func() { err = cmp.Or(err, staged.Close()) }()
	text, err := t.partCodec().NewReader(staged)
	if err != nil {
		return err
	}
	defer func() { err = cmp.Or(err, text.Close()) }()

	lines := bufio.NewReaderSize(text, bufferSize)
	for _, piece := range pieces {
		copyPiece := func(w io.Writer) error { return copyLines(w, lines, piece.Rows, t.Format.delimited()) }
		if err := stage(ctx, piece.Path, t.partCodec(), copyPiece); err != nil {
			return err
		}
	}
	return nil
}

// copyLines copies count rows. With quoting, a line break between quotes ends no row.
func copyLines(w io.Writer, lines *bufio.Reader, count int64, quoting bool) error {
	insideQuotes := false
	for count > 0 {
		text, err := lines.Peek(bufferSize)
		if err != nil && !errors.Is(err, io.EOF) {
			return err
		}
		if len(text) == 0 {
			return errShortPart
		}
		size := 0
		for line := range bytes.Lines(text) {
			size += len(line)
			if quoting && bytes.Count(line, []byte(`"`))%2 == 1 {
				insideQuotes = !insideQuotes
			}
			if !insideQuotes && line[len(line)-1] == '\n' {
				if count--; count == 0 {
					break
				}
			}
		}
		if _, err := w.Write(text[:size]); err != nil {
			return err
		}
		if _, err := lines.Discard(size); err != nil {
			return err
		}
	}
	return nil
}
