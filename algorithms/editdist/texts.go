package editdist

import (
	"encoding/binary"
	"math/bits"
	"unicode/utf8"

	"example.com/simjoin/algorithms/join"
	"example.com/simjoin/internal/scratch"
)

// A span is a string or a part of one, as positions in a [texts].
type span struct{ start, length int32 }

func (s span) bounds() (start, end int) { return int(s.start), int(s.start + s.length) }

// texts holds strings as symbols of one size, so that they can be indexed, and compared a word at a time.
//
// A symbol is a code. ASCII is its own code, and other code points are numbered as they are met, so that most text
// takes a byte a symbol whatever its script. Codes differ between workers: what decides a cell or an owner must use
// [texts.point].
type texts struct {
	rows   []span
	data   []byte
	shift  uint   // a symbol takes 1<<shift bytes
	mask   uint32 // of that many bytes
	codes  []uint32
	points []rune
}

const (
	// padding lies before and after the symbols, so that so many bytes can be read at any of them, in either direction.
	padding   = 32
	wideShift = 2
	highBits  = 0x8080808080808080
	// multiplier is odd and has no pattern: 2^64 over the golden ratio.
	multiplier = 0x9e3779b97f4a7c15
)

// load replaces the rows by the given values, leaving out a header of so many bytes from each.
func (t *texts) load(values *join.Values, header int) {
	for r := len(t.points); r < utf8.RuneSelf; r++ {
		t.points = append(t.points, rune(r))
	}
	switch {
	case isASCII(values.Data):
		t.reset(values, 0)
		copy(t.data[padding:], values.Data)
		start := uint32(header)
		for i, end := range values.Ends {
			t.rows[i] = span{int32(padding + start), int32(end - start)}
			start = end + uint32(header)
		}
	case len(t.points) <= 256:
		if t.decode(values, header, 0); len(t.points) <= 256 {
			break
		}
		fallthrough
	default:
		t.decode(values, header, wideShift)
	}
}

func (t *texts) reset(values *join.Values, shift uint) {
	t.shift, t.mask = shift, uint32(1<<(8<<shift)-1)
	t.rows, t.data = scratch.Resize(t.rows, values.Len()), scratch.Resize(t.data, len(values.Data)<<shift+2*padding)
}

func isASCII(data []byte) bool {
	le, n := binary.LittleEndian, len(data)
	var all uint64
	switch {
	case n >= 4 && n <= 16: // four reads that overlap cover it, with no loop to guess the end of
		inner := min(n-4, 4)
		all = uint64(le.Uint32(data) | le.Uint32(data[inner:]) | le.Uint32(data[n-4-inner:]) | le.Uint32(data[n-4:]))
	case n > 16:
		for all = le.Uint64(data[n-8:]); len(data) >= 8 && all&highBits == 0; data = data[8:] {
			all |= le.Uint64(data)
		}
	default:
		for _, b := range data {
			all |= uint64(b)
		}
	}
	return all&highBits == 0
}

// appendShort is append for text that is mostly short. One copy of a fixed size is quicker than a choice among sizes.
// It may overwrite spare room of dst.
func appendShort(dst, text []byte) []byte {
	if len(text) > padding || min(cap(text), cap(dst)-len(dst)) < padding {
		return append(dst, text...)
	}
	*(*[padding]byte)(dst[len(dst) : len(dst)+padding]) = [padding]byte(text[:padding])
	return dst[:len(dst)+len(text)]
}

func (t *texts) decode(values *join.Values, header int, shift uint) {
	t.reset(values, shift)
	data, next := t.data, padding>>shift
	for i := range values.Len() {
		start := next
		for text := values.At(i)[header:]; len(text) > 0; {
			// Text with accents is mostly ASCII, which is copied a word at a time.
			if shift == 0 && text[0] < utf8.RuneSelf && cap(text) >= 8 {
				word := binary.LittleEndian.Uint64(text[:8])
				binary.LittleEndian.PutUint64(data[next:], word)
				size := min(bits.TrailingZeros64(word&highBits)/8, len(text))
				text, next = text[size:], next+size
				continue
			}
			code, size := uint32(text[0]), 1
			if code >= utf8.RuneSelf {
				code, size = t.nextCode(text)
			}
			binary.LittleEndian.PutUint32(data[next<<(shift&3):], code)
			text, next = text[size:], next+1
		}
		t.rows[i] = span{int32(start), int32(next - start)}
	}
}

// nextCode reads a symbol that is not ASCII.
func (t *texts) nextCode(text []byte) (code uint32, size int) {
	r, size := utf8.DecodeRune(text)
	if int(r) >= len(t.codes) {
		t.codes = append(t.codes, make([]uint32, int(r)+1-len(t.codes))...)
	}
	if t.codes[r] == 0 {
		t.codes[r] = uint32(len(t.points))
		t.points = append(t.points, r)
	}
	return t.codes[r], size
}

// at returns the code at a position.
func (t *texts) at(i int) uint32 {
	return binary.LittleEndian.Uint32(t.data[i<<(t.shift&3):]) & t.mask
}

// point returns the code point at a position.
func (t *texts) point(i int) rune { return t.points[t.at(i)] }

func (t *texts) word(offset int) uint64 { return binary.LittleEndian.Uint64(t.data[offset : offset+8]) }

// differ returns the bits in which the two words at one offset differ from those at another.
func (t *texts) differ(i, j int) (low, high uint64) {
	a, b, le := (*[16]byte)(t.data[i:i+16]), (*[16]byte)(t.data[j:j+16]), binary.LittleEndian
	return le.Uint64(a[:]) ^ le.Uint64(b[:]), le.Uint64(a[8:]) ^ le.Uint64(b[8:])
}

// common returns the number of symbols, up to most, that are equal from positions i and j on. It takes two words at a
// time, so that short strings leave no branch to guess.
func (t *texts) common(i, j, most int) int {
	shift := t.shift & 3
	i, j = i<<shift, j<<shift
	for done := 0; ; done += 16 {
		low, high := t.differ(i+done, j+done)
		first, second := bits.TrailingZeros64(low), bits.TrailingZeros64(high)
		if equal := (done + (first+first>>6*second)>>3) >> shift; equal >= most || first+second < 128 {
			return min(equal, most)
		}
	}
}

// commonBefore is like common for the symbols that end at positions i and j.
func (t *texts) commonBefore(i, j, most int) int {
	shift := t.shift & 3
	i, j = i<<shift-16, j<<shift-16
	for done := 0; ; done += 16 {
		low, high := t.differ(i-done, j-done)
		first, second := bits.LeadingZeros64(high), bits.LeadingZeros64(low)
		if equal := (done + (first+first>>6*second)>>3) >> shift; equal >= most || first+second < 128 {
			return min(equal, most)
		}
	}
}

// hash mixes the codes of n symbols into a seed. Its high bits are the good ones.
func (t *texts) hash(seed uint64, start, n int) uint64 {
	offset, size := start<<(t.shift&3), n<<(t.shift&3)
	for ; size > 8; offset, size = offset+8, size-8 {
		seed = bits.RotateLeft64((seed^t.word(offset))*multiplier, 32)
	}
	return (seed ^ t.word(offset)&(1<<(8*size)-1)) * multiplier
}
