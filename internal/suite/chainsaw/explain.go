package chainsaw

import (
	"context"
	"errors"
	"fmt"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/seatrial/seatrial/internal/kube"
	"github.com/seatrial/seatrial/internal/suite/chainsaw/match"
	"github.com/seatrial/seatrial/internal/suite/chainsaw/spec"
)

// explain says why an assert or an error does not pass on what it saw.
func (a *action) explain(ctx context.Context, seen []*unstructured.Unstructured) error {
	switch {
	case a.namesNoObject():
		if matched, _ := a.Matches(ctx, a.tree(), nil); matched && a.op.Verb == spec.Error {
			return errors.New("the expressions hold, and must not")
		}
		return mismatchError("the expressions do not hold", a.Explain(a.tree(), nil))
	case len(seen) == 0 && a.object.GetName() != "":
		return detailedError(kube.Describe(a.object), "does not exist")
	case len(seen) == 0:
		return detailedError(kube.Describe(a.object), "there is none"+a.selection())
	case a.op.Verb == spec.Error:
		for _, candidate := range seen {
			matched, err := a.Matches(ctx, a.tree(), candidate.Object)
			stale := a.staleStatus(candidate.Object)
			switch {
			case matched:
				return detailedError(kube.Describe(candidate), "matches, and must not")
			case err != nil:
				return mismatchError(kube.Describe(candidate), a.Explain(a.tree(), candidate.Object))
			case stale != "":
				return detailedError(kube.Describe(candidate), stale)
			}
		}
	}
	return a.explainClosest(seen)
}

// explainClosest shows the differences of the object that has the fewest.
func (a *action) explainClosest(seen []*unstructured.Unstructured) error {
	differences := make([]match.Differences, len(seen))
	closest := 0
	for i, candidate := range seen {
		differences[i] = a.Explain(a.tree(), candidate.Object)
		if stale := a.staleStatus(candidate.Object); stale != "" {
			differences[i] = append(differences[i], match.Difference{Problem: stale})
		}
		if len(differences[i]) < len(differences[closest]) {
			closest = i
		}
	}
	subject := kube.Describe(seen[closest])
	if len(seen) > 1 {
		subject += fmt.Sprintf(", the closest of %d", len(seen))
	}
	return mismatchError(subject, differences[closest])
}

// selection describes the namespace and labels that the assertion selects by.
func (a *action) selection() string {
	var text string
	if namespace := a.object.GetNamespace(); namespace != "" {
		text = " in the namespace " + namespace
	}
	if selected := a.object.GetLabels(); len(selected) > 0 {
		text += " with the labels " + match.Show(selected)
	}
	return text
}
