package join

import "github.com/apache/beam/sdks/v2/go/pkg/beam"

// CheckCollection returns an error unless c is a PCollection<KV<int64, V>> in the global window.
func CheckCollection[V any](c beam.PCollection) error { return checkCollection[V](c) }
