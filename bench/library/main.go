// Library does a command's usual job with the per-record transform, as a user's own pipeline would, on the direct runner.
//
//	library COMMAND LINES OUTPUT
package main

import (
	"bufio"
	"bytes"
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/register"

	_ "github.com/apache/beam/sdks/v2/go/pkg/beam/runners/direct" //nolint:staticcheck // the commands' default runner

	"example.com/simjoin/algorithms/ratio"
	"example.com/simjoin/transforms/dedup"
	"example.com/simjoin/transforms/editdist"
	"example.com/simjoin/transforms/hamming"
	"example.com/simjoin/transforms/jaccard"
	"example.com/simjoin/transforms/passages"
)

// The direct runner has one thread in one process, so DoFns can share these.
var (
	lines []string
	rows  = bytes.NewBufferString("left,right\n")
)

func init() {
	register.Function2x0(emitLines)
	register.Function2x3(decodeHash)
	register.Emitter2[int64, string]()
	register.Function1x0(writeHamming)
	register.Function1x0(writeEditdist)
	register.Function1x0(writeJaccard)
	register.Function1x0(writeRemoval)
	register.Function1x0(writePassage)
}

func emitLines(_ []byte, emit func(int64, string)) {
	for i, line := range lines {
		emit(int64(i+1), line)
	}
}

func decodeHash(id int64, line string) (int64, []byte, error) {
	hash, err := hex.DecodeString(line)
	return id, hash, err
}

func write(left, right int64)         { fmt.Fprintf(rows, "%d,%d\n", left, right) }
func writeHamming(p hamming.Pair)     { write(p.Left, p.Right) }
func writeEditdist(p editdist.Pair)   { write(p.Left, p.Right) }
func writeJaccard(p jaccard.Pair)     { write(p.Left, p.Right) }
func writeRemoval(r dedup.Removal)    { write(r.ID, r.KeptID) }
func writePassage(p passages.Passage) { write(p.Left, p.LeftStart) }

// apply returns the results of a command's transform, and the DoFn that writes them.
func apply(s beam.Scope, command string, records beam.PCollection) (results beam.PCollection, writer any, err error) {
	size := int64(len(lines))
	var sample []string
	for i := 0; i < len(lines); i += 1 + len(lines)/4000 {
		sample = append(sample, lines[i])
	}
	switch command {
	case "hamming":
		params := hamming.Params{Bits: 64, Distance: 3}
		params.Size = size
		results, err = hamming.Join(s, beam.ParDo(s, decodeHash, records), params)
		return results, writeHamming, err
	case "editdist":
		params := editdist.Params{Distance: 2}
		params.Size, params.Sample = size, sample
		results, err = editdist.Join(s, records, params)
		return results, writeEditdist, err
	case "jaccard":
		params := jaccard.Params[string]{Threshold: ratio.Ratio{Num: 7, Den: 10}}
		params.Size, params.Sample = size, sample
		results, err = jaccard.Join(s, records, params)
		return results, writeJaccard, err
	case "dedup":
		results, err = dedup.Removals(s, records, dedup.Params{Size: size})
		return results, writeRemoval, err
	case "passages":
		results, err = passages.Find(s, records, passages.Params{Size: size})
		return results, writePassage, err
	}
	return results, nil, fmt.Errorf("no transform for %q", command)
}

func run(command, input, output string) error {
	file, err := os.Open(input)
	if err != nil {
		return err
	}
	scanner := bufio.NewScanner(file)
	for scanner.Scan() {
		lines = append(lines, scanner.Text())
	}
	if err := errors.Join(scanner.Err(), file.Close()); err != nil {
		return err
	}
	pipeline, s := beam.NewPipelineWithRoot()
	results, writer, err := apply(s, command, beam.ParDo(s, emitLines, beam.Impulse(s)))
	if err != nil {
		return err
	}
	beam.ParDo0(s, writer, results)
	if _, err := beam.Run(context.Background(), "direct", pipeline); err != nil {
		return err
	}
	return errors.Join(os.MkdirAll(filepath.Dir(output), 0o777), os.WriteFile(output, rows.Bytes(), 0o666))
}

func main() {
	beam.Init()
	if len(os.Args) != 4 {
		log.Fatal("usage: library COMMAND LINES OUTPUT")
	}
	if err := run(os.Args[1], os.Args[2], os.Args[3]); err != nil {
		log.Fatal(err)
	}
}
