package join

// A Match is a pair of rows of a group, in either order. Of two scores the smaller is the nearer.
type Match struct {
	I, J  uint32
	Score uint64
}

// Work counts what reducers did, in the terms of the cost model.
type Work struct {
	// Keys is the number of distinct keys met: the paper's reducers.
	Keys int64
	// Comparisons is the number of pairs tested: the paper's reducer cost.
	Comparisons int64
}

// Matches receives the output of a reducer, which also adds to its Work.
type Matches struct {
	Work
	// Stopped, if set, returns an error once the reducer is to give up.
	Stopped func() error

	held []Match
	sink func([]Match) error
}

const matchBatch = 2048

// refusal carries a sink's error up through a reducer, whose inner loops are thus spared from checking for one.
type refusal struct{ err error }

// Add reports a pair.
func (m *Matches) Add(i, j int, score uint64) {
	m.held = append(m.held, Match{uint32(i), uint32(j), score})
	if len(m.held) >= matchBatch {
		m.flush()
	}
}

// Poll ends the reducer if it has been stopped. It takes a few nanoseconds: call it in any loop that can run for long.
func (m *Matches) Poll() {
	if m.Stopped != nil {
		if err := m.Stopped(); err != nil {
			panic(refusal{err})
		}
	}
}

func (m *Matches) flush() {
	err := m.sink(m.held)
	m.held = m.held[:0]
	if err != nil {
		panic(refusal{err})
	}
}

// Reduce runs w on a group and hands its matches to sink in batches. If sink returns an error, the reducer is stopped
// there, and w must not be used again.
func (m *Matches) Reduce(w Worker, cell int, g *Group, sink func([]Match) error) (err error) {
	defer func() {
		switch stop := recover().(type) {
		case nil:
		case refusal:
			err = stop.err
		default:
			panic(stop)
		}
	}()
	m.sink = sink
	w.Reduce(cell, g, m)
	m.flush()
	return nil
}
