// Package passages finds the passages that documents share.
//
// A window is MinWords consecutive words, as package text reads them. A run is a stretch of words that two documents
// have in common, and that cannot be made longer. A passage is one run, or several that lie close together.
//
// Every run that holds a window lies inside a reported passage, with two exceptions that keep the result from growing
// with the square of the input:
//   - A window that more than MaxSources sources hold is crowded, and counts only against the earliest of them.
//   - If a source holds a window more than [MaxRepeats] times, each occurrence in either document lies inside a passage,
//     but not each combination of two.
//
// The search has four steps, each of which works on one part of the data at a time. A [Winnower] picks anchors, so that
// equal windows have equal ones. [Holders] groups the anchors, and says which shards of the sources hold each. A [Cutter]
// sends each shard the excerpts of a document that it may match. An [Aligner] compares those with the shard's sources
// word by word, so that neither a colliding anchor nor a filter's false positive reaches the result. Words are compared
// by their 64-bit hashes.
package passages

import (
	"cmp"
	"errors"
	"fmt"
)

// Defaults and limits of a [Rule].
const (
	DefaultMinWords   = 12
	DefaultMaxSources = 100
	MaxMinWords       = 1000
	// MaxRepeats is how often a source may hold a window and still have each occurrence paired with each in another document.
	MaxRepeats = 8
)

// A Rule says what counts as a passage.
type Rule struct {
	// MinWords is the length of the shortest run that is sure to be found. Default: [DefaultMinWords].
	MinWords int
	// MaxSources is the most holders that a run is reported against. Within one collection, a run with h holders gives
	// h(h-1)/2 passages. Default: [DefaultMaxSources].
	MaxSources int
	// Sensitive also chains short runs, which is what rewording leaves. It takes several times as long.
	Sensitive bool
}

// WithDefaults fills in the fields that are zero.
func (r Rule) WithDefaults() Rule {
	r.MinWords, r.MaxSources = cmp.Or(r.MinWords, DefaultMinWords), cmp.Or(r.MaxSources, DefaultMaxSources)
	return r
}

// Validate reports the fields that are out of range.
func (r Rule) Validate() (err error) {
	if r.MinWords < 1 || r.MinWords > MaxMinWords {
		err = fmt.Errorf("the least number of words must be from 1 to %d, not %d", MaxMinWords, r.MinWords)
	}
	if r.MaxSources < 1 {
		err = errors.Join(err, fmt.Errorf("the most sources must be at least 1, not %d", r.MaxSources))
	}
	return err
}

func (r Rule) String() string {
	if r.seeksShortRuns() {
		return fmt.Sprintf("runs of %d words or more, and chains of runs of %d", r.MinWords, shortRun)
	}
	return fmt.Sprintf("runs of %d words or more", r.MinWords)
}

func (r Rule) seeksShortRuns() bool { return r.Sensitive && r.MinWords > shortRun }

// gramWords is the length of the k-grams that are winnowed. Shorter ones give fewer anchors, and more chance meetings.
func (r Rule) gramWords() int { return min(r.MinWords, r.MinWords/2+2) }

// AnchorsPerWord is the expected density of anchors.
func (r Rule) AnchorsPerWord() float64 {
	density := 2 / float64(r.MinWords-r.gramWords()+2)
	if r.seeksShortRuns() {
		density++
	}
	return density
}
