// Package wire serialises the plain values that travel between the driver and its workers, such as plans and reports.
// Beam's own encoding of DoFn fields cannot carry interfaces.
package wire

import (
	"bytes"
	"encoding/gob"
	"fmt"
)

// Encode serialises value. It panics on a type that gob cannot encode, which is a fault of the program.
func Encode[T any](value T) []byte {
	var buffer bytes.Buffer
	if err := gob.NewEncoder(&buffer).Encode(&value); err != nil {
		panic(fmt.Sprintf("encoding %T: %v", value, err))
	}
	return buffer.Bytes()
}

// Decode reverses [Encode].
func Decode[T any](data []byte) (T, error) {
	var value T
	err := gob.NewDecoder(bytes.NewReader(data)).Decode(&value)
	return value, err
}
