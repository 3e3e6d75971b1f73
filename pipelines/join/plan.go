package join

import (
	"fmt"
	"math"

	"example.com/simjoin/algorithms/join"
	"example.com/simjoin/pipelines/job"
	skeleton "example.com/simjoin/transforms/join"
)

// fewerPairs is the advice for a job with too many pairs.
func (j *joinJob) fewerPairs() string {
	if j.Best > 0 {
		return ": lower --best, or tighten the threshold"
	}
	return ": use --groups or --best, or tighten the threshold"
}

// localGroupBytes spares a local job most copies of hot cells. It holds the whole shuffle in memory in any case.
const localGroupBytes = 128 << 20

// makePlan plans the join, and refuses one that cannot finish.
func (j *joinJob) makePlan() (err error) {
	j.plan, err = skeleton.NewPlan(j.metric, j.sample, skeleton.Options{
		Algorithm: j.Algorithm,
		Goal:      join.Goal{Groups: j.Groups, Best: j.Best},
		MaxPlace:  j.input.MaxPlace(),
		MaxPairs:  j.MaxPairs,
		Advice:    j.fewerPairs() + ", or raise --max_pairs",
	})
	if err != nil {
		return err
	}
	forced := j.Algorithm != "" && j.Algorithm != join.Auto
	if forced && j.plan.CPUSeconds > 3600*j.MaxCPUHours {
		return fmt.Errorf("%s, over the limit of %g hours: leave out --algorithm, or raise --max_cpu_hours", j.forecast(), j.MaxCPUHours)
	}
	if j.runner.Local() {
		if err := j.fitInMemory(forced); err != nil {
			return err
		}
	}
	if j.Groups || j.Best > 0 || j.across() {
		return nil
	}
	// The start of a compressed file says nothing of the rest, which may be sorted.
	whole := j.sampled[0].Sample
	if copies := commonestValue(j.sample) * float64(whole.Covered) / float64(max(whole.Records, 1)); j.plan.CheckPairs(pairsAmong(0.8*copies)) != nil {
		return fmt.Errorf("about %s records have the same value, which makes %s pairs, and the limit is %s%s",
			job.Commas(int64(copies)), job.Commas(pairsAmong(copies)), job.Commas(j.plan.MaxPairs), j.plan.Advice)
	}
	return nil
}

func (j *joinJob) forecast() string {
	return fmt.Sprintf("algorithm %s is forecast to shuffle %s in %.2g rows and take %s of CPU time",
		j.plan.Candidate.Algorithm, job.Size(j.plan.ShuffleBytes), j.plan.Communication, job.Duration(j.plan.CPUSeconds))
}

// fitInMemory refuses a shuffle that memory cannot hold, and lowers the limit on pairs to what is left.
func (j *joinJob) fitInMemory(forced bool) error {
	const pairBytes = 20 // a packed pair, and its share of the sort
	overhead := j.runner.Overhead()
	limit, err := job.MemoryLimit(j.MaxMemory)
	if err != nil {
		return err
	}
	need := overhead * j.plan.ShuffleBytes
	if need > float64(limit) {
		advice := "use --runner=flink, which spills to disk"
		if forced {
			advice = "leave out --algorithm, or " + advice
		}
		return fmt.Errorf("%s, and needs about %s of memory where the limit (--max_memory) is %s: %s",
			j.forecast(), job.Size(need), job.Size(float64(limit)), advice)
	}
	// The shuffle's blocks are freed as the pairs are made, so count only half of them.
	if room := int64((float64(limit) - need/2) / (overhead * pairBytes)); room < j.plan.MaxPairs {
		j.plan.MaxPairs = max(room, 1)
		j.plan.Advice = fmt.Sprintf(" in %s of memory%s, or use --runner=flink", job.Size(float64(limit)), j.fewerPairs())
	}
	return nil
}

// commonestValue estimates how many records hold the commonest value, or returns 0 unless the sample leaves no doubt.
func commonestValue(in *join.Input) float64 {
	const clearShare, clearHits = 0.1, 200
	hits, most := map[string]int{}, 0
	// The sample is shuffled, so its start will do.
	n := min(in.Sample.Len(), 2000)
	for i := range n {
		hits[string(in.Sample.At(i))]++
		most = max(most, hits[string(in.Sample.At(i))])
	}
	if most < clearHits || float64(most) < clearShare*float64(n) {
		return 0
	}
	return in.Records() * float64(most) / float64(n)
}

func pairsAmong(records float64) int64 { return int64(min(records*(records-1)/2, math.MaxInt64/2)) }
