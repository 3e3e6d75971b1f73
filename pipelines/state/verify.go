package state

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"sync/atomic"

	"example.com/simjoin/algorithms/dedup"
	"example.com/simjoin/algorithms/text"
	"example.com/simjoin/pipelines/job"
)

// A Verification describes a state that is sound.
type Verification struct {
	Size
	// Strays counts the files that an unfinished change has written. They do no harm, and the next change deletes them.
	Strays int `json:"stray_files"`
}

func (v *Verification) String() string {
	text := fmt.Sprintf("The state is sound: %v\n", v.Size)
	if v.Strays > 0 {
		text += fmt.Sprintf("It has %s of an unfinished change, which the next change deletes\n", job.Counted(int64(v.Strays), "file"))
	}
	return text
}

// Verify reads every byte of a state, and names each file that is damaged. It also sketches every text again, and holds
// the stored keys to the result.
func Verify(ctx context.Context, dir string) (*Verification, error) {
	s, err := Read(ctx, dir)
	if err != nil {
		return nil, err
	}
	sizes, err := s.list(ctx)
	if err != nil {
		return nil, err
	}
	if err := s.verify(ctx, sizes); err != nil {
		if now, unread := Read(ctx, dir); unread == nil && now.Revision != s.Revision && (errors.Is(err, fs.ErrNotExist) || errors.Is(err, ErrDamaged)) {
			return nil, fmt.Errorf("the state %s %w", s.Dir, ErrBusy)
		}
		return nil, err
	}
	return &Verification{Size: s.Size(), Strays: len(s.strays(sizes))}, nil
}

// A verifier adds up a hash of every pair of a key and a document: once from the key files, and once from the texts.
type verifier struct {
	*Snapshot
	plan             dedup.Plan
	firsts           map[string]uint64 // of the segment of each key file
	stored, computed atomic.Uint64
}

func hashEntry(key, number uint64) uint64 { return text.Mix(text.Mix(key) + number) }

func (s *Snapshot) verify(ctx context.Context, sizes map[string]int64) (err error) {
	v := verifier{Snapshot: s, firsts: map[string]uint64{}}
	if len(s.Runs) == 0 {
		return nil
	}
	if v.plan, err = s.Plan(); err != nil {
		return err
	}
	for _, segment := range s.Segments {
		for _, f := range segment.Keys {
			v.firsts[f.Name] = segment.First
		}
	}
	files := s.files()
	problems := make([]error, len(files))
	err = ForEach(ctx, s.Dir, len(files), func(ctx context.Context, i int) error {
		if problems[i] = s.checkSize(files[i], sizes); problems[i] == nil {
			problems[i] = v.checkFile(ctx, files[i])
		}
		return nil
	})
	const mostNamed = 20
	if problems = slices.DeleteFunc(problems, func(err error) bool { return err == nil }); len(problems) > mostNamed {
		problems = append(problems[:mostNamed], fmt.Errorf("and %d more", len(problems)-mostNamed))
	}
	if err = cmp.Or(err, errors.Join(problems...)); err == nil && v.stored.Load() != v.computed.Load() {
		return damaged(s.Dir, "its keys are not those of its texts")
	}
	return err
}

func (v *verifier) checkFile(ctx context.Context, f File) error {
	sketcher := v.plan.NewSketcher()
	return scan(ctx, v.Dir, f, func(p page) (err error) {
		var sum uint64
		switch kindOf(f.Name) {
		case keysKind:
			for rows, first := p.data, v.firsts[f.Name]; len(rows) > 0; rows = rows[KeyRowBytes:] {
				sum += hashEntry(keyOf(rows), first+indexOf(rows))
			}
			v.stored.Add(sum)
		case textsKind:
			err = p.eachRow(func(number uint64, fields []byte) error {
				d := decodeDocument(number, fields)
				for _, key := range sketcher.KeysInBlock(sketcher.Sketch(d.Text), d.Block) {
					sum += hashEntry(storedKey(key), number)
				}
				return nil
			})
			v.computed.Add(sum)
		case inputsKind:
			err = p.eachRow(func(uint64, []byte) error { return nil })
		}
		return err
	})
}
