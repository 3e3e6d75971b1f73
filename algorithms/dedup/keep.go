package dedup

import (
	"encoding/binary"
	"fmt"
	"math"
	"strconv"
	"strings"
	"unicode/utf8"
)

// An Order is a way to choose among near-duplicates. Ties go to the earlier document.
type Order string

// The orders.
const (
	First   Order = "first"   // the earliest
	Longest Order = "longest" // the one with the most characters
	Max     Order = "max"     // the one whose field is greatest
	Min     Order = "min"     // the one whose field is least
)

// Keep says which of several near-duplicates is kept. The zero value keeps the first.
type Keep struct {
	Order Order
	// Field names the column that Max and Min compare.
	Field string
}

// ParseKeep reads "first", "longest", "max:FIELD" or "min:FIELD".
func ParseKeep(spec string) (Keep, error) {
	name, field, hasField := strings.Cut(spec, ":")
	switch order := Order(name); {
	case (order == First || order == Longest) && !hasField, (order == Max || order == Min) && field != "":
		return Keep{order, field}, nil
	default:
		return Keep{}, fmt.Errorf("keep must be first, longest, max:FIELD or min:FIELD, not %q", spec)
	}
}

// String returns the form that [ParseKeep] reads.
func (k Keep) String() string {
	switch k.Order {
	case "":
		return string(First)
	case Max, Min:
		return string(k.Order) + ":" + k.Field
	default:
		return string(k.Order)
	}
}

// AppendRank appends a [Document.Rank] to dst. Fields that are numbers compare as numbers and come first; others compare
// as text, which suits ISO 8601 dates. An empty field comes last, under Max and Min alike.
func (k Keep) AppendRank(dst, text, field []byte) []byte {
	const number, other, missing = 0, 1, 2
	switch {
	case k.Order == Longest:
		return binary.BigEndian.AppendUint32(dst, ^uint32(utf8.RuneCount(text)))
	case k.Order != Max && k.Order != Min:
		return dst
	case len(field) == 0:
		return append(dst, missing)
	}
	start := len(dst)
	if value, ok := parseNumber(field); ok {
		dst = appendNumber(append(dst, number), value, field)
	} else {
		// The end mark makes "ab" follow "abc" once the bytes are inverted.
		dst = append(append(append(dst, other), field...), 0)
	}
	if k.Order == Max {
		for i := start + 1; i < len(dst); i++ {
			dst[i] = ^dst[i]
		}
	}
	return dst
}

// IsNumber reports whether [Keep.AppendRank] compares a field as a number.
func IsNumber(field []byte) bool {
	_, ok := parseNumber(field)
	return ok
}

func parseNumber(field []byte) (float64, bool) {
	value, err := strconv.ParseFloat(string(field), 64)
	return value, err == nil && !math.IsNaN(value)
}

// appendNumber appends bytes that sort as numbers do, telling apart even integers that round to the same float.
func appendNumber(dst []byte, value float64, field []byte) []byte {
	const sign = 1 << 63
	sortable := math.Float64bits(math.Abs(value)) | sign
	if value < 0 {
		sortable = ^sortable
	}
	whole, err := strconv.ParseInt(string(field), 10, 64)
	if err != nil {
		whole = int64(max(-(1 << 62), min(value, 1<<62)))
	}
	return binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint64(dst, sortable), uint64(whole)^sign)
}
