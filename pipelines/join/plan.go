package join

import (
	"context"
	"fmt"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"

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
		return j.fitInMemory(forced)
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

// countFirst spares a join that seems to have too many pairs from filling memory or disk before it is refused. The sample
// may mislead, so it only decides whether to count: a run that makes no pairs, and ends as soon as they pass the limit.
func (j *joinJob) countFirst(ctx context.Context) error {
	if !j.seemsTooDense() {
		return nil
	}
	plan, packing := *j.plan, *j.packing
	plan.Goal.Count, packing.Labels = true, [2]bool{}
	report, err := job.Run(ctx, j.runner, j.folder, func(s beam.Scope) ([]beam.PCollection, error) {
		packed, _, _ := job.Read(s, j.input, &packing)
		_, tallies, err := skeleton.Blocks(s, packed, &plan)
		return []beam.PCollection{tallies}, err
	})
	if err != nil {
		return err
	}
	return j.plan.CheckPairs(report.Counts[skeleton.CountPairs])
}

func (j *joinJob) seemsTooDense() bool {
	const cheapPairs = 1 << 20 // quicker to make than to count first
	return !j.Groups && j.Best == 0 && j.plan.MaxPairs > cheapPairs && join.ExceedsPairs(j.plan.Scheme, j.sample, j.plan.MaxPairs)
}
