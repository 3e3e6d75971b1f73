package sets

// SetHashOfLongItems lets a test make long items collide.
func (e *Encoder) SetHashOfLongItems(hash func([]byte) uint64) { e.hashLong = hash }
