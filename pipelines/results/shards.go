package results

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"regexp"
	"strings"

	"example.com/simjoin/pipelines/storage"
)

// MaxShards is the most files that a table can be cut into.
const MaxShards = 10_000

// shardNumbers matches what a shard's name adds to the table's.
var shardNumbers = regexp.MustCompile(`^-\d{5}-of-\d{5}$`)

// globSyntax matches the characters that do not stand for themselves in a glob.
var globSyntax = regexp.MustCompile(`[*[\]{}\\]`)

func (t Table) checkShards() error {
	switch shards := t.Options.Shards; {
	case shards < 0 || shards > MaxShards:
		return fmt.Errorf("the number of shards must be from 1 to %d, not %d", MaxShards, shards)
	case shards > 0 && (t.Options.Path == "" || storage.IsStream(t.Options.Path)):
		return errors.New("shards are files, so they need an output path, such as out/pairs.csv")
	}
	return nil
}

// aroundNumbers returns what comes before and after the numbers in a shard's path.
func (t Table) aroundNumbers() (before, after string) {
	before = stem(t.Options.Path)
	return before, t.Options.Path[len(before):]
}

func (t Table) shardPath(shard int) string {
	before, after := t.aroundNumbers()
	return fmt.Sprintf("%s-%05d-of-%05d%s", before, shard, t.Options.Shards, after)
}

// Paths returns the files that the table is written to, in order: none for standard output.
func (t Table) Paths() []string {
	if t.Options.Shards == 0 && t.Options.Path != "" {
		return []string{t.Options.Path}
	}
	var paths []string
	for shard := range t.Options.Shards {
		paths = append(paths, t.shardPath(shard))
	}
	return paths
}

// Replaces reports whether writing the table would replace or remove the file
// at path. A job asks this of its input files.
func (t Table) Replaces(path string) bool {
	if t.Options.Path == "" {
		return false
	}
	if t.Options.Shards == 0 {
		return storage.Contains(t.Options.Path, path)
	}
	dir, _ := storage.Split(t.Options.Path)
	_, name := storage.Split(path)
	return t.isShard(storage.Join(dir, name)) && storage.Contains(storage.Join(dir, name), path)
}

// isShard reports whether path is that of a shard of the table, of any number of shards.
func (t Table) isShard(path string) bool {
	before, after := t.aroundNumbers()
	rest, starts := strings.CutPrefix(path, before)
	numbers, ends := strings.CutSuffix(rest, after)
	return starts && ends && shardNumbers.MatchString(numbers)
}

// earlierShards lists the shards that earlier runs left.
func (t Table) earlierShards(ctx context.Context) ([]string, error) {
	before, after := t.aroundNumbers()
	dir, name := storage.Split(before + "-")
	listing, err := storage.Match(ctx, storage.Join(dir, globSyntax.ReplaceAllString(name, "?")+"*"+after))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	var shards []string
	for _, file := range listing.Files {
		if t.isShard(file.Path) {
			shards = append(shards, file.Path)
		}
	}
	return shards, nil
}

// commitShards builds all shards in a hidden folder beside their places, and only then swaps them in.
func (t Table) commitShards(ctx context.Context, parts []Part) error {
	shards, err := t.deal(ctx, parts)
	if err != nil {
		return err
	}
	dir, _ := storage.Split(t.Options.Path)
	hidden := storage.TempName(dir)
	// Hidden files that cannot be removed do not spoil the result.
	defer func() { _ = storage.RemoveAll(context.WithoutCancel(ctx), hidden) }()

	fresh := t.Paths()
	group, groupCtx := workers(ctx)
	for i, path := range fresh {
		group.Go(func() error { return t.assemble(groupCtx, inFolder(hidden, path), shards[i]) })
	}
	if err := group.Wait(); err != nil {
		return err
	}
	earlier, err := t.earlierShards(ctx)
	if err != nil {
		return err
	}
	// From here an interrupt would do more harm than finishing.
	return swap(context.WithoutCancel(ctx), earlier, fresh, hidden, storage.TempName(dir))
}

// inFolder returns the path that a file has when it is moved to dir.
func inFolder(dir, path string) string {
	_, name := storage.Split(path)
	return storage.Join(dir, name)
}

// swap moves the earlier shards to the folder aside, then the fresh ones from
// the folder built to their places, and undoes both if either fails.
//
// No store replaces several files at once. In this order, even a killed
// process leaves shards of one run only, and their names tell if any is
// missing, so no manifest is needed.
func swap(ctx context.Context, earlier, fresh []string, built, aside string) error {
	var err error
	movedAside, movedIn := 0, 0 // Each counts the move that failed, which may be half done.
	for ; err == nil && movedAside < len(earlier); movedAside++ {
		err = storage.Move(ctx, inFolder(aside, earlier[movedAside]), earlier[movedAside])
	}
	for ; err == nil && movedIn < len(fresh); movedIn++ {
		err = storage.Move(ctx, fresh[movedIn], inFolder(built, fresh[movedIn]))
	}
	if err != nil && !undo(ctx, earlier[:movedAside], fresh[:movedIn], aside) && len(earlier) > 0 {
		return fmt.Errorf("%w; the earlier shards that could not be put back are in %s", err, aside)
	}
	_ = storage.RemoveAll(ctx, aside) // Hidden files that cannot be removed do not spoil the result.
	return err
}

// undo removes the fresh shards and puts the earlier ones back, and reports whether it could.
func undo(ctx context.Context, earlier, fresh []string, aside string) bool {
	for _, path := range fresh {
		// A folder of that name is the user's.
		if _, err := storage.Stat(ctx, path); errors.Is(err, storage.ErrFolder) || errors.Is(err, fs.ErrNotExist) {
			continue
		}
		if storage.RemoveAll(ctx, path) != nil {
			return false
		}
	}
	restored := true
	for _, path := range earlier {
		err := storage.Move(ctx, path, inFolder(aside, path))
		restored = restored && (err == nil || errors.Is(err, fs.ErrNotExist))
	}
	return restored
}
