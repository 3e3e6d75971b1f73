package cli

import (
	"context"
	"encoding/json"
	"flag"
	"io"
	"slices"
	"strings"

	"example.com/simjoin/pipelines/job"
	"example.com/simjoin/pipelines/storage"
)

// checkStats refuses a --stats that cannot be written, or that would replace a file named by another flag.
func (c *Command) checkStats(ctx context.Context) (err error) {
	if c.Stats == "-" {
		return job.Usagef("--stats needs a file, or a device such as /dev/stderr")
	}
	if c.Stats == "" || storage.IsStream(c.Stats) {
		return nil
	}
	if f := flag.Lookup("state"); f != nil && f.Value.String() != "" && storage.Contains(f.Value.String(), c.Stats) {
		return job.Usagef("--stats is inside --state, which may hold nothing else")
	}
	for _, name := range []string{"input", "against", "output", "unmatched", "report", "clean", "query"} {
		if f := flag.Lookup(name); f != nil {
			for path := range strings.SplitSeq(f.Value.String(), listSeparator) {
				read := name == "input" || name == "against"
				if path != "" && (storage.Contains(c.Stats, path) || read && matches(ctx, path, c.Stats)) {
					return job.Usagef("--stats and --%s are the same file", name)
				}
				if path != "" && (name == "output" || name == "clean") && storage.Contains(path, c.Stats) {
					return job.Usagef("--stats is inside --%s, which has a summary of its own and may hold nothing else", name)
				}
			}
		}
	}
	return storage.CheckWritable(ctx, c.Stats)
}

// matches reports whether a folder or glob stands for a file, among others.
func matches(ctx context.Context, pattern, file string) bool {
	if _, err := storage.Stat(ctx, file); err != nil {
		return false
	}
	listing, _ := storage.Match(ctx, pattern) // the job will report a pattern that cannot be listed
	return slices.ContainsFunc(listing.Files, func(f storage.File) bool { return storage.Contains(file, f.Path) })
}

func (c *Command) writeStats(ctx context.Context, summary any) error {
	if c.Stats == "" {
		return nil
	}
	return storage.Write(ctx, c.Stats, func(w io.Writer) error {
		encoder := json.NewEncoder(w)
		encoder.SetIndent("", "  ")
		return encoder.Encode(summary)
	})
}
