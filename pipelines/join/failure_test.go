package join_test

import (
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"math/big"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"example.com/simjoin/internal/beamtest"
	"example.com/simjoin/pipelines/join"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func pipe(t *testing.T) (reader, writer *os.File) {
	reader, writer, err := os.Pipe()
	must(t, err)
	t.Cleanup(func() { must(t, errors.Join(reader.Close(), writer.Close())) })
	return reader, writer
}

func TestEqualValuesAtTheStartOfAStreamAreNotExtrapolated(t *testing.T) {
	const copies, others = 3000, 25_000
	// Padding makes few records fill the part that is sampled.
	padded := strings.ReplaceAll(strings.Repeat("0000000000000000\n", copies)+randomHashes(others), "\n", strings.Repeat(" ", 1000)+"\n")
	var packed bytes.Buffer
	w, err := gzip.NewWriterLevel(&packed, gzip.NoCompression)
	must(t, err)
	_, err = io.WriteString(w, padded)
	must(t, errors.Join(err, w.Close()))
	o := linesJob(t, "")
	o.Input.Paths[0] += ".gz"
	must(t, os.WriteFile(o.Input.Paths[0], packed.Bytes(), 0o600))
	o.MaxPairs = copies * (copies - 1) / 2
	if summary, err := join.Run(t.Context(), beamtest.Direct, comparison, o); err != nil || summary.Pairs != o.MaxPairs {
		t.Errorf("got %v, %v; want %d pairs", summary, err, o.MaxPairs)
	}
}

type failingWriter struct{}

func (failingWriter) Write([]byte) (int, error) { return 0, io.ErrShortWrite }

func TestAFailedResultLeavesTheEarlierUnmatchedFile(t *testing.T) {
	o := linesJob(t, "ab\nab\n00\n")
	o.Output, o.Unmatched, o.Stdout = "", o.Output, failingWriter{}
	_, err := join.Run(t.Context(), beamtest.Direct, comparison, o)
	o.Output = o.Unmatched
	wantRefusal(t, o, err, io.ErrShortWrite.Error())
}

func TestStandardInputCannotBeBothCollections(t *testing.T) {
	o := linesJob(t, "")
	o.Input.Paths, o.Against.Paths = []string{"-"}, []string{"-"}
	_, err := join.Run(t.Context(), beamtest.Direct, comparison, o)
	wantRefusal(t, o, err, "both be standard input")
}

func TestWaitingForInputCanBeInterrupted(t *testing.T) {
	defer func(stdin *os.File) { os.Stdin = stdin }(os.Stdin)
	os.Stdin, _ = pipe(t)
	o := linesJob(t, "")
	o.Input.Paths = []string{"-"}
	ctx, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
	defer cancel()
	_, err := join.Run(ctx, beamtest.Direct, comparison, o)
	wantRefusal(t, o, err, context.DeadlineExceeded.Error())
}

func TestWaitingForAReaderCanBeInterrupted(t *testing.T) {
	reader, writer := pipe(t)
	o := linesJob(t, strings.Repeat("ab\n", 500))
	o.Output, o.Stdout, o.WorkDir = "", writer, t.TempDir()
	ctx, cancel := context.WithCancel(t.Context())
	go func() {
		defer cancel()
		_, _ = io.ReadFull(reader, make([]byte, 100)) // past the header
	}()
	_, err := join.Run(ctx, beamtest.Direct, comparison, o)
	if left, _ := filepath.Glob(filepath.Join(o.WorkDir, "*")); !errors.Is(err, context.Canceled) || len(left) > 0 {
		t.Errorf("got %v, and the files %v; want it cancelled, and none", err, left)
	}
}

func TestDenseInputIsCountedBeforeAnyPairIsMade(t *testing.T) {
	const values = 2000
	var text strings.Builder
	for a := range values {
		fmt.Fprintf(&text, "%0512x\n", new(big.Int).Lsh(big.NewInt(1), uint(a)))
	}
	o := linesJob(t, text.String())
	o.MaxPairs = values*(values-1)/2 - 1
	_, err := join.Run(t.Context(), beamtest.Direct, comparison, o)
	wantRefusal(t, o, err, "1,999,000 pairs", "--groups")

	// With one more record, the sample is as dense, and the result just fits.
	o.MaxPairs++
	o.Input.Paths = append(o.Input.Paths, linesJob(t, strings.Repeat("f", 512)+"\n").Input.Paths...)
	if summary, err := join.Run(t.Context(), beamtest.Direct, comparison, o); err != nil || summary.Rows != o.MaxPairs {
		t.Errorf("got %v, %v; want %d pairs", summary, err, o.MaxPairs)
	}
}
