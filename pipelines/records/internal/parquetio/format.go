package parquetio

import (
	"encoding/binary"
	"fmt"
	"math"
	"math/big"
	"strconv"
	"time"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/format"
)

// A formatter appends the text of a value that is not null.
type formatter func(dst []byte, v parquet.Value) []byte

// Times have a fixed width, so that they sort as text.
const (
	timeLayout      = "15:04:05.000000000"
	timestampLayout = time.DateOnly + "T" + timeLayout
	secondsPerDay   = 24 * 60 * 60
	unixJulianDay   = 2440588
)

// formatOf returns the kind of a leaf's values, the width if they are integers, and how to write them.
func formatOf(leaf *parquet.Column) (kind Kind, bits int, _ formatter) {
	var logical format.LogicalTypeValue
	if t := leaf.Type().LogicalType(); t != nil {
		logical = t.Value
	}
	switch t := logical.(type) {
	case *format.StringType, *format.EnumType, *format.JsonType, *format.NullType:
		return Text, 0, appendBytes
	case *format.IntType:
		if !t.IsSigned {
			return Integer, int(t.BitWidth), appendUnsigned
		}
		return Integer, int(t.BitWidth), appendSigned
	case *format.DecimalType:
		return Number, 0, decimalFormatter(int(t.Scale))
	case *format.DateType:
		return Text, 0, timeFormatter(secondsPerDay*time.Second, time.DateOnly)
	case *format.TimeType:
		return Text, 0, timeFormatter(t.Unit.Value.Duration(), timeLayout)
	case *format.TimestampType:
		return Text, 0, timeFormatter(t.Unit.Value.Duration(), timestampLayout)
	case *format.UUIDType:
		return Text, 0, appendUUID
	}
	switch leaf.Type().Kind() {
	case parquet.Boolean:
		return Text, 0, func(dst []byte, v parquet.Value) []byte { return strconv.AppendBool(dst, v.Boolean()) }
	case parquet.Int32:
		return Integer, 32, appendSigned
	case parquet.Int64:
		return Integer, 64, appendSigned
	case parquet.Int96:
		return Text, 0, appendLegacyTimestamp
	case parquet.Float, parquet.Double:
		return Number, 0, appendFloat
	default:
		return Binary, 0, appendBytes
	}
}

func appendBytes(dst []byte, v parquet.Value) []byte { return append(dst, v.ByteArray()...) }

func signed(v parquet.Value) int64 {
	if v.Kind() == parquet.Int32 {
		return int64(v.Int32())
	}
	return v.Int64()
}

func appendSigned(dst []byte, v parquet.Value) []byte { return strconv.AppendInt(dst, signed(v), 10) }

func appendUnsigned(dst []byte, v parquet.Value) []byte {
	if v.Kind() == parquet.Int32 {
		return strconv.AppendUint(dst, uint64(v.Uint32()), 10)
	}
	return strconv.AppendUint(dst, v.Uint64(), 10)
}

// appendFloat writes floats as Python's JSON does, except that whole numbers have no point.
func appendFloat(dst []byte, v parquet.Value) []byte {
	x, bits := v.Double(), 64
	if v.Kind() == parquet.Float {
		x, bits = float64(v.Float()), 32
	}
	switch size := math.Abs(x); {
	case math.IsInf(x, 1):
		return append(dst, "Infinity"...)
	case math.IsInf(x, -1):
		return append(dst, "-Infinity"...)
	case size >= 1<<53 || size < 1e-4 && size > 0: // the exponent shows that a large one is not exact
		return strconv.AppendFloat(dst, x, 'e', -1, bits)
	default:
		return strconv.AppendFloat(dst, x, 'f', -1, bits)
	}
}

func decimalFormatter(scale int) formatter {
	divisor := new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(scale)), nil)
	return func(dst []byte, v parquet.Value) []byte {
		var unscaled big.Int
		if v.Kind() == parquet.Int32 || v.Kind() == parquet.Int64 {
			unscaled.SetInt64(signed(v))
		} else if twosComplement := v.ByteArray(); len(twosComplement) > 0 {
			if unscaled.SetBytes(twosComplement); twosComplement[0] >= 0x80 {
				unscaled.Sub(&unscaled, new(big.Int).Lsh(big.NewInt(1), uint(8*len(twosComplement))))
			}
		}
		return append(dst, new(big.Rat).SetFrac(&unscaled, divisor).FloatString(scale)...)
	}
}

// timeFormatter writes a count of units since 1970, in UTC.
func timeFormatter(unit time.Duration, layout string) formatter {
	return func(dst []byte, v parquet.Value) []byte {
		count := signed(v)
		if unit >= time.Second {
			return time.Unix(count*int64(unit/time.Second), 0).UTC().AppendFormat(dst, layout)
		}
		perSecond := int64(time.Second / unit)
		return time.Unix(count/perSecond, count%perSecond*int64(unit)).UTC().AppendFormat(dst, layout)
	}
}

// appendLegacyTimestamp writes the INT96 of Hive and Spark: nanoseconds of the day, then the Julian day.
func appendLegacyTimestamp(dst []byte, v parquet.Value) []byte {
	raw := v.ByteArray()
	day := int64(binary.LittleEndian.Uint32(raw[8:])) - unixJulianDay
	return time.Unix(day*secondsPerDay, int64(binary.LittleEndian.Uint64(raw))).UTC().AppendFormat(dst, timestampLayout)
}

func appendUUID(dst []byte, v parquet.Value) []byte {
	id := v.ByteArray()
	return fmt.Appendf(dst, "%x-%x-%x-%x-%x", id[:4], id[4:6], id[6:8], id[8:10], id[10:])
}
