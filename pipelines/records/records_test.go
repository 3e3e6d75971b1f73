package records_test

import (
	"bytes"
	"encoding/gob"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"example.com/simjoin/pipelines/compression"
	"example.com/simjoin/pipelines/records"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// files maps names to contents.
type files map[string]string

// enter makes a new folder of the files, compressed as their names say, the working directory.
func (f files) enter(t testing.TB) {
	t.Helper()
	t.Chdir(t.TempDir())
	for name, content := range f {
		must(t, os.MkdirAll(filepath.Dir(name), 0o700))
		must(t, os.WriteFile(name, pack(t, name, content), 0o600))
	}
}

func pack(t testing.TB, name, content string) []byte {
	t.Helper()
	var packed bytes.Buffer
	codec, _ := compression.Of(name)
	w, err := codec.NewWriter(&packed)
	must(t, err)
	_, err = io.WriteString(w, content)
	must(t, err)
	must(t, w.Close())
	return packed.Bytes()
}

// resolve returns the source as a worker would get it.
func resolve(t testing.TB, o records.Options, paths ...string) (*records.Source, error) {
	t.Helper()
	o.Paths = paths
	source, err := records.Resolve(t.Context(), o)
	if err != nil {
		return nil, err
	}
	var wire bytes.Buffer
	var travelled records.Source
	must(t, gob.NewEncoder(&wire).Encode(source))
	must(t, gob.NewDecoder(&wire).Decode(&travelled))
	return &travelled, nil
}

var kindMarks = map[records.Kind]string{records.Integer: "int", records.Binary: "bin", records.Number: "num", records.List: "list", records.Map: "map"}

func show(c *records.Column, i int) string {
	switch kind := c.Kind(i); kind {
	case records.Text:
		return string(c.At(i))
	case records.Integer:
		return fmt.Sprintf("int%d(%s)", c.Bits(), c.At(i))
	default:
		return fmt.Sprintf("%s(%s)", kindMarks[kind], c.At(i))
	}
}

// readAll writes each record as "number:id=value|extra", and after a chunk's records its bad ones, as "number!line".
// It parses a split's chunks only after reading them all, as slow workers would.
func readAll(t testing.TB, s *records.Source) ([]string, error) {
	t.Helper()
	var all []string
	var batch records.Batch
	before := make([]int64, len(s.Files))
	for i, split := range s.Splits {
		var chunks []*records.Chunk
		count, err := s.Chunks(t.Context(), i, func(c *records.Chunk) error {
			chunks = append(chunks, c)
			return nil
		})
		if err != nil {
			return nil, err
		}
		for _, c := range chunks {
			if err := c.Parse(&batch); err != nil {
				return nil, err
			}
			for j, ordinal := range batch.Ordinals {
				record := fmt.Sprintf("%d:", before[split.File]+ordinal+1)
				if s.HasIDs {
					record += string(batch.IDs.At(j)) + "="
				}
				record += show(&batch.Values, j)
				for k := range batch.Extra {
					record += "|" + show(&batch.Extra[k], j)
				}
				all = append(all, record)
			}
			for _, bad := range batch.Bad {
				all = append(all, fmt.Sprintf("%d!%d", before[split.File]+bad.Ordinal+1, bad.Line))
			}
			c.Release()
		}
		before[split.File] += count
	}
	return all, nil
}

func read(t testing.TB, o records.Options, paths ...string) ([]string, error) {
	t.Helper()
	source, err := resolve(t, o, paths...)
	if err != nil {
		return nil, err
	}
	return readAll(t, source)
}

// expect compares records, joined by spaces, or if want begins with "error: ", looks for the rest in a one-line error.
func expect(t *testing.T, got []string, err error, want string) {
	t.Helper()
	if message, isError := strings.CutPrefix(want, "error: "); isError {
		if err == nil || !strings.Contains(err.Error(), message) || strings.Contains(err.Error(), "\n") {
			t.Errorf("got %.300q, %v\nwant an error with %q", got, err, message)
		}
	} else if joined := strings.Join(got, " "); err != nil || joined != want {
		t.Errorf("got  %.300q, %v\nwant %.300q", joined, err, want)
	}
}
