package records_test

import (
	"context"
	"fmt"
	"log"

	"example.com/simjoin/pipelines/records"
)

func Example() {
	ctx := context.Background()
	source, err := records.Resolve(ctx, records.Options{Paths: []string{"testdata/streets.csv"}})
	if err != nil {
		log.Fatal(err)
	}
	var batch records.Batch
	for split := range source.Splits {
		_, err := source.Chunks(ctx, split, func(chunk *records.Chunk) error {
			defer chunk.Release()
			if err := chunk.Parse(&batch); err != nil {
				return err
			}
			for i, ordinal := range batch.Ordinals {
				fmt.Printf("%s: %s is %q\n", source.Locate(ctx, split, ordinal), batch.IDs.At(i), batch.Values.At(i))
			}
			return nil
		})
		if err != nil {
			log.Fatal(err)
		}
	}
	// Output:
	// testdata/streets.csv:4: 007 is "Elm Street"
	// testdata/streets.csv:6: 7 is "Oak; Road"
}
