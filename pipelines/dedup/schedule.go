package dedup

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"time"

	"example.com/simjoin/algorithms/dedup"
	"example.com/simjoin/pipelines/job"
	"example.com/simjoin/pipelines/kept"
	"example.com/simjoin/pipelines/state"
	"example.com/simjoin/pipelines/storage"
)

// A schedule is what a job knows of its state.
//
// A new run claims the state, writes its output with the summary only promised, stores its documents, commits the state and
// then publishes the summary. The commit decides: before it a retry starts afresh, and after it only the summary is wanting.
type schedule struct {
	*state.Snapshot
	// writable is nil for a job that only explains.
	writable *state.State
	draft    state.Draft
	// run is as recorded if the job replays it, and else is filled in as the job goes.
	run    state.Run
	replay bool
	// inputs has the files that a new run takes, in order, and then those that it only notes.
	inputs []state.Input
	notes  []string
}

// A StateOutcome says what a run did with its state.
type StateOutcome struct {
	// Run is its number, from 1. Digest stands for what became of each record.
	Run    int    `json:"run"`
	Digest string `json:"digest"`
	// EarlierDocuments is how many the state held, and Candidates how many of those were nominated.
	EarlierDocuments int64 `json:"earlier_documents"`
	Candidates       int64 `json:"candidates"`
	// RemovedForEarlier counts the removals that name a document of an earlier run.
	RemovedForEarlier int64 `json:"removed_for_earlier"`
	Added             int64 `json:"added"`
	// OldFiles counts the input files that were passed over, since earlier runs took them.
	OldFiles int `json:"old_files"`

	// The remaining fields describe one attempt, and so are not in summary.json.

	// Repeat is "replayed" if a committed run was done again, and "complete" if its output needed nothing.
	Repeat string   `json:"repeat,omitempty"`
	Notes  []string `json:"notes,omitempty"`
}

// The values of [StateOutcome.Repeat].
const (
	repeatReplayed = "replayed"
	repeatComplete = "complete"
)

func (s *settings) checkState() error {
	switch {
	case s.State == "" && s.OnChanged != "":
		return job.Usagef("--on_changed needs --state")
	case s.State == "":
		return nil
	case s.OnChanged != "" && !slices.Contains(OnChanged, s.OnChanged):
		return job.Usagef("--on_changed must be refuse, skip or reread, not %q", s.OnChanged)
	case s.rule.Method == dedup.SimHash:
		return job.Usagef("--method simhash has no keys that --state could look up: use minhash")
	}
	for _, path := range slices.Concat(s.Input.Paths, s.Against.Paths, []string{s.Output, s.WorkDir}) {
		if path != "" && path != "-" && (storage.Contains(s.State, path) || path != s.WorkDir && storage.Contains(path, s.State)) {
			return s.stateOverlaps(path)
		}
	}
	return nil
}

func (s *settings) stateOverlaps(path string) error {
	return fmt.Errorf("the state %s overlaps %s: give it a folder of its own", s.State, path)
}

// runScheduled is run for a job that has a state.
func (j *dedupJob) runScheduled(ctx context.Context) (summary *Summary, err error) {
	if j.Explain {
		snapshot, err := j.readState(ctx)
		if err != nil {
			return nil, err
		}
		j.schedule = &schedule{Snapshot: snapshot, run: state.Run{First: snapshot.NextNumber(), Earlier: snapshot.Documents()}}
		return j.run(ctx)
	}
	opened, err := state.Open(ctx, j.State)
	if err != nil {
		return nil, err
	}
	defer opened.Close(ctx)
	if err := j.adopt(&opened.Snapshot); err != nil {
		return nil, err
	}
	j.schedule = &schedule{Snapshot: &opened.Snapshot, writable: opened}
	if summary, err = j.identify(ctx); summary == nil && err == nil {
		summary, err = j.run(ctx)
	}
	if err != nil {
		return nil, opened.Explain(ctx, err)
	}
	if j.schedule.replay {
		summary.State.Repeat = cmp.Or(summary.State.Repeat, repeatReplayed)
	}
	summary.State.Notes = j.schedule.advise()
	return summary, nil
}

