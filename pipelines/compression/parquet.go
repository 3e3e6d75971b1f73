package compression

import (
	"github.com/klauspost/compress/s2"
	"github.com/parquet-go/parquet-go/compress"
	"github.com/parquet-go/parquet-go/compress/gzip"
	"github.com/parquet-go/parquet-go/compress/snappy"
	"github.com/parquet-go/parquet-go/compress/zstd"
)

// Fastest returns a codec of Parquet pages at its fastest level, as streams are written.
func Fastest(codec compress.Codec) compress.Codec {
	if codec != nil {
		for _, fast := range fastest {
			if fast.CompressionCodec() == codec.CompressionCodec() {
				return fast
			}
		}
	}
	return codec
}

var fastest = []compress.Codec{&fastSnappy{}, &zstd.Codec{Level: zstd.SpeedFastest}, &gzip.Codec{Level: gzip.BestSpeed}}

type fastSnappy struct{ snappy.Codec }

func (*fastSnappy) Encode(dst, src []byte) ([]byte, error) {
	return s2.EncodeSnappy(dst[:cap(dst)], src), nil
}
