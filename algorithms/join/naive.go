package join

import (
	"fmt"
	"math"
)

// The Naive algorithm compares every pair. As a scheme it has a single cell, which the skeleton cuts as it cuts any
// large cell: records are hashed to J buckets, and a group compares one bucket with itself or with one other. That makes
// J(J+1)/2 reducers and J copies of each record.

// NaiveMap sends every value to the only cell. Embed it in the worker of a Naive scheme.
type NaiveMap struct{}

// Map implements half of [Worker].
func (NaiveMap) Map(values *Values, out *Routes) {
	for i := range values.Len() {
		out.Add(i, 0)
	}
}

// PlanNaive forecasts the Naive algorithm, given the mean size of a value, the time for a reducer to get one ready and
// the time to test a pair. It returns the candidate without its scheme, whose [Layout] must have one cell and the returned MaxRows.
func PlanNaive(in *Input, valueBytes, secondsPerRow, secondsPerPair float64) (c Candidate, maxRows int) {
	const (
		groupSeconds = 0.002 // less work than this is not worth a group
		enoughGroups = 200   // to balance the cores of one machine
		longSeconds  = 30    // more groups than these need would only fill memory with copies
		fewBuckets   = 4     // ten groups, which two cores share well enough
	)
	records := max(in.Records(), 1)
	compare := in.Pairs() * secondsPerPair
	groups := min(compare/groupSeconds, max(enoughGroups, compare/longSeconds))
	_, copySeconds := ShuffleCost(records, valueBytes)
	affordable := max(compare/10/(copySeconds+records*secondsPerRow), fewBuckets)
	buckets := math.Ceil(max(min(math.Sqrt(2*groups), affordable), 2*records*valueBytes/in.GroupBytes(), 1))
	rows := math.Ceil(records / buckets)

	c.MapCost, c.Reducers, c.Communication = buckets, buckets*(buckets+1)/2, in.Records()*buckets
	if in.Across {
		left, right := max(math.Ceil(float64(in.Left)/rows), 1), max(math.Ceil(float64(in.Right)/rows), 1)
		c.Reducers, c.Communication = left*right, float64(in.Left)*right+float64(in.Right)*left
		c.MapCost = c.Communication / records
	}
	c.Detail = fmt.Sprintf("buckets of %.0f records", rows)
	c.ReducerCost = in.Pairs()
	c.ShuffleBytes, c.CPUSeconds = ShuffleCost(c.Communication, valueBytes)
	c.CPUSeconds += compare + c.Communication*secondsPerRow
	return c, int(rows)
}