// readState adopts the settings of a state, if there is one yet, for a job that changes nothing.
func (s *settings) readState(ctx context.Context) (*state.Snapshot, error) {
	if s.State == "" {
		return &state.Snapshot{}, nil
	}
	snapshot, err := state.Read(ctx, s.State)
	if errors.Is(err, fs.ErrNotExist) {
		return &state.Snapshot{Dir: storage.Abs(s.State)}, nil
	} else if err != nil {
		return nil, err
	}
	return snapshot, s.adopt(snapshot)
}

// adopt takes the state's settings for those that were not given, and refuses any that differs.
func (s *settings) adopt(snapshot *state.Snapshot) error {
	if len(snapshot.Runs) == 0 {
		return nil
	}
	rule, err := snapshot.Plan()
	if err != nil {
		return err
	}
	given := map[string]bool{"method": s.Method != "", "tokens": s.Tokens != "", "threshold": s.Threshold != "", "recall": s.Recall != 0, "block_by": len(s.Input.BlockBy) > 0}
	wanted := state.NewSettings(s.rule, s.Input.BlockBy).Flags()
	for i, stored := range snapshot.Settings.Flags() {
		if given[stored.Name] && !stored.Equal(wanted[i]) {
			return fmt.Errorf("the state %s was made with %v, and this run has %v: leave the flag out, or start a new state", s.State, stored, wanted[i])
		}
	}
	if s.rule = rule; !given["block_by"] {
		s.Input.BlockBy = snapshot.Settings.BlockBy
		if len(s.Against.BlockBy) == 0 {
			s.Against.BlockBy = s.Input.BlockBy
		}
	}
	return nil
}

// identify settles which run this is. It returns a summary if that run is complete.
func (j *dedupJob) identify(ctx context.Context) (*Summary, error) {
	s, output := j.schedule, absolute(j.Output)
	if at := slices.IndexFunc(s.Runs, func(run state.Run) bool { return sameFolder(run.Path, output) }); at >= 0 {
		s.run, s.replay = s.Runs[at], true
		if keep := j.keep.String(); keep != s.run.Keep {
			return nil, fmt.Errorf("%s is run %d of the state, which had --keep %s and not %s: repeat it as it was, or choose a new --output", j.Output, s.run.Number, s.run.Keep, keep)
		}
		if slices.ContainsFunc(j.Input.Paths, isPipe) {
			return nil, nil // only a replay can tell whether the pipe has brought the same
		}
		return completed(ctx, s.run)
	}
	s.run = state.Run{Number: len(s.Runs) + 1, Output: j.Output, Path: output, Keep: j.keep.String(), First: s.NextNumber(), Earlier: s.Documents()}
	for _, pattern := range j.Input.Paths {
		s.run.Patterns = append(s.run.Patterns, absolute(pattern))
	}
	return nil, s.completeLastRun(ctx)
}

// checkOutputIsFree lets only its own replay replace the result of a scheduled run. No later run keeps those records again.
func (j *dedupJob) checkOutputIsFree(ctx context.Context) error {
	if j.Explain {
		return nil
	}
	var held Summary
	if err := kept.At(outputLayout(j.Output)).ReadSummary(ctx, &held); err != nil || held.Outcome == nil || held.State == nil {
		return nil //nolint:nilerr // Opening the folder says better why it cannot be read.
	}
	if s := j.schedule; s != nil {
		if s.replay && held.describes(s.run) {
			return nil
		}
		if at := slices.IndexFunc(s.Runs, held.describes); at >= 0 {
			return fmt.Errorf("%s holds the result of run %d of the state, which wrote it as %s: choose a new --output", j.Output, at+1, s.Runs[at].Path)
		}
	}
	return fmt.Errorf("%s holds the result of run %d of a state that this run does not have: give that --state, choose a new --output, or delete the folder", j.Output, held.State.Run)
}

func absolute(path string) string { return storage.Join(storage.Abs(path)) }

// sameFolder follows the links above a folder, which takes too long to do for those of other names.
func sameFolder(a, b string) bool {
	return a == b || filepath.Base(a) == filepath.Base(b) && storage.Contains(a, b) && storage.Contains(b, a)
}

