package state

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/binary"
	"io"
	"slices"

	"example.com/simjoin/internal/blocks"
	"example.com/simjoin/pipelines/storage"
)

// An Input is a version of an input file that a run has seen.
type Input struct {
	Run int
	// File has an absolute path, which is empty for a pipe.
	storage.File
	// Name, Rel and Format are those of [records.File], so that a replay reads and names the file as the run did.
	Name, Rel, Format string
	// Sum is the SHA-256 of the file as it is stored.
	Sum []byte
	// Passed says that the run did not read the records, and only noted that this version needs no reading.
	Passed bool
}

// Sum returns the [Input.Sum] of a file.
func Sum(ctx context.Context, f storage.File) ([]byte, error) {
	r, err := storage.OpenRange(ctx, f, 0, -1)
	if err != nil {
		return nil, err
	}
	sum := sha256.New()
	_, err = io.CopyBuffer(sum, r, make([]byte, min(f.Size+1, readBytes/4)))
	return sum.Sum(nil), cmp.Or(err, r.Close())
}

// WriteInputs stores the inputs of one run.
func (d Draft) WriteInputs(ctx context.Context, inputs []Input) ([]File, error) {
	w := rowWriter{draft: d, kind: inputsKind}
	for _, in := range inputs {
		var passed uint64
		if in.Passed {
			passed = 1
		}
		fields := binary.AppendUvarint(binary.AppendUvarint(nil, passed), uint64(in.Size))
		for _, field := range [...]string{in.Path, in.Version, in.Name, in.Rel, in.Format, string(in.Sum)} {
			fields = blocks.AppendSized(fields, []byte(field))
		}
		if err := w.add(ctx, uint64(in.Run), fields); err != nil {
			return nil, err
		}
	}
	return w.finish(ctx)
}

func decodeInput(run uint64, fields cursor) Input {
	return Input{
		Run: int(run), Passed: fields.number() == 1, File: storage.File{Size: int64(fields.number()), Path: fields.string(), Version: fields.string()},
		Name: fields.string(), Rel: fields.string(), Format: fields.string(), Sum: []byte(fields.string()),
	}
}

// ReadInputs returns, in the order of their runs, the inputs that wanted accepts. It is called on several goroutines.
func (s *Snapshot) ReadInputs(ctx context.Context, wanted func(Input) bool) ([]Input, error) {
	found := make([][]Input, len(s.Inputs))
	err := ForEach(ctx, s.Dir, len(s.Inputs), func(ctx context.Context, i int) error {
		return scan(ctx, s.Dir, s.Inputs[i], func(p page) error {
			return p.eachRow(func(run uint64, fields []byte) error {
				if in := decodeInput(run, fields); wanted(in) {
					found[i] = append(found[i], in)
				}
				return nil
			})
		})
	})
	return slices.Concat(found...), err
}
