package results

import (
	"bytes"
	"encoding/binary"
	"math"
	"math/bits"
	"slices"
	"strconv"
)

const (
	// quickLimit is the first number whose digits do not fit in a 64-bit word.
	quickLimit = 100_000_000
	// quickRoom holds eight digits and a separator. As a power of two, it spares a bounds check.
	quickRoom = 16
	zeros     = 0x3030303030303030 // "00000000"
)

// fourDigits holds the digits of each number below 10,000, one a byte, the first lowest.
var fourDigits = func() (table [10_000]uint32) {
	for i := range uint32(len(table)) {
		table[i] = i/1000 | i/100%10<<8 | i/10%10<<16 | i%10<<24
	}
	return table
}()

// eightDigits is fourDigits for a value below quickLimit.
func eightDigits(value uint32) uint64 {
	return uint64(fourDigits[value/10_000]) | uint64(fourDigits[value%10_000])<<32
}

// putDigits writes a value below quickLimit, and returns its length. Nothing
// branches on that length, which in a result is hard to predict.
func putDigits(room *[quickRoom]byte, value uint32) int {
	digits := eightDigits(value)
	padding := bits.TrailingZeros64(digits|1<<56) & 56
	binary.LittleEndian.PutUint64(room[:], (digits|zeros)>>padding)
	return 8 - padding>>3
}

func appendInt(buffer []byte, value int64) []byte {
	if uint64(value) >= quickLimit {
		return strconv.AppendInt(buffer, value, 10)
	}
	used := len(buffer)
	buffer = slices.Grow(buffer, quickRoom)
	return buffer[:used+putDigits((*[quickRoom]byte)(buffer[used:used+quickRoom]), uint32(value))]
}

// appendFloat writes value with at most six decimals, and never rounds it up to 1.
func appendFloat(buffer []byte, value float64) []byte {
	const (
		million = 1_000_000
		largest = 1e9 // Up to here, a float64 counts millionths exactly.
	)
	size := math.Abs(value)
	if math.IsNaN(size) || math.IsInf(size, 0) {
		return strconv.AppendFloat(buffer, value, 'f', -1, 64)
	}
	if size > largest {
		return trimDecimals(strconv.AppendFloat(buffer, value, 'f', 6, 64))
	}
	millionths := int64(math.RoundToEven(size * million))
	if size < 1 {
		millionths = min(millionths, million-1)
	}
	if value < 0 && millionths > 0 {
		buffer = append(buffer, '-')
	}
	buffer = append(appendInt(buffer, millionths/million), '.')
	buffer = binary.LittleEndian.AppendUint64(buffer, (eightDigits(uint32(millionths%million))|zeros)>>16)
	return trimDecimals(buffer[:len(buffer)-2])
}

func trimDecimals(number []byte) []byte {
	return bytes.TrimSuffix(bytes.TrimRight(number, "0"), []byte("."))
}
