package dedup

import (
	"cmp"
	"slices"
	"strings"
)

// Bounds on a [Digest], which stays small however many removals it describes.
const (
	DigestSize        = 20
	digestDifferences = 8
	quotedBytes       = 400
)

// A Digest describes removals so that a person can judge them. It does not depend on the order in which they are added.
type Digest struct {
	// Histogram counts removals by similarity in hundredths, rounded down.
	Histogram [101]int64
	// Clusters are the largest, and ClusterCount counts all.
	Clusters     []Cluster
	ClusterCount int64
	// Examples are the least similar removals.
	Examples []Example
}

// A Name identifies a document.
type Name struct {
	Place uint64
	ID    string
}

func nameOf(d *Document) Name { return Name{d.Place, string(d.ID)} }

// A Cluster is a kept document and those that were removed for it.
type Cluster struct {
	Kept    Name
	Removed int
	Least   Overlap // of the least similar removal
	Opening string  // of the kept text
}

// An Example is a removal with what differs: the kept text first, and then the removed one.
type Example struct {
	Kept, Removed Name
	Overlap
	// Differences are the largest few, in order and shortened. Omitted counts the others.
	Differences []Difference
	Omitted     int
}

func compareClusters(a, b Cluster) int {
	return cmp.Or(cmp.Compare(b.Removed, a.Removed), cmp.Compare(a.Kept.Place, b.Kept.Place))
}

func compareExamples(a, b Example) int {
	return cmp.Or(cmp.Compare(a.Similarity(), b.Similarity()), cmp.Compare(a.Removed.Place, b.Removed.Place))
}

// Merge adds another digest, of other clusters.
func (d *Digest) Merge(other *Digest) {
	for i, n := range other.Histogram {
		d.Histogram[i] += n
	}
	d.ClusterCount += other.ClusterCount
	d.Clusters = best(append(d.Clusters, other.Clusters...), compareClusters)
	d.Examples = best(append(d.Examples, other.Examples...), compareExamples)
}

func best[T any](all []T, compare func(a, b T) int) []T {
	slices.SortFunc(all, compare)
	return all[:min(len(all), DigestSize)]
}

func earnsAPlace[T any](candidate T, best []T, compare func(a, b T) int) bool {
	return len(best) < DigestSize || compare(candidate, best[len(best)-1]) < 0
}

// A Digester builds a digest on one goroutine. The zero value is ready.
type Digester struct {
	digest Digest
	texts  map[uint64][2][]byte // of the examples, by the place of the removed document
}

// Add takes removals that make whole clusters, and reorders them. Their texts must not change until Finish.
func (d *Digester) Add(removals []Removal) {
	slices.SortFunc(removals, func(a, b Removal) int { return cmp.Compare(a.Kept.Place, b.Kept.Place) })
	var cluster Cluster
	for i, r := range removals {
		d.digest.Histogram[100*r.Shared/r.Union]++
		d.offerExample(r)
		if cluster.Removed++; cluster.Removed == 1 || r.Similarity() < cluster.Least.Similarity() {
			cluster.Least = r.Overlap
		}
		if i+1 < len(removals) && removals[i+1].Kept == r.Kept {
			continue
		}
		d.digest.ClusterCount++
		if cluster.Kept.Place = r.Kept.Place; earnsAPlace(cluster, d.digest.Clusters, compareClusters) {
			cluster.Kept, cluster.Opening = nameOf(r.Kept), shorten(string(r.Kept.Text[:min(len(r.Kept.Text), quotedBytes)]), quotedBytes/2, 0)
			d.digest.Clusters = best(append(d.digest.Clusters, cluster), compareClusters)
		}
		cluster = Cluster{}
	}
}

func (d *Digester) offerExample(r Removal) {
	if !earnsAPlace(Example{Removed: Name{Place: r.Removed.Place}, Overlap: r.Overlap}, d.digest.Examples, compareExamples) {
		return
	}
	if d.texts == nil {
		d.texts = map[uint64][2][]byte{}
	}
	if len(d.digest.Examples) == DigestSize {
		delete(d.texts, d.digest.Examples[DigestSize-1].Removed.Place)
	}
	d.texts[r.Removed.Place] = [2][]byte{r.Kept.Text, r.Removed.Text}
	d.digest.Examples = best(append(d.digest.Examples, Example{Kept: nameOf(r.Kept), Removed: nameOf(r.Removed), Overlap: r.Overlap}), compareExamples)
}

// Finish works out the differences of the examples, and returns the digest.
func (d *Digester) Finish(plan Plan) *Digest {
	sketcher := plan.NewSketcher()
	for i := range d.digest.Examples {
		e := &d.digest.Examples[i]
		texts := d.texts[e.Removed.Place]
		all := sketcher.Differences(texts[0], texts[1])
		e.Differences = largest(all)
		e.Omitted = len(all) - len(e.Differences)
	}
	return &d.digest
}

// largest returns the largest differences, in their order and shortened.
func largest(all []Difference) (chosen []Difference) {
	order := make([]int, len(all))
	for i := range order {
		order[i] = i
	}
	size := func(i int) int { return len(all[i][0].Changed) + len(all[i][1].Changed) }
	slices.SortStableFunc(order, func(i, j int) int { return cmp.Compare(size(j), size(i)) })
	order = order[:min(len(order), digestDifferences)]
	slices.Sort(order)
	for _, i := range order {
		d := all[i]
		for side, s := range d {
			d[side] = Stretch{shorten(s.Before, 0, quotedBytes/4), shorten(s.Changed, quotedBytes/2, quotedBytes/2), shorten(s.After, quotedBytes/4, 0)}
		}
		chosen = append(chosen, d)
	}
	return chosen
}

// shorten keeps about that many bytes from the head and the tail of a text.
func shorten(s string, head, tail int) string {
	if len(s) <= head+tail {
		return s
	}
	return strings.ToValidUTF8(s[:head]+" … "+s[len(s)-tail:], "")
}
