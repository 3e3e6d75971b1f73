package join

import "unsafe"

// Values is a list of byte strings, stored back to back.
type Values struct {
	// Width is the size of every value, or 0 if sizes vary.
	Width int
	Data  []byte
	// Ends holds the offset after each value, if sizes vary.
	Ends []uint32
}

// ValuesOf copies a list of values, which must all have the given width unless that is 0.
func ValuesOf[S ~string | ~[]byte](width int, list ...S) Values {
	v := Values{Width: width}
	for _, value := range list {
		v.Append([]byte(value))
	}
	return v
}

// Len returns the number of values.
func (v *Values) Len() int {
	if v.Width > 0 {
		return len(v.Data) / v.Width
	}
	return len(v.Ends)
}

// At returns value i without copying it.
func (v *Values) At(i int) []byte {
	if v.Width > 0 {
		return v.Data[i*v.Width : (i+1)*v.Width]
	}
	return v.Data[v.start(i):v.Ends[i]]
}

func (v *Values) start(i int) uint32 {
	if i == 0 {
		return 0
	}
	return v.Ends[i-1]
}

// Append adds a copy of value.
func (v *Values) Append(value []byte) {
	v.Data = append(v.Data, value...)
	v.Close()
}

// Encode adds the value that encode appends to its argument. It reports false if that fails or appends nothing.
func (v *Values) Encode(encode func(dst []byte) ([]byte, error)) (bool, error) {
	data, err := encode(v.Data)
	if err != nil || len(data) == len(v.Data) {
		return false, err
	}
	v.Data = data
	v.Close()
	return true, nil
}

// Close ends a value that the caller has appended to Data.
func (v *Values) Close() {
	if v.Width == 0 {
		v.Ends = append(v.Ends, uint32(len(v.Data)))
	}
}

// Reset empties v, keeping its memory, for values of the given width.
func (v *Values) Reset(width int) {
	v.Width, v.Data, v.Ends = width, v.Data[:0], v.Ends[:0]
}

// Window makes into a view of values from to to-1. It overwrites into.Ends, and into must not be appended to.
func (v *Values) Window(from, to int, into *Values) {
	into.Width, into.Ends = v.Width, into.Ends[:0]
	if v.Width > 0 {
		into.Data = v.Data[from*v.Width : to*v.Width]
		return
	}
	start := v.start(from)
	into.Data = v.Data[start:v.start(to)]
	for _, end := range v.Ends[from:to] {
		into.Ends = append(into.Ends, end-start)
	}
}

// Words views Data as little-endian 64-bit words. Width must be a multiple of 8.
func (v *Values) Words() []uint64 {
	if len(v.Data) == 0 {
		return nil
	}
	return unsafe.Slice((*uint64)(unsafe.Pointer(unsafe.SliceData(v.Data))), len(v.Data)/8)
}
