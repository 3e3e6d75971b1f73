package joinable

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/bits"
	"os"
	"slices"
	"strings"
	"time"

	"example.com/simjoin/algorithms/lake"
	"example.com/simjoin/pipelines/job"
	"example.com/simjoin/pipelines/records"
	"example.com/simjoin/pipelines/storage"
	"example.com/simjoin/transforms/joinable"
)

// DefaultPartitions is the usual number of partitions of LSH Ensemble.
const DefaultPartitions = 32

// bytesPerValue is the memory at the peak of building a segment whose values all differ.
const bytesPerValue = 50

// BuildOptions say what to index. Input and Index are required.
type BuildOptions struct {
	// Input is folders, globs or files, here or on Cloud Storage. Tables that it no longer has leave the index.
	Input []string
	// Index is the folder of the index: new, empty, or written by an earlier run.
	Index   string
	Dialect Dialect
	// Partitions, unless 0, adds LSH Ensemble's tables.
	Partitions int
	// SegmentValues is that of [joinable.Params]. A local runner lowers it to fit MaxMemory.
	SegmentValues int
	// Rebuild reads every table, and uses nothing of the earlier index.
	Rebuild bool
	// MaxMemory limits the segments that a local runner builds at once, and so the size of a table. Default: the machine's memory.
	MaxMemory int64
	// WorkDir is where files are staged. Every worker must reach it. Default: inside Index.
	WorkDir string
	// Stats is where the caller will write the summary, if anywhere. It is only checked.
	Stats string
}

// Build makes or updates an index, reading only the tables that are new or changed. The result is the same as that of
// indexing afresh. Until it succeeds, the earlier index stays as it was. Of two runs at once, one is refused.
func Build(ctx context.Context, runner job.Runner, o BuildOptions) (*BuildSummary, error) {
	start := time.Now()
	if err := o.check(); err != nil {
		return nil, job.Usage(err)
	}
	b := &builder{BuildOptions: o, summary: &BuildSummary{Command: "joinable index", Index: o.Index}}
	b.Index = storage.Abs(o.Index)
	if err := b.fitMemory(runner); err != nil {
		return nil, err
	}
	b.next = manifest{Dialect: o.Dialect, SegmentValues: b.SegmentValues, Partitions: o.Partitions}
	if err := b.list(ctx); err != nil {
		return nil, err
	}
	if err := b.claim(ctx); err != nil {
		return nil, err
	}
	defer b.stored.Close()
	if err := b.compare(ctx); err != nil {
		return nil, err
	}
	if !b.upToDate {
		if err := b.update(ctx, runner); err != nil {
			return nil, err
		}
	}
	err := b.summary.survey(context.WithoutCancel(ctx), b.Index)
	b.summary.Seconds = time.Since(start).Seconds()
	return b.summary, err
}

func (o *BuildOptions) check() error {
	switch {
	case len(o.Input) == 0:
		return errors.New("--input is required")
	case o.Index == "":
		return errors.New("--index is required")
	case slices.Contains(o.Input, "-"):
		return errors.New("standard input cannot be indexed: give a folder")
	case o.Stats != "" && storage.Contains(o.Index, o.Stats):
		return errors.New("--stats would lie in the index: give another path")
	}
	reading := o.Dialect.options()
	reading.Paths = o.Input
	return errors.Join(reading.Validate(), joinable.Params{Store: folderStore(""), SegmentValues: o.SegmentValues, Partitions: o.Partitions}.Check())
}

type builder struct {
	BuildOptions
	next   manifest
	files  map[string]storage.File // by name: the tables that must be read
	stored *storage.Exclusive      // the manifest that is being replaced
	kept   []joinable.Holding      // the tables that need not be read
	// mostValues is how many values a local runner has the memory to build into segments at once, or else 0.
	mostValues int
	upToDate   bool
	summary    *BuildSummary
}

