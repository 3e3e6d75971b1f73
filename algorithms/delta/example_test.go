package delta_test

import (
	"bytes"
	"fmt"
	"log"
	"math/rand/v2"

	"github.com/klauspost/compress/zstd"

	"example.com/simjoin/algorithms/delta"
)

// readings returns a day's log, which compresses poorly on its own.
func readings(day uint64) (content []byte) {
	random := rand.New(rand.NewPCG(day, 0))
	for sensor := range 500 {
		content = fmt.Appendf(content, "sensor %d read %x\n", sensor, random.Uint64())
	}
	return content
}

// A revised file is compressed with its best reference as a zstd dictionary.
func Example() {
	stored := [][]byte{readings(0), readings(1), readings(2)}
	var library delta.Library
	for _, content := range stored {
		library.Add(delta.NewSketch(content))
	}

	revised := bytes.ReplaceAll(readings(1), []byte("sensor 25"), []byte("probe 25"))
	reference := library.References(delta.NewSketch(revised), 1)[0]
	fmt.Println("reference:", reference)

	const dictionaryID = 1
	encoder, err := zstd.NewWriter(nil, zstd.WithEncoderDictRaw(dictionaryID, stored[reference]))
	if err != nil {
		log.Fatal(err)
	}
	packed := encoder.EncodeAll(revised, nil)
	fmt.Println("under a twentieth of the size:", len(packed) < len(revised)/20)

	decoder, err := zstd.NewReader(nil, zstd.WithDecoderDictRaw(dictionaryID, stored[reference]))
	if err != nil {
		log.Fatal(err)
	}
	defer decoder.Close()
	restored, err := decoder.DecodeAll(packed, nil)
	fmt.Println("restored:", err == nil && bytes.Equal(restored, revised))
	// Output:
	// reference: 1
	// under a twentieth of the size: true
	// restored: true
}
