package scan

import "math/bits"

// Strings is a list of bit strings of Width words each.
type Strings struct {
	Words []uint64
	Width int
}

// Len returns the number of strings.
func (s Strings) Len() int { return len(s.Words) / s.Width }

// At returns string i.
func (s Strings) At(i uint32) []uint64 { return s.Words[int(i)*s.Width:][:s.Width] }

// Slice returns strings from to to-1.
func (s Strings) Slice(from, to int) Strings {
	return Strings{s.Words[from*s.Width : to*s.Width], s.Width}
}

// A Selection is some bits of a string.
type Selection []Field

// A Field is some bits of one word.
type Field struct {
	Word int
	Mask uint64
}

// And returns the selection with bits from to to-1 added. It must have none of them yet.
func (s Selection) And(from, to int) Selection {
	for base := from &^ 63; base < to && from < to; base += 64 {
		mask := uint64(1<<min(to-base, 64)-1) &^ (1<<max(from-base, 0) - 1)
		if len(s) > 0 && s[0].Word == base/64 { // a run that has come round to its start
			s[0].Mask |= mask
		} else {
			s = append(s, Field{base / 64, mask})
		}
	}
	return s
}

// Distance returns the number of selected bits in which two strings differ.
func (s Selection) Distance(a, b []uint64) (distance int) {
	for _, field := range s {
		distance += bits.OnesCount64((a[field.Word] ^ b[field.Word]) & field.Mask)
	}
	return distance
}
