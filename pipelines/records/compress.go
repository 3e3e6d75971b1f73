package records

import (
	"bytes"
	"errors"
	"io"
	"runtime"

	"example.com/simjoin/pipelines/compression"
)

// blockBytes is large enough that compressing blocks apart costs little space.
const blockBytes = 4 << 20

// A blockWriter compresses blocks on every core, and writes them in order as streams that read back as one.
// Compression is several times slower than the rest of a copy.
type blockWriter struct {
	w       io.Writer
	codec   compression.Codec
	current *block
	running []*block
}

type block struct {
	plain  []byte
	packed bytes.Buffer
	done   chan error
}

func newCompressor(w io.Writer, codec compression.Codec) (io.WriteCloser, error) {
	if codec == compression.None {
		return codec.NewWriter(w)
	}
	return &blockWriter{w: w, codec: codec, current: new(block)}, nil
}

func (b *blockWriter) Write(p []byte) (int, error) {
	if len(b.current.plain) >= blockBytes {
		b.start()
		b.current = new(block)
		if len(b.running) > runtime.GOMAXPROCS(0) {
			var err error
			if b.current, err = b.writeOldest(); err != nil {
				return 0, err
			}
		}
	}
	b.current.plain = append(b.current.plain, p...)
	return len(p), nil
}

func (b *blockWriter) Close() (err error) {
	for b.start(); len(b.running) > 0 && err == nil; {
		_, err = b.writeOldest()
	}
	return err
}

func (b *blockWriter) start() {
	next := b.current
	next.done = make(chan error, 1)
	b.running = append(b.running, next)
	go func() {
		w, err := b.codec.NewWriter(&next.packed)
		if err == nil {
			_, err = w.Write(next.plain)
			err = errors.Join(err, w.Close())
		}
		next.done <- err
	}()
}

// writeOldest returns the block that it wrote, emptied for reuse.
func (b *blockWriter) writeOldest() (*block, error) {
	oldest := b.running[0]
	b.running = b.running[1:]
	err := <-oldest.done
	if err == nil {
		_, err = oldest.packed.WriteTo(b.w)
	}
	oldest.plain = oldest.plain[:0]
	return oldest, err
}
