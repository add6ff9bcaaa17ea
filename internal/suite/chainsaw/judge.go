package chainsaw

import (
	"context"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/seatrial/seatrial/internal/suite/chainsaw/match"
	"github.com/seatrial/seatrial/internal/suite/chainsaw/spec"
)

// judge gives an assert's or an error's verdict on each state that a watch shows.
type judge struct {
	*action
	warnsOfEmptyLoops bool
	// known has the results of the last state. An event replaces one object, and
	// matching all the others again would make the wait fall behind a busy kind.
	known map[*unstructured.Unstructured]matchResult
}

// matchResult is the result of matching one object.
type matchResult int

const (
	// undecided passes neither an assert nor an error. It is for an object that cannot be
	// evaluated, as when an expression reads a field that is not there yet.
	undecided matchResult = iota
	matches
	differs
)

func (a *action) newJudge(warnsOfEmptyLoops bool) *judge {
	return &judge{action: a, warnsOfEmptyLoops: warnsOfEmptyLoops}
}

// passes gives the operation's verdict on what was found.
func (j *judge) passes(ctx context.Context, found []*unstructured.Unstructured) (bool, error) {
	for _, object := range found {
		j.Secrets.Learn(object.Object)
	}
	if j.namesNoObject() {
		found = []*unstructured.Unstructured{nil}
	}
	earlier := j.known
	if j.tree().Volatile() {
		earlier = nil
	}
	j.known = make(map[*unstructured.Unstructured]matchResult, len(found))
	allDiffer := true
	for _, object := range found {
		result, isKnown := earlier[object]
		if !isKnown {
			var err error
			if result, err = j.evaluate(ctx, object); err != nil {
				return false, err
			}
		}
		j.known[object] = result
		if result == matches && j.op.Verb == spec.Assert {
			return true, nil
		}
		allDiffer = allDiffer && result == differs
	}
	return allDiffer && j.op.Verb == spec.Error, nil
}

// evaluate matches one object, or null if it is nil. It returns only errors that waiting cannot cure.
func (j *judge) evaluate(ctx context.Context, object *unstructured.Unstructured) (matchResult, error) {
	var value any
	if object != nil {
		value = object.Object
	}
	isMatch, err := j.Matches(ctx, j.tree(), value)
	switch {
	case match.IsTerminal(err):
		return undecided, err
	case err != nil || j.staleStatus(value) != "":
		return undecided, nil //nolint:nilerr // A later state may be one that can be evaluated.
	case !isMatch:
		return differs, nil
	}
	if j.warnsOfEmptyLoops && j.op.Verb == spec.Assert {
		j.warnOfEmptyLoops(j.scope, j.tree(), value)
	}
	return matches, nil
}