// fitMemory settles the size of a segment. It goes by powers of two, so that similar machines cut a lake alike.
func (b *builder) fitMemory(runner job.Runner) error {
	usual := joinable.DefaultSegmentValues
	if runner.Local() {
		memory, err := job.MemoryLimit(b.MaxMemory)
		if err != nil {
			return err
		}
		b.mostValues = max(1, int(memory/bytesPerValue))
		usual = min(usual, 1<<bits.Len(uint(b.mostValues/4)))
	}
	if b.SegmentValues == 0 || runner.Local() && b.SegmentValues > b.mostValues {
		b.SegmentValues = usual
	}
	return nil
}

// list finds the tables, and the deepest folder that holds all of the input.
func (b *builder) list(ctx context.Context) error {
	files, skipped, err := records.ListFiles(ctx, records.Options{Paths: b.Input, Unreadable: func(err error) {
		b.summary.Broken.add(err.Error())
	}})
	if err != nil {
		return err
	}
	for _, path := range skipped {
		if _, own := nameBelow(b.Index, storage.Abs(path)); !own {
			b.summary.Skipped.add(path)
		}
	}
	for i, f := range files {
		if i == 0 || f.Input != files[i-1].Input {
			path := storage.Abs(f.Path)
			root := path[:len(path)-len(f.Rel)]
			for i > 0 && !strings.HasPrefix(root, b.next.Root) {
				b.next.Root = b.next.Root[:strings.LastIndexAny(b.next.Root[:len(b.next.Root)-1], `/\`)+1]
			}
			if i == 0 {
				b.next.Root = root
			}
		}
	}
	if strings.HasSuffix(b.next.Root, "://") {
		b.next.Root = ""
	}
	b.files = make(map[string]storage.File, len(files))
	for _, f := range files {
		name, _ := nameBelow(b.next.Root, storage.Abs(f.Path))
		b.files[name] = f.File
	}
	return nil
}

// claim takes the index for this run, having made sure that its folder is not someone else's.
func (b *builder) claim(ctx context.Context) error {
	found, err := readManifest(ctx, b.summary.Index)
	if errors.Is(err, errNoIndex) || err == nil && !strings.HasPrefix(found.text, format.Name) {
		err = b.checkVacant(ctx)
	}
	if err != nil {
		return err
	}
	if b.stored, err = storage.OpenExclusive(ctx, storage.Join(b.Index, manifestName)); err != nil {
		return b.explainRival(err)
	}
	// Under the lock, which a bucket does not have, any staged files are those of a run that was killed.
	if storage.IsLocal(b.Index) {
		entries, _ := os.ReadDir(b.Index) // what is not removed does no harm
		for _, entry := range entries {
			if storage.IsTemp(entry.Name()) {
				job.Folder(storage.Join(b.Index, entry.Name())).Remove(ctx)
			}
		}
	}
	return nil
}

func (b *builder) explainRival(err error) error {
	if errors.Is(err, storage.ErrContended) {
		return fmt.Errorf("another run is updating %s: run again when it has ended", b.summary.Index)
	}
	return err
}

// compare moves the tables that the earlier index has as they are now from b.files to b.kept.
func (b *builder) compare(ctx context.Context) (err error) {
	if b.Rebuild || !bytes.HasPrefix(b.stored.Contents, []byte(format.Name)) {
		return nil
	}
	x, err := Open(ctx, b.Index)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, x.Close()) }()
	if x.Root != b.next.Root || x.Dialect != b.next.Dialect {
		b.summary.Notes = append(b.summary.Notes, "the folder or the way of reading it has changed, so every table was read")
		return nil
	}
	b.upToDate = x.Partitions == b.Partitions && x.SegmentValues == b.SegmentValues
	for i, segment := range x.segments {
		h := joinable.Holding{File: x.Segments[i].File, Indexed: true, Reusable: x.Partitions == b.Partitions}
		h.File.Name = storage.Join(b.Index, h.File.Name)
		err := segment.Each(nil, func(t lake.Table) bool {
			if file, listed := b.files[t.Name]; listed && versionOf(file) == t.Version {
				h.Add(t)
				delete(b.files, t.Name)
			} else if h.Reusable, b.upToDate = false, false; !listed {
				b.summary.Removed++
			}
			return true
		})
		if err != nil {
			return advise(err)
		}
		b.kept, b.summary.Unchanged = append(b.kept, h), b.summary.Unchanged+int64(len(h.Names))
	}
	b.upToDate = b.upToDate && len(b.files) == 0
	return nil
}

// checkVacant refuses a folder that holds anything but what an unfinished or damaged index leaves.
func (b *builder) checkVacant(ctx context.Context) error {
	files, err := storage.List(ctx, b.Index)
	var foreign []string
	segments := false
	for _, f := range files {
		if name, _ := nameBelow(b.Index, f.Path); segmentName.MatchString(name) {
			segments = true
		} else if !strings.HasPrefix(name, ".") && name != manifestName+storage.LockSuffix {
			foreign = append(foreign, name)
		}
	}
	if len(foreign) > 0 && (!segments || len(foreign) > 1 || foreign[0] != manifestName) {
		return fmt.Errorf("%s holds %s and is not an index: give a new or empty folder to --index", b.summary.Index, foreign[0])
	}
	return err
}

func (b *builder) update(ctx context.Context, runner job.Runner) error {
	if err := storage.CheckWritable(ctx, storage.Join(b.Index, manifestName)); err != nil {
		return err
	}
	work, err := job.NewFolder(cmp.Or(b.WorkDir, b.Index), "", runner)
	if err != nil {
		return err
	}
	defer work.Remove(ctx)
	params := joinable.Params{Store: folderStore(work), SegmentValues: b.SegmentValues, Partitions: b.Partitions}
	if b.mostValues > 0 {
		params.Builders = b.mostValues / b.SegmentValues
	}
	report, segments, err := runPipeline(ctx, runner, work, params, plan{newTasks(b.next, b.files, b.mostValues), b.kept})
	if err != nil {
		return err
	}
	broken := &b.summary.Broken
	b.summary.Read, broken.Count = report.Counts[countRead], broken.Count+report.Counts[countBroken]
	for _, rejected := range report.Rejected[:min(len(report.Rejected), job.MaxListed-len(broken.Listed))] {
		broken.Listed = append(broken.Listed, rejected.Reason)
	}
	if len(segments) == 0 {
		return fmt.Errorf("no table could be read: %s", broken.Listed[0])
	}
	return b.explainRival(b.commit(ctx, segments))
}

// commit moves the new segments in beside the old, replaces the manifest, and removes what that no longer names.
func (b *builder) commit(ctx context.Context, segments []joinable.Segment) error {
	if b.stored.Superseded(ctx) {
		return storage.ErrContended
	}
	// Listed before the manifest is replaced, these cannot be the files of a later run.
	files, err := storage.List(ctx, b.Index)
	if err != nil {
		return err
	}
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	ctx = context.WithoutCancel(ctx) // from here an interrupt would leave segments that no manifest names
	slices.SortFunc(segments, func(a, b joinable.Segment) int { return strings.Compare(a.First, b.First) })
	live := map[string]bool{}
	for _, s := range segments {
		staged := s.Name
		s.Name = s.Layout.Digest + segmentExtension
		if path := storage.Join(b.Index, s.Name); staged != path {
			b.summary.SegmentsBuilt++
			if err := storage.Move(ctx, path, staged); err != nil {
				return err
			}
		}
		b.next.Segments, live[s.Name] = append(b.next.Segments, s), true
	}
	text, err := format.Encode(b.next)
	if err != nil {
		return err
	}
	if err := b.stored.Replace(ctx, text); err != nil {
		return err
	}
	for _, f := range files {
		if name, _ := nameBelow(b.Index, f.Path); segmentName.MatchString(name) && !live[name] {
			err = errors.Join(err, storage.RemoveAll(ctx, f.Path))
		}
	}
	return err
}
