// Package join defines what a similarity-join algorithm is, apart from any way of running it.
//
// It follows the model of Afrati, Das Sarma, Menestrina, Parameswaran and Ullman, "Fuzzy Joins Using MapReduce"
// (ICDE 2012). A mapper gives each record a set of keys. A reducer compares the records that share a key, and reports
// a pair only if that key is the pair's owner, so every pair is reported exactly once.
//
// One shuffle group per key would cost far more than the comparisons do, so a [Scheme] gathers its keys into cells.
// Cells are shuffled, and the reducer finds the keys again inside its cell.
package join

// A Scheme is one algorithm with its parameters settled for one input.
//
// It travels to workers by encoding/gob: keep its settings in exported fields and register its type.
type Scheme interface {
	Layout() Layout
	// NewWorker returns the scheme's code with scratch space for one goroutine.
	NewWorker() Worker
}

// Layout is what the shuffle must know of a scheme.
type Layout struct {
	// Cells is the number of cells; see [CellsFor].
	Cells int
	// Width is the size in bytes of every value sent to a cell, or 0 if sizes vary.
	Width int
	// ScoreBytes is the number of low bytes of a score that can be non-zero, from 1 to 8.
	ScoreBytes int
	// DetailBits is the number of low bits of a score that only inform, and do not make a pair nearer.
	DetailBits int
	// MaxRows, if not 0, asks that cells with more rows be cut into the Naive algorithm's triangle of smaller groups.
	// Cells that are large in bytes are cut in any case.
	MaxRows int
}

// A Worker maps and reduces on one goroutine.
//
// For every two values within the threshold, equal ones included, exactly one cell must receive both and report them,
// once. That must depend on the two values alone: a group may hold any subset of its cell, in any order.
type Worker interface {
	// Map sends each value to its cells.
	Map(values *Values, out *Routes)
	// Reduce reports the pairs of g that the cell owns. Tiny groups are common, and must be cheap.
	Reduce(cell int, g *Group, out *Matches)
}

// A Group is what one call of a reducer compares.
type Group struct {
	// Values holds the left rows and then the right rows, as Map sent them.
	Values
	// Left is the number of left rows. It is Len() if Self is set.
	Left int
	// Self asks for the pairs among all rows. Otherwise only pairs of a left and a right row are wanted.
	Self bool
}

// wants reports whether the pair of two different rows is asked for.
func (g *Group) wants(i, j int) bool { return g.Self || (i < g.Left) != (j < g.Left) }

// Routes collects the decisions of a mapper. A scheme uses either Add or AddAs, never both.
type Routes struct {
	Hops []Hop
	// Payloads has a value for each hop made by AddAs.
	Payloads Values
}

// A Hop sends the value with index Record to a cell.
type Hop struct{ Record, Cell uint32 }

// Add sends a value to a cell as it is. Do it at most once for a value and a cell.
func (r *Routes) Add(record, cell int) {
	r.Hops = append(r.Hops, Hop{uint32(record), uint32(cell)})
}

// AddAs sends a copy of payload to a cell in place of the value. A record may send a cell several different payloads,
// provided that the reducer never pairs them with each other.
func (r *Routes) AddAs(record, cell int, payload []byte) {
	r.Add(record, cell)
	r.Payloads.Append(payload)
}

// Reset empties r for a scheme that sends values of the given width.
func (r *Routes) Reset(width int) {
	r.Hops = r.Hops[:0]
	r.Payloads.Reset(width)
}

// Sent returns the bytes that hop k carries, given the values that were mapped.
func (r *Routes) Sent(k int, values *Values) []byte {
	if r.Payloads.Len() > 0 {
		return r.Payloads.At(k)
	}
	return values.At(int(r.Hops[k].Record))
}

const (
	// cellBytes lets a cell and the reducer's copies of it stay in a core's own caches.
	cellBytes = 512 << 10
	// maxCells bounds a mapper's open blocks; past it, cells grow instead.
	maxCells = 1 << 17
)

// CellsFor returns a good number of cells for a shuffle of that many bytes. Any number near it serves as well.
func CellsFor(shuffleBytes float64) int {
	const enoughToShare, smallestCell = 32, 8 << 10
	few := min(enoughToShare, shuffleBytes/smallestCell)
	return int(min(max(shuffleBytes/cellBytes, few, 1), maxCells))
}
