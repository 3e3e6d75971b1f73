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
