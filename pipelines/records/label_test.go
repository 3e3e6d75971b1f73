package records_test

import (
	"testing"

	"example.com/simjoin/pipelines/records"
)

func TestLabelsAreAlwaysText(t *testing.T) {
	for value, want := range map[string]string{"café 7": "café 7", "\xff\x01": "ff01", "\x00a": "0061"} {
		var column records.Column
		column.Append([]byte(value), records.Binary)
		if got := string(column.Label(0)); got != want {
			t.Errorf("%q: got %q, want %q", value, got, want)
		}
	}
}
