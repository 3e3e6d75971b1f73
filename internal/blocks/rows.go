package blocks

// AppendRows appends the rows, written by [PutSized], of those blocks of a group that have the given tag.
func AppendRows(dst [][]byte, tag byte, group ...[]byte) [][]byte {
	for _, block := range group {
		for rest := block[1:]; block[0] == tag && len(rest) > 0; {
			var row []byte
			row, rest = CutSized(rest)
			dst = append(dst, row)
		}
	}
	return dst
}

// PutRow adds a copy of row to a bin, after its length.
func (s *Scatter) PutRow(bin int, row []byte) { PutSized(s.Row(bin, SizedLen(len(row))), row) }