func isPipe(path string) bool { return path == "-" || storage.IsStream(path) }

func (s *Summary) describes(run state.Run) bool {
	return s.Outcome != nil && s.State != nil && s.State.Run == run.Number && s.State.Digest == run.Digest
}

// completed returns the summary of a committed run if its folder has all its files, and otherwise nil.
func completed(ctx context.Context, run state.Run) (*Summary, error) {
	folder, summary := kept.At(outputLayout(run.Path)), new(Summary)
	err := folder.ReadSummary(ctx, summary)
	if err == nil && summary.Outcome == nil {
		err = folder.ReadPromise(ctx, summary)
	}
	if err != nil || !summary.describes(run) {
		return nil, err
	}
	if complete, err := folder.Complete(ctx); !complete {
		return nil, err
	}
	summary.State.Repeat = repeatComplete
	return summary, nil
}

// completeLastRun publishes the summary of a run that was killed just after its commit. No one may ever repeat that run, and
// no other will take its files.
func (s *schedule) completeLastRun(ctx context.Context) error {
	if len(s.Runs) == 0 {
		return nil
	}
	last, promise := s.Runs[len(s.Runs)-1], new(Summary)
	if err := kept.At(outputLayout(last.Path)).ReadPromise(ctx, promise); err != nil {
		// Losing the right to read an old folder must not stop the schedule.
		s.notes = append(s.notes, fmt.Sprintf("could not check that run %d is complete: %v", last.Number, err))
	}
	if !promise.describes(last) {
		return nil
	}
	summary, err := completed(ctx, last)
	if summary != nil {
		s.notes = append(s.notes, fmt.Sprintf("completed %s, whose run was stopped just after it had committed", last.Output))
	}
	return err
}

func (s *schedule) advise() []string {
	const manySegments = 100
	if len(s.Segments) > manySegments {
		return append(s.notes, fmt.Sprintf("the state has %d segments, and every run reads from each: merge them with dedup state compact", len(s.Segments)))
	}
	return s.notes
}

// begin is the last step before the output folder is touched. It claims the state, or holds a replay to the recorded result.
func (j *dedupJob) begin(ctx context.Context, output *kept.Folder, summary *Summary) (err error) {
	s, sum := j.schedule, sha256.Sum256(j.census.fates[:j.census.inputs])
	digest := hex.EncodeToString(sum[:12])
	summary.State = &StateOutcome{
		Run: s.run.Number, Digest: digest, EarlierDocuments: s.run.Earlier, Candidates: j.components.earlier,
		RemovedForEarlier: j.removedForEarlier, Added: summary.Kept - summary.Empty, OldFiles: s.run.OldFiles,
	}
	if s.replay && digest != s.run.Digest {
		return fmt.Errorf("%s is run %d of the state, and would now keep other records: its reading flags or references differ, or a document that it matched has been forgotten",
			j.Output, s.run.Number)
	} else if s.replay {
		return nil
	}
	s.run.End, s.run.Digest = s.run.First+uint64(j.census.inputs), digest
	s.run.Added, s.run.Removed = summary.State.Added, summary.Removed
	if len(s.Runs) == 0 {
		s.Settings = state.NewSettings(j.rule, j.Input.BlockBy)
	}
	output.Held = s.writable.Held
	s.draft, err = s.writable.Begin(ctx)
	return err
}

// commitState stores the kept documents of a new run, whose output lacks only its summary.
func (j *dedupJob) commitState(ctx context.Context, output *kept.Folder, summary *Summary) error {
	s := j.schedule
	batch, err := j.store(ctx, summary)
	if err != nil {
		return err
	}
	j.folder.Remove(ctx)
	summary.Seconds, s.run.Time = time.Since(j.start).Seconds(), time.Now().UTC().Truncate(time.Second)
	if err := output.Promise(ctx, summary); err != nil {
		return err
	}
	if err := s.writable.Commit(ctx, s.run, batch); err != nil {
		return err
	}
	j.Log.InfoContext(ctx, "committed", "run", s.run.Number, "added", s.run.Added, "state_documents", s.Documents())
	return nil
}
