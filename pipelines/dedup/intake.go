package dedup

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"example.com/simjoin/pipelines/job"
	"example.com/simjoin/pipelines/records"
	"example.com/simjoin/pipelines/state"
	"example.com/simjoin/pipelines/storage"
)

// What a run does with a file that has changed since an earlier run took it.
const (
	refuseChanged = "refuse"
	skipChanged   = "skip"
	rereadChanged = "reread"
)

// OnChanged lists the values of [Options.OnChanged], the default first.
var OnChanged = []string{refuseChanged, skipChanged, rereadChanged}

// narrow makes the options read only the files of this run.
func (j *dedupJob) narrow(ctx context.Context, options *records.Options) {
	s := j.schedule
	options.MayBeEmpty = func(pattern string) bool {
		// A path that has never matched is more likely a mistake than a quiet night.
		used := slices.ContainsFunc(s.Runs, func(run state.Run) bool { return slices.Contains(run.Patterns, absolute(pattern)) })
		if entries, err := os.ReadDir(pattern); !used && !s.replay {
			return err == nil && len(entries) == 0
		}
		if !s.replay {
			s.notes = append(s.notes, pattern+" has no files now")
		}
		return true
	}
	options.Choose = func(listed []records.File) ([]records.File, error) {
		if s.replay {
			return s.recordedFiles(ctx, listed)
		}
		return j.newFiles(ctx, listed)
	}
}

// inputOf describes a file. A spooled pipe has no path, since nothing can be learnt from its name.
func inputOf(f records.File) state.Input {
	in := state.Input{File: f.File, Name: f.Name, Rel: f.Rel, Format: string(f.Format)}
	if in.Path = storage.Abs(f.Path); f.Name != f.Path {
		in.Path, in.Version = "", ""
	}
	return in
}

// newFiles returns the listed files that no run has taken.
func (j *dedupJob) newFiles(ctx context.Context, listed []records.File) (fresh []records.File, err error) {
	s, inputs := j.schedule, make([]state.Input, len(listed))
	for i, f := range listed {
		inputs[i] = inputOf(f)
		if dir, _ := storage.Split(inputs[i].Path); dir == storage.Join(s.Dir) { // as a glob may reach
			return nil, j.stateOverlaps(f.Name)
		}
		inputs[i].Run = s.run.Number
	}
	latest, err := s.lastSeen(ctx, inputs)
	if err != nil {
		return nil, err
	}
	// A file that was copied or touched has a new version and the same bytes.
	if err := state.ForEach(ctx, s.Dir, len(listed), func(ctx context.Context, i int) (err error) {
		if latest[i] != nil && latest[i].File != inputs[i].File && (latest[i].Size == inputs[i].Size || j.OnChanged == skipChanged) {
			inputs[i].Sum, err = state.Sum(ctx, listed[i].File)
		}
		return err
	}); err != nil {
		return nil, err
	}

	var noted []state.Input
	var changed []int
	for i, in := range inputs {
		switch earlier := latest[i]; {
		case earlier != nil && earlier.File == in.File:
		case earlier != nil && (bytes.Equal(earlier.Sum, in.Sum) || j.OnChanged == skipChanged):
			if in.Passed = true; !bytes.Equal(earlier.Sum, in.Sum) {
				s.notes = append(s.notes, in.Name+" has changed, and was skipped")
			}
			noted = append(noted, in)
		case earlier != nil && j.OnChanged != rereadChanged:
			changed = append(changed, i)
		default:
			fresh, s.inputs = append(fresh, listed[i]), append(s.inputs, in)
		}
	}
	if len(changed) > 0 {
		first, others := changed[0], ""
		if len(changed) > 1 {
			others = ", as have " + job.Counted(int64(len(changed)-1), "other file")
		}
		return nil, fmt.Errorf("%s has changed since run %d read it%s: give --on_changed reread to take it again, which removes the records kept before, or --on_changed skip to pass it over",
			listed[first].Name, latest[first].Run, others)
	}
	s.inputs, s.run.Files, s.run.OldFiles = append(s.inputs, noted...), len(fresh), len(listed)-len(fresh)
	return fresh, nil
}

// lastSeen returns what the state last noted of each input, or nil. An unchanged file is also known through symbolic links,
// as when cron and a shell spell one working folder differently: its records would otherwise be removed as their own copies.
func (s *schedule) lastSeen(ctx context.Context, inputs []state.Input) ([]*state.Input, error) {
	stamp := func(in state.Input) storage.File { return storage.File{Size: in.Size, Version: in.Version} }
	positions, stamps := make(map[string]int, len(inputs)), map[storage.File]bool{}
	for i, in := range inputs {
		if in.Path == "" {
			continue
		}
		if positions[in.Path] = i; storage.IsLocal(in.Path) {
			stamps[stamp(in)] = true
		}
	}
	seen, err := s.ReadInputs(ctx, func(in state.Input) bool { _, isListed := positions[in.Path]; return isListed || stamps[stamp(in)] })
	if err != nil {
		return nil, err
	}
	latest, byTarget := make([]*state.Input, len(inputs)), map[string]*state.Input{}
	for i, in := range seen {
		if at, isListed := positions[in.Path]; isListed {
			latest[at] = &seen[i]
		} else if target, err := filepath.EvalSymlinks(in.Path); err == nil {
			byTarget[target] = &seen[i]
		}
	}
	for i, in := range inputs {
		if latest[i] == nil && in.Path != "" && len(byTarget) > 0 {
			target, _ := filepath.EvalSymlinks(in.Path) // "" is no file's target
			latest[i] = byTarget[target]
		}
	}
	return latest, nil
}

// recordedFiles returns the files that a run took, whatever is listed now. Only pipes must be given again.
func (s *schedule) recordedFiles(ctx context.Context, listed []records.File) ([]records.File, error) {
	inputs, err := s.ReadInputs(ctx, func(in state.Input) bool { return in.Run == s.run.Number && !in.Passed })
	if err != nil {
		return nil, err
	}
	refuse := func(name, what string) error {
		return fmt.Errorf("%s is run %d of the state, which cannot be replayed since %s %s: restore its input, or choose a new --output for new input", s.run.Output, s.run.Number, name, what)
	}
	pipes := slices.DeleteFunc(listed, func(f records.File) bool { return inputOf(f).Path != "" })
	files := make([]records.File, len(inputs))
	for i, in := range inputs {
		files[i] = records.File{File: in.File, Name: in.Name, Rel: in.Rel, Format: records.Format(in.Format), ID: -1}
		if in.Path == "" && len(pipes) == 0 {
			return nil, refuse(in.Name, "was not given")
		} else if in.Path == "" {
			files[i].File, pipes = pipes[0].File, pipes[1:]
		}
	}
	if len(pipes) > 0 {
		return nil, refuse(pipes[0].Name, "was not among its files")
	}
	return files, state.ForEach(ctx, s.Dir, len(files), func(ctx context.Context, i int) (err error) {
		f, in := &files[i], inputs[i]
		if f.File, err = storage.Stat(ctx, f.Path); errors.Is(err, fs.ErrNotExist) {
			return refuse(in.Name, "is gone")
		} else if err != nil || f.File == in.File {
			return err
		}
		sum, err := state.Sum(ctx, f.File)
		if err == nil && !bytes.Equal(sum, in.Sum) {
			return refuse(in.Name, "has changed")
		}
		return err
	})
}
