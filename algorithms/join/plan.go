package join

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
)

// Auto is the name under which [Choose] picks the algorithm that it expects to be fastest.
const Auto = "auto"

// A Metric is a measure with its threshold, and the algorithms that join by it.
type Metric interface {
	// Algorithms lists their names. The first is Naive, which fits any input.
	Algorithms() []string
	// Plan fits an algorithm to an input within a few milliseconds, or says why it does not apply.
	// Several calls may run at once.
	Plan(algorithm string, in *Input) (Candidate, error)
}

// Input is what a planner knows of the data. It may affect the speed of a join, never the answer.
type Input struct {
	// Sample is drawn from both collections in proportion to their sizes. It may be empty.
	Sample Values
	// Left and Right estimate the sizes of the collections. Right is 0 in a self-join.
	Left, Right int64
	// Across asks for the pairs between two collections.
	Across bool
	// Serialised says that the runner encodes and copies what it shuffles, which makes each byte far dearer.
	Serialised bool
	// MaxGroupBytes is the size above which a cell will be cut. Default: [MaxGroupBytes].
	MaxGroupBytes int
}

// GroupBytes returns the size above which a cell will be cut.
func (in *Input) GroupBytes() float64 { return float64(cmp.Or(in.MaxGroupBytes, MaxGroupBytes)) }

// Records returns the size of the whole input.
func (in *Input) Records() float64 { return float64(in.Left + in.Right) }

// Pairs returns the number of pairs that could match.
func (in *Input) Pairs() float64 {
	if in.Across {
		return float64(in.Left) * float64(in.Right)
	}
	return float64(in.Left) * max(float64(in.Left)-1, 0) / 2
}

// A Forecast is the expected cost of an algorithm on an input. The first four figures are those of Afrati et al.
type Forecast struct {
	// MapCost is the number of keys for each record.
	MapCost float64 `json:"map_cost"`
	// Reducers is the number of keys that some record has.
	Reducers float64 `json:"reducers"`
	// Communication is the number of rows shuffled.
	Communication float64 `json:"communication"`
	// ReducerCost is the number of pairs tested.
	ReducerCost float64 `json:"reducer_cost"`
	// ShuffleBytes and CPUSeconds leave out reading the input and writing the result; see [ShuffleCost].
	ShuffleBytes float64 `json:"shuffle_bytes"`
	CPUSeconds   float64 `json:"cpu_seconds"`
}

// ShuffleCost returns the bytes and the CPU seconds that it takes to bring rows of a given mean size to their reducers.
func ShuffleCost(rows, valueBytes float64) (bytes, seconds float64) {
	// Fitted to the direct runner on an AMD EPYC; the cost of a byte is mostly that of touching new memory.
	const placeBytes, secondsPerRow, secondsPerByte = 4, 5e-9, 0.25e-9
	bytes = rows * (placeBytes + valueBytes)
	return bytes, rows*secondsPerRow + bytes*secondsPerByte
}

// A Candidate is an algorithm fitted to an input.
type Candidate struct {
	// Algorithm is filled in by [Survey] and [Choose].
	Algorithm string `json:"algorithm"`
	// Detail gives the parameters in a few words, such as "4 pieces of 16 bits".
	Detail string `json:"detail"`
	Forecast
	Scheme Scheme `json:"-"`
	// Unfit says why the algorithm does not apply, in which case there is no scheme.
	Unfit string `json:"unfit,omitempty"`
}

func fit(m Metric, algorithm string, in *Input) Candidate {
	c, err := m.Plan(algorithm, in)
	if err != nil {
		c = Candidate{Unfit: err.Error()}
	}
	if in.Serialised {
		const secondsPerByte = 9e-9 // measured on Flink
		c.CPUSeconds += secondsPerByte * c.ShuffleBytes
	}
	c.Algorithm = algorithm
	return c
}

// Survey fits every algorithm of m to the input.
func Survey(m Metric, in *Input) []Candidate { return fitAll(m, m.Algorithms(), in) }

// fitAll uses every core, since nothing else can start before the plan is made.
func fitAll(m Metric, algorithms []string, in *Input) []Candidate {
	all := make([]Candidate, len(algorithms))
	var fitting sync.WaitGroup
	for i, algorithm := range algorithms {
		fitting.Go(func() { all[i] = fit(m, algorithm, in) })
	}
	fitting.Wait()
	return all
}

// CheckAlgorithm returns an error unless algorithm is one of names, [Auto] or empty.
func CheckAlgorithm(algorithm string, names []string) error {
	if algorithm == "" || algorithm == Auto || slices.Contains(names, algorithm) {
		return nil
	}
	return fmt.Errorf("unknown algorithm %q: choose %s or one of %s", algorithm, Auto, strings.Join(names, ", "))
}

// Choose fits the named algorithm to the input; for [Auto] or no name, the one with the least forecast time.
func Choose(m Metric, algorithm string, in *Input) (Candidate, error) {
	names := m.Algorithms()
	if err := CheckAlgorithm(algorithm, names); err != nil {
		return Candidate{}, err
	}
	if algorithm != "" && algorithm != Auto {
		names = []string{algorithm}
	}
	// Below this, planning another algorithm would take longer than it could save.
	const trivialSeconds = 0.005
	best := fit(m, names[0], in)
	if best.Unfit == "" && best.CPUSeconds < trivialSeconds {
		return best, nil
	}
	for _, c := range fitAll(m, names[1:], in) {
		if c.Unfit == "" && (best.Unfit != "" || c.CPUSeconds < best.CPUSeconds) {
			best = c
		}
	}
	if best.Unfit != "" {
		return Candidate{}, errors.New("algorithm " + best.Algorithm + " does not apply: " + best.Unfit)
	}
	return best, nil
}
