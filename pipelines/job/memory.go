package job

import (
	"fmt"

	"github.com/KimMachineGun/automemlimit/memlimit"
)

// MemoryLimit returns limit if it is set, and otherwise the memory of this container or machine.
func MemoryLimit(limit int64) (int64, error) {
	if limit > 0 {
		return limit, nil
	}
	system, err := memlimit.FromSystem()
	if err != nil {
		return 0, fmt.Errorf("finding the size of memory, which --max_memory would give: %w", err)
	}
	if container, err := memlimit.FromCgroup(); err == nil {
		system = min(system, container)
	}
	return int64(system), nil
}

// CheckMemory refuses a shuffle that a local runner cannot hold. The limit is as for [MemoryLimit].
func CheckMemory(runner Runner, limit int64, what string, shuffleBytes float64) error {
	if !runner.Local() {
		return nil
	}
	limit, err := MemoryLimit(limit)
	if need := runner.Overhead() * shuffleBytes; err == nil && need > float64(limit) {
		return fmt.Errorf("%s need about %s of memory, and the limit (--max_memory) is %s: use --runner=flink, which spills to disk",
			what, Size(need), Size(float64(limit)))
	}
	return err
}
