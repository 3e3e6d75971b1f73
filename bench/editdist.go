package main

import (
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"
	"strings"
)

func init() {
	english := wordList("wamerican-insane", "american-english-insane", true)
	polish := wordList("wpolish", "polish", false)
	register(Suite{Name: "editdist", Columns: []string{"Pairs"}, Grid: true, Cases: []Case{
		editCase{name: "english-1", input: english, distance: 1, symscan: true, cdistEvery: 400}.build(),
		editCase{name: "english-2", input: english, distance: 2, symscan: true, cdistEvery: 400, large: true}.build(),
		editCase{name: "receptors-1", input: receptors(1_000_000), distance: 1, symscan: true}.build(),
		editCase{name: "receptors-2", input: receptors(1_000_000), distance: 2, symscan: true, large: true}.build(),
		editCase{name: "polish-1", input: polish, distance: 1, cdistEvery: 5000, large: true}.build(),
		editCase{name: "lines-8", input: editedLines(200_000, 8), distance: 8, cdistEvery: 201, large: true}.build(),
	}})
}

// An editCase holds an input and the peers that can take it. SymScan reads only ASCII, and its keys are too many for
// long strings.
type editCase struct {
	name       string
	large      bool
	input      stringFile
	distance   int
	symscan    bool
	cdistEvery int
}

func (e editCase) build() Case {
	return Case{Name: e.name, Large: e.large, Prepare: func(w *Workspace) (Contest, error) {
		input, err := e.input(w)
		distance := strconv.Itoa(e.distance)
		job := []string{"--input", input, "--distance", distance, "--output", Output}
		ours := Tool{Name: "simjoin", Program: w.Ours("editdist"), Args: job}
		contest := Contest{Ours: ours, Check: SamePairs(3)}
		for _, algorithm := range []string{"naive", "ball1", "ball2", "subsequence", "splitting", "mixed", "anchors"} {
			contest.Variants = append(contest.Variants, ours.Forced(algorithm))
		}
		if e.symscan {
			program := writingTable(w.Cargo("symscan-cli", "0.8.3", "symscan"))
			contest.Peers = append(contest.Peers, Tool{Name: "SymScan", Program: program, Args: []string{Output, "-d", distance, input}})
		}
		if e.cdistEvery > 0 {
			contest.Peers = append(contest.Peers, Tool{
				Name:    "RapidFuzz cdist",
				Program: w.Python("editdist_rapidfuzz.py", "rapidfuzz==4.1.0", "numpy==2.4.6", "pyarrow==27.0.0"),
				Args:    append([]string{"--every", strconv.Itoa(e.cdistEvery)}, job...),
				Every:   e.cdistEvery,
			})
		}
		return contest, err
	}}
}

// writingTable sends a program's standard output, below a header, to the file given as the first argument.
func writingTable(program Program) Program {
	return func() ([]string, error) {
		command, err := program()
		return append([]string{"sh", "-c", `exec > "$1"; shift; echo left,right,distance; exec "$0" "$@"`}, command...), err
	}
}

// A stringFile returns the path of a file with one string a line.
type stringFile func(*Workspace) (string, error)

// wordList is a dictionary from a Debian package, which is downloaded and not installed.
func wordList(debianPackage, dictionary string, onlyASCII bool) stringFile {
	return func(w *Workspace) (string, error) {
		root, err := w.Cached(filepath.Join("inputs", debianPackage), func(path string) error {
			const unpack = `mkdir "$1" && cd "$1" && apt-get download "$0" && dpkg-deb -x ./*.deb .`
			if err := run(nil, "sh", "-c", unpack, debianPackage, path); err != nil {
				return fmt.Errorf("%w: needs the Debian package %s: %w", errMissing, debianPackage, err)
			}
			return nil
		})
		if err != nil {
			return "", err
		}
		return w.Input(dictionary+".txt", func(out io.Writer) error {
			text, err := os.ReadFile(filepath.Join(root, "usr/share/dict", dictionary))
			for word := range strings.Lines(string(text)) {
				if !onlyASCII || len(word) == len([]rune(word)) {
					fmt.Fprint(out, word)
				}
			}
			return err
		})
	}
}

// receptors are distinct sequences from a Markov chain that is fitted to SymScan's 20,000 CDR3 sequences. A symbol depends
// on the two before it and, near either end, on its position, which keeps the lengths and the conserved ends.
func receptors(count int) stringFile {
	type state struct {
		before         string
		fromHead, left int
	}
	const order, head, tail = 2, 5, 7
	stateAt := func(sequence string, position, length int) state {
		return state{sequence[max(position-order, 0):position], min(position, head), min(length-position, tail)}
	}
	return func(w *Workspace) (string, error) {
		root, err := w.Data("strings/cdr3-symscan.tar.gz")
		if err != nil {
			return "", err
		}
		return w.Input(fmt.Sprintf("receptors-%d.txt", count), func(out io.Writer) error {
			var known []string
			for _, name := range []string{"cdr3b_10k_a.txt", "cdr3b_10k_b.txt"} {
				text, err := os.ReadFile(filepath.Join(root, name))
				if err != nil {
					return err
				}
				known = append(known, strings.Fields(string(text))...)
			}
			next := map[state][]byte{}
			for _, sequence := range known {
				for i := range len(sequence) {
					at := stateAt(sequence, i, len(sequence))
					next[at] = append(next[at], sequence[i])
				}
			}
			random := rand.New(rand.NewPCG(uint64(count), order))
			for made := map[string]bool{}; len(made) < count; {
				sequence, length := "", len(known[random.IntN(len(known))])
				for len(sequence) < length {
					choices := next[stateAt(sequence, len(sequence), length)]
					if len(choices) == 0 {
						break
					}
					sequence += string(choices[random.IntN(len(choices))])
				}
				if len(sequence) == length && !made[sequence] {
					made[sequence] = true
					fmt.Fprintln(out, sequence)
				}
			}
			return nil
		})
	}
}

// editedLines are about 100 characters of made-up words, a few of them common as in real text. One line in ten is an
// earlier one with up to distance+2 edits, so that there are pairs on both sides of the threshold.
func editedLines(count, distance int) stringFile {
	const letters = "eeeeetttaaaooooiiinnnsssrrhhlldcumfpgwybvk"
	return func(w *Workspace) (string, error) {
		return w.Input(fmt.Sprintf("lines-%d-%d.txt", count, distance), func(out io.Writer) error {
			random := rand.New(rand.NewPCG(uint64(count), uint64(distance)))
			letter := func() string { return string(letters[random.IntN(len(letters))]) }
			words := make([]string, 50_000)
			for i := range words {
				for range 2 + random.IntN(8) {
					words[i] += letter()
				}
			}
			rank := rand.NewZipf(random, 1.05, 2, uint64(len(words)-1))
			lines := make([]string, count)
			for i := range lines {
				line := words[rank.Uint64()]
				for length := 88 + random.IntN(20); len(line) < length; {
					line += " " + words[rank.Uint64()]
				}
				if i%10 == 9 {
					line = lines[random.IntN(i)]
					for range random.IntN(distance + 3) {
						// Neither end is edited, since a space there would be trimmed.
						at := 1 + random.IntN(len(line)-2)
						line = line[:at] + []string{"", letter(), letter() + line[at:at+1]}[random.IntN(3)] + line[at+1:]
					}
				}
				lines[i] = line
				fmt.Fprintln(out, line)
			}
			return nil
		})
	}
}
