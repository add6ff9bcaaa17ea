package oracle

import (
	"fmt"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/seatrial/seatrial/internal/api/faults"
	"github.com/seatrial/seatrial/internal/explore/workload"
	"github.com/seatrial/seatrial/internal/explore/world"
)

// shortestCopy is the length from which two equal values are unlikely to be so by chance.
const shortestCopy = 8

// field is a path in an object of a view.
type field struct{ object, path string }

// Noise is what differs between runs of the same steps. The zero value has none, and a Noise is never changed.
type Noise struct {
	// renamedKinds have objects whose names differ, other than stableNames.
	renamedKinds, stableNames sets.Set[string]
	// values differ, and optional fields are not even there each time.
	values, optional sets.Set[field]
	// deletions has the objects that are not deleted equally often.
	deletions sets.Set[string]
	// copies leads from a field whose value differs in each run to another that has always had the same.
	copies map[field]field
}

// Learn returns the noise that also covers two states after the same steps. It fails if they do not have the same objects.
func (n Noise) Learn(a, b *world.State) (Noise, error) {
	learnt := Noise{
		renamedKinds: n.renamedKinds.Clone(), stableNames: n.stableNames.Clone(), values: n.values.Clone(),
		optional: n.optional.Clone(), deletions: n.deletions.Clone(), copies: map[field]field{},
	}
	maps.Copy(learnt.copies, n.copies)
	learnt.learnNames(a, b)
	first, second := learnt.view(a), learnt.view(b)
	for _, key := range slices.Sorted(maps.Keys(union(first.objects, second.objects))) {
		one, inFirst := first.objects[key]
		other, inSecond := second.objects[key]
		if inFirst != inSecond && (one.isMade() || other.isMade()) {
			return n, fmt.Errorf("%s exists in one run and not in another", key)
		}
		if key != Outside.String() || inFirst == inSecond {
			learnt.learnFields(key, one.Fields, other.Fields)
		}
	}
	for key := range union(first.deletions, second.deletions) {
		if first.deletions[key].Deletions != second.deletions[key].Deletions {
			learnt.deletions.Insert(key)
		}
	}
	learnt.learnCopies(first, second, n.values)
	return learnt, nil
}

func union(a, b map[string]viewed) map[string]viewed {
	all := maps.Clone(a)
	maps.Copy(all, b)
	return all
}

// learnNames finds the kinds in which each run has a name that the other lacks.
func (n Noise) learnNames(a, b *world.State) {
	names := func(state *world.State) sets.Set[workload.Ref] {
		made := sets.New[workload.Ref]()
		for _, object := range (Noise{}).Objects(state) {
			if object.Maker == faults.Operator {
				made.Insert(object.Ref)
			}
		}
		return made
	}
	first, second := names(a), names(b)
	for object := range first.Intersection(second) {
		n.stableNames.Insert(object.String())
	}
	for object := range first.Difference(second) {
		for other := range second.Difference(first) {
			if object.Kind == other.Kind {
				n.renamedKinds.Insert(object.Kind)
			}
		}
	}
}

func (n Noise) learnFields(object string, a, b world.Fields) {
	for _, path := range world.Paths(a, b) {
		if a[path] == b[path] {
			continue
		}
		n.values.Insert(field{object, path})
		if a[path] == "" || b[path] == "" {
			n.optional.Insert(field{object, path})
		}
	}
}

// learnCopies looks among the fields that are not known yet, so that a pair which has once differed stays apart.
func (n Noise) learnCopies(a, b view, known sets.Set[field]) {
	for duplicate, original := range n.copies {
		if a.disagrees(duplicate, original) || b.disagrees(duplicate, original) {
			delete(n.copies, duplicate)
		}
	}
	originals := map[[2]string]field{}
	for _, key := range slices.Sorted(maps.Keys(a.objects)) {
		for _, path := range world.Paths(a.objects[key].Fields) {
			at := field{key, path}
			values := [2]string{a.value(at), b.value(at)}
			if values[0] == values[1] || min(len(values[0]), len(values[1])) < shortestCopy {
				continue
			}
			original, isCopy := originals[values]
			if !isCopy {
				originals[values] = at
			} else if !known.Has(at) || !known.Has(original) {
				n.copies[at] = original
			}
		}
	}
}

func (v view) value(at field) string { return v.objects[at.object].Fields[at.path] }

func (v view) disagrees(a, b field) bool {
	return v.value(a) != "" && v.value(b) != "" && v.value(a) != v.value(b)
}

// Covers reports whether a field of one of Objects differs between runs.
func (n Noise) Covers(object workload.Ref, path string) bool {
	return n.values.Has(field{object.String(), path})
}
