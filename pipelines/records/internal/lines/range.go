package lines

import (
	"bufio"
	"errors"
	"io"
)

// Range returns a reader of the lines that begin within the next length bytes of r, the last of them
// read to its end. If midFile is set, r is positioned one byte before the range, which tells whether
// a line begins at its first byte. Adjacent ranges thus share out a file's lines, each line to one.
func Range(r io.Reader, length int64, midFile bool) (io.Reader, error) {
	buffered := bufio.NewReader(r)
	if midFile {
		skipped, err := io.Copy(io.Discard, io.LimitReader(&rangeReader{r: buffered, left: 1}, length+1))
		if err != nil {
			return nil, err
		}
		length -= skipped - 1
	}
	return &rangeReader{r: buffered, left: length, last: '\n'}, nil
}

// rangeReader passes on left bytes, then the rest of the line that they end in.
type rangeReader struct {
	r    *bufio.Reader
	left int64
	last byte
}

func (r *rangeReader) Read(p []byte) (int, error) {
	if r.left == 0 {
		return r.finishLine(p)
	}
	n, err := r.r.Read(p[:min(int64(len(p)), r.left)])
	if r.left -= int64(n); n > 0 {
		r.last = p[n-1]
	}
	if r.left > 0 && errors.Is(err, io.EOF) {
		err = errors.New("the file became shorter while it was being read")
	}
	return n, err
}

func (r *rangeReader) finishLine(p []byte) (int, error) {
	if r.last == '\n' {
		return 0, io.EOF
	}
	next, err := r.r.Peek(1)
	if err != nil {
		return 0, err
	}
	if r.last == '\r' && next[0] != '\n' {
		return 0, io.EOF
	}
	ahead, _ := r.r.Peek(r.r.Buffered()) // buffered bytes cannot fail
	n, err := r.r.Read(p[:min(len(p), len(ahead), len(First(ahead))+1)])
	if n > 0 {
		r.last = p[n-1]
	}
	return n, err
}
