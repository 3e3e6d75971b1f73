package main

import (
	"bufio"
	"compress/gzip"
	"encoding/csv"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/klauspost/compress/zstd"
	"github.com/parquet-go/parquet-go"
)

// A listing is a record of a corpus. Its id is its number, so every format gives the same answer.
type listing struct {
	ID     int64  `json:"id" parquet:"id"`
	Region string `json:"region" parquet:"region,dict"`
	Text   string `json:"text" parquet:"text"`
}

// A corpus is seeded records, of which one in ten is a slightly changed copy of an earlier one.
type corpus struct {
	name    string
	records int
	files   int // above 1, the corpus is a folder
	fresh   func(*author) string
	changed func(*author, string) string
}

var (
	fingerprints = corpus{"fingerprints", 2_000_000, 1, (*author).fingerprint, (*author).flipped}
	addresses    = corpus{"addresses", 300_000, 1, (*author).address, (*author).misspelt}
	titles       = corpus{"titles", 300_000, 1, func(a *author) string { return a.words(6, 14) }, (*author).reworded}
	articles     = corpus{"articles", 50_000, 1, (*author).article, (*author).reworded}
	tables       = corpus{"tables", 2_000_000, 100, (*author).address, func(_ *author, s string) string { return s }}
)

// sized returns the corpus with another number of records, and as many in each file.
func (c corpus) sized(records int) corpus {
	if c.files > 1 {
		c.files = max(2, c.files*records/c.records)
	}
	c.records = records
	return c
}

// as returns the path of the corpus in the format of an extension, such as ".csv.gz".
func (c corpus) as(w *Workspace, extension string) (string, error) {
	name := fmt.Sprintf("%s-%d%s", c.name, c.records, extension)
	if c.files == 1 {
		return w.Input(name, func(out io.Writer) error { return encode(out, extension, c.listings()) })
	}
	return w.Cached(filepath.Join("inputs", name+".d"), func(folder string) error {
		err := os.Mkdir(folder, 0o777)
		for part := range slices.Chunk(c.listings(), c.records/c.files) {
			path := filepath.Join(folder, fmt.Sprint(part[0].ID, extension))
			err = errors.Join(err, writeFile(path, func(out io.Writer) error { return encode(out, extension, part) }))
		}
		return err
	})
}

func (c corpus) listings() []listing {
	a := newAuthor(uint64(c.records))
	all := make([]listing, c.records)
	for i := range all {
		if i%10 == 9 {
			all[i] = all[a.IntN(i)]
			all[i].Text = c.changed(a, all[i].Text)
		} else {
			all[i] = listing{Region: a.vocabulary[a.IntN(50)], Text: c.fresh(a)}
		}
		all[i].ID = int64(i + 1)
	}
	return all
}

// encode writes to a writer that remembers its errors.
func encode(out io.Writer, extension string, all []listing) error {
	switch last := filepath.Ext(extension); last {
	case ".gz", ".zst":
		var packer io.WriteCloser = gzip.NewWriter(out)
		if last == ".zst" {
			packer, _ = zstd.NewWriter(out) // only an option can be wrong
		}
		buffered := bufio.NewWriterSize(packer, 1<<20)
		return errors.Join(encode(buffered, strings.TrimSuffix(extension, last), all), buffered.Flush(), packer.Close())
	case ".parquet":
		return parquet.Write(out, all, parquet.Compression(&parquet.Snappy), parquet.MaxRowsPerRowGroup(1<<20))
	case ".json":
		return json.NewEncoder(out).Encode(all)
	case ".csv":
		table := [][]string{{"id", "region", "text"}}
		for _, l := range all {
			table = append(table, []string{strconv.FormatInt(l.ID, 10), l.Region, l.Text})
		}
		return csv.NewWriter(out).WriteAll(table)
	case ".jsonl":
		for _, l := range all {
			fmt.Fprintf(out, "{\"id\":%d,\"region\":%q,\"text\":%q}\n", l.ID, l.Region, l.Text)
		}
	default:
		for _, l := range all {
			fmt.Fprintln(out, l.Text)
		}
	}
	return nil
}

// An author makes up values from words of syllables, some with accents, drawn by Zipf's law.
type author struct {
	*rand.Rand
	vocabulary []string
	rank       *rand.Zipf
}

func newAuthor(seed uint64) *author {
	a := &author{Rand: rand.New(rand.NewPCG(seed, 10)), vocabulary: make([]string, 200_000)}
	onsets, vowels := strings.Fields("b br c ch d f g gr h j k l m n p pl r s sh st t tr v w z"), strings.Fields("a a a e e e e i i i o o o u u ai ea ou an er in on é")
	for i := range a.vocabulary {
		for range 1 + min(i/100, 1) + a.IntN(2) {
			a.vocabulary[i] += onsets[a.IntN(len(onsets))] + vowels[a.IntN(len(vowels))]
		}
	}
	a.rank = rand.NewZipf(a.Rand, 1.02, 8, uint64(len(a.vocabulary)-1))
	return a
}

func (a *author) words(least, most int) string {
	words := make([]string, least+a.IntN(most-least+1))
	for i := range words {
		words[i] = a.vocabulary[a.rank.Uint64()]
	}
	return strings.Join(words, " ")
}

func (a *author) article() string {
	sentences := make([]string, 2+a.IntN(25))
	for i := range sentences {
		sentences[i] = a.words(3, 12) + ", " + a.words(2, 12) + "."
	}
	return strings.Join(sentences, " ")
}

func (a *author) address() string {
	kind := []string{"Street", "Road", "Avenue", "Lane"}[a.IntN(4)]
	return fmt.Sprintf("%d %s %s, %s", 1+a.IntN(400), a.words(1, 2), kind, a.words(1, 1))
}

// fingerprint has 64 bits, 16 of which are set three times in four.
func (a *author) fingerprint() string {
	return fmt.Sprintf("%016x", a.Uint64()|a.Uint64()&0x0303030303030303)
}

func (a *author) flipped(fingerprint string) string {
	bits, _ := strconv.ParseUint(fingerprint, 16, 64)
	for range a.IntN(5) {
		bits ^= 1 << a.IntN(64)
	}
	return fmt.Sprintf("%016x", bits)
}

func (a *author) misspelt(text string) string {
	letters := []rune(text)
	for range 1 + a.IntN(3) {
		letters[a.IntN(len(letters))] = 'a' + a.Int32N(26)
	}
	return string(letters)
}

func (a *author) reworded(text string) string {
	words := strings.Fields(text)
	for range a.IntN(4) {
		words[a.IntN(len(words))] = a.words(1, 1)
	}
	return strings.Join(words, " ")
}
