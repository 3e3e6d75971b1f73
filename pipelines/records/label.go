package records

import (
	"bytes"
	"encoding/hex"
	"unicode"
	"unicode/utf8"
)

// Label returns value i as a result should show it. Some Parquet writers store text as unmarked bytes, so [Binary] values
// stay as they are if they are printable. Others are spelt in hex.
func (c *Column) Label(i int) []byte {
	value := c.At(i)
	if c.Kind(i) == Binary && (!utf8.Valid(value) || bytes.ContainsFunc(value, unicode.IsControl)) {
		return hex.AppendEncode(nil, value)
	}
	return value
}
