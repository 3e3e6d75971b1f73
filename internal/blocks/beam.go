package blocks

// To adapts a DoFn's emitter of KV<int, []byte> to take blocks.
func To(emit func(int, []byte)) func(Block) {
	return func(b Block) { emit(b.Key, b.Data) }
}

// Collect reads the blocks of a group from a DoFn's iterator, which is of no use once the DoFn has returned.
func Collect(next func(*[]byte) bool) (group [][]byte) {
	for block := []byte(nil); next(&block); block = nil {
		group = append(group, block)
	}
	return group
}
