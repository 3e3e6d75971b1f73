package dedup

import (
	"fmt"
	"strconv"

	"example.com/simjoin/algorithms/ratio"
	"example.com/simjoin/pipelines/job"
)

// parseMaxRemoved reads a share from 0 to 1.
func parseMaxRemoved(text string) (ratio.Ratio, error) {
	if text == "" {
		return ratio.Ratio{Num: 1, Den: 1}, nil
	}
	if value, err := strconv.ParseFloat(text, 64); err == nil && value == 0 {
		return ratio.Ratio{Num: 0, Den: 1}, nil
	}
	most, err := ratio.Parse(text)
	if err != nil {
		return most, fmt.Errorf("--max_removed must be a share from 0 to 1, such as 0.5, not %q", text)
	}
	return most, nil
}

func (s *settings) checkRemoved(counts Counts) error {
	if counts.Removed <= int64(s.maxRemoved.Floor(int(counts.Read))) {
		return nil
	}
	return fmt.Errorf("%s of %s (%s) would be removed, which is over --max_removed %s: nothing was written",
		job.Commas(counts.Removed), job.Counted(counts.Read, "document"), percent(share(counts.Removed, counts.Read)), s.MaxRemoved)
}
