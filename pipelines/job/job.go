// Package job holds what every file-to-file pipeline needs: places for records, a read stage, a work folder, and a report
// that tells the driver what was done.
//
// A runner may retry any bundle, and a cancelled job may return no error. So workers only stage their output, and the
// driver commits it once the pipeline's last step has written its report.
package job

import (
	"cmp"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"reflect"
	"slices"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"example.com/simjoin/internal/failure"
	"example.com/simjoin/internal/tally"
	"example.com/simjoin/internal/wire"
	"example.com/simjoin/pipelines/results"
	"example.com/simjoin/pipelines/storage"
)

func init() { beam.RegisterDoFn(reflect.TypeFor[*reportFn]()) }

// A Report is what bundles tell the driver. An encoded [tally.Counts] is a report too.
type Report struct {
	Counts tally.Counts
	// SplitCounts has the number of ordinals in each split that was read.
	SplitCounts map[int]int64
	// Rejected has the earliest of the records that could not be read, at most [MaxListed].
	Rejected []Rejected
	// Parts has the staged parts of each result table, under a name of the job's choosing.
	Parts map[string][]results.Part
}

// Rejected is a record that could not be read.
type Rejected struct {
	Place  uint64
	Line   int64 // or 0, where the record's number tells
	Reason string
}

// MaxListed bounds the list of rejected records. All are counted.
const MaxListed = 1000

// Add adds other to r.
func (r *Report) Add(other Report) {
	if r.Counts == nil {
		r.Counts = tally.Counts{}
	}
	if r.SplitCounts == nil {
		r.SplitCounts = map[int]int64{}
	}
	if r.Parts == nil {
		r.Parts = map[string][]results.Part{}
	}
	r.Counts.Add(other.Counts)
	for split, count := range other.SplitCounts {
		r.SplitCounts[split] = count
	}
	for name, parts := range other.Parts {
		r.Parts[name] = append(r.Parts[name], parts...)
	}
	if len(other.Rejected) > 0 {
		r.Rejected = append(r.Rejected, other.Rejected...)
		r.trimRejected()
	}
}

func (r *Report) trimRejected() {
	slices.SortFunc(r.Rejected, func(a, b Rejected) int { return cmp.Compare(a.Place, b.Place) })
	r.Rejected = r.Rejected[:min(len(r.Rejected), MaxListed)]
}

// Encode makes an element of r.
func (r Report) Encode() []byte { return wire.Encode(r) }

// Merge adds up the reports of a side input or a group.
func Merge(next func(*[]byte) bool) (Report, error) {
	var total Report
	total.Add(Report{})
	for encoded := []byte(nil); next(&encoded); {
		report, err := wire.Decode[Report](encoded)
		if err != nil {
			return total, err
		}
		total.Add(report)
	}
	return total, nil
}

// A Folder is a job's own place for staged files.
type Folder string

// NewFolder names a new hidden folder, which exists once something is written to it. It lies in workDir if that is
// given; else beside output, so that committing is cheap; else among the system's temporary files.
func NewFolder(workDir, output string, runner Runner) (Folder, error) {
	switch {
	case workDir != "":
	case output != "" && output != "-" && !storage.IsStream(output):
		workDir, _ = storage.Split(storage.Abs(output))
	case runner.Remote():
		return "", errors.New("workers on a cluster need --output or --work_dir, in a place that they all can reach")
	default:
		workDir = os.TempDir()
	}
	return Folder(storage.TempName(storage.Abs(workDir))), nil
}

// Path returns the path of a file in the folder.
func (f Folder) Path(name string) string { return storage.Join(string(f), name) }

// Remove deletes the folder, even if ctx has ended.
func (f Folder) Remove(ctx context.Context) {
	// What is left behind is hidden and harmless, and must not turn a finished job into a failed one.
	_ = storage.RemoveAll(context.WithoutCancel(ctx), string(f))
}

// Run runs the pipeline that build makes, and returns the sum of its reports. Build returns PCollection<[]byte>s of
// encoded reports, which between them must depend on every step that has an effect.
func Run(ctx context.Context, runner Runner, folder Folder, build func(beam.Scope) ([]beam.PCollection, error)) (Report, error) {
	pipeline, s := beam.NewPipelineWithRoot()
	reports, err := build(s)
	if err != nil {
		return Report{}, err
	}
	s = s.Scope("job.Report")
	path := storage.TempName(string(folder))
	all := beam.Flatten(s, append(reports, beam.Create(s, Report{}.Encode()))...)
	beam.ParDo0(s, &reportFn{Path: path}, beam.GroupByKey(s, beam.AddFixedKey(s, all)))
	if err := cmp.Or(failure.Extract(runner.Run(ctx, pipeline)), context.Cause(ctx)); err != nil {
		return Report{}, err
	}

	encoded, err := storage.ReadFile(ctx, path)
	if errors.Is(err, fs.ErrNotExist) {
		return Report{}, errors.New("the job left no report: it was cancelled, or its workers do not share the folder " + string(folder))
	} else if err != nil {
		return Report{}, err
	}
	report, err := wire.Decode[Report](encoded)
	report.Add(Report{})
	return report, err
}

type reportFn struct{ Path string }

func (fn *reportFn) ProcessElement(ctx context.Context, _ int, next func(*[]byte) bool) error {
	total, err := Merge(next)
	if err != nil {
		return err
	}
	return failure.Mark(storage.WriteScratch(ctx, fn.Path, func(w io.Writer) error {
		_, err := w.Write(total.Encode())
		return err
	}))
}
